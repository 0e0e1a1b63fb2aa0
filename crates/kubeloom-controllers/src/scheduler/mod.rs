//! The scheduler: puts each pod on the node with the fewest pods that meets its hard constraints, and preempts pods of
//! lower priority where none does. It ignores preferences.
//!
//! This file decides when a pod is tried, and `attempt` makes the try and its writes. The rest is free of writes: a
//! pod's `Request` goes through a `Filter` over the `Ledger` of what the nodes hold, and gets a `Verdict`.

mod attempt;
mod backlog;
mod census;
mod demand;
mod filter;
mod index;
mod ledger;
mod obstacle;
mod preemption;
mod query;
mod seat;
mod verdict;
mod volumes;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{NAMESPACES, NODES, PDBS, PODS, PVCS, PVS, STORAGE_CLASSES};
use kubeloom_kinds::{reservation_of, storage_class_of};
use kubeloom_store::{Change, Key, Object};

use attempt::{Failure, Turn};
use backlog::Backlog;
use demand::Request;
use filter::Filter;
use ledger::Ledger;
use seat::Seat;

use crate::blocked::Blocked;
use crate::brake::Brake;
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::PodView;

const NAME: &str = "default-scheduler";

pub struct Scheduler {
    events: Recorder,
    ledger: Ledger,
    backlog: Backlog,
    /// The claims, volumes and classes that waiting pods depend on. A pod that no node would help is here alone.
    blocked: Blocked,
    /// The nodes with new room that the backlog has yet to be offered, each with the highest priority that left it.
    vacated: BTreeMap<CompactString, i64>,
    /// The pods that have a seat while their claims are being bound, and when their patience ends.
    assumed: HashMap<Key, Timestamp>,
    /// For the nominees whose room is taken again and again.
    brake: Brake,
    latest_failure: Option<Failure>,
    /// The revision of its latest report on an unschedulable pod, which is no reason to try that pod again.
    reported: u64,
    knows_namespaces: bool,
}

#[async_trait(?Send)]
impl Controller for Scheduler {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        // In a cluster that started with no nodes, it hears of nothing until there is one.
        if !std::mem::replace(&mut self.knows_namespaces, true) {
            for namespace in reader.list(NAMESPACES, "") {
                self.ledger.set_namespace(namespace.name(), Some(&namespace));
            }
        }
        self.brake.observe(change);
        match &*object.resource {
            PODS => self.observe_pod(reader, change, wake)?,
            NODES if self.ledger.set_node(object.name(), change.current()) => self.retry_all(wake),
            NAMESPACES if self.ledger.set_namespace(object.name(), change.current()) => self.retry_all(wake),
            PVCS => self.blocked.wake(PVCS, &object.key, wake),
            PVS => self.observe_volume(change, wake),
            STORAGE_CLASSES => self.blocked.wake(STORAGE_CLASSES, &object.key, wake),
            PDBS => self.latest_failure = None,
            _ => {}
        }
        self.note_new_room(wake);
        self.ledger.sweep(self.backlog.queries());
        Ok(())
    }

    /// A task for a node is a turn for the backlog. New room goes to the backlog in any turn, ahead of a new pod,
    /// which may well be the replacement of a pod that was preempted to make that room.
    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let is_for_backlog = resource != PODS;
        let waiting = self.taker_of_new_room().or_else(|| is_for_backlog.then(|| self.backlog.first_due())?);
        let Some(pod) = waiting else {
            return if is_for_backlog { Ok(Next::OnChange) } else { self.attempt(client, key, Turn::Own, now).await };
        };
        match self.attempt(client, &pod, Turn::Backlog, now).await {
            Err(status) if status.reason != Reason::Conflict => {
                // It must not hold up all other pods, so it is set aside until it changes.
                tracing::debug!(%pod, %status, "scheduling failed");
                self.backlog.remove(&pod);
                Ok(Next::At(now))
            }
            outcome => outcome.map(|_| Next::At(now)),
        }
    }
}

fn awaits_node(pod: &Object, view: &PodView) -> bool {
    view.node.is_empty() && !view.has_ended() && pod.deleting.is_none()
}

impl Scheduler {
    pub fn new() -> Self {
        let (ledger, backlog, blocked, vacated, assumed, brake) = Default::default();
        Self {
            events: Recorder::new(NAME),
            ledger,
            backlog,
            blocked,
            vacated,
            assumed,
            brake,
            latest_failure: None,
            reported: 0,
            knows_namespaces: false,
        }
    }

