//! Nodes in a cluster that started with none, where a test plays the scheduler and the kubelets itself.

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{NODES, PODS, SERVICES};
use kubeloom_store::{Change, Key, Object};

use crate::controller::{Controller, Next, Save, Saved, Wake};
use crate::host::Host;
use crate::views::{NodeView, PodView, on_node};

/// A controller that hears nothing until a simulated node is added, and never of hand-made nodes and their pods.
pub struct Confined<C = Box<dyn Controller>> {
    inner: C,
    nodes: HashSet<CompactString>,
    /// Those of them that have been removed, and stay in view until these pods have been cleared away.
    removed: HashMap<CompactString, HashSet<Key>>,
    is_awake: bool,
}

impl Confined {
    pub fn new(inner: Box<dyn Controller>) -> Self {
        Self { inner, nodes: HashSet::default(), removed: HashMap::default(), is_awake: false }
    }

    /// Tells of the pods that were on `node` before it came into view; of those on none, if the name is empty.
    fn introduce_pods(&mut self, reader: &Reader, node: &str, wake: &mut Wake<'_>) -> Result<(), Status> {
        for pod in reader.find(PODS, "", on_node(node)) {
            self.inner.observe(reader, &Change::adding(&pod), wake)?;
        }
        Ok(())
    }

    /// Forgets a node once both it and its pods have gone.
    fn observe_deletion(&mut self, reader: &Reader, object: &Object) -> Result<(), Status> {
        let node = match &*object.resource {
            NODES => object.name().into(),
            PODS => {
                let node = object.view::<PodView>()?.node.clone();
                if !self.removed.get_mut(&node).is_some_and(|pods| pods.remove(&object.key) && pods.is_empty()) {
                    return Ok(());
                }
                node
            }
            _ => return Ok(()),
        };
        let pods: HashSet<_> = reader.find(PODS, "", on_node(&node)).iter().map(|pod| pod.key.clone()).collect();
        if pods.is_empty() {
            self.removed.remove(&node);
            self.nodes.remove(&node);
        } else {
            self.removed.insert(node, pods);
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

impl<C> Confined<C> {
    fn around<Other>(&self, inner: Other) -> Confined<Other> {
        Confined { inner, nodes: self.nodes.clone(), removed: self.removed.clone(), is_awake: self.is_awake }
    }
}

impl Save for Confined {
    fn save(&self) -> Box<dyn Saved> {
        Box::new(self.around(self.inner.save()))
    }
}

impl Saved for Confined<Box<dyn Saved>> {
    fn restore(&self, host: &Host) -> Box<dyn Controller> {
        Box::new(self.around(self.inner.restore(host)))
    }
}

#[async_trait(?Send)]
impl Controller for Confined {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        if &*object.resource == NODES && change.old().is_none() {
            self.removed.remove(object.name());
            if !object.view::<NodeView>()?.simulated {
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
                // It may have been in view before it was bound.
                PODS if change.current().is_none() => true,
                PODS => {
                    let node = &object.view::<PodView>()?.node;
                    node.is_empty() || self.nodes.contains(node)
                }
                _ => true,
            };
        if is_in_view {
            self.inner.observe(reader, change, wake)?;
        }
        if is_in_view && change.current().is_none() {
            self.observe_deletion(reader, object)?;
        }
        Ok(())
    }

    fn observes_events(&self) -> bool {
        self.inner.observes_events()
    }

    fn observe_runtime(&mut self, pod: &Key, wake: &mut Wake<'_>) {
        self.inner.observe_runtime(pod, wake);
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        self.inner.reconcile(client, resource, key, now).await
    }
}
