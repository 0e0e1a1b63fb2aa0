//! Deletes the pods that do not tolerate their node's `NoExecute` taints, or no longer do.

use std::collections::{HashMap, HashSet};

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use serde::Deserialize;
use serde_json::Value;

use super::NodeView;
use super::taints::{NO_EXECUTE, Taint, Toleration};
use crate::clock::after;
use crate::controllers::brake::Brake;
use crate::controllers::condition::mark_disrupted;
use crate::controllers::events::Recorder;
use crate::controllers::views::PodView;
use crate::controllers::{Controller, Next, Wake, unless_gone};
use crate::registry::{Agent, DeleteOptions};
use crate::resources::{NODES, PODS};
use crate::store::{Change, Key, Object, Term};

pub struct Evictor {
    agent: Agent,
    events: Recorder,
    /// The nodes with such a taint. While there are none, a change to a pod is not even read.
    tainted: HashSet<CompactString>,
    /// Since when each pod has been on borrowed time.
    since: HashMap<Key, Timestamp>,
    /// The pods that came to a node which would not have them. Their replacements will do the same.
    latecomers: HashSet<Key>,
    brake: Brake,
}

fn evicting(node: &NodeView) -> impl Iterator<Item = &Taint> {
    node.taints.iter().filter(|taint| taint.effect == NO_EXECUTE)
}

/// How many seconds a pod may stay; none if for ever. For each taint, the first toleration that covers it counts.
fn stay(node: &NodeView, tolerations: &Value) -> Option<i64> {
    evicting(node).next()?;
    let tolerations = Vec::<Toleration>::deserialize(tolerations).unwrap_or_default();
    let under = |taint| tolerations.iter().find(|it| it.covers(taint)).map_or(Some(0), |it| it.toleration_seconds);
    evicting(node).filter_map(under).min()
}

/// Whether a pod with these `tolerations` has any time at all on `node`.
pub fn may_stay(node: &NodeView, tolerations: &Value) -> bool {
    stay(node, tolerations).is_none_or(|seconds| seconds > 0)
}

impl Controller for Evictor {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let object = change.latest();
        self.brake.observe(change);
        match &*object.resource {
            PODS if change.current().is_none() => self.forget(&object.key),
            PODS if !self.tainted.is_empty() && self.tainted.contains(&object.view::<PodView>().node) => {
                if change.old().is_none_or(|old| old.view::<PodView>().node.is_empty()) {
                    self.latecomers.insert(object.key.clone());
                }
                wake.object(object);
            }
            NODES => {
                let [before, after] = [change.old(), change.current()]
                    .map(|node| node.map(|node| node.view::<NodeView>()).unwrap_or_default());
                if evicting(&before).eq(evicting(&after)) {
                    return;
                }
                match evicting(&after).next() {
                    Some(_) => self.tainted.insert(object.name().into()),
                    None => self.tainted.remove(object.name()),
                };
                let pods = self.agent.registry.store.find(PODS, &Term::Node(object.name().into()));
                pods.iter().for_each(|pod| wake.object(pod));
            }
            _ => {}
        }
    }

    fn reconcile(&mut self, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let store = &self.agent.registry.store;
        let limited = store.get(PODS, key).filter(|pod| pod.deleting.is_none()).and_then(|pod| {
            let node = store.get(NODES, &Key::new("", &pod.view::<PodView>().node))?;
            Some((stay(&node.view(), &pod.at("spec.tolerations"))?, pod))
        });
        let Some((seconds, pod)) = limited else {
            self.forget(key);
            return Ok(Next::OnChange);
        };
        let deadline = after(*self.since.entry(key.clone()).or_insert(now), seconds);
        if now < deadline {
            self.latecomers.remove(key);
            return Ok(Next::At(deadline));
        }
        match self.latecomers.contains(key).then(|| self.brake.delays_loss_of(&pod, now)).flatten() {
            Some(turn) => Ok(Next::At(turn)),
            None => self.evict(&pod).map(|()| Next::OnChange),
        }
    }
}

impl Evictor {
    pub fn new(agent: Agent) -> Self {
        let (tainted, since, latecomers, brake) = Default::default();
        Self { agent, events: Recorder::new("taint-eviction-controller"), tainted, since, latecomers, brake }
    }

    fn forget(&mut self, pod: &Key) {
        self.since.remove(pod);
        self.latecomers.remove(pod);
    }

    fn evict(&mut self, pod: &Object) -> Result<(), Status> {
        mark_disrupted(&self.agent, pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")?;
        let message = format!("Marking for deletion Pod {}", pod.key);
        self.events.normal(&self.agent, pod, "TaintManagerEviction", message);
        unless_gone(self.agent.delete(pod, DeleteOptions::default()))
    }
}
