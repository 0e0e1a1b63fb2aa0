//! What one node needs of a DaemonSet, and what it adds to the set's counts.

use jiff::Timestamp;

use super::blueprint::Fit;
use super::census::hash_of;
use super::view::{Replacement, Spec};
use crate::views::Phase;
use crate::workload::Pod;

#[derive(Clone)]
pub enum Step {
    Create,
    Delete(Pod),
}

/// Something that is true of a node, and is counted over all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Desired,
    Scheduled,
    Misscheduled,
    Updated,
    Ready,
    Available,
    /// It takes up a share of `maxUnavailable` or `maxSurge`.
    Unsettled,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub marks: Vec<Mark>,
    /// What is to be done in any case.
    pub repair: Option<Step>,
    /// What is to be done when a rolling update has room for this node.
    pub update: Option<Step>,
    /// When this plan runs out, if nothing changes first.
    pub expires: Option<Timestamp>,
}

/// One node, as one DaemonSet sees it.
pub struct Post<'a> {
    pub spec: &'a Spec,
    /// The hash of the pods that are up to date.
    pub hash: &'a str,
    pub fit: Fit,
    /// Until when a failed pod is left in place.
    pub backoff: Option<Timestamp>,
    pub now: Timestamp,
}

impl Post<'_> {
    pub fn plan(&self, pods: &[Pod]) -> Plan {
        // One that has ended and is being deleted is as good as gone.
        let mut pods: Vec<_> = pods.iter().filter(|pod| pod.deleting.is_none() || !pod.view.has_ended()).collect();
        // Within one second, it is the outdated pod that came first.
        pods.sort_by_key(|&pod| (pod.view.node.is_empty(), pod.created, self.is_updated(pod), &pod.key));
        let (new, old): (Vec<_>, Vec<_>) =
            pods.iter().copied().filter(|pod| pod.is_active()).partition(|pod| self.is_updated(pod));
        let times = pods.iter().filter_map(|pod| self.available_at(pod)).chain(self.backoff);
        let mut plan = Plan {
            marks: self.marks(pods.first().copied()),
            repair: self.repair(&pods),
            update: None,
            expires: times.filter(|time| *time > self.now).min(),
        };
        if self.fit == Fit::Wanted || (self.fit == Fit::Tolerated && !pods.is_empty()) {
            self.roll(&old, &new, &mut plan);
        }
        plan
    }

    fn marks(&self, oldest: Option<&Pod>) -> Vec<Mark> {
        match (self.fit, oldest) {
            (Fit::Wanted, None) => vec![Mark::Desired],
            (Fit::Wanted, Some(pod)) => {
                let earned = [
                    self.is_updated(pod).then_some(Mark::Updated),
                    pod.view.ready.then_some(Mark::Ready),
                    self.is_available(pod).then_some(Mark::Available),
                ];
                [Mark::Desired, Mark::Scheduled].into_iter().chain(earned.into_iter().flatten()).collect()
            }
            (_, Some(_)) => vec![Mark::Misscheduled],
            (_, None) => Vec::new(),
        }
    }

    /// Leaves the node with its oldest pod or, if the set surges, its oldest of each of old and new.
    fn repair(&self, pods: &[&Pod]) -> Option<Step> {
        let surges = self.spec.replacement() == Replacement::CreateFirst;
        let mut kept = Vec::new();
        for &pod in pods.iter().filter(|pod| pod.deleting.is_none()) {
            let role = surges && self.is_updated(pod);
            let stays = match pod.view.phase {
                _ if self.fit == Fit::Barred => false,
                Phase::Failed if self.backoff.is_some_and(|until| until > self.now) => continue,
                Phase::Failed | Phase::Succeeded => false,
                _ => !kept.contains(&role),
            };
            if !stays {
                return Some(Step::Delete(pod.clone()));
            }
            kept.push(role);
        }
        let is_vacant = if surges { pods.iter().all(|pod| pod.deleting.is_some()) } else { pods.is_empty() };
        (self.fit == Fit::Wanted && is_vacant).then_some(Step::Create)
    }

    /// Adds the node's part in a rolling update. An old pod that is not available has nothing to lose by it.
    fn roll(&self, old: &[&Pod], new: &[&Pod], plan: &mut Plan) {
        let delete = |pod: &Pod| Some(Step::Delete(pod.clone()));
        let (is_unsettled, repair, update) = match (self.spec.replacement(), old, new) {
            (Replacement::OnDelete, ..) => return,
            (Replacement::DeleteFirst, [], [new]) => (!self.is_available(new), None, None),
            (Replacement::DeleteFirst, [old], []) if self.is_available(old) => (false, None, delete(old)),
            (Replacement::DeleteFirst, [old], []) => (true, delete(old), None),
            (Replacement::CreateFirst, [], [] | [_]) => return,
            (Replacement::CreateFirst, [_], []) if self.fit != Fit::Wanted => return,
            (Replacement::CreateFirst, [old], []) if self.is_available(old) => (false, None, Some(Step::Create)),
            (Replacement::CreateFirst, [_], []) => (false, Some(Step::Create), None),
            (Replacement::CreateFirst, [old], [new]) if self.is_available(new) || !old.view.ready => {
                (true, delete(old), None)
            }
            _ => (true, None, None),
        };
        plan.marks.extend(is_unsettled.then_some(Mark::Unsettled));
        plan.repair = plan.repair.take().or(repair);
        plan.update = update.filter(|_| plan.repair.is_none());
    }

    fn is_updated(&self, pod: &Pod) -> bool {
        hash_of(pod) == self.hash
    }

    fn available_at(&self, pod: &Pod) -> Option<Timestamp> {
        pod.view.available_at(self.spec.min_ready_seconds)
    }

    fn is_available(&self, pod: &Pod) -> bool {
        self.available_at(pod).is_some_and(|time| time <= self.now)
    }
}
