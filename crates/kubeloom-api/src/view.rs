//! Reading an object as a small struct that has only what its reader needs.

use serde::de::DeserializeOwned;

use crate::key::Key;
use crate::status::Status;

/// An object does not have the shape that its reader expects.
#[derive(Debug, thiserror::Error)]
#[error("{subject} cannot be read: {cause}")]
pub struct Unfit {
    subject: String,
    cause: serde_json::Error,
}

/// The `json` of the object of `resource` at `key`, as `V`.
pub fn parse<V: DeserializeOwned>(resource: &str, key: &Key, json: &[u8]) -> Result<V, Unfit> {
    serde_json::from_slice(json).map_err(|cause| Unfit { subject: format!("{resource} \"{key}\""), cause })
}

impl From<Unfit> for Status {
    fn from(unfit: Unfit) -> Self {
        Self::internal(unfit)
    }
}
