//! What the controllers have left to do, now and later.

mod batches;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use kubeloom_store::{Key, Object};
use tokio::time::Instant;

use batches::Batches;

const FIRST_BACKOFF: Duration = Duration::from_millis(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
/// A conflict means that there is something new to look at. This many in a row mean that admission answers with one.
pub const PROMPT_RETRIES: u32 = 20;
/// Ample for a client on a busy machine to get from a write to its watch.
const PAUSE: Duration = Duration::from_secs(3);

/// An object for one controller to look at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Task {
    pub controller: usize,
    pub resource: CompactString,
    pub key: Key,
}

/// First come, first served, and each task only once: a burst of changes to an owner's pods costs one look.
#[derive(Clone, Default)]
pub(super) struct Queue {
    ready: VecDeque<Task>,
    /// Each with the end of its pause, in tokio's time.
    paused: VecDeque<(Instant, Task)>,
    /// The ready and the paused.
    waiting: HashSet<Task>,
    /// None of these is among those.
    batches: Batches,
    timers: BTreeSet<(Timestamp, Task)>,
    due: HashMap<Task, Timestamp>,
    failures: HashMap<Task, u32>,
    conflicts: HashMap<Task, u32>,
}

impl Queue {
    /// The same work and timers. Pauses and batches are ended, since their time is that of one runtime.
    pub fn fork(&self) -> Self {
        let mut fork = self.clone();
        fork.resume_all();
        fork.flush_batches();
        fork
    }

    pub fn push(&mut self, task: Task) {
        if self.enter(&task) {
            self.ready.push_back(task);
        }
    }

    fn push_front(&mut self, task: Task) {
        if self.enter(&task) {
            self.ready.push_front(task);
        }
    }

    fn pause(&mut self, task: Task) {
        if self.enter(&task) {
            self.paused.push_back((Instant::now() + PAUSE, task));
        }
    }

    /// Counts `task` as waiting, unless it is already.
    fn enter(&mut self, task: &Task) -> bool {
        self.batches.remove(task);
        self.waiting.insert(task.clone())
    }

    fn batch(&mut self, task: Task, size: usize) {
        if !self.waiting.contains(&task) {
            self.batches.add(task, size);
        }
    }

    /// Ends every batch early, and says whether there was one.
    pub fn flush_batches(&mut self) -> bool {
        let tasks = self.batches.all();
        let was_batching = !tasks.is_empty();
        tasks.into_iter().for_each(|task| self.push(task));
        was_batching
    }

    /// For when there is nothing else to do: ends a batch that has waited long enough, and says whether there was one.
    pub fn flush_overdue_batch(&mut self) -> bool {
        self.batches.overdue(Instant::now()).map(|task| self.push(task)).is_some()
    }

    /// Ends every pause early, and says whether there was one.
    pub fn resume_all(&mut self) -> bool {
        let was_paused = !self.paused.is_empty();
        self.ready.extend(self.paused.drain(..).map(|(_, task)| task));
        was_paused
    }

    /// How long it is until a pause or a batch ends.
    pub fn until_next_resumption(&self) -> Duration {
        let ends = self.paused.front().map(|(end, _)| *end).into_iter().chain(self.batches.next_end());
        ends.min().map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    /// The next task to run at `now`. Its timer is dropped, since a look that needs one sets it again.
    pub fn pop(&mut self, now: Timestamp) -> Option<Task> {
        while self.next_timer().is_some_and(|time| time <= now)
            && let Some((_, task)) = self.timers.pop_first()
        {
            self.push(task);
        }
        while let Some((_, task)) = self.paused.pop_front_if(|(end, _)| *end <= Instant::now()) {
            self.ready.push_back(task);
        }
        let task = self.ready.pop_front()?;
        self.waiting.remove(&task);
        if let Some(time) = self.due.remove(&task) {
            self.timers.remove(&(time, task.clone()));
        }
        if let Some(batch) = self.batches.count_turn() {
            self.push(batch);
        }
        Some(task)
    }

    pub fn next_timer(&self) -> Option<Timestamp> {
        self.timers.first().map(|(time, _)| *time)
    }

    pub fn succeeded(&mut self, task: Task, again: Option<Timestamp>) {
        self.failures.remove(&task);
        self.conflicts.remove(&task);
        if let Some(time) = again {
            self.set_timer(task, time);
        }
    }

    pub fn conflicted(&mut self, task: Task, now: Timestamp) {
        let conflicts = self.conflicts.entry(task.clone()).or_default();
        *conflicts = conflicts.saturating_add(1);
        if *conflicts <= PROMPT_RETRIES { self.push(task) } else { self.failed(task, now) }
    }

    pub fn failed(&mut self, task: Task, now: Timestamp) {
        let failures = self.failures.entry(task.clone()).or_default();
        let delay = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(*failures)).min(LONGEST_BACKOFF);
        *failures = failures.saturating_add(1);
        self.set_timer(task, now.checked_add(delay).unwrap_or(Timestamp::MAX));
    }

    /// Brings forward the looks that were put off for an object which has gone, so that no timer outlives it. A
    /// controller that still has work to do for it asks again.
    pub fn hasten(&mut self, gone: &Object, controllers: impl Iterator<Item = usize>) {
        if self.due.is_empty() && self.failures.is_empty() {
            return;
        }
        let mut task = Task { controller: 0, resource: (&*gone.resource).into(), key: gone.key.clone() };
        for controller in controllers {
            task.controller = controller;
            if self.due.contains_key(&task) || self.failures.contains_key(&task) {
                self.push(task.clone());
            }
        }
    }

    fn set_timer(&mut self, task: Task, time: Timestamp) {
        // Later times are cut to the calendar's end, so a clock that stands there would fire them for ever.
        if time < Timestamp::MAX {
            self.due.insert(task.clone(), time);
            self.timers.insert((time, task));
        }
    }
}

/// A controller's way to ask for a look at an object.
pub struct Wake<'a> {
    pub(super) queue: &'a mut Queue,
    pub(super) controller: usize,
}

impl Wake<'_> {
    pub fn key(&mut self, resource: &str, key: Key) {
        self.queue.push(Task { controller: self.controller, resource: resource.into(), key });
    }

    /// Ahead of all that waits, unless this is waiting already.
    pub fn first(&mut self, resource: &str, key: Key) {
        self.queue.push_front(Task { controller: self.controller, resource: resource.into(), key });
    }

    /// Once more changes have had time to come, which is longer the more entries the look has to write. Settling ends
    /// the wait, and so does [`Self::key`].
    pub fn batched(&mut self, resource: &str, key: Key, entries: usize) {
        self.queue.batch(Task { controller: self.controller, resource: resource.into(), key }, entries);
    }

    pub fn object(&mut self, object: &Object) {
        self.key(&object.resource, object.key.clone());
    }

    /// Once clients have had time to see it as it is. That is tokio's time, which passes on a manual clock too.
    /// Settling ends the pause, and no other call does.
    pub fn after_pause(&mut self, object: &Object) {
        let (resource, key) = ((&*object.resource).into(), object.key.clone());
        self.queue.pause(Task { controller: self.controller, resource, key });
    }
}
