//! Undoes the writes of an apply that has failed.
//!
//! Each write has kept the object as it was before and after. `step` takes that difference out of the object as it is
//! now: `fields` out of its content, and `managers` out of its `managedFields`. `needs` finds what has to stay
//! with an object that is left, and `pods` frees a StatefulSet that its failed revision holds up.

mod fields;
mod managers;
mod needs;
mod pods;
mod step;

use std::cmp::Reverse;
use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use tokio::time::Instant;

use super::order::{Stage, grouped};
use super::target::Trace;
use super::{Applied, CONCURRENCY, Refusal, Report, uid};
use crate::readiness::Readiness;
use crate::{Error, ErrorKind, Manifest};
use step::{Context, Step};

/// What a [rollback](super::Apply::or_roll_back) undid. An object that the apply did not change is not listed.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Rollback {
    /// Those that are again as they were, apart from what others have changed since.
    pub restored: Vec<Manifest>,
    /// Those that the apply had created.
    pub deleted: Vec<Manifest>,
    /// Those that could not be brought back to what they were, each with the reason.
    pub left: Vec<(Manifest, Error)>,
    /// Whether nothing was undone, because it is not known that the apply failed.
    pub was_withheld: bool,
}

impl Rollback {
    /// Whether all that the apply did has been undone.
    pub fn is_complete(&self) -> bool {
        !self.was_withheld && self.left.is_empty()
    }

    pub(super) fn sentences(&self) -> Vec<String> {
        let summary = match self {
            Self { was_withheld: true, .. } => Some("nothing was rolled back, since the outcome is not known"),
            _ if self.restored.len() + self.deleted.len() + self.left.len() == 0 => Some("nothing had been changed"),
            _ => None,
        };
        let restored = self.restored.iter().map(|it| format!("rolled back: {it} was restored"));
        let deleted = self.deleted.iter().map(|it| format!("rolled back: {it} was deleted"));
        let left = self.left.iter().map(|(it, reason)| format!("not rolled back: {it}: {}", reason.message()));
        summary.map(str::to_owned).into_iter().chain(restored).chain(deleted).chain(left).collect()
    }
}

/// The order of a rollback.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// A webhook of the failed release may refuse all else.
    Interceptors,
    /// As in an apply, so that old pods start with their old settings.
    Restore(Stage),
    /// Once nothing uses them.
    Delete(Reverse<Stage>),
}

impl Turn {
    fn of(step: &Step<'_>) -> Self {
        match Stage::of(step.manifest.group(), step.manifest.kind()) {
            Stage::Interceptors => Self::Interceptors,
            stage if step.before.is_some() => Self::Restore(stage),
            stage => Self::Delete(Reverse(stage)),
        }
    }
}

pub(super) async fn run(report: &Report) -> Rollback {
    if !has_failed(report) {
        return Rollback { was_withheld: true, ..Rollback::default() };
    }
    let (mut rollback, mut writes, mut lost) = (Rollback::default(), Vec::<&Applied>::new(), Vec::new());
    for outcome in report.outcomes() {
        let Err(Refusal { manifest, error, trace, .. }) = outcome else {
            writes.extend(outcome.ok());
            continue;
        };
        let entry = |reason: &str| (manifest.clone(), Error::new(error.kind(), reason));
        match trace.as_deref() {
            Some(Trace::Deleted(fate)) => lost.push(entry(fate)),
            _ if error.is_outage() => {
                rollback.left.push(entry(&format!("it is not known whether it was written: {}", error.message())));
            }
            Some(Trace::Stored(applied)) => writes.push(applied),
            None => {}
        }
    }
    let (mut going, started) = (HashSet::new(), Instant::now());
    for steps in grouped(Step::all_of(&writes), Turn::of) {
        let context = Context { started, going: &going, needed: needs::of(&rollback.left, &writes) };
        let undoings: Vec<_> = steps.iter().map(|step| step.undo(&context)).collect();
        let outcomes: Vec<_> = stream::iter(undoings).buffered(CONCURRENCY).collect().await;
        for (Step { manifest, before, written, .. }, outcome) in steps.into_iter().zip(outcomes) {
            match outcome {
                Ok(()) if before.is_some() => rollback.restored.push(manifest.clone()),
                Ok(()) => {
                    going.insert(uid(written).to_owned());
                    rollback.deleted.push(manifest.clone());
                }
                Err(reason) => rollback.left.push((manifest.clone(), reason)),
            }
        }
    }
    // Only now, since what their manifests name is of no use to them.
    rollback.left.append(&mut lost);
    rollback
}

/// Whether the server has refused an object, or shown one to have failed or to be late.
fn has_failed(report: &Report) -> bool {
    let errors = || report.refused.iter().map(|refusal| &refusal.error);
    if errors().any(Error::is_outage) {
        // A namespace or a CRD that the outage kept away is no fault of what needs it.
        let is_sequel = |it: &Error| it.kind() == ErrorKind::Unserved || it.status().is_some_and(|it| it.code == 404);
        return errors().any(|error| !error.is_outage() && !is_sequel(error));
    }
    !report.refused.is_empty()
        || report.unready().any(|applied| matches!(applied.readiness, Readiness::Failed(_)))
        || report.unready().all(|applied| applied.error.is_none())
}
