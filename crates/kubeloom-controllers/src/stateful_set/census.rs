//! A set's pods by ordinal, indexed so that the next one to act on is found without walking the others.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::ops::Range;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_api::view::Unfit;
use kubeloom_store::Object;

use super::identity::split_ordinal;
use crate::views::Phase;
use crate::workload::{Census, Pod, REVISION_LABEL};

#[derive(Clone, Default)]
pub struct Members {
    pub pods: BTreeMap<i64, Pod>,
    /// Those that are not both running and ready, or are being deleted.
    pub unhealthy: BTreeSet<i64>,
    /// Those that have ended and are not being deleted yet.
    pub ended: BTreeSet<i64>,
    /// Those whose labels and PVCs may need putting right.
    pub unchecked: BTreeSet<i64>,
    /// The generation of the set that the others were checked against.
    checked_generation: i64,
    /// The ordinals that have no pod but follow one.
    gaps: BTreeSet<i64>,
    /// The running, ready ones, by since when. One that does not say is under the end of time.
    ready: BTreeSet<(Timestamp, i64)>,
    /// Those that are not being deleted.
    by_revision: BTreeMap<CompactString, BTreeSet<i64>>,
}

/// The ordinal of a pod that is named after its controller.
fn ordinal_of(pod: &Object) -> Option<i64> {
    let (parent, ordinal) = split_ordinal(pod.name())?;
    (pod.controller()?.name == parent).then_some(ordinal)
}

fn ready_since(pod: &Pod) -> Option<Timestamp> {
    let view = &pod.view;
    (view.ready && view.phase == Phase::Running).then(|| view.ready_since.unwrap_or(Timestamp::MAX))
}

fn revision_of(pod: &Object) -> &str {
    pod.label(REVISION_LABEL).unwrap_or_default()
}

impl Census for Members {
    fn enter(&mut self, pod: &Pod) -> Result<(), Unfit> {
        let Some(ordinal) = ordinal_of(pod) else { return Ok(()) };
        self.pods.insert(ordinal, pod.clone());
        self.unchecked.insert(ordinal);
        self.gaps.remove(&ordinal);
        if !self.pods.contains_key(&(ordinal + 1)) {
            self.gaps.insert(ordinal + 1);
        }
        self.ready.extend(ready_since(pod).map(|since| (since, ordinal)));
        if ready_since(pod).is_none() || pod.deleting.is_some() {
            self.unhealthy.insert(ordinal);
        }
        if pod.deleting.is_none() {
            self.by_revision.entry(revision_of(pod).into()).or_default().insert(ordinal);
            self.ended.extend(pod.view.has_ended().then_some(ordinal));
        }
        Ok(())
    }

    fn leave(&mut self, pod: &Pod) -> Result<(), Unfit> {
        let Some(ordinal) = ordinal_of(pod) else { return Ok(()) };
        self.pods.remove(&ordinal);
        for index in [&mut self.unhealthy, &mut self.ended, &mut self.unchecked] {
            index.remove(&ordinal);
        }
        self.gaps.remove(&(ordinal + 1));
        if self.pods.contains_key(&(ordinal - 1)) {
            self.gaps.insert(ordinal);
        }
        if let Some(since) = ready_since(pod) {
            self.ready.remove(&(since, ordinal));
        }
        if let Some(alike) = self.by_revision.get_mut(revision_of(pod))
            && alike.remove(&ordinal)
            && alike.is_empty()
        {
            self.by_revision.remove(revision_of(pod));
        }
        Ok(())
    }
}

impl Members {
    /// Has every pod checked again if the set's spec has changed.
    pub fn expect_generation(&mut self, generation: i64) {
        if self.checked_generation != generation {
            self.checked_generation = generation;
            self.unchecked = self.pods.keys().copied().collect();
        }
    }

    /// The ordinals of `range` that have no pod, in order.
    pub fn missing(&self, range: Range<i64>) -> impl Iterator<Item = i64> {
        let first_from = |from: i64| match self.pods.contains_key(&from) {
            true => self.gaps.range(from..).next().copied(),
            false => Some(from),
        };
        iter::successors(first_from(range.start), move |last| first_from(last + 1))
            .take_while(move |ordinal| *ordinal < range.end)
    }

    /// The ordinals outside `range` whose pods are not being deleted yet.
    pub fn surplus(&self, range: Range<i64>) -> impl Iterator<Item = i64> {
        let revisions = self.by_revision.values();
        revisions.flat_map(move |alike| alike.range(..range.start).chain(alike.range(range.end..)).rev()).copied()
    }

    /// The highest ordinal from `first` on whose pod is of another revision, and not being deleted yet.
    pub fn last_outdated(&self, first: i64, revision: &str) -> Option<i64> {
        let others = self.by_revision.iter().filter(|(name, _)| *name != revision);
        others.filter_map(|(_, alike)| alike.range(first..).next_back()).max().copied()
    }

    pub fn at_revision(&self, revision: &str) -> i64 {
        self.by_revision.get(revision).map_or(0, BTreeSet::len) as i64
    }

    pub fn ready(&self) -> i64 {
        self.ready.len() as i64
    }

    /// The ready pods that have not yet been so for `seconds`, each with the time when it will have.
    pub fn maturing(&self, seconds: i64, now: Timestamp) -> impl Iterator<Item = (Timestamp, i64)> {
        let latest_first = self.ready.iter().rev().map(move |(since, ordinal)| (after(*since, seconds), *ordinal));
        latest_first.take_while(move |(due, _)| seconds > 0 && *due > now)
    }
}
