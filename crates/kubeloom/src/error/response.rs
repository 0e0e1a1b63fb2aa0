//! Turns what came back, or failed to, into an [`Error`].

use std::error::Error as StdError;
use std::io;
use std::path::Path;

use http::StatusCode;
use kube::client::AuthError;
use serde::Deserialize;

use super::{Error, ErrorKind, miscoded};
use crate::{Reason, Status};

/// The API server's whole answer to a group or version that it does not serve.
const UNSERVED_PAGE: &[u8] = b"404 page not found\n";
const EXCERPT_CHARS: usize = 200;

impl Error {
    /// An unsuccessful answer to a request about the object `name`, if it was about one.
    pub(crate) fn from_response(code: StatusCode, body: &[u8], name: Option<&str>) -> Self {
        #[derive(Deserialize)]
        #[serde(tag = "kind")]
        enum Answer {
            Status(Status),
        }

        if let Ok(Answer::Status(mut status)) = serde_json::from_slice(body) {
            status.code = code.as_u16();
            return Self::from_status(status, name);
        }
        if code == StatusCode::NOT_FOUND && body == UNSERVED_PAGE {
            return Self::new(ErrorKind::Unserved, "the server could not find the requested resource").unserved();
        }
        let kind = match code.as_u16() {
            401 | 429 | 500.. => kind_of_code(code.as_u16()),
            _ => ErrorKind::UnexpectedResponse,
        };
        let excerpt: String = String::from_utf8_lossy(body).trim().chars().take(EXCERPT_CHARS).collect();
        Self::new(kind, format!("the answer is {code} with no Kubernetes Status: {excerpt:?}"))
            .with_hint("check the server's address, and any proxy in front of it")
    }

    pub(crate) fn from_status(status: Status, name: Option<&str>) -> Self {
        let budget = status.causes().iter().find(|it| it.reason == "DisruptionBudget").map(|it| it.message.clone());
        let kind = match status.reason {
            Reason::TooManyRequests if budget.is_some() => ErrorKind::DisruptionBudget,
            Reason::AlreadyExists => ErrorKind::AlreadyExists,
            Reason::NotFound => what_is_missing(&status, name),
            _ if miscoded::is_refusal(&status) => ErrorKind::Invalid,
            _ => kind_of_code(status.code),
        };
        let mut error = Self::new(kind, &status.message);
        (error.0.status, error.0.hint) = (Some(status), budget);
        match (kind, error.denial()) {
            (_, Some(denial)) => error.with_hint(denial.remedy()),
            (ErrorKind::Unserved, _) => error.unserved(),
            (ErrorKind::Unauthorized, _) => error.with_hint("the credentials are missing, wrong or expired"),
            _ => error,
        }
    }

    fn unserved(self) -> Self {
        self.with_hint("check its group, version and scope, and that its CustomResourceDefinition is installed")
    }

    /// A failure in `kube`'s transport. Causes that may quote a credential are described and then dropped.
    pub(crate) fn from_kube(error: kube::Error) -> Self {
        let error = match error {
            kube::Error::Service(cause) => match cause.downcast::<Self>() {
                Ok(ours) => return *ours,
                Err(cause) => kube::Error::Service(cause),
            },
            other => other,
        };
        let causes = || std::iter::successors(Some(&error as &dyn StdError), |&cause| cause.source());
        let config = |message: String| Self::new(ErrorKind::Config, message);
        let auth = match &error {
            kube::Error::Auth(auth) => Some(auth),
            _ => causes().find_map(|cause| cause.downcast_ref()),
        };
        match (auth, &error) {
            (Some(AuthError::AuthExecRun { out, .. }), _) => {
                let stderr = String::from_utf8_lossy(&out.stderr);
                config(format!("the credential plugin failed ({}): {:?}", out.status, stderr.trim()))
            }
            (Some(AuthError::AuthExecParse(_) | AuthError::ParseTokenKey(_) | AuthError::AuthExec(_)), _) => {
                config("the credential plugin did not give a usable credential".into())
            }
            (Some(auth), _) => config(auth.to_string()),
            (_, kube::Error::Service(_) | kube::Error::HyperError(_)) => Self::disconnected(error),
            _ => config(error.to_string()),
        }
    }

    pub(crate) fn disconnected(cause: impl StdError + Send + Sync + 'static) -> Self {
        let root = root_cause(&cause).to_string();
        Self::new(ErrorKind::Connection, format!("the connection failed: {root}")).with_source(cause)
    }

    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::new(ErrorKind::Config, format!("cannot read {}: {cause}", path.display()))
    }

    /// Whether the server's answer lists a cause with this reason.
    pub(crate) fn has_cause(&self, reason: &str) -> bool {
        self.status().is_some_and(|status| status.causes().iter().any(|cause| cause.reason == reason))
    }

    /// Whether the server refused because the namespace is being deleted.
    pub(crate) fn is_in_terminating_namespace(&self) -> bool {
        self.has_cause("NamespaceTerminating")
    }

    /// Whether the request is known not to have left this machine.
    pub(crate) fn is_unsent(&self) -> bool {
        std::iter::successors(self.source(), |&cause| cause.source())
            .filter_map(|cause| cause.downcast_ref::<hyper_util::client::legacy::Error>())
            .any(hyper_util::client::legacy::Error::is_connect)
    }

    /// Whether the same request may fare better later.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.kind(), ErrorKind::Connection | ErrorKind::Throttled | ErrorKind::Unavailable)
            && !self.is_untrusted()
    }

    /// Whether the server's certificate was refused.
    pub(crate) fn is_untrusted(&self) -> bool {
        // The `source` of an I/O error skips the error that it wraps.
        let causes = std::iter::successors(self.source(), |&cause| match cause.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref().map(|inner| inner as &dyn StdError),
            None => cause.source(),
        });
        causes.filter_map(|cause| cause.downcast_ref()).any(|it| matches!(it, rustls::Error::InvalidCertificate(_)))
    }

    pub(crate) fn undecodable(error: serde_json::Error) -> Self {
        Self::new(ErrorKind::UnexpectedResponse, format!("the answer is not of the expected type: {error}"))
    }

    pub(crate) fn unencodable(error: serde_json::Error) -> Self {
        Self::new(ErrorKind::Invalid, format!("the object cannot be written as JSON: {error}"))
    }
}

pub(crate) fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    error.source().map_or(error, root_cause)
}

/// An object is absent only if the server names it. A 404 that names nothing is about the path.
fn what_is_missing(status: &Status, asked_for: Option<&str>) -> ErrorKind {
    match status.details.as_deref() {
        Some(details) if asked_for == Some(&details.name) => ErrorKind::NotFound,
        Some(details) if details.kind == "namespaces" && !details.name.is_empty() => ErrorKind::NamespaceNotFound,
        Some(details) if asked_for.is_none() && !details.name.is_empty() => ErrorKind::NotFound,
        _ => ErrorKind::Unserved,
    }
}

fn kind_of_code(code: u16) -> ErrorKind {
    match code {
        400 | 413 | 422 => ErrorKind::Invalid,
        401 => ErrorKind::Unauthorized,
        403 => ErrorKind::Forbidden,
        405 | 406 | 415 => ErrorKind::Unsupported,
        409 => ErrorKind::Conflict,
        410 => ErrorKind::Expired,
        429 => ErrorKind::Throttled,
        500.. => ErrorKind::Unavailable,
        _ => ErrorKind::UnexpectedResponse,
    }
}
