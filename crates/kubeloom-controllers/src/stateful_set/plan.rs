//! Which pods to create or delete next, and the status that says how far a set has come.

use std::ops::Range;

use jiff::Timestamp;

use super::census::Members;
use super::view::{Spec, StatefulSetStatus};
use crate::controller::Next;
use crate::workload::BATCH;

/// What to do with the pods of some ordinals. Each write brings another look, so one step at a time is enough.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Create(Vec<i64>),
    Delete(Vec<i64>),
}

/// A set and its pods at one moment.
pub struct Rollout<'a> {
    pub spec: &'a Spec,
    pub members: &'a Members,
    /// The name of the revision that is being left...
    pub current: &'a str,
    /// ...and of the one that holds the set's template. They are the same between updates.
    pub update: &'a str,
    pub now: Timestamp,
}

impl Rollout<'_> {
    pub fn next_step(&self) -> Option<Step> {
        if self.spec.is_parallel() { self.step_in_parallel() } else { self.step_in_order() }
    }

    /// Whether a new pod of `ordinal` is one that the update is not to reach, or has not reached yet.
    pub fn is_held_back(&self, ordinal: i64) -> bool {
        let held = self.spec.partition().unwrap_or_else(|| self.members.at_revision(self.current));
        self.spec.rolls() && ordinal < self.spec.ordinals().start + held
    }

    /// Brings the counts and revisions in `status` up to date, and says when they next change by themselves.
    pub fn report(&self, status: &mut StatefulSetStatus) -> Next {
        let Self { spec, members, .. } = self;
        let (maturing, next) = members
            .maturing(spec.min_ready_seconds, self.now)
            .fold((0, Next::OnChange), |(count, _), (due, _)| (count + 1, Next::At(due)));
        status.replicas = members.pods.len() as i64;
        status.ready_replicas = members.ready();
        status.available_replicas = members.ready() - maturing;
        status.updated_replicas = members.at_revision(self.update);
        let is_complete = spec.rolls() && status.updated_replicas.min(status.ready_replicas) >= spec.replicas;
        status.current_revision = if is_complete { self.update } else { self.current }.into();
        status.current_replicas = members.at_revision(&status.current_revision);
        status.update_revision = self.update.into();
        next
    }

    fn step_in_parallel(&self) -> Option<Step> {
        let (members, wanted) = (self.members, self.spec.ordinals());
        let ended = batch(members.ended.range(wanted.clone()).copied()).map(Step::Delete);
        ended
            .or_else(|| batch(members.missing(wanted.clone())).map(Step::Create))
            .or_else(|| batch(members.surplus(wanted)).map(Step::Delete))
            .or_else(|| self.replace_outdated())
    }

    /// Nothing happens to a pod until all the wanted ones below it are available.
    fn step_in_order(&self) -> Option<Step> {
        let (members, wanted) = (self.members, self.spec.ordinals());
        let missing = members.missing(wanted.clone()).next();
        if let Some(first) = self.first_unavailable(wanted.start..missing.unwrap_or(wanted.end)) {
            return members.ended.contains(&first).then(|| Step::Delete(vec![first]));
        }
        if let Some(missing) = missing {
            return Some(Step::Create(vec![missing]));
        }
        let surplus = members.pods.range(..wanted.start).chain(members.pods.range(wanted.end..)).next_back();
        let Some((&last, pod)) = surplus else { return self.replace_outdated() };
        // One that is unavailable itself may go only if it is the first to be so.
        let is_blocked = self.first_unavailable(last..last + 1).is_some() && self.first_unavailable(0..last).is_some();
        (pod.deleting.is_none() && !is_blocked).then(|| Step::Delete(vec![last]))
    }

    /// From the highest ordinal down, each once those above it are available.
    fn replace_outdated(&self) -> Option<Step> {
        let wanted = self.spec.ordinals();
        let last = self.members.last_outdated(wanted.start + self.spec.partition().unwrap_or(0), self.update)?;
        let is_its_turn = self.first_unavailable(last + 1..wanted.end.max(last + 1)).is_none();
        (self.spec.rolls() && is_its_turn).then(|| Step::Delete(vec![last]))
    }

    fn first_unavailable(&self, range: Range<i64>) -> Option<i64> {
        let unhealthy = self.members.unhealthy.range(range.clone()).next().copied();
        let maturing = self.members.maturing(self.spec.min_ready_seconds, self.now).map(|(_, ordinal)| ordinal);
        maturing.filter(|ordinal| range.contains(ordinal)).chain(unhealthy).min()
    }
}

fn batch(ordinals: impl Iterator<Item = i64>) -> Option<Vec<i64>> {
    Some(ordinals.take(BATCH).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
}
