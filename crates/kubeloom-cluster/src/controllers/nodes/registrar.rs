//! What the node controller does for every Node, hand-made ones in a cluster with no simulated nodes too: it announces
//! each as it comes and goes, and keeps the taints that tell the scheduler of its state.

use jiff::Timestamp;
use kubeloom_api::status::Status;

use super::NodeView;
use super::taints::{NO_SCHEDULE, correct, corrections};
use crate::controllers::events::Recorder;
use crate::controllers::{Controller, Next, Wake};
use crate::registry::Agent;
use crate::resources::NODES;
use crate::store::{Change, Key};

pub struct Registrar {
    agent: Agent,
    events: Recorder,
    /// The nodes up to this revision were there from the start, and so are no news.
    known_until: u64,
    unannounced: Vec<Change>,
}

impl Registrar {
    pub fn new(agent: Agent) -> Self {
        let known_until = agent.registry.store.revision();
        Self { agent, events: Recorder::new("node-controller"), known_until, unannounced: Vec::new() }
    }
}

impl Controller for Registrar {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let node = change.latest();
        if &*node.resource != NODES {
            return;
        }
        if change.revision > self.known_until && (change.old().is_none() || change.current().is_none()) {
            self.unannounced.push(change.clone());
            wake.object(node);
        } else if corrections(&node.view::<NodeView>(), NO_SCHEDULE).next().is_some() {
            wake.object(node);
        }
    }

    fn reconcile(&mut self, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        for change in self.unannounced.drain(..) {
            let (node, name) = (change.latest(), change.latest().name());
            let (reason, news) = match change.current() {
                Some(_) => ("RegisteredNode", format!("Registered Node {name} in Controller")),
                None => ("RemovingNode", format!("Removing Node {name} from Controller")),
            };
            self.events.normal(&self.agent, node, reason, format_args!("Node {name} event: {news}"));
        }
        if let Some(node) = self.agent.registry.store.get(NODES, key) {
            correct(&self.agent, &node, NO_SCHEDULE, now)?;
        }
        Ok(Next::OnChange)
    }
}
