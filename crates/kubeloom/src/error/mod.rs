//! The one error type. Programs match its kind; its text names the cause and the way out.

mod denial;
mod miscoded;
mod misfit;
mod response;
mod secret;

use std::fmt::{self, Display};
use std::sync::Arc;

pub use denial::Denial;
pub use misfit::Misfit;
pub(crate) use misfit::typed;
pub(crate) use response::root_cause;

use crate::debug::debug_by;
use crate::{Object, ResourceInfo, Status};

/// The result of a call to the client.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// ```no_run
/// # use kubeloom::ErrorKind;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// match client.jobs().named("nightly").require().await {
///     Ok(job) => println!("{:?}", job.status),
///     Err(error) if error.kind() == ErrorKind::Forbidden => println!("{:?}", error.denial()),
///     Err(error) => return Err(error),
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Error(Box<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    call: Option<Call>,
    status: Option<Status>,
    candidates: Vec<ResourceInfo>,
    misfit: Option<Misfit>,
    last_seen: Option<LastSeen>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// Kept out of `Debug`, since it may be a Secret.
#[derive(Clone)]
struct LastSeen(Object);

debug_by!(LastSeen {});

/// The request that failed.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub verb: String,
    pub resource: Option<String>,
    pub url: String,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The server said that the object does not exist.
    NotFound,
    /// The namespace that the object should go into does not exist.
    NamespaceNotFound,
    /// The server has no such resource, version or path, so nothing is known about the object.
    Unserved,
    /// Several groups serve the name, and none is the standard one. See [`Error::candidates`].
    Ambiguous,
    /// The name is taken.
    AlreadyExists,
    /// The object changed in the meantime, or another manager owns an applied field.
    Conflict,
    /// The server did not accept the credentials.
    Unauthorized,
    /// Authorization or admission refused. See [`Error::denial`].
    Forbidden,
    /// The object, patch, name or selector is not acceptable.
    Invalid,
    /// The resource lacks the verb, or does not take the media type.
    Unsupported,
    /// The revision has left the server's history.
    Expired,
    /// The server asked for a slower pace, and went on asking.
    Throttled,
    /// A PodDisruptionBudget allows no eviction at present. The [hint](Error::hint) names it.
    DisruptionBudget,
    /// The server, or the one behind an API group, is failing.
    Unavailable,
    /// What was waited for can no longer happen: the object has failed, or is gone.
    Unattainable,
    /// Time ran out. A write may still have happened.
    Timeout,
    /// The connection could not be made, or broke. A write may still have happened.
    Connection,
    /// The answer is not the Kubernetes API's, such as a proxy's error page, or does not fit the Rust type.
    UnexpectedResponse,
    /// A file or a port of this machine cannot be used.
    Io,
    /// The kubeconfig or the client's settings cannot be used.
    Config,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        let (hint, call, status, candidates, misfit, last_seen, source) = Default::default();
        Self(Box::new(Inner { kind, message, hint, call, status, candidates, misfit, last_seen, source }))
    }

    pub(crate) fn with_hint(mut self, hint: impl Display) -> Self {
        self.0.hint = Some(hint.to_string());
        self
    }

    pub(crate) fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    pub(crate) fn with_candidates(mut self, candidates: Vec<ResourceInfo>) -> Self {
        self.0.candidates = candidates;
        self
    }

    pub(crate) fn with_last_seen(mut self, object: Object) -> Self {
        self.0.last_seen = Some(LastSeen(object));
        self
    }

    /// Adds what lies behind it to the message, unless that says so already.
    pub(crate) fn because(mut self, cause: Option<String>) -> Self {
        if let Some(cause) = cause.filter(|cause| !self.0.message.contains(cause)) {
            self.0.message += &format!("; {cause}");
        }
        self
    }

    pub(crate) fn during(mut self, call: Call) -> Self {
        if call.resource.as_deref() == Some("secrets") {
            self.conceal_values();
        }
        self.0.call = Some(call);
        self
    }

    /// Its class.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the server said that the object does not exist.
    pub fn is_not_found(&self) -> bool {
        self.kind() == ErrorKind::NotFound
    }

    /// Whether the name is taken.
    pub fn is_already_exists(&self) -> bool {
        self.kind() == ErrorKind::AlreadyExists
    }

    /// Whether the object changed in the meantime, or another manager owns an applied field.
    pub fn is_conflict(&self) -> bool {
        self.kind() == ErrorKind::Conflict
    }

    /// Whether authorization or admission refused.
    pub fn is_forbidden(&self) -> bool {
        self.kind() == ErrorKind::Forbidden
    }

    /// Whether the request had no answer from the API, or one that says to come back later. It tells nothing of the
    /// object, and waits and watches go on after it.
    pub fn is_outage(&self) -> bool {
        let was_requested = self.0.call.is_some() && self.misfit().is_none();
        self.is_transient()
            || was_requested && matches!(self.kind(), ErrorKind::Timeout | ErrorKind::UnexpectedResponse)
    }

    /// The cause alone, in the server's words if it gave any, less the values of a Secret that they quote.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The verb of the failed request, as RBAC names it: `get`, `list`, `create` and so on.
    pub fn verb(&self) -> Option<&str> {
        Some(&self.0.call.as_ref()?.verb)
    }

    /// The resource of the failed request, such as `jobs.batch` or `pods/status`.
    pub fn resource(&self) -> Option<&str> {
        self.0.call.as_ref()?.resource.as_deref()
    }

    /// The URL of the failed request; only its path and query if the client does not know the server's address.
    pub fn url(&self) -> Option<&str> {
        Some(&self.0.call.as_ref()?.url)
    }

    /// The server's answer, if it was a `Status`.
    pub fn status(&self) -> Option<&Status> {
        self.0.status.as_ref()
    }

    /// Who was refused what, if authorization refused.
    pub fn denial(&self) -> Option<Denial> {
        self.status().and_then(Denial::from_status)
    }

    /// The resources that an [ambiguous](ErrorKind::Ambiguous) name could mean.
    pub fn candidates(&self) -> &[ResourceInfo] {
        &self.0.candidates
    }

    /// The object of a list, a watch or a wait that does not fit the Rust type.
    pub fn misfit(&self) -> Option<&Misfit> {
        self.0.misfit.as_ref()
    }

    /// The object that a [wait](crate::readiness::Wait) failed on or ran out of time for, as it was last seen.
    pub fn last_seen(&self) -> Option<&Object> {
        self.0.last_seen.as_ref().map(|LastSeen(object)| object)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Call { verb, url, .. }) = &self.0.call {
            write!(f, "cannot {verb} {}: ", url.split('?').next().unwrap_or(url))?;
        }
        f.write_str(self.message())?;
        self.hint().map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
