//! Counting each finished pod once, wherever a restart falls.
//!
//! As upstream, it takes three writes: the pod's uid goes into `uncountedTerminatedPods`, the pod loses its finalizer,
//! and the uid makes way for a count. So the counts outlive the pods. The failures of one index are not in the status
//! but in its pods, so its last failed pod is held until the next exists.

use std::collections::BTreeMap;
use std::mem;

use compact_str::CompactString;
use foldhash::HashSet;
use jiff::Timestamp;
use kubeloom_api::view::Unfit;

use super::backoff::Attempts;
use super::indexes::Indexes;
use super::pods::{JobPods, attempts_before, finish_time, has_succeeded, index_of};
use super::policy::{Action, Ruling};
use super::view::{JobStatus, JobView, Spec, Uncounted};
use crate::workload::Pod;

/// The most pods that one look lets go of. It is upstream's limit, and keeps the status small.
const MOST_UNCOUNTED: usize = 500;

/// A Job's counts, with the finished pods that it still holds.
pub struct Tally {
    pub status: JobStatus,
    pub completed: Indexes,
    pub failed: Indexes,
    /// By index, the failures whose pods have yet to be replaced.
    pub retries: BTreeMap<i64, Retry>,
    /// Why the pod failure policy fails the Job, if it does.
    pub fatal: Option<String>,
    /// The pods that can be let go of, each with the count that it is in. A set of indexes needs no such care.
    judged: Vec<(Pod, Option<Count>)>,
}

#[derive(Clone, Copy)]
enum Count {
    Succeeded,
    Failed,
}

/// The latest failure of an index that is to be tried again.
pub struct Retry {
    pod: Pod,
    /// Unless the pod failure policy excused it.
    counts: bool,
    /// With this one.
    pub attempts: Attempts,
}

impl Retry {
    pub fn due(&self) -> Option<Timestamp> {
        self.attempts.backoff(finish_time(&self.pod)).until()
    }
}

impl Tally {
    /// `finished` are those of the `pods` that are [held for the count](JobPods::finished).
    pub fn of(JobView { spec, status }: &JobView, pods: &JobPods, finished: Vec<Pod>) -> Result<Self, Unfit> {
        let indexes = |text: &str| Indexes::parse(text, spec.indexes().unwrap_or(0));
        let mut tally = Self {
            status: status.clone(),
            completed: indexes(&status.completed_indexes),
            failed: indexes(status.failed_indexes.as_deref().unwrap_or("")),
            retries: BTreeMap::new(),
            fatal: None,
            judged: Vec::new(),
        };
        if let Some(Uncounted { succeeded, failed }) = tally.status.uncounted_terminated_pods.take() {
            // One that is listed but still held is judged again.
            let held: HashSet<_> = finished.iter().map(|pod| &pod.uid).collect();
            let released = |uids: Vec<CompactString>| uids.iter().filter(|uid| !held.contains(uid)).count() as i64;
            tally.status.succeeded += released(succeeded);
            tally.status.failed += released(failed);
        }
        for pod in finished {
            match spec.indexes() {
                Some(limit) if !(0..limit).contains(&index_of(&pod)) => tally.judged.push((pod, None)),
                _ if has_succeeded(&pod) => tally.count_success(spec, pod),
                _ => tally.judge_failure(spec, pod)?,
            }
        }
        let needs_no_pod = |index| [&pods.taken, &tally.completed, &tally.failed].iter().any(|set| set.contains(index));
        let over = tally.retries.extract_if(.., |index, _| needs_no_pod(*index));
        for Retry { pod, counts, .. } in over.map(|(_, retry)| retry).collect::<Vec<_>>() {
            tally.count_failure(pod, counts);
        }

        let status = &mut tally.status;
        if spec.indexes().is_some() {
            (status.succeeded, status.completed_indexes) = (tally.completed.count(), tally.completed.to_string());
        }
        status.failed_indexes = spec.backoff_limit_per_index.map(|_| tally.failed.to_string());
        status.active = pods.active.len() as i64;
        status.ready = Some(pods.ready);
        status.terminating = Some(pods.terminating.len() as i64);
        Ok(tally)
    }

    /// The failures that count against `backoffLimit`, whether or not their pods can be let go of yet.
    pub fn failures(&self) -> i64 {
        self.status.failed + self.retries.values().filter(|retry| retry.counts).count() as i64
    }

    /// For a Job that will make no more pods.
    pub fn give_up_retries(&mut self) {
        for Retry { pod, counts, .. } in mem::take(&mut self.retries).into_values() {
            self.count_failure(pod, counts);
        }
    }

    /// Whether no count waits for a pod to be let go of.
    pub fn is_final(&self) -> bool {
        self.judged.iter().all(|(_, count)| count.is_none())
    }

    /// The status to store, whose counts leave out the pods that are still held, and the pods to let go of after that.
    pub fn close(self) -> (JobStatus, Vec<Pod>) {
        let (mut status, mut uncounted, mut released) = (self.status, Uncounted::default(), Vec::new());
        for (pod, count) in self.judged {
            let is_its_turn = released.len() < MOST_UNCOUNTED;
            let place = count.map(|count| match count {
                Count::Succeeded => (&mut status.succeeded, &mut uncounted.succeeded),
                Count::Failed => (&mut status.failed, &mut uncounted.failed),
            });
            if let Some((total, uids)) = place {
                *total -= 1;
                uids.extend(is_its_turn.then(|| pod.uid.clone()));
            }
            released.extend(is_its_turn.then_some(pod));
        }
        status.uncounted_terminated_pods = Some(uncounted);
        (status, released)
    }

    fn count_success(&mut self, spec: &Spec, pod: Pod) {
        self.status.succeeded += 1;
        if !self.failed.contains(index_of(&pod)) {
            self.completed.insert(index_of(&pod));
        }
        self.judged.push((pod, spec.indexes().is_none().then_some(Count::Succeeded)));
    }

    fn count_failure(&mut self, pod: Pod, counts: bool) {
        self.status.failed += i64::from(counts);
        self.judged.push((pod, counts.then_some(Count::Failed)));
    }

    fn judge_failure(&mut self, spec: &Spec, pod: Pod) -> Result<(), Unfit> {
        let Ruling { action, message } = spec.pod_failure_policy.judge(&pod)?;
        let counts = action != Action::Ignore;
        if action == Action::FailJob {
            self.fatal.get_or_insert(message);
        }
        let Some(limit) = spec.backoff_limit_per_index else {
            self.count_failure(pod, counts);
            return Ok(());
        };
        let (index, attempts) = (index_of(&pod), attempts_before(&pod)?.and_another(counts));
        if (action == Action::FailIndex || attempts.counted > limit) && !self.completed.contains(index) {
            self.failed.insert(index);
        }
        let retry = Retry { pod, counts, attempts };
        let superseded = match self.retries.get(&index) {
            Some(later) if later.attempts.total() > attempts.total() => Some(retry),
            _ => self.retries.insert(index, retry),
        };
        if let Some(Retry { pod, counts, .. }) = superseded {
            self.count_failure(pod, counts);
        }
        Ok(())
    }
}
