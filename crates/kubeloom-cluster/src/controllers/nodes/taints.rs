//! Keeps the taints that mirror a node's state, and makes the pods of a node that has failed unready.

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde::Deserialize;
use serde_json::json;

use super::NodeView;
use crate::clock::{after, stamp};
use crate::controllers::condition::set_condition;
use crate::controllers::views::PodView;
use crate::controllers::{Controller, Next, Wake};
use crate::registry::Agent;
use crate::resources::{NODES, PODS};
use crate::store::{Change, Key, Object, Term};

pub const UNSCHEDULABLE_TAINT: &str = "node.kubernetes.io/unschedulable";
const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
pub const NO_SCHEDULE: &str = "NoSchedule";
pub const NO_EXECUTE: &str = "NoExecute";
/// How long a new node has to report whether it is ready, in seconds.
const STARTUP_GRACE: i64 = 60;

/// An entry of a node's `spec.taints`.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: CompactString,
    pub value: CompactString,
    pub effect: CompactString,
}

impl Taint {
    pub fn no_schedule(key: &'static str) -> Self {
        Self { key: CompactString::const_new(key), effect: NO_SCHEDULE.into(), ..Self::default() }
    }
}

/// An entry of a pod's `spec.tolerations`.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Toleration {
    key: CompactString,
    operator: CompactString,
    value: CompactString,
    effect: CompactString,
    pub toleration_seconds: Option<i64>,
}

impl Toleration {
    pub fn covers(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || self.value == taint.value)
    }
}

/// The keys of the taints with this effect that a node has to gain (true) or lose (false).
pub fn corrections(node: &NodeView, effect: &'static str) -> impl Iterator<Item = (&'static str, bool)> {
    let has = move |key| node.taints.iter().any(|taint| taint.key == key && taint.effect == effect);
    let readiness = [(NOT_READY_TAINT, node.readiness == "False"), (UNREACHABLE_TAINT, node.readiness == "Unknown")];
    let cordon = (effect == NO_SCHEDULE).then_some((UNSCHEDULABLE_TAINT, node.unschedulable));
    readiness.into_iter().chain(cordon).filter(move |(key, wanted)| has(*key) != *wanted)
}

/// Makes the [`corrections`], if there are any.
pub fn correct(agent: &Agent, node: &Object, effect: &'static str, now: Timestamp) -> Result<(), Status> {
    let view = node.view();
    if corrections(&view, effect).next().is_none() {
        return Ok(());
    }
    let corrected = agent.edit(node, |object| {
        let mut taints = object["spec"]["taints"].items().to_vec();
        for (key, wanted) in corrections(&view, effect) {
            taints.retain(|taint| taint["key"] != key || taint["effect"] != effect);
            taints.extend(wanted.then(|| json!({"key": key, "effect": effect, "timeAdded": stamp(now)})));
        }
        object.field("spec").set("taints", taints);
    });
    corrected.map(drop)
}

/// Acts on a node that has failed, or has never reported.
pub struct Tainter(pub Agent);

impl Controller for Tainter {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let Some(node) = change.current().filter(|object| &*object.resource == NODES) else { return };
        let view = node.view::<NodeView>();
        if view.readiness.is_empty() || corrections(&view, NO_EXECUTE).next().is_some() {
            wake.object(node);
        }
        if !view.ready && change.old().is_some_and(|old| old.view::<NodeView>().ready) {
            self.0.registry.store.find(PODS, &Term::Node(node.name().into())).iter().for_each(|pod| wake.object(pod));
        }
    }

    fn reconcile(&mut self, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        match self.0.registry.store.get(resource, key) {
            Some(pod) if resource == PODS => self.make_unready(&pod, now)?,
            Some(node) if node.view::<NodeView>().readiness.is_empty() => return self.await_report(&node, now),
            Some(node) => correct(&self.0, &node, NO_EXECUTE, now)?,
            None => {}
        }
        Ok(Next::OnChange)
    }
}

impl Tainter {
    /// Gives up on a node whose kubelet is not heard from, or pods would go there and never start.
    fn await_report(&self, node: &Object, now: Timestamp) -> Result<Next, Status> {
        let patience = after(node.created, STARTUP_GRACE);
        if now < patience {
            return Ok(Next::At(patience));
        }
        let unknown = json!({
            "type": "Ready",
            "status": "Unknown",
            "reason": "NodeStatusNeverUpdated",
            "message": "Kubelet never posted node status.",
            "lastHeartbeatTime": stamp(node.created),
        });
        self.0.edit_status(node, |status| set_condition(status, unknown.clone(), now)).map(|_| Next::OnChange)
    }

    /// Its containers stay as they were last reported, since nobody knows better.
    fn make_unready(&self, pod: &Object, now: Timestamp) -> Result<(), Status> {
        let view = pod.view::<PodView>();
        let node = self.0.registry.store.get(NODES, &Key::new("", &view.node));
        if view.ready && node.is_some_and(|node| !node.view::<NodeView>().ready) {
            self.0
                .edit_status(pod, |status| set_condition(status, json!({"type": "Ready", "status": "False"}), now))?;
        }
        Ok(())
    }
}
