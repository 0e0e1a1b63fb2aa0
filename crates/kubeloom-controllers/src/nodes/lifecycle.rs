//! Keeps the taints that mirror a node's state, and makes the pods of a node that has failed unready.

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::HashSet;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::{after, stamp};
use kubeloom_api::value::json;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::resources::{NODES, PODS};
use kubeloom_store::{Change, Key, Object};

use crate::controller::{Controller, Next, Wake};
use crate::views::{NO_EXECUTE, NO_SCHEDULE, NodeView, PodView, UNSCHEDULABLE_TAINT, on_node};

pub const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
/// How long a new node has to report whether it is ready, in seconds.
const STARTUP_GRACE: i64 = 60;

/// The keys of the taints with this effect that a node has to gain (true) or lose (false).
pub fn corrections(node: &NodeView, effect: &'static str) -> impl Iterator<Item = (&'static str, bool)> {
    let has = move |key| node.taints.iter().any(|taint| taint.key == key && taint.effect == effect);
    let readiness = [(NOT_READY_TAINT, node.readiness == "False"), (UNREACHABLE_TAINT, node.readiness == "Unknown")];
    let cordon = (effect == NO_SCHEDULE).then_some((UNSCHEDULABLE_TAINT, node.unschedulable));
    readiness.into_iter().chain(cordon).filter(move |(key, wanted)| has(*key) != *wanted)
}

/// Makes the [`corrections`], if there are any.
pub async fn correct(client: &Client, node: &Object, effect: &'static str, now: Timestamp) -> Result<(), Status> {
    let view = node.view()?;
    if corrections(&view, effect).next().is_none() {
        return Ok(());
    }
    let corrected = client
        .edit(node, |object| {
            let mut taints = object["spec"]["taints"].items().to_vec();
            for (key, wanted) in corrections(&view, effect) {
                taints.retain(|taint| taint["key"] != key || taint["effect"] != effect);
                taints.extend(wanted.then(|| json!({"key": key, "effect": effect, "timeAdded": stamp(now)})));
            }
            object.field("spec").set("taints", taints);
        })
        .await;
    corrected.map(drop)
}

/// Acts on a node that has failed, or has never reported.
#[derive(Clone, Default)]
pub struct NodeLifecycleController {
    /// The simulated nodes that are not Ready. A report from one's kubelet may have been under way when it failed.
    failed: HashSet<CompactString>,
}

#[async_trait(?Send)]
impl Controller for NodeLifecycleController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match &*object.resource {
            NODES => self.observe_node(reader, change, wake)?,
            PODS if !self.failed.is_empty() => {
                let view = object.view::<PodView>()?;
                if view.ready && self.failed.contains(&view.node) {
                    wake.object(object);
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        match client.get(resource, key) {
            Some(pod) if resource == PODS => self.make_unready(client, &pod, now).await?,
            Some(node) if node.view::<NodeView>()?.readiness.is_empty() => {
                return self.await_report(client, &node, now).await;
            }
            Some(node) => correct(client, &node, NO_EXECUTE, now).await?,
            None => {}
        }
        Ok(Next::OnChange)
    }
}

impl NodeLifecycleController {
    fn observe_node(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        self.failed.remove(change.latest().name());
        let Some(node) = change.current() else { return Ok(()) };
        let view = node.view::<NodeView>()?;
        if view.readiness.is_empty() || corrections(&view, NO_EXECUTE).next().is_some() {
            wake.object(node);
        }
        if view.ready {
            return Ok(());
        }
        self.failed.extend(view.simulated.then(|| node.name().into()));
        // A restart may have come between the node's failure and its pods'.
        let is_news = match change.old() {
            Some(old) => old.view::<NodeView>()?.ready,
            None => !view.readiness.is_empty(),
        };
        if is_news {
            reader.find(PODS, "", on_node(node.name())).iter().for_each(|pod| wake.object(pod));
        }
        Ok(())
    }

    /// Gives up on a node whose kubelet is not heard from, or pods would go there and never start.
    async fn await_report(&self, client: &Client, node: &Object, now: Timestamp) -> Result<Next, Status> {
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
        client.edit_status(node, |status| set_condition(status, unknown.clone(), now)).await.map(|_| Next::OnChange)
    }

    /// Its containers stay as they were last reported, since nobody knows better.
    async fn make_unready(&self, client: &Client, pod: &Object, now: Timestamp) -> Result<(), Status> {
        let view = pod.view::<PodView>()?;
        let Some(node) = client.get(NODES, &Key::new("", &view.node)) else { return Ok(()) };
        if view.ready && !node.view::<NodeView>()?.ready {
            client
                .edit_status(pod, |status| set_condition(status, json!({"type": "Ready", "status": "False"}), now))
                .await?;
        }
        Ok(())
    }
}
