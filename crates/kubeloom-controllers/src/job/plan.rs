//! What an unfinished Job does next, and the conditions that say so.

use foldhash::HashSet;
use jiff::Timestamp;
use kubeloom_api::time::{after, to_the_second};

use super::backoff::Backoff;
use super::indexes::Indexes;
use super::pods::{JobPods, Slot, index_of};
use super::tally::{Retry, Tally};
use super::view::{FAILING, JobStatus, SUCCEEDING, Spec};
use crate::workload::{BATCH, Pod, batch_of};

pub const SUSPENDED: &str = "Suspended";

pub struct Plan {
    pub tally: Tally,
    pub step: Step,
    /// When the passing of time alone calls for another look.
    pub again: Option<Timestamp>,
}

pub enum Step {
    Rest,
    /// A pod for each entry, which has a slot in an Indexed Job.
    Create(Vec<Option<Slot>>),
    /// Deletes pods that are not needed, and so do not count as failures.
    Dismiss(Vec<Pod>),
    /// Deletes the pods of a failing Job, which do.
    Abort(Vec<Pod>),
}

pub fn plan(spec: &Spec, pods: &JobPods, mut tally: Tally, backoff: Backoff, now: Timestamp) -> Plan {
    if tally.status.fate().is_none() {
        if !spec.suspend {
            start(&mut tally.status, now);
        }
        if let Some((reason, message)) = failure(spec, &tally, pods, now) {
            tally.status.set(FAILING, "True", reason, &message, now);
        } else if let Some((reason, message)) = success(spec, &tally) {
            tally.status.set(SUCCEEDING, "True", reason, &message, now);
        } else if spec.suspend && tally.status.holding(SUSPENDED).is_none() {
            tally.status.set(SUSPENDED, "True", "JobSuspended", "Job suspended", now);
        }
    }
    if let Some(step) = wind_up(&mut tally, pods, now) {
        return Plan { tally, step, again: None };
    }
    let wanted = wanted(spec, &tally.status);
    // A Job that counts its failures by index has a delay for each.
    let delay = backoff.until().filter(|until| *until > now && spec.backoff_limit_per_index.is_none());
    let (step, retry) = match surplus(spec, pods, wanted) {
        surplus if !surplus.is_empty() => (Step::Dismiss(surplus), None),
        _ if delay.is_some() => (Step::Rest, delay),
        _ => replenish(spec, &tally, pods, wanted, now),
    };
    let again = deadline(spec, &tally.status).into_iter().chain(retry).min();
    Plan { tally, step, again }
}

/// Notes when the Job began or was last resumed, which is when its deadline counts from.
fn start(status: &mut JobStatus, now: Timestamp) {
    if status.holding(SUSPENDED).is_some() {
        status.set(SUSPENDED, "False", "JobResumed", "Job resumed", now);
        status.start_time = None;
    }
    status.start_time.get_or_insert(to_the_second(now));
}

fn deadline(spec: &Spec, status: &JobStatus) -> Option<Timestamp> {
    Some(after(status.start_time?, spec.active_deadline_seconds?)).filter(|_| !spec.suspend)
}

/// The reason and message of a Job that can no longer succeed.
fn failure(spec: &Spec, tally: &Tally, pods: &JobPods, now: Timestamp) -> Option<(&'static str, String)> {
    let (status, failed_indexes) = (&tally.status, tally.failed.count());
    let restarts_too_often = spec.restarts_in_place() && pods.restarts >= spec.backoff_limit.max(1);
    let (reason, message) = if let Some(message) = &tally.fatal {
        ("PodFailurePolicy", message.as_str())
    } else if tally.failures() > spec.backoff_limit || restarts_too_often {
        ("BackoffLimitExceeded", "Job has reached the specified backoff limit")
    } else if deadline(spec, status).is_some_and(|deadline| deadline <= now) {
        ("DeadlineExceeded", "Job was active longer than specified deadline")
    } else if spec.max_failed_indexes.is_some_and(|most| failed_indexes > most) {
        ("MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes")
    } else if failed_indexes > 0 && spec.indexes().is_some_and(|all| failed_indexes + status.succeeded >= all) {
        ("FailedIndexes", "Job has failed indexes")
    } else {
        return None;
    };
    Some((reason, message.into()))
}

