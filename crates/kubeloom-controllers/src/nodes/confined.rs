//! Nodes in a cluster that started with none, where a test plays the scheduler and the kubelets itself.

use std::collections::HashSet;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{NODES, PODS, SERVICES};
use kubeloom_store::{Change, Key};

use crate::controller::{Controller, Next, Wake};
use crate::views::{NodeView, PodView, on_node};

/// A controller that hears nothing until a simulated node is added, and never of hand-made nodes and their pods.
pub struct Confined {
    inner: Box<dyn Controller>,
    /// Those that were removed too, since their pods have to be cleared away.
    nodes: HashSet<CompactString>,
    is_awake: bool,
}

impl Confined {
    pub fn new(inner: Box<dyn Controller>) -> Self {
        Self { inner, nodes: HashSet::new(), is_awake: false }
    }

    /// Tells of the pods that were on `node` before it came into view; of those on none, if the name is empty.
    fn introduce_pods(&mut self, reader: &Reader, node: &str, wake: &mut Wake<'_>) -> Result<(), Status> {
        for pod in reader.find(PODS, "", on_node(node)) {
            self.inner.observe(reader, &Change::adding(&pod), wake)?;
        }
        Ok(())
    }

    fn introduce_services(&mut self, reader: &Reader, wake: &mut Wake<'_>) -> Result<(), Status> {
        for service in reader.list(SERVICES, "") {
            self.inner.observe(reader, &Change::adding(&service), wake)?;
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Controller for Confined {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        if &*object.resource == NODES && change.old().is_none() {
            if !object.view_or_default::<NodeView>().simulated {
                self.nodes.remove(object.name());
            } else if self.nodes.insert(object.name().into()) {
                self.introduce_pods(reader, object.name(), wake)?;
                if !std::mem::replace(&mut self.is_awake, true) {
                    self.introduce_pods(reader, "", wake)?;
                    self.introduce_services(reader, wake)?;
                }
            }
        }
        let is_in_view = self.is_awake
            && match &*object.resource {
                NODES => self.nodes.contains(object.name()),
                PODS => {
                    let node = &object.view_or_default::<PodView>().node;
                    node.is_empty() || self.nodes.contains(node)
                }
                _ => true,
            };
        if is_in_view {
            self.inner.observe(reader, change, wake)?;
        }
        Ok(())
    }

    fn observe_runtime(&mut self, pod: &Key, wake: &mut Wake<'_>) {
        self.inner.observe_runtime(pod, wake);
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        self.inner.reconcile(client, resource, key, now).await
    }
}
