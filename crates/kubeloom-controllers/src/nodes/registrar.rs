//! What the node controller does for every Node, hand-made ones in a cluster with no simulated nodes too: it announces
//! each as it comes and goes, and keeps the taints that tell the scheduler of its state.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::NODES;
use kubeloom_store::{Change, Key};

use super::lifecycle::{correct, corrections};
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::{NO_SCHEDULE, NodeView};

#[derive(Clone)]
pub struct NodeController {
    events: Recorder,
    /// The nodes up to this revision were there from the start, and so are no news.
    known_until: u64,
    unannounced: Vec<Change>,
}

impl NodeController {
    pub fn new(reader: &Reader) -> Self {
        let known_until = reader.revision();
        Self { events: Recorder::new("node-controller"), known_until, unannounced: Vec::new() }
    }
}

#[async_trait(?Send)]
impl Controller for NodeController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let node = change.latest();
        if &*node.resource != NODES {
            return Ok(());
        }
        if change.revision > self.known_until && (change.old().is_none() || change.current().is_none()) {
            self.unannounced.push(change.clone());
            wake.object(node);
        } else if corrections(&*node.view::<NodeView>()?, NO_SCHEDULE).next().is_some() {
            wake.object(node);
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        for change in std::mem::take(&mut self.unannounced) {
            let (node, name) = (change.latest(), change.latest().name());
            let (reason, news) = match change.current() {
                Some(_) => ("RegisteredNode", format!("Registered Node {name} in Controller")),
                None => ("RemovingNode", format!("Removing Node {name} from Controller")),
            };
            self.events.normal(client, node, reason, format_args!("Node {name} event: {news}")).await;
        }
        if let Some(node) = client.get(NODES, key) {
            correct(client, &node, NO_SCHEDULE, now).await?;
        }
        Ok(Next::OnChange)
    }
}
