//! Nodes in a cluster that started with none, where a test plays the scheduler and the kubelets itself.

use std::collections::HashSet;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::status::Status;

use super::NodeView;
use crate::controllers::views::PodView;
use crate::controllers::{Controller, Next, Wake};
use crate::registry::Registry;
use crate::resources::{NODES, PODS, SERVICES};
use crate::store::{Change, Key, Term};

/// A controller that hears nothing until a simulated node is added, and never of hand-made nodes and their pods.
pub struct Confined {
    inner: Box<dyn Controller>,
    registry: Arc<Registry>,
    /// Those that were removed too, since their pods have to be cleared away.
    nodes: HashSet<CompactString>,
    is_awake: bool,
}

impl Confined {
    pub fn new(inner: Box<dyn Controller>, registry: Arc<Registry>) -> Self {
        Self { inner, registry, nodes: HashSet::new(), is_awake: false }
    }

    /// Tells of the pods that were on `node` before it came into view; of those on none, if the name is empty.
    fn introduce_pods(&mut self, node: &str, wake: &mut Wake<'_>) {
        for pod in self.registry.store.find(PODS, &Term::Node(node.into())) {
            self.inner.observe(&Change::adding(&pod), wake);
        }
    }

    fn introduce_services(&mut self, wake: &mut Wake<'_>) {
        for service in self.registry.store.list(SERVICES, "") {
            self.inner.observe(&Change::adding(&service), wake);
        }
    }
}

impl Controller for Confined {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let object = change.latest();
        if &*object.resource == NODES && change.old().is_none() {
            if !object.view::<NodeView>().simulated {
                self.nodes.remove(object.name());
            } else if self.nodes.insert(object.name().into()) {
                self.introduce_pods(object.name(), wake);
                if !std::mem::replace(&mut self.is_awake, true) {
                    self.introduce_pods("", wake);
                    self.introduce_services(wake);
                }
            }
        }
        let is_in_view = self.is_awake
            && match &*object.resource {
                NODES => self.nodes.contains(object.name()),
                PODS => {
                    let node = &object.view::<PodView>().node;
                    node.is_empty() || self.nodes.contains(node)
                }
                _ => true,
            };
        if is_in_view {
            self.inner.observe(change, wake);
        }
    }

    fn observe_process(&mut self, pod: &Key, wake: &mut Wake<'_>) {
        self.inner.observe_process(pod, wake);
    }

    fn reconcile(&mut self, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        self.inner.reconcile(resource, key, now)
    }
}
