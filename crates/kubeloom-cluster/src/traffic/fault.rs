//! A description of what is to go wrong.

use std::fmt;
use std::time::Duration;

use super::Pattern;

/// Something that goes wrong with requests, for [`Cluster::inject`](crate::Cluster::inject).
///
/// It hits every request that is authorized, until it is narrowed. Paths under `/kubeloom/v1/` are never hit.
///
/// ```
/// # use kubeloom_cluster::Fault;
/// let throttled = Fault::status(429).retry_after_seconds(1).verb("create").resource("jobs").times(2);
/// ```
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is injected"]
pub struct Fault {
    pub(crate) effect: Effect,
    pub(crate) retry_after_seconds: Option<u32>,
    pub(crate) pattern: Pattern,
    pub(crate) times: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Status(u16),
    Delay(Duration),
    LostReply,
    DroppedWatch,
    ExpiredRevision,
    GroupDown,
    Outage,
    HeldWatch,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Status(code) => return write!(f, "status {code}"),
            Self::Delay(by) => return write!(f, "delay of {by:?}"),
            Self::LostReply => "lost reply",
            Self::DroppedWatch => "dropped watch",
            Self::ExpiredRevision => "expired revision",
            Self::GroupDown => "group down",
            Self::Outage => "outage",
            Self::HeldWatch => "held watch",
        })
    }
}

impl Fault {
    /// The request is not carried out, and is answered with this code, from 400 to 599.
    pub fn status(code: u16) -> Self {
        Self::of(Effect::Status(code))
    }

    /// The request is held up, and then carried out if its client still waits. This is the network's time, so it passes
    /// on tokio's clock and not on the cluster's.
    pub fn delay(by: Duration) -> Self {
        Self::of(Effect::Delay(by))
    }

    /// The request is carried out, and its connection breaks before the reply.
    pub fn lost_reply() -> Self {
        Self::of(Effect::LostReply)
    }

    /// The connection of a watch breaks: of one that is open at once, and of a new one as soon as it opens.
    pub fn dropped_watch() -> Self {
        Self::of(Effect::DroppedWatch)
    }

    /// A watch, open or new, ends with a 410 event. A list that continues, or asks for an exact revision, gets a 410.
    pub fn expired_revision() -> Self {
        Self::of(Effect::ExpiredRevision)
    }

    /// An API group fails as an aggregated one does: its requests get a 503, its watches break, and discovery marks its
    /// versions stale.
    pub fn group_down(group: impl Into<String>) -> Self {
        Self::of(Effect::GroupDown).group(group)
    }

    /// The server cannot be reached: a request is not carried out and gets no answer, and whatever is open breaks, be it
    /// a watch, a followed log or a command. For one [user](Self::user), it is a partition.
    pub fn outage() -> Self {
        Self::of(Effect::Outage)
    }

    /// A watch, open or new, stays connected and hears nothing, so its client's cache falls behind. Once the fault is
    /// cleared it gets all that it missed.
    pub fn held_watch() -> Self {
        Self::of(Effect::HeldWatch)
    }

    fn of(effect: Effect) -> Self {
        Self { effect, retry_after_seconds: None, pattern: Pattern::default(), times: None }
    }

    /// Sends `Retry-After` with a [status](Self::status).
    pub fn retry_after_seconds(mut self, seconds: u32) -> Self {
        self.retry_after_seconds = Some(seconds);
        self
    }

    /// Ends after it has fired this often. Otherwise it lasts until it is cleared.
    pub fn times(mut self, count: u64) -> Self {
        self.times = Some(count);
        self
    }

    /// Hits only this verb, as RBAC names it: `get`, `list`, `watch`, `create` and so on.
    pub fn verb(mut self, verb: impl Into<String>) -> Self {
        self.pattern.verb = Some(verb.into());
        self
    }

    /// Hits only this API group; `""` is the core group.
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.pattern.group = Some(group.into());
        self
    }

    /// Hits only this resource, such as `jobs`, and its subresources.
    pub fn resource(mut self, plural: impl Into<String>) -> Self {
        self.pattern.resource = Some(plural.into());
        self
    }

    /// Hits only this subresource; `""` is the object itself.
    pub fn subresource(mut self, subresource: impl Into<String>) -> Self {
        self.pattern.subresource = Some(subresource.into());
        self
    }

    /// Hits only requests within this namespace.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.pattern.namespace = Some(namespace.into());
        self
    }

    /// Hits only requests about the object of this [name](crate::LoggedRequest::name).
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.pattern.name = Some(name.into());
        self
    }

    /// Hits only the requests of the user of this name.
    pub fn user(mut self, name: impl Into<String>) -> Self {
        self.pattern.user = Some(name.into());
        self
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        self.pattern.check()?;
        let flaw = match (self.effect, self.pattern.verb.as_deref().unwrap_or("watch")) {
            _ if self.times == Some(0) => "it would fire 0 times; leave the count out for a fault that lasts",
            (Effect::Status(400..=599), _) => return Ok(()),
            (Effect::Status(_), _) => "its status code must be from 400 to 599",
            _ if self.retry_after_seconds.is_some() => "only a status can have a Retry-After",
            (Effect::GroupDown, _) if self.pattern.group.is_none() => "it does not say which group is down",
            (Effect::DroppedWatch, verb) if verb != "watch" => "only a watch can be dropped",
            (Effect::HeldWatch, verb) if verb != "watch" => "only a watch can be held",
            (Effect::ExpiredRevision, verb) if !matches!(verb, "list" | "watch") => {
                "only a list or a watch has a revision that can expire"
            }
            _ => return Ok(()),
        };
        Err(flaw.into())
    }
}
