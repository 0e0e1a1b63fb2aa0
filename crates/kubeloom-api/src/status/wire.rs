//! A Status as it is sent, with its reason as a word.

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

use super::{Details, Reason, Status};

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Wire {
    message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Box<Details>>,
    code: u16,
}

impl Default for Wire {
    fn default() -> Self {
        Status::default().into()
    }
}

impl From<Status> for Wire {
    fn from(status: Status) -> Self {
        Self { reason: status.reason_text(), message: status.message, details: status.details, code: status.code }
    }
}

impl From<Wire> for Status {
    fn from(Wire { message, reason: word, details, code }: Wire) -> Self {
        let reason = Reason::deserialize(StrDeserializer::<Error>::new(&word)).unwrap_or(Reason::Unknown);
        let other_reason = if reason == Reason::Unknown { word.into() } else { Box::default() };
        Self { message, reason, details, code, other_reason }
    }
}
