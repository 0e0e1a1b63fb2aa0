//! `Status`, the API's one error format, and the messages that upstream puts in it.

mod field;
mod wire;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use field::{FieldError, Problem};
use wire::Wire;

/// Why a request failed, in the form that is sent to clients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(from = "Wire", into = "Wire")]
#[error("{message}")]
#[non_exhaustive]
pub struct Status {
    /// The text for people.
    pub message: String,
    /// The cause for programs.
    pub reason: Reason,
    /// The object and fields concerned.
    pub details: Option<Box<Details>>,
    /// The HTTP status code.
    pub code: u16,
    /// The word behind [`Reason::Unknown`], since a webhook may give any.
    pub(crate) other_reason: Box<str>,
}

/// The machine-readable cause of a [`Status`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// The request makes no sense as it stands.
    BadRequest,
    /// The credential is missing or invalid.
    Unauthorized,
    /// Authorization or admission refused.
    Forbidden,
    /// There is no such object or path.
    NotFound,
    /// The resource lacks the verb.
    MethodNotAllowed,
    /// No accepted media type can be produced.
    NotAcceptable,
    /// The name is taken.
    AlreadyExists,
    /// The object changed in the meantime, or a precondition failed.
    Conflict,
    /// The revision has left the server's history.
    Expired,
    /// The object is gone for good.
    Gone,
    /// The body is past the limit.
    RequestEntityTooLarge,
    /// The body's media type is not understood.
    UnsupportedMediaType,
    /// Validation refused the object.
    Invalid,
    /// The client should slow down.
    TooManyRequests,
    /// The server failed.
    InternalError,
    /// The server could not finish, and a retry may.
    ServerTimeout,
    /// The server, or the one behind it, is down.
    ServiceUnavailable,
    /// The request ran out of time.
    Timeout,
    /// The server gave no reason, or one that this version does not know.
    #[serde(other)]
    Unknown,
}

/// What a [`Status`] is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Details {
    /// The object's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its API group.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// Its kind for [`Reason::Invalid`], and otherwise its resource.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Each fault by itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    /// How long to wait before trying again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u32>,
}

/// One fault among a [`Status`]'s details.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cause {
    /// The fault's class, such as `FieldValueRequired`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The text for people.
    pub message: String,
    /// The path of the field at fault.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
}

/// A resource or kind with its API group, written `jobs.batch`, or `pods` in the core group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Qualified<'a> {
    /// The resource or kind.
    pub name: &'a str,
    /// The API group; empty for the core group.
    pub group: &'a str,
}

impl Display for Qualified<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group {
            "" => f.write_str(self.name),
            group => write!(f, "{}.{group}", self.name),
        }
    }
}

impl Reason {
    /// The HTTP status code that goes with this reason.
    pub fn code(self) -> u16 {
        match self {
            Self::BadRequest => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::NotAcceptable => 406,
            Self::AlreadyExists | Self::Conflict => 409,
            Self::Expired | Self::Gone => 410,
            Self::RequestEntityTooLarge => 413,
            Self::UnsupportedMediaType => 415,
            Self::Invalid => 422,
            Self::TooManyRequests => 429,
            Self::InternalError | Self::ServerTimeout | Self::Unknown => 500,
            Self::ServiceUnavailable => 503,
            Self::Timeout => 504,
        }
    }
}

impl Default for Status {
    fn default() -> Self {
        Self::new(Reason::Unknown, "")
    }
}

impl Status {
    /// A failure with no details.
    pub fn new(reason: Reason, message: impl Display) -> Self {
        Self { message: message.to_string(), reason, details: None, code: reason.code(), other_reason: "".into() }
    }

    /// The reason as it is sent, also one that [`Reason`] does not know. Empty if there is none.
    pub fn reason_text(&self) -> String {
        match self.reason {
            Reason::Unknown => self.other_reason.to_string(),
            known => format!("{known:?}"),
        }
    }

    /// The request makes no sense.
    pub fn bad_request(message: impl Display) -> Self {
        Self::new(Reason::BadRequest, message)
    }

    /// The server failed.
    pub fn internal(cause: impl Display) -> Self {
        Self::new(Reason::InternalError, format!("Internal error occurred: {cause}")).caused_by("", cause, "")
    }

    /// The object does not exist.
    pub fn not_found(resource: Qualified<'_>, name: &str) -> Self {
        Self::new(Reason::NotFound, format!("{resource} {name:?} not found")).about(resource, name)
    }

    /// The name is taken.
    pub fn already_exists(resource: Qualified<'_>, name: &str) -> Self {
        Self::new(Reason::AlreadyExists, format!("{resource} {name:?} already exists")).about(resource, name)
    }

    /// The object is not in the state that the request assumed.
    pub fn conflict(resource: Qualified<'_>, name: &str, why: impl Display) -> Self {
        let message = format!("Operation cannot be fulfilled on {resource} {name:?}: {why}");
        Self::new(Reason::Conflict, message).about(resource, name)
    }

    /// Authorization or admission refused. `resource` and `name` are empty where the request has none.
    pub fn forbidden(resource: Qualified<'_>, name: &str, why: impl Display) -> Self {
        let message = match (resource.name, name) {
            ("", _) => format!("forbidden: {why}"),
            (_, "") => format!("{resource} is forbidden: {why}"),
            _ => format!("{resource} {name:?} is forbidden: {why}"),
        };
        Self::new(Reason::Forbidden, message).about(resource, name)
    }

    /// Validation refused the object.
    pub fn invalid(kind: Qualified<'_>, name: &str, errors: &[FieldError]) -> Self {
        let mut seen = std::collections::HashSet::new();
        let faults: Vec<_> = errors.iter().map(ToString::to_string).filter(|text| seen.insert(text.clone())).collect();
        let message = format!("{kind} {name:?} is invalid: {}", crate::go::aggregate(&faults));
        errors.iter().fold(Self::new(Reason::Invalid, message).about(kind, name), |status, error| {
            status.caused_by(error.problem.reason(), error.description(), &error.path)
        })
    }

    /// Names the object concerned.
    pub fn about(mut self, subject: Qualified<'_>, name: &str) -> Self {
        let details = self.details.get_or_insert_default();
        (details.name, details.group, details.kind) = (name.into(), subject.group.into(), subject.name.into());
        self
    }

    /// Adds one cause to the details.
    pub fn caused_by(mut self, reason: &str, message: impl Display, field: &str) -> Self {
        let cause = Cause { reason: reason.into(), message: message.to_string(), field: field.into() };
        self.details.get_or_insert_default().causes.push(cause);
        self
    }

    /// The causes in the details.
    pub fn causes(&self) -> &[Cause] {
        self.details.as_ref().map_or(&[], |details| &details.causes)
    }

    /// The whole `v1` `Status` object.
    pub fn to_object(&self) -> impl Serialize {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Failure<'a> {
            kind: &'a str,
            api_version: &'a str,
            metadata: serde_json::Map<String, serde_json::Value>,
            status: &'a str,
            #[serde(flatten)]
            rest: &'a Status,
        }
        Failure { kind: "Status", api_version: "v1", metadata: Default::default(), status: "Failure", rest: self }
    }
}
