//! The pod garbage collector, which fails and deletes the pods of nodes that do not exist.

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::HashSet;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::after;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::conditions::{disruption, set_condition};
use kubeloom_kinds::resources::{NODES, PODS};
use kubeloom_store::{Change, Key};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::views::{PodView, on_node};

/// How long a new pod may name a node that does not exist, in seconds.
const NODE_GRACE: i64 = 40;

#[derive(Clone, Default)]
pub struct PodGcController {
    /// Those that exist, so that a change to a pod costs no look into the store.
    nodes: HashSet<CompactString>,
}

#[async_trait(?Send)]
impl Controller for PodGcController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match (&*object.resource, change.current()) {
            (NODES, Some(_)) => _ = self.nodes.insert(object.name().into()),
            (NODES, None) => {
                self.nodes.remove(object.name());
                reader.find(PODS, "", on_node(object.name())).iter().for_each(|pod| wake.object(pod));
            }
            (PODS, Some(_)) => {
                let node = &object.view::<PodView>()?.node;
                if !node.is_empty() && !self.nodes.contains(node) {
                    wake.object(object);
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(pod) = client.get(PODS, key) else { return Ok(Next::OnChange) };
        let view = pod.view::<PodView>()?;
        if view.node.is_empty() || client.get(NODES, &Key::new("", &view.node)).is_some() {
            return Ok(Next::OnChange);
        }
        let patience = after(pod.created, NODE_GRACE);
        if now < patience && pod.deleting.is_none() && !view.has_started {
            return Ok(Next::At(patience));
        }
        if !view.has_ended() {
            client
                .edit_status(&pod, |status| {
                    status.set("phase", "Failed");
                    set_condition(status, disruption("DeletionByPodGC", "PodGC: node no longer exists"), now);
                })
                .await?;
        }
        let at_once = DeleteOptions { grace_period: Some(0), ..DeleteOptions::default() };
        unless_gone(client.delete(&pod, at_once).await).map(|()| Next::OnChange)
    }
}
