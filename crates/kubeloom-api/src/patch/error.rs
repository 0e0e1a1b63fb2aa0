//! Why a patch does not apply, in upstream's words where clients see them.

use super::operations::MAX_OPERATIONS;
use crate::go;
use crate::status::{Reason, Status};
use crate::value::Value;

/// Why a patch does not apply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatchError {
    /// The patch as a whole, or one of its directives, has the wrong shape.
    #[error("{0}")]
    Malformed(&'static str),
    /// A list that is to be merged holds lists.
    #[error("lists of lists are not supported")]
    ListOfLists,
    /// An item of a merged list lacks the field that identifies it.
    #[error("map: {} does not contain declared merge key: {key}", go::text(.item))]
    NoMergeKey {
        /// The item.
        item: Value,
        /// The field.
        key: String,
    },
    /// A directive does not suit the place where it stands, or a list's items cannot be merged.
    #[error("{0}")]
    Unmergeable(String),
    /// A JSON Patch is longer than upstream allows.
    #[error("The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {0}")]
    TooManyOperations(usize),
    /// One operation of a JSON Patch failed.
    #[error("operation {index} ({summary}) failed: {cause}")]
    Operation {
        /// Its place in the patch, from 0.
        index: usize,
        /// Its `op` and `path`.
        summary: String,
        /// Why it failed.
        cause: String,
    },
}

impl PatchError {
    /// The answer that upstream's server gives. It keeps the cause of a 422 to itself, and has no reason for a 500.
    pub fn to_status(&self) -> Status {
        match self {
            Self::Malformed(_) => Status::bad_request(self),
            Self::TooManyOperations(_) => {
                Status::new(Reason::RequestEntityTooLarge, format!("Request entity too large: {self}"))
            }
            Self::ListOfLists | Self::Operation { .. } => Status {
                details: Some(Box::default()),
                ..Status::new(Reason::Invalid, "the server rejected our request due to an error in our request")
            },
            Self::NoMergeKey { .. } | Self::Unmergeable(_) => Status::new(Reason::Unknown, self),
        }
    }

    pub(super) fn unknown_directive(item: &Value) -> Self {
        Self::Unmergeable(format!("unknown patch type: {} in map: {}", go::text(&item["$patch"]), go::text(item)))
    }

    pub(super) fn expected(go_type: &str, found: &Value) -> Self {
        let found = match found {
            Value::Null => "nil",
            Value::Bool(_) => "bool",
            Value::Number(number) if number.is_f64() => "float64",
            Value::Number(_) => "int64",
            Value::String(_) => "string",
            Value::Array(_) => GO_LIST,
            Value::Object(_) => GO_MAP,
        };
        Self::Unmergeable(format!("expected a {go_type}, but received a {found}"))
    }
}

pub(super) const GO_LIST: &str = "[]interface {}";
pub(super) const GO_MAP: &str = "map[string]interface {}";
