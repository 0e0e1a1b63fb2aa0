//! Counting each finished pod once.
//!
//! A finalizer holds a pod until its outcome is in the Job's status, so the counts outlive the pods. The failures
//! of one index are not in the status but in its pods, so its last failed pod stays uncounted until the next exists.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_store::{Key, Object};

use super::TRACKING;
use super::backoff::{Attempts, Backoff};
use super::indexes::Indexes;
use super::pods::{JobPods, attempts_before, index_of};
use super::policy::{Action, Ruling};
use super::view::{JobStatus, JobView, Spec};
use crate::views::{Phase, PodView};

/// What is remembered of a Job beyond its status.
#[derive(Default)]
pub struct Ledger {
    /// The pods, with their uids, that are in the status but still have the finalizer.
    pub counted: BTreeMap<Key, CompactString>,
    pub backoff: Backoff,
}

/// A Job's counts, with the pods that have finished since the last look.
pub struct Tally {
    pub status: JobStatus,
    pub completed: Indexes,
    pub failed: Indexes,
    pub backoff: Backoff,
    /// By index, the failures whose pods have yet to be replaced.
    pub retries: HashMap<i64, Retry>,
    /// Why the pod failure policy fails the Job, if it does.
    pub fatal: Option<String>,
    pub newly_counted: Vec<Arc<Object>>,
}

/// The latest failure of an index that is to be tried again.
pub struct Retry {
    pod: Arc<Object>,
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

impl Ledger {
    /// For a Job that outlived a restart, which may have come between the counting of a pod and its release. Each
    /// status counts all that had finished before it was written.
    pub fn recovered(job: &Object, pods: &JobPods) -> Self {
        let counted = tally(&job.view_or_default(), &pods.older_than(job.revision), &Self::default()).newly_counted;
        Self { counted: counted.iter().map(|pod| (pod.key.clone(), pod.uid.clone())).collect(), ..Self::default() }
    }
}

/// The pods that have ended or are given up on, and are still held for the count.
fn finished<'a>(spec: &Spec, pods: &'a JobPods) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
    let given_up = (!spec.awaits_terminating_pods()).then(|| pods.terminating.values());
    pods.ended.values().chain(given_up.into_iter().flatten()).filter(|pod| pod.has_finalizer(TRACKING))
}

pub fn tally(job: &JobView, pods: &JobPods, ledger: &Ledger) -> Tally {
    let JobView { spec, status } = job;
    let is_new = |pod: &&Arc<Object>| ledger.counted.get(&pod.key) != Some(&pod.uid);
    let mut finished: Vec<_> = finished(spec, pods).filter(is_new).cloned().collect();
    // Of two that end in the same second, a success is taken to be the later.
    finished.sort_by_cached_key(|pod| (finish_time(pod), has_succeeded(pod)));

    let indexes = |text: &str| Indexes::parse(text, spec.indexes().unwrap_or(0));
    let mut tally = Tally {
        status: status.clone(),
        completed: indexes(&status.completed_indexes),
        failed: indexes(status.failed_indexes.as_deref().unwrap_or_default()),
        backoff: ledger.backoff,
        retries: HashMap::new(),
        fatal: None,
        newly_counted: Vec::new(),
    };
    for pod in finished {
        match spec.indexes() {
            Some(limit) if !(0..limit).contains(&index_of(&pod)) => tally.newly_counted.push(pod),
            _ if has_succeeded(&pod) => tally.count_success(pod),
            _ => tally.judge_failure(spec, pod),
        }
    }
    let needs_no_pod = |index| [&pods.taken, &tally.completed, &tally.failed].iter().any(|set| set.contains(index));
    let over = tally.retries.extract_if(|index, _| status.fate().is_some() || needs_no_pod(*index));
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
    status.uncounted_terminated_pods.get_or_insert_default();
    tally
}

impl Tally {
    /// The failures that count against `backoffLimit`, whether or not they are in the status yet.
    pub fn failures(&self) -> i64 {
        self.status.failed + self.retries.values().filter(|retry| retry.counts).count() as i64
    }

    /// For a Job that will make no more pods.
    pub fn give_up_retries(&mut self) {
        for Retry { pod, counts, .. } in std::mem::take(&mut self.retries).into_values() {
            self.count_failure(pod, counts);
        }
    }

    fn count_success(&mut self, pod: Arc<Object>) {
        self.status.succeeded += 1;
        self.backoff = Backoff::default();
        if !self.failed.contains(index_of(&pod)) {
            self.completed.insert(index_of(&pod));
        }
        self.newly_counted.push(pod);
    }

    fn count_failure(&mut self, pod: Arc<Object>, counts: bool) {
        self.status.failed += i64::from(counts);
        self.newly_counted.push(pod);
    }

    fn judge_failure(&mut self, spec: &Spec, pod: Arc<Object>) {
        let Ruling { action, message } = spec.pod_failure_policy.judge(&pod);
        let counts = action != Action::Ignore;
        if action == Action::FailJob {
            self.fatal.get_or_insert(message);
        }
        let Some(limit) = spec.backoff_limit_per_index else {
            self.backoff.fail(finish_time(&pod));
            return self.count_failure(pod, counts);
        };
        let (index, attempts) = (index_of(&pod), attempts_before(&pod).and_another(counts));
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
    }
}

fn has_succeeded(pod: &Object) -> bool {
    pod.view_or_default::<PodView>().phase == Phase::Succeeded
}

fn finish_time(pod: &Object) -> Timestamp {
    let view = pod.view_or_default::<PodView>();
    let deleted = pod.deleting.map(|deadline| after(deadline, view.deletion_grace.saturating_neg()));
    view.finished_at.or(deleted).unwrap_or(pod.created)
}
