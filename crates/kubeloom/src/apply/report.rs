//! What became of each object.

use std::fmt;

use super::prune::Pruning;
use super::target::Written;
use super::{Leftover, Refusal, Rollback, Warning};
use crate::manifests::Manifest;
use crate::readiness::{Clues, Readiness};
use crate::{Error, ErrorKind, Named, Object};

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
    pub(super) pruning: Box<Pruning>,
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
    /// With no obstacle, the exit code and last log lines of an attempt that failed and is being repeated.
    pub last_crash: Option<String>,
    /// What kept a wait from seeing more of it: a refusal, or an outage that lasted until the timeout.
    pub error: Option<Error>,
    pub(super) clues: Clues,
    pub(super) before: Option<Object>,
    /// For a rollback, the object as the write left it.
    pub(super) as_written: Option<Object>,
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

/// Some objects were refused or did not become ready, or pruning failed.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.problems().join("\n"))]
#[non_exhaustive]
pub struct ApplyError {
    /// What became of every object.
    pub report: Report,
    /// Why pruning failed or, if the report is empty, why the apply did not begin.
    pub prune_error: Option<Error>,
    /// What was and was not undone, if a [rollback](super::Apply::or_roll_back) was called for.
    pub rollback: Option<Box<Rollback>>,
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
        if report.refused.is_empty() { Ok(report) } else { Err(ApplyError::of(report)) }
    }

    /// The applied and the refused together, in the order of the manifests.
    pub fn outcomes(&self) -> impl Iterator<Item = Result<&Applied, &Refusal>> {
        let (mut applied, mut refused) = (self.applied.iter().map(Ok), self.refused.iter().map(Err));
        self.taken.iter().filter_map(move |&taken| if taken { applied.next() } else { refused.next() })
    }

    /// The applied objects that were in progress or had failed when last seen.
    pub fn unready(&self) -> impl Iterator<Item = &Applied> {
        self.applied.iter().filter(|applied| applied.is_unready())
    }

    /// The applied objects that could [not be judged](Readiness::NotJudged), and so hold up no wait.
    pub fn not_judged(&self) -> impl Iterator<Item = &Applied> {
        self.applied.iter().filter(|applied| applied.is_not_judged())
    }

    /// What [pruning](super::Apply::prune) deleted, or in a dry run would delete.
    pub fn pruned(&self) -> &[Leftover] {
        &self.pruning.pruned
    }

    /// What the manifests leave out and pruning kept all the same, each with the reason.
    pub fn spared(&self) -> &[(Leftover, Error)] {
        &self.pruning.spared
    }

    /// The failure of each list that pruning went on without. There may be leftovers of those resources.
    pub fn unsearched(&self) -> &[Error] {
        &self.pruning.unsearched
    }
}

impl Applied {
    pub(super) fn new(manifest: Manifest, handle: Named<Object>, Written { change, before, object }: Written) -> Self {
        let readiness = Readiness::of(&object);
        let (warnings, obstacle, last_crash, error, clues, as_written) = Default::default();
        Self {
            manifest,
            change,
            warnings,
            object,
            readiness,
            obstacle,
            last_crash,
            error,
            clues,
            before,
            as_written,
            handle,
        }
    }

    pub(super) fn is_unready(&self) -> bool {
        matches!(self.readiness, Readiness::InProgress(_) | Readiness::Failed(_))
    }

    pub(super) fn is_not_judged(&self) -> bool {
        matches!(self.readiness, Readiness::NotJudged(_))
    }

    fn problem(&self) -> String {
        let place = self.manifest.locate("").map(|location| format!("{location}: ")).unwrap_or_default();
        let (manifest, state) = (&self.manifest, self.readiness.to_string());
        if let Some(error) = &self.error {
            return format!("{place}{manifest} could not be followed: {error}; when it was last seen, {state}");
        }
        let verdict = if matches!(self.readiness, Readiness::Failed(_)) { "failed" } else { "is not ready" };
        let causes = self.obstacle.iter().chain(&self.last_crash).filter(|cause| **cause != state);
        format!("{place}{manifest} {verdict}: {state}{}", causes.map(|cause| format!("; {cause}")).collect::<String>())
    }
}

impl ApplyError {
    pub(super) fn of(report: Report) -> Self {
        Self { report, prune_error: None, rollback: None }
    }

    pub(super) fn of_pruning(report: Report, error: Error) -> Self {
        Self { prune_error: Some(error), ..Self::of(report) }
    }

    /// One sentence for each object that was refused or, if none was, for each that is not ready. Those that tell of a
    /// rollback follow.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = match (&self.prune_error, &self.report.refused[..]) {
            (Some(error), _) if self.report.applied.is_empty() => vec![format!("nothing was applied: {error}")],
            (Some(error), _) => vec![format!("the manifests were applied, but pruning failed: {error}")],
            (None, []) => self.report.unready().map(Applied::problem).collect(),
            (None, refused) => refused.iter().map(ToString::to_string).collect(),
        };
        problems.extend(self.rollback.iter().flat_map(|rollback| rollback.sentences()));
        problems
    }
}

impl From<ApplyError> for Error {
    fn from(error: ApplyError) -> Self {
        let has_failure = error.report.unready().any(|applied| matches!(applied.readiness, Readiness::Failed(_)));
        let refusal = error.report.unready().filter_map(|applied| applied.error.as_ref()).find(|it| !it.is_outage());
        let kind = match error.prune_error.as_ref().or(error.report.refused.first().map(|it| &it.error)) {
            Some(cause) => cause.kind(),
            None if has_failure => ErrorKind::Unattainable,
            None => refusal.map_or(ErrorKind::Timeout, Error::kind),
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
