//! What became of each object, and the wait for all of them.

use std::fmt;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::target::Written;
use super::{CONCURRENCY, Refusal, Warning};
use crate::manifests::Manifest;
use crate::readiness::Readiness;
use crate::{Error, ErrorKind, Named, Object};

type Listener<'a> = dyn Fn(&Object, &Readiness) + Sync + 'a;

/// What became of each object, in the order of the manifests.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Those that the server took.
    pub applied: Vec<Applied>,
    /// Those that it did not.
    pub refused: Vec<Refusal>,
    /// For each manifest, whether it is among the applied.
    taken: Vec<bool>,
}

/// An object that the server took.
#[non_exhaustive]
pub struct Applied {
    /// What was asked for.
    pub manifest: Manifest,
    /// What that changed.
    pub change: Change,
    /// What its author should know.
    pub warnings: Vec<Warning>,
    /// The object when it was last seen.
    pub object: Object,
    /// How far it had come by then.
    pub readiness: Readiness,
    /// After a wait that left it unready, the cause that its status does not give: a pod that fits on no node, say, or
    /// the exit code and last log lines of a failed Job's pod.
    pub obstacle: Option<String>,
    pub(super) before: Option<Object>,
    pub(super) handle: Named<Object>,
}

/// What an apply did to an object. It displays as kubectl's word for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It did not exist.
    Created,
    /// It was patched.
    Configured,
    /// It was as wanted, and nothing was sent.
    Unchanged,
    /// The server merged it, and does not tell whether that changed anything.
    ServerSideApplied,
}

/// Some objects were refused, or did not become ready.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.problems().join("\n"))]
#[non_exhaustive]
pub struct ApplyError {
    /// What became of every object.
    pub report: Report,
}

impl Report {
    pub(super) fn of(outcomes: Vec<Result<Applied, Refusal>>) -> Result<Self, ApplyError> {
        let mut report = Self { taken: outcomes.iter().map(Result::is_ok).collect(), ..Self::default() };
        for outcome in outcomes {
            match outcome {
                Ok(applied) => report.applied.push(applied),
                Err(refusal) => report.refused.push(refusal),
            }
        }
        if report.refused.is_empty() { Ok(report) } else { Err(ApplyError { report }) }
    }

    /// The applied and the refused together, in the order of the manifests.
    pub fn outcomes(&self) -> impl Iterator<Item = Result<&Applied, &Refusal>> {
        let (mut applied, mut refused) = (self.applied.iter().map(Ok), self.refused.iter().map(Err));
        self.taken.iter().filter_map(move |&taken| if taken { applied.next() } else { refused.next() })
    }

    /// Waits until every applied object is ready or finished. It gives up as soon as one has failed, and its error
    /// has the last state of each.
    pub async fn wait(self, timeout: Duration) -> Result<Self, ApplyError> {
        self.wait_with_progress(timeout, &|_, _| {}).await
    }

    /// Like [`wait`](Self::wait), and shows `listener` each state of the objects that are waited for.
    pub async fn wait_with_progress(mut self, timeout: Duration, listener: &Listener<'_>) -> Result<Self, ApplyError> {
        self.unready().for_each(|applied| listener(&applied.object, &applied.readiness));
        let follows: Vec<_> =
            self.applied.iter_mut().filter(|it| it.is_in_progress()).map(|applied| applied.follow(listener)).collect();
        let all = stream::iter(follows).buffer_unordered(CONCURRENCY).try_collect::<()>();
        tokio::time::timeout(timeout, all).await.ok();
        let unready: Vec<_> = self.applied.iter_mut().filter(|applied| !applied.readiness.is_success()).collect();
        stream::iter(unready).for_each_concurrent(CONCURRENCY, Applied::examine).await;
        if self.unready().next().is_none() { Ok(self) } else { Err(ApplyError { report: self }) }
    }

    /// The applied objects that were neither ready nor finished when last seen.
    pub fn unready(&self) -> impl Iterator<Item = &Applied> {
        self.applied.iter().filter(|applied| !applied.readiness.is_success())
    }
}

impl Applied {
    pub(super) fn new(manifest: Manifest, handle: Named<Object>, Written { change, before, object }: Written) -> Self {
        let readiness = Readiness::of(&object);
        Self { manifest, change, warnings: Vec::new(), object, readiness, obstacle: None, before, handle }
    }

    fn is_in_progress(&self) -> bool {
        matches!(self.readiness, Readiness::InProgress(_))
    }

    /// An error ends the wait for the others; the cause is in `readiness`.
    async fn follow(&mut self, listener: &Listener<'_>) -> Result<(), ()> {
        self.readiness = match self.handle.follow_readiness(&mut self.object, listener).await {
            Ok(()) => Readiness::of(&self.object),
            Err(error) => Readiness::Failed(error.to_string()),
        };
        self.obstacle = None;
        self.readiness.is_success().then_some(()).ok_or(())
    }

    async fn examine(&mut self) {
        if self.is_in_progress()
            && let Some(object) = self.latest().await
        {
            self.readiness = Readiness::of(&object);
            self.object = object;
        }
        self.obstacle = match self.readiness {
            Readiness::InProgress(_) => self.handle.obstacle(&self.object).await,
            Readiness::Failed(_) => self.handle.post_mortem(&self.object).await,
            Readiness::Ready | Readiness::Finished => None,
        };
    }

    async fn latest(&self) -> Option<Object> {
        match self.handle.get().await.ok()? {
            None => self.handle.final_state(&self.object).await,
            live => live,
        }
    }

    fn problem(&self) -> String {
        let place = self.manifest.locate("").map(|location| format!("{location}: ")).unwrap_or_default();
        let verdict = if matches!(self.readiness, Readiness::Failed(_)) { "failed" } else { "is not ready" };
        let state = self.readiness.to_string();
        let obstacle = self.obstacle.iter().filter(|cause| **cause != state).map(|cause| format!("; {cause}"));
        format!("{place}{} {verdict}: {state}{}", self.manifest, obstacle.collect::<String>())
    }
}

impl ApplyError {
    /// One sentence for each object that was refused or, if none was, for each that is not ready.
    pub fn problems(&self) -> Vec<String> {
        match &self.report.refused[..] {
            [] => self.report.unready().map(Applied::problem).collect(),
            refused => refused.iter().map(ToString::to_string).collect(),
        }
    }
}

impl From<ApplyError> for Error {
    fn from(error: ApplyError) -> Self {
        let has_failure = error.report.unready().any(|applied| matches!(applied.readiness, Readiness::Failed(_)));
        let kind = match error.report.refused.first() {
            Some(refusal) => refusal.error.kind(),
            None if has_failure => ErrorKind::Unattainable,
            None => ErrorKind::Timeout,
        };
        Self::new(kind, &error).with_source(error)
    }
}

/// Leaves out the object, which may be a Secret.
impl fmt::Debug for Applied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Applied({} {}, {:?})", self.manifest, self.change, self.readiness)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Created => "created",
            Self::Configured => "configured",
            Self::Unchanged => "unchanged",
            Self::ServerSideApplied => "serverside-applied",
        })
    }
}