/// The reason and message of a Job that has done enough.
fn success(spec: &Spec, Tally { status, completed, .. }: &Tally) -> Option<(&'static str, String)> {
    if let Some(rule) = spec.indexes().and_then(|limit| spec.success_policy.first_met(completed, limit)) {
        return Some(("SuccessPolicy", format!("Matched rules at index {rule}")));
    }
    let is_done = status.succeeded >= spec.completions.unwrap_or(1) && status.active == 0;
    is_done.then(|| ("CompletionsReached", "Reached expected number of succeeded pods".into()))
}

/// Stops the pods of a Job whose fate is settled, and then finishes it. None if its fate is open.
fn wind_up(tally: &mut Tally, pods: &JobPods, now: Timestamp) -> Option<Step> {
    let fate = tally.status.fate()?.clone();
    tally.give_up_retries();
    let succeeds = fate.r#type == SUCCEEDING;
    if pods.active.is_empty() && pods.terminating.is_empty() && tally.is_final() {
        let status = &mut tally.status;
        status.set(if succeeds { "Complete" } else { "Failed" }, "True", &fate.reason, &fate.message, now);
        status.completion_time = succeeds.then(|| to_the_second(now));
    }
    let remaining = pods.active.values().take(BATCH).cloned().collect();
    Some(if succeeds { Step::Dismiss(remaining) } else { Step::Abort(remaining) })
}

/// How many active pods the remaining work calls for.
fn wanted(spec: &Spec, status: &JobStatus) -> i64 {
    match spec.completions {
        _ if spec.suspend => 0,
        Some(completions) => (completions - status.succeeded).min(spec.parallelism).max(0),
        // The first success says that the shared work has run out: the others finish, and none is replaced.
        None if status.succeeded > 0 => status.active,
        None => spec.parallelism,
    }
}

fn surplus(spec: &Spec, pods: &JobPods, wanted: i64) -> Vec<Pod> {
    let misplaced = spec.indexes().into_iter().flat_map(|limit| pods.misplaced(limit));
    let mut surplus: Vec<_> = misplaced.take(BATCH).cloned().collect();
    if surplus.is_empty() {
        surplus.extend(pods.active.values().take(batch_of(pods.active.len() as i64 - wanted)).cloned());
    }
    surplus
}

/// Creates the missing pods that have no delay to wait out, and says when the first of the others is due.
fn replenish(spec: &Spec, tally: &Tally, pods: &JobPods, wanted: i64, now: Timestamp) -> (Step, Option<Timestamp>) {
    let awaited: Vec<_> =
        spec.awaits_terminating_pods().then(|| pods.terminating.values()).into_iter().flatten().collect();
    let missing = wanted - tally.status.active - awaited.len() as i64;
    let Some(limit) = spec.indexes() else { return (Step::Create(vec![None; batch_of(missing)]), None) };

    let held: HashSet<_> = awaited.iter().map(|pod| index_of(pod)).collect();
    let free = absent_from([&tally.completed, &tally.failed, &pods.taken]).filter(|index| !held.contains(index));
    let (mut slots, mut delays) = (Vec::new(), Vec::new());
    // An index that waits for its retry keeps its share of the parallelism.
    for index in free.take_while(|index| *index < limit).take(missing.max(0) as usize) {
        let retry = tally.retries.get(&index);
        let attempts = spec.backoff_limit_per_index.map(|_| retry.map(|retry| retry.attempts).unwrap_or_default());
        match retry.and_then(Retry::due).filter(|until| *until > now) {
            Some(until) => delays.push(until),
            None if slots.len() == BATCH => break,
            None => slots.push(Some(Slot { index, attempts })),
        }
    }
    (Step::Create(slots), delays.into_iter().min())
}

fn absent_from(sets: [&Indexes; 3]) -> impl Iterator<Item = i64> {
    let from = move |mut index| loop {
        match sets.iter().fold(index, |index, set| set.next_absent(index)) {
            same if same == index => return Some(index),
            later => index = later,
        }
    };
    std::iter::successors(from(0), move |index| from(index + 1))
}
