//! A JSON tree whose lists and objects are shared between copies.
//!
//! A write changes a small part of an object, and every stage wants both versions. So a clone costs nothing, a change
//! copies only the path that leads to it, and parts that two versions share compare equal without being read. It reads
//! as [`serde_json::Value`] does, and writes the same text.

mod convert;
mod deserializer;
mod escape;
mod list;
mod literal;
mod map;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Index;

use compact_str::CompactString;
pub use serde_json::Number;

pub use convert::ToValue;
pub use escape::write_string;
pub use list::List;
pub use literal::json;
pub use map::Map;
pub(crate) use text::visit_scalars;

/// Any JSON value. [`ValueExt`](crate::json::ValueExt) has the accessors that take an absent field for its zero value.
///
/// ```
/// use kubeloom_api::{json::ValueExt, value::json};
///
/// let old = json!({"spec": {"replicas": 3}, "status": {}});
/// let mut new = old.clone();
/// new.field("status").set("replicas", 3);
/// assert!(new["spec"].is_shared_with(&old["spec"]));
/// assert_eq!(old["status"], json!({}));
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are JSON's own")]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(CompactString),
    Array(List),
    Object(Map),
}

#[expect(missing_docs, reason = "each does as its namesake of `serde_json::Value`")]
impl Value {
    #[inline]
    pub fn get(&self, subscript: impl Subscript) -> Option<&Self> {
        subscript.within(self)
    }

    #[inline]
    pub fn get_mut(&mut self, subscript: impl Subscript) -> Option<&mut Self> {
        subscript.within_mut(self)
    }

    #[must_use]
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    #[inline]
    fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    pub fn as_u64(&self) -> Option<u64> {
        self.as_number()?.as_u64()
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()?.as_f64()
    }

    #[inline]
    pub fn as_array(&self) -> Option<&Vec<Self>> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_array_mut(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    #[inline]
    pub fn as_object(&self) -> Option<&Map> {
        if let Self::Object(entries) = self { Some(entries) } else { None }
    }

    #[inline]
    pub fn as_object_mut(&mut self) -> Option<&mut Map> {
        if let Self::Object(entries) = self { Some(entries) } else { None }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn is_i64(&self) -> bool {
        self.as_i64().is_some()
    }

    pub fn is_f64(&self) -> bool {
        self.as_number().is_some_and(Number::is_f64)
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::String(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }
}

impl Value {
    /// The value at a dotted path for changing, if there is one.
    pub fn at_mut(&mut self, path: &str) -> Option<&mut Self> {
        path.split('.').try_fold(self, Self::get_mut)
    }

    /// The object's entries for changing, or none.
    pub fn entries_mut(&mut self) -> impl Iterator<Item = (&CompactString, &mut Self)> {
        self.as_object_mut().into_iter().flat_map(Map::iter_mut)
    }

    /// Whether the two are one list or object in memory, and so equal.
    #[inline]
    pub fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(ours), Self::Array(theirs)) => ours.is_shared_with(theirs),
            (Self::Object(ours), Self::Object(theirs)) => ours.is_shared_with(theirs),
            _ => false,
        }
    }
}

/// What picks a part of a [`Value`]: a key, or a position in a list.
pub trait Subscript {
    /// That part, if `value` has it.
    fn within<'v>(&self, value: &'v Value) -> Option<&'v Value>;
    /// The same, for changing.
    fn within_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value>;
}

impl Subscript for usize {
    fn within<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        value.as_array()?.get(*self)
    }

    fn within_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        value.as_array_mut()?.get_mut(*self)
    }
}

macro_rules! keys {
    ($($text:ty),*) => {$(
        impl Subscript for $text {
            #[inline]
            fn within<'v>(&self, value: &'v Value) -> Option<&'v Value> {
                value.as_object()?.get(self)
            }

            #[inline]
            fn within_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
                value.as_object_mut()?.get_mut(self)
            }
        }
    )*};
}
keys!(str, String, CompactString);

impl<S: Subscript + ?Sized> Subscript for &S {
    #[inline]
    fn within<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        S::within(self, value)
    }

    #[inline]
    fn within_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        S::within_mut(self, value)
    }
}

/// An absent part reads as null.
impl<S: Subscript> Index<S> for Value {
    type Output = Self;

    #[inline]
    fn index(&self, subscript: S) -> &Self {
        subscript.within(self).unwrap_or(&Self::Null)
    }
}