    fn observe_pod(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (pod, view) = (change.latest(), change.latest().view::<PodView>()?);
        if change.current().is_some() && awaits_node(pod, &view) {
            self.observe_unbound(pod, &view)?;
            if change.revision != self.reported {
                wake.object(pod);
            }
            return Ok(());
        }
        self.backlog.remove(&pod.key);
        self.blocked.clear(&pod.key);
        self.assumed.remove(&pod.key);
        self.ledger.withdraw_nomination(&pod.key);
        let is_current =
            |seat: &Seat| seat.node == view.node && (seat.pod.generation == pod.generation || pod.deleting.is_some());
        if change.current().is_none() || view.node.is_empty() || view.has_ended() {
            self.ledger.release(&pod.key);
            self.blocked.wake(PODS, &pod.key, wake);
        } else if self.ledger.seat_of(&pod.key).is_some_and(is_current) {
            self.ledger.refresh(pod);
        } else {
            self.ledger.seat(Seat::of(pod, &view.node)?);
            if change.old().is_none() && !view.has_started {
                self.observe_intruder(reader, pod, &view.node, wake);
            }
        }
        Ok(())
    }

    /// A pod that names its own node takes the room that is kept for a nominee. So will its replacement, if the
    /// nominee preempts it.
    fn observe_intruder(&mut self, reader: &Reader, pod: &Object, node: &str, wake: &mut Wake<'_>) {
        let mut nominees =
            self.ledger.node(node).into_iter().flat_map(|node| self.ledger.nominees_for(node)).peekable();
        if nominees.peek().is_some() && pod.controller().is_some() {
            for nominee in nominees {
                self.brake.note_round(&nominee.pod.uid, reader.now());
                wake.object(&nominee.pod);
            }
        }
    }

    fn observe_unbound(&mut self, pod: &Arc<Object>, view: &PodView) -> Result<(), Status> {
        if self.ledger.seat_of(&pod.key).is_some() {
            self.ledger.refresh(pod);
        } else if view.is_nominated {
            self.ledger.nominate(Seat::of(pod, pod.at("status.nominatedNodeName").text())?);
        } else {
            self.ledger.withdraw_nomination(&pod.key);
        }
        Ok(())
    }

    /// A free volume is news to the pods that wait for its class.
    fn observe_volume(&self, change: &Change, wake: &mut Wake<'_>) {
        self.blocked.wake(PVS, &change.latest().key, wake);
        if !self.backlog.is_empty()
            && let Some(volume) = change.current().map(|volume| volume.to_value())
            && reservation_of(&volume).is_none()
        {
            self.blocked.wake(STORAGE_CLASSES, &Key::new("", storage_class_of(&volume).unwrap_or_default()), wake);
        }
    }

    fn retry_all(&self, wake: &mut Wake<'_>) {
        self.backlog.pods().for_each(|pod| wake.key(PODS, pod.clone()));
    }

    /// Asks for turns for the backlog, if the ledger has changed in its favour.
    fn note_new_room(&mut self, wake: &mut Wake<'_>) {
        let (vacated, changed) = (self.ledger.take_vacated(), self.ledger.census.take_changed());
        if self.backlog.is_empty() {
            return;
        }
        for (node, priority) in vacated {
            wake.key(NODES, Key::new("", &node));
            let highest = self.vacated.entry(node).or_insert(priority);
            *highest = priority.max(*highest);
        }
        changed.iter().for_each(|query| self.backlog.retry_dependents(query));
        if self.backlog.has_due() {
            wake.key(NODES, Key::new("", ""));
        }
    }

    /// The most urgent waiting pod that fits on a node which others have left.
    fn taker_of_new_room(&mut self) -> Option<Key> {
        while let Some(entry) = self.vacated.first_entry() {
            if let Some(node) = self.ledger.node(entry.key()) {
                let taker = self.backlog.first(|request| Filter::new(&self.ledger, request).trial(node).fits());
                if taker.is_some() {
                    return taker;
                }
                // Preemption has a new chance only if a pod has left that it could not have removed.
                let may_preempt = |request: &Request| {
                    let priority = request.demand.priority();
                    priority <= *entry.get() && self.ledger.seats_below(priority, node).next().is_some()
                };
                self.backlog.retry_if(|request| may_preempt(request) || request.nominated_node() == Some(entry.key()));
            }
            entry.remove();
        }
        None
    }
}
