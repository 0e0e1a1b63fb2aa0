//! Writing the fields of `k8s-openapi`'s types, nearly all of which are optional.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kubeloom_api::time::whole_seconds;

pub(super) type Labels = BTreeMap<String, String>;

/// A field that is optional in some versions of Kubernetes and required in others, as a Deployment's `spec` is.
pub(super) trait Field<T> {
    fn filled(&mut self) -> &mut T;
}

impl<T> Field<T> for T {
    fn filled(&mut self) -> &mut T {
        self
    }
}

impl<T: Default> Field<T> for Option<T> {
    fn filled(&mut self) -> &mut T {
        self.get_or_insert_default()
    }
}

pub(super) fn push<T>(list: &mut Option<Vec<T>>, item: T) {
    list.get_or_insert_default().push(item);
}

pub(super) fn insert<T>(map: &mut Option<BTreeMap<String, T>>, key: impl Into<String>, value: T) {
    map.get_or_insert_default().insert(key.into(), value);
}

pub(super) fn strings(words: impl IntoIterator<Item: Into<String>>) -> Option<Vec<String>> {
    Some(words.into_iter().map(Into::into).collect())
}

/// Rounds up, and stops at 68 years.
pub(super) fn seconds<T: From<i32>>(time: Duration) -> Option<T> {
    Some(i32::try_from(whole_seconds(time)).unwrap_or(i32::MAX).into())
}

pub(super) fn int_or_string(text: String) -> IntOrString {
    text.parse().map_or(IntOrString::String(text), IntOrString::Int)
}

/// A container's port, by number (`8080`) or by name (`"http"`).
#[derive(Clone, Debug, PartialEq)]
pub struct Port(pub(super) IntOrString);

impl From<u16> for Port {
    fn from(number: u16) -> Self {
        Self(IntOrString::Int(number.into()))
    }
}

impl From<&str> for Port {
    fn from(name: &str) -> Self {
        // A name has a letter in it.
        Self(int_or_string(name.into()))
    }
}

/// An enum whose variants are spelled as the values of a string field are.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            fn field(self) -> Option<String> {
                Some(match self { $(Self::$variant => stringify!($variant),)* }.into())
            }
        }
    };
}
pub(super) use choice;
