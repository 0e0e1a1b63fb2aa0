//! What each change means for the cache, and for the pods that wait.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::{PODS, PVCS, PVS, STORAGE_CLASSES};
use kubeloom_kinds::storage_class_of;
use kubeloom_store::{Change, Object};

use super::hints::Event;
use super::nodes::NodeInfo;
use super::seat::Seat;
use super::{Scheduler, awaits_node};
use crate::binder::SELECTED_NODE;
use crate::controller::Wake;
use crate::views::PodView;

impl Scheduler {
    pub(super) fn observe_pod(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (pod, view) = (change.latest(), change.latest().view::<PodView>()?);
        if change.current().is_some() && awaits_node(pod, &view) {
            if change.revision != self.reported {
                wake.object(pod);
            }
            return self.observe_unbound(pod, &view);
        }
        self.queue.remove(&pod.key);
        self.blocked.clear(&pod.key);
        self.assumed.remove(&pod.key);
        self.failed.remove(&pod.key);
        self.cache.withdraw_nomination(&pod.key);
        let is_current =
            |seat: &Seat| seat.node == view.node && (seat.pod.generation == pod.generation || pod.deleting.is_some());
        if change.current().is_none() || view.node.is_empty() || view.has_ended() {
            self.cache.release(&pod.key);
            // Those that wait for its `ReadWriteOncePod` claim come before its replacement.
            for rival in self.blocked.waiting_for(PODS, &pod.key) {
                self.queue.offer_to_group_of(rival, &view.node);
                wake.key(PODS, rival.clone());
            }
        } else if self.cache.seat_of(&pod.key).is_some_and(is_current) {
            self.cache.refresh(pod);
        } else {
            self.cache.seat(Seat::of(pod, &view.node)?);
            if change.old().is_none() && !view.has_started && pod.controller().is_some() {
                self.observe_intruder(reader, &view.node, wake);
            }
        }
        Ok(())
    }

    /// A pod that names its own node takes the room that is kept for a nominee. So will its replacement, if the
    /// nominee preempts it.
    fn observe_intruder(&mut self, reader: &Reader, node: &str, wake: &mut Wake<'_>) {
        for nominee in self.cache.nominees_for(node) {
            self.brake.note_round(&nominee.pod.uid, reader.now());
            wake.object(&nominee.pod);
        }
    }

    fn observe_unbound(&mut self, pod: &Arc<Object>, view: &PodView) -> Result<(), Status> {
        if self.cache.seat_of(&pod.key).is_some() {
            self.cache.refresh(pod);
        } else if view.is_nominated {
            self.cache.nominate(Seat::of(pod, pod.at("status.nominatedNodeName").text())?);
        } else {
            self.cache.withdraw_nomination(&pod.key);
        }
        Ok(())
    }

    pub(super) fn observe_node(&mut self, change: &Change) -> Result<(), Status> {
        let node = match change.current() {
            Some(node) => Some(NodeInfo { object: Arc::clone(node), view: node.view()? }),
            None => None,
        };
        self.set_node(change.latest().name(), node);
        Ok(())
    }

    pub(super) fn set_node(&mut self, name: &str, node: Option<NodeInfo>) {
        let old = self.cache.set_node(name, node);
        match (old, self.cache.node(name)) {
            (Some(old), Some(node)) if old.is_like(node.info) => return,
            (Some(old), Some(node)) => self.queue.offer(node.info, &Event::of_node(&old, node), true),
            (None, Some(node)) => self.queue.offer_new_node(node.info),
            (_, None) => {}
        }
        self.cache.nominees_for(name).for_each(|nominee| self.queue.retry_group_of(&nominee.pod.key));
    }

    pub(super) fn observe_namespace(&mut self, change: &Change) {
        let name = change.latest().name();
        if self.cache.set_namespace(name, change.current()) {
            self.queue.retry_namespace(name);
        }
    }

    pub(super) fn observe_claim(&self, change: &Change, wake: &mut Wake<'_>) {
        self.wake_users(PVCS, change, wake, |claim| {
            let (metadata, class) = (&claim["metadata"], storage_class_of(claim));
            let (node, owners) = (&metadata["annotations"][SELECTED_NODE], &metadata["ownerReferences"]);
            json!([claim["spec"], claim["status"]["phase"], class, node, owners, metadata["deletionTimestamp"]])
        });
    }

    pub(super) fn observe_class(&self, change: &Change, wake: &mut Wake<'_>) {
        self.wake_users(STORAGE_CLASSES, change, wake, |class| class["allowedTopologies"].clone());
    }

    pub(super) fn observe_volume(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let essence = |volume: &Value| {
            let metadata = &volume["metadata"];
            json!([volume["spec"], storage_class_of(volume), metadata["labels"], metadata["deletionTimestamp"]])
        };
        self.wake_users(PVS, change, wake, essence);
        if !self.queue.is_empty() && change.current().is_some() && alters(change, essence) {
            self.free_volumes.push(change.latest().key.clone());
        }
    }

    /// Wakes the pods that have read the object, if its `essence` has changed.
    fn wake_users(&self, resource: &'static str, change: &Change, wake: &mut Wake<'_>, essence: fn(&Value) -> Value) {
        let key = &change.latest().key;
        if self.blocked.waiting_for(resource, key).next().is_some() && alters(change, essence) {
            self.blocked.wake(resource, key, wake);
        }
    }
}

fn alters(change: &Change, essence: fn(&Value) -> Value) -> bool {
    change.old().zip(change.current()).is_none_or(|(old, new)| essence(&old.to_value()) != essence(&new.to_value()))
}
