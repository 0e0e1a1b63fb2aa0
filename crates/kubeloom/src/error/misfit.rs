//! An object that the caller's Rust type cannot hold.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Error, ErrorKind};
use crate::Object;
use crate::debug::debug_by;

/// An object that does not fit its Rust type, from [`Error::misfit`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Misfit {
    /// The object as the server sent it.
    pub object: Object,
    /// Whether a watch reported its deletion, so that whatever is remembered of it should go.
    pub is_deleted: bool,
}

debug_by!(Misfit { is_deleted });

/// An object as the caller's type, or the error that says that it does not fit.
pub(crate) fn typed<K: DeserializeOwned>(object: &Value) -> Result<K, Error> {
    K::deserialize(object).map_err(|cause| Misfit::error(object.clone().into(), &cause))
}

impl Misfit {
    /// The error for an object that exists.
    pub(crate) fn error(object: Object, cause: &serde_json::Error) -> Error {
        Self { object, is_deleted: false }.into_error(cause)
    }

    /// Of an object that is nested too deeply to be read even as JSON, this gives the name.
    pub(crate) fn read(json: &[u8]) -> Object {
        #[derive(Default, Deserialize)]
        struct Outline {
            metadata: Name,
        }
        #[derive(Default, Deserialize)]
        struct Name {
            namespace: Option<String>,
            name: Option<String>,
        }

        serde_json::from_slice(json).unwrap_or_else(|_| {
            let Outline { metadata: Name { namespace, name } } = serde_json::from_slice(json).unwrap_or_default();
            json!({"metadata": {"namespace": namespace, "name": name}}).into()
        })
    }

    pub(crate) fn into_error(self, cause: &serde_json::Error) -> Error {
        let Self { object, is_deleted } = &self;
        let kind = Some(object.kind()).filter(|kind| !kind.is_empty()).unwrap_or("the object");
        let place = object.namespace().map(|namespace| format!(" in the namespace {namespace:?}")).unwrap_or_default();
        let fate = if *is_deleted { ", now deleted," } else { "" };
        let message = format!("{kind} {:?}{place}{fate} does not fit the Rust type: {cause}", object.name());
        let mut error = Error::new(ErrorKind::UnexpectedResponse, message)
            .with_hint("read it through `untyped`, or have a list leave it out with `on_misfit`");
        error.0.misfit = Some(self);
        error
    }
}
