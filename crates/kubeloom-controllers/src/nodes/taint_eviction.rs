//! Deletes the pods that do not tolerate their node's `NoExecute` taints, or no longer do.

use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::{after, time_in};
use kubeloom_api::value::json;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::resources::{NODES, PODS};
use kubeloom_store::{Change, Key, Object};

use crate::brake::Brake;
use crate::condition::mark_disrupted;
use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::events::Recorder;
use crate::views::{NO_EXECUTE, NodeView, PodSpec, PodView, on_node};

#[derive(Clone)]
pub struct TaintEvictionController {
    events: Recorder,
    /// The objects up to this revision were there before it started.
    begun: u64,
    /// The nodes with such a taint. While there are none, a change to a pod is not even read.
    tainted: HashSet<CompactString>,
    /// Since when each pod has been on borrowed time.
    since: HashMap<Key, Timestamp>,
    /// The pods that came to a node which would not have them. Their replacements will do the same.
    latecomers: HashSet<Key>,
    brake: Brake,
}

#[async_trait(?Send)]
impl Controller for TaintEvictionController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        self.brake.observe(change);
        match &*object.resource {
            PODS if change.current().is_none() => self.forget(&object.key),
            PODS if !self.tainted.is_empty() && self.tainted.contains(&object.view::<PodView>()?.node) => {
                let old = change.old().map(|old| old.view::<PodView>()).transpose()?;
                if object.revision > self.begun && old.is_none_or(|old| old.node.is_empty()) {
                    self.latecomers.insert(object.key.clone());
                }
                wake.object(object);
            }
            NODES => {
                let view =
                    |node: Option<&Arc<Object>>| node.map_or_else(|| Ok(Arc::default()), |it| it.view::<NodeView>());
                let (before, after) = (view(change.old())?, view(change.current())?);
                if before.no_execute_taints().eq(after.no_execute_taints()) {
                    return Ok(());
                }
                match after.no_execute_taints().next() {
                    Some(_) => self.tainted.insert(object.name().into()),
                    None => self.tainted.remove(object.name()),
                };
                let pods = reader.find(PODS, "", on_node(object.name()));
                pods.iter().for_each(|pod| wake.object(pod));
                // A restart must not give the pods their time anew.
                if object.revision <= self.begun
                    && let Some(tainted) = tainted_at(object)
                {
                    self.since.extend(pods.iter().map(|pod| (pod.key.clone(), bound_at(pod).max(tainted))));
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some((pod, seconds)) = limited_stay(client, key)? else {
            self.forget(key);
            return Ok(Next::OnChange);
        };
        // A `timeAdded` may lie in the future.
        let since = self.since.entry(key.clone()).and_modify(|since| *since = now.min(*since)).or_insert(now);
        let deadline = after(*since, seconds);
        if now < deadline {
            self.latecomers.remove(key);
            return Ok(Next::At(deadline));
        }
        match self.latecomers.contains(key).then(|| self.brake.delays_loss_of(client, &pod, now)).flatten() {
            Some(turn) => Ok(Next::At(turn)),
            None => self.evict(client, &pod).await.map(|()| Next::OnChange),
        }
    }
}

/// When `node` got the latest of its `NoExecute` taints. One that does not say is dated by the last write of the
/// taints' manager, which can only err in the pods' favour.
fn tainted_at(node: &Object) -> Option<Timestamp> {
    let mut shown = json!({});
    node.managers.show_in(&mut shown);
    let managers = shown["metadata"]["managedFields"].items().iter();
    let owners = managers.filter(|manager| !manager["fieldsV1"]["f:spec"]["f:taints"].is_null());
    let (written, taints) = (owners.filter_map(|owner| time_in(&owner["time"])).min(), node.at("spec.taints"));
    let evicting = taints.items().iter().filter(|taint| taint["effect"] == NO_EXECUTE);
    evicting.map(|taint| time_in(&taint["timeAdded"]).or(written)).collect::<Option<Vec<_>>>()?.into_iter().max()
}

fn bound_at(pod: &Object) -> Timestamp {
    let conditions = pod.at("status.conditions");
    let scheduled = conditions.items().iter().find(|condition| condition["type"] == "PodScheduled");
    scheduled.and_then(|condition| time_in(&condition["lastTransitionTime"])).unwrap_or(pod.created)
}

/// The pod at `key` and how many seconds it may stay on its node, unless that is for ever.
fn limited_stay(reader: &Reader, key: &Key) -> Result<Option<(Arc<Object>, i64)>, Status> {
    let Some(pod) = reader.get(PODS, key).filter(|pod| pod.deleting.is_none()) else { return Ok(None) };
    let Some(node) = reader.get(NODES, &Key::new("", &pod.view::<PodView>()?.node)) else { return Ok(None) };
    let seconds = node.view::<NodeView>()?.toleration_seconds(&PodSpec::of(&pod)?.tolerations);
    Ok(Some(pod).zip(seconds))
}

impl TaintEvictionController {
    pub fn new(reader: &Reader) -> Self {
        let (events, begun) = (Recorder::new("taint-eviction-controller"), reader.revision());
        let (tainted, since, latecomers, brake) = Default::default();
        Self { events, begun, tainted, since, latecomers, brake }
    }

    fn forget(&mut self, pod: &Key) {
        self.since.remove(pod);
        self.latecomers.remove(pod);
    }

    async fn evict(&mut self, client: &Client, pod: &Object) -> Result<(), Status> {
        mark_disrupted(client, pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint").await?;
        let message = format!("Marking for deletion Pod {}", pod.key);
        self.events.normal(client, pod, "TaintManagerEviction", message).await;
        unless_gone(client.delete(pod, DeleteOptions::default()).await)
    }
}
