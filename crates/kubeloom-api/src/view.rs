//! The error of reading an object as a view: a small struct that has only what its reader needs.

use crate::key::Key;
use crate::status::Status;

/// An object does not have the shape that its reader expects.
#[derive(Debug, thiserror::Error)]
#[error("{subject} cannot be read: {cause}")]
pub struct Unfit {
    subject: String,
    cause: serde_json::Error,
}

impl Unfit {
    /// For the object of `resource` at `key`.
    pub fn new(resource: &str, key: &Key, cause: serde_json::Error) -> Self {
        Self { subject: format!("{resource} \"{key}\""), cause }
    }
}

impl From<Unfit> for Status {
    fn from(unfit: Unfit) -> Self {
        Self::internal(unfit)
    }
}
