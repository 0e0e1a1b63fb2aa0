//! The scheduler: puts each pod on the node with the fewest pods that meets its hard constraints, and preempts pods of
//! lower priority where none does. It ignores preferences.
//!
//! `event_handlers` takes in the changes, this file decides which pod is tried next, and `attempt` makes the try and
//! its writes. The rest is free of writes: a pod's `Request` goes through a `Filter` over the `Cache` of what the nodes
//! hold, and gets a `Verdict`. A pod that fits nowhere waits in the `SchedulingQueue` for one of its `hints`.

mod attempt;
mod cache;
mod demand;
mod event_handlers;
mod filter;
mod free_volumes;
mod hints;
mod index;
mod nodes;
mod obstacle;
mod preemption;
mod query;
mod queue;
mod seat;
#[cfg(test)]
mod tests;
mod topology_counts;
mod verdict;
mod volumes;

use std::collections::BTreeSet;
use std::mem;

use async_trait::async_trait;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::after;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{NAMESPACES, NODES, PDBS, PODS, PVCS, PVS, STORAGE_CLASSES};
use kubeloom_store::{Change, Key, Object};

use attempt::{Failure, Turn};
use cache::Cache;
use free_volumes::FreeVolumes;
use hints::Event;
use queue::SchedulingQueue;

use crate::blocked::Blocked;
use crate::brake::Brake;
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::queue::PROMPT_RETRIES;
use crate::views::PodView;

const NAME: &str = "default-scheduler";
/// How long a waiting pod is set aside after a write for it has failed, in seconds. It is upstream's longest backoff.
const BACKOFF: i64 = 10;

#[derive(Clone)]
pub struct Scheduler {
    events: Recorder,
    cache: Cache,
    queue: SchedulingQueue,
    free_volumes: FreeVolumes,
    /// The claims, volumes and classes that waiting pods depend on. A pod that no node would help is here alone.
    blocked: Blocked,
    /// The pods that have a seat while their claims are being bound, and when their patience ends.
    assumed: HashMap<Key, Timestamp>,
    /// How many of the queue's turns in a row have met a conflict.
    conflicts: u32,
    /// The pods that are set aside until `backoff_ends`.
    failed: BTreeSet<Key>,
    backoff_ends: Timestamp,
    /// For the nominees whose room is taken again and again.
    brake: Brake,
    latest_failure: Option<Failure>,
    /// The revision of its latest report on an unschedulable pod, which is no reason to try that pod again.
    reported: u64,
    knows_namespaces: bool,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            events: Recorder::new(NAME),
            cache: Cache::default(),
            queue: SchedulingQueue::default(),
            free_volumes: FreeVolumes::default(),
            blocked: Blocked::default(),
            assumed: HashMap::default(),
            failed: BTreeSet::new(),
            conflicts: 0,
            backoff_ends: Timestamp::MIN,
            brake: Brake::default(),
            latest_failure: None,
            reported: 0,
            knows_namespaces: false,
        }
    }
}

#[async_trait(?Send)]
impl Controller for Scheduler {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        // In a cluster that started with no nodes, it hears of nothing until there is one.
        if !mem::replace(&mut self.knows_namespaces, true) {
            for namespace in reader.list(NAMESPACES, "") {
                self.cache.set_namespace(namespace.name(), Some(&namespace));
            }
        }
        self.brake.observe(change);
        match &*change.latest().resource {
            PODS => self.observe_pod(reader, change, wake)?,
            NODES => self.observe_node(change)?,
            NAMESPACES => self.observe_namespace(change),
            PVCS => self.observe_claim(change, wake),
            PVS => self.observe_volume(change, wake),
            STORAGE_CLASSES => self.observe_class(change, wake),
            PDBS => self.latest_failure = None,
            _ => {}
        }
        self.cache.topology_counts.take_changed().into_iter().for_each(|query| self.queue.retry_dependents(query));
        if self.queue.is_empty() {
            self.cache.vacancies.clear();
        }
        if self.queue.has_work() || !self.cache.vacancies.is_empty() || !self.free_volumes.is_empty() {
            wake.key(NODES, Key::new("", ""));
        }
        self.cache.sweep(self.queue.queries());
        Ok(())
    }

    /// The one task that is not for a pod is the queue's turn. New room goes to the queue in any turn, ahead of a
    /// new pod, which may well be the replacement of a pod that was preempted to make that room.
    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        self.offer_vacancies();
        let pod = match self.queue.first_taker(&self.cache) {
            Some(taker) => taker,
            None if resource == PODS => return self.attempt(client, key, Turn::Own, now).await,
            None => match self.next_due(client, now)? {
                Some(pod) => pod,
                None if self.failed.is_empty() => return Ok(Next::OnChange),
                None => return Ok(Next::At(self.backoff_ends)),
            },
        };
        match self.attempt(client, &pod, Turn::Queue, now).await {
            Ok(_) => self.conflicts = 0,
            Err(status) if status.reason == Reason::Conflict && self.conflicts < PROMPT_RETRIES => {
                self.conflicts += 1;
                self.queue.retry(pod);
            }
            Err(status) => {
                tracing::debug!(%pod, %status, "scheduling failed");
                self.set_aside(pod, now);
            }
        }
        Ok(Next::At(now))
    }
}

fn awaits_node(pod: &Object, view: &PodView) -> bool {
    view.node.is_empty() && !view.has_ended() && pod.deleting.is_none()
}

impl Scheduler {
    /// This is left to a turn, so that pods which leave together cost one look.
    fn offer_vacancies(&mut self) {
        for (name, vacancy) in mem::take(&mut self.cache.vacancies) {
            let Some(node) = self.cache.node(&name) else { continue };
            self.queue.offer(node.info, &Event::of_vacancy(&vacancy, node), false);
            self.cache.nominees_for(&name).for_each(|nominee| self.queue.retry_group_of(&nominee.pod.key));
        }
    }

    fn next_due(&mut self, reader: &Reader, now: Timestamp) -> Result<Option<Key>, Status> {
        if self.backoff_ends <= now && self.backoff_ends < Timestamp::MAX {
            mem::take(&mut self.failed).into_iter().for_each(|pod| self.queue.retry(pod));
        }
        if !self.queue.has_work() {
            self.free_volumes.offer(reader, &mut self.queue)?;
        }
        Ok(self.queue.next_due())
    }

    /// A pod whose writes are refused must not hold up the others, and the refusal may pass with no change to it.
    fn set_aside(&mut self, pod: Key, now: Timestamp) {
        self.queue.remove(&pod);
        if self.failed.is_empty() {
            self.backoff_ends = after(now, BACKOFF);
        }
        self.failed.insert(pod);
    }
}
