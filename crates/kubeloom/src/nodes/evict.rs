//! The eviction of one pod: a deletion that a PodDisruptionBudget can refuse.

use std::time::Duration;

use futures_util::future::BoxFuture;
use k8s_openapi::api::core::v1::Pod;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::whole_seconds;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::handles::{Verb, carrying, present};
use crate::readiness::{DEFAULT_TIMEOUT, Goal, Wait};
use crate::request::{JSON, backoff};
use crate::{Delete, Error, ErrorKind, Named, Object, Request, Result};

impl Named<Pod> {
    /// Deletes it, if its PodDisruptionBudget can spare it. If not, it fails at once with
    /// [`DisruptionBudget`](ErrorKind::DisruptionBudget), unless it is told to [wait](Evict::wait).
    pub fn evict(&self) -> Evict {
        Evict { pod: self.untyped(), uid: None, waits: false, options: Options::default() }
    }
}

/// An eviction that has yet to be sent.
#[derive(Debug)]
#[must_use = "an eviction is sent when it is awaited"]
pub struct Evict {
    pod: Named<Object>,
    uid: Option<String>,
    waits: bool,
    options: Options,
}

/// What an eviction shares with a drain.
#[derive(Debug)]
pub(super) struct Options {
    pub grace_period: Option<Duration>,
    pub dry_run: bool,
    pub timeout: Duration,
    /// The pause between requests, in place of a growing one.
    pub interval: Option<Duration>,
    /// Whether to send a deletion, which no budget can refuse.
    pub deletes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { grace_period: None, dry_run: false, timeout: DEFAULT_TIMEOUT, interval: None, deletes: false }
    }
}

impl Evict {
    /// Gives the pod this long to stop, rounded up to seconds, instead of the time that it asks for.
    pub fn grace_period(mut self, period: Duration) -> Self {
        self.options.grace_period = Some(period);
        self
    }

    /// Has the server check everything, the budget too, but evict nothing. It does not wait.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    /// Fails with a conflict unless the pod has this UID, and so spares a newer one of the same name.
    pub fn if_uid(self, uid: impl Into<String>) -> Self {
        Self { uid: Some(uid.into()), ..self }
    }

    /// Asks again for as long as the budget refuses, and returns only when the pod is gone. A new one of the same name
    /// is left alone.
    pub fn wait(self) -> Self {
        Self { waits: true, ..self }
    }

    /// Bounds the [wait](Self::wait); five minutes by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = timeout;
        self
    }

    async fn run(self) -> Result<()> {
        let Self { pod, uid, waits, options } = self;
        if !waits || options.dry_run {
            return options.send(&pod, uid.as_deref()).await;
        }
        let (started, found) = (Instant::now(), pod.require().await?);
        let own = found.at("metadata.uid").text();
        if let Some(uid) = uid.filter(|uid| uid != own) {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("the pod {:?} has the uid {own}, not {uid}", pod.name()),
            ));
        }
        if let Err(obstacle) = options.attempt(&pod, own).await {
            options.insist(&pod, own, started, obstacle, |_| {}).await?;
        }
        options.end_of(&pod, own, started).await
    }
}

impl IntoFuture for Evict {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl Options {
    /// After a first refusal, asks until the pod with this uid is evicted or gone. A dry run does so only at a stated
    /// interval, since the budget may wait in vain for the evictions before it.
    pub async fn insist(
        &self,
        pod: &Named<Object>,
        uid: &str,
        started: Instant,
        mut obstacle: Error,
        on_refusal: impl Fn(&Error),
    ) -> Result<()> {
        if !may_pass(&obstacle) || (self.dry_run && self.interval.is_none()) {
            return Err(obstacle);
        }
        for refusals in 0..u32::MAX {
            on_refusal(&obstacle);
            let again = async {
                sleep(self.interval.unwrap_or_else(|| backoff(refusals))).await;
                self.attempt(pod, uid).await
            };
            match timeout(self.timeout.saturating_sub(started.elapsed()), again).await {
                Ok(Err(error)) if may_pass(&error) => obstacle = error,
                Ok(outcome) => return outcome,
                Err(_) => break,
            }
        }
        let why = obstacle.hint().unwrap_or(obstacle.message());
        let message = format!("the pod {:?} was not evicted in {:?}: {why}", pod.name(), self.timeout);
        Err(Error::new(ErrorKind::Timeout, message).with_source(obstacle))
    }

    pub fn end_of<'a>(&self, pod: &Named<Object>, uid: &str, started: Instant) -> Wait<'a, ()> {
        let end = Wait::new(&pod.address, Goal::deletion(Some(uid.to_owned())), |_| Ok(()));
        end.timeout(self.timeout).counting_from(started)
    }

    /// Asks once. It succeeds too if the pod with this uid is gone, or is going with its namespace.
    pub async fn attempt(&self, pod: &Named<Object>, uid: &str) -> Result<()> {
        let Err(refusal) = present(self.send(pod, Some(uid)).await) else { return Ok(()) };
        // The server asks the budget before it compares uids, so this may be about the pod's successor.
        match pod.metadata().await {
            Ok(now) if now.as_ref().is_none_or(|now| now.uid.as_deref() != Some(uid)) => Ok(()),
            Ok(Some(now)) if now.deletion_timestamp.is_some() && refusal.is_in_terminating_namespace() => Ok(()),
            _ => Err(refusal),
        }
    }

    /// A budget refuses with 429, which the transport would take for a request to slow down and repeat for a minute.
    async fn send(&self, pod: &Named<Object>, uid: Option<&str>) -> Result<()> {
        if self.deletes {
            let delete = uid.into_iter().fold(pod.delete(), Delete::if_uid);
            let delete = self.grace_period.into_iter().fold(delete, Delete::grace_period);
            return if self.dry_run { delete.dry_run().await } else { delete.await };
        }
        match self.request(pod, uid)?.retries(0).await {
            Err(error) if error.kind() == ErrorKind::Throttled => self.request(pod, uid)?.await.map(drop),
            outcome => outcome.map(drop),
        }
    }

    fn request(&self, pod: &Named<Object>, uid: Option<&str>) -> Result<Request> {
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name()},
            "deleteOptions": {
                "gracePeriodSeconds": self.grace_period.map(whole_seconds),
                "preconditions": {"uid": uid},
                "dryRun": self.dry_run.then_some(["All"]),
            },
        });
        carrying(&pod.subresource::<Object>("eviction").address, Verb::Create, JSON, &eviction)
    }
}

/// A namespace that is being deleted refuses evictions, and will delete the pod itself.
fn may_pass(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::DisruptionBudget | ErrorKind::Conflict)
        || error.is_outage()
        || error.is_in_terminating_namespace()
}
