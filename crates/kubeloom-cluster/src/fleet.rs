//! Adding and removing simulated nodes, and taking them out of service.

use std::collections::{BTreeMap, HashSet};
use std::net::Ipv4Addr;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Reason, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::clock::stamp;
use crate::cluster::{Cluster, MAX_NODES};
use crate::controllers::{self, KUBELET, NodeView, set_condition};
use crate::error::Error;
use crate::registry::{Agent, DeleteOptions, Registry};
use crate::resources::NODES;
use crate::store::{Key, Object};

/// A node for [`Cluster::add_node`]. In all that is not said, it is like those that a cluster starts with.
///
/// ```
/// use kubeloom_cluster::{SimulatedNode, TaintEffect};
///
/// let node = SimulatedNode::named("gpu-1")
///     .label("topology.kubernetes.io/zone", "north")
///     .capacity("nvidia.com/gpu", "4")
///     .taint("dedicated", "training", TaintEffect::NoSchedule);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SimulatedNode(Description);

/// What a taint does to the pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TaintEffect {
    /// No new pod is put on the node.
    NoSchedule,
    /// A wish, which the simulated scheduler ignores.
    PreferNoSchedule,
    /// No new pod is put on the node, and those that are there are evicted.
    NoExecute,
}

/// A node to add, as a request's body has it too.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    name: String,
    labels: BTreeMap<String, String>,
    capacity: BTreeMap<String, Value>,
    taints: Vec<Taint>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Taint {
    key: String,
    #[serde(default)]
    value: String,
    effect: TaintEffect,
}

impl SimulatedNode {
    /// A Ready node with room for any ordinary pod.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Description { name: name.into(), ..Description::default() })
    }

    /// Adds a label, or replaces one of the usual ones.
    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.labels.insert(key.into(), value.into());
        self
    }

    /// Sets how much it has of a resource, such as `("cpu", "4")` or `("pods", "110")`. All of it is allocatable.
    pub fn capacity(mut self, resource: impl Into<String>, quantity: impl Into<String>) -> Self {
        self.0.capacity.insert(resource.into(), quantity.into().into());
        self
    }

    /// Adds a taint, whose value may be empty.
    pub fn taint(mut self, key: impl Into<String>, value: impl Into<String>, effect: TaintEffect) -> Self {
        self.0.taints.push(Taint { key: key.into(), value: value.into(), effect });
        self
    }
}

impl Cluster {
    /// Adds a node, and returns once the cluster has settled. It works on a cluster that started with none, too.
    ///
    /// # Errors
    ///
    /// When the name is taken, a name, label, taint or quantity is invalid, or there are 5,000 nodes already.
    pub async fn add_node(&self, node: SimulatedNode) -> Result<(), Error> {
        self.steer_node(&node.0.name, |fleet| fleet.add(&node.0)).await
    }

    /// Deletes a node, and returns once the cluster has settled: its pods are gone, and workloads have replaced them.
    ///
    /// # Errors
    ///
    /// When there is no such node.
    pub async fn remove_node(&self, name: &str) -> Result<(), Error> {
        self.steer_node(name, |fleet| fleet.remove(name)).await
    }

    /// Makes a node NotReady or Ready again, and returns once the cluster has settled.
    ///
    /// The pods of a NotReady node turn unready at once, and are evicted when their toleration runs out on the
    /// cluster's clock: after five minutes, by default. They then stay Terminating until the node is Ready or removed.
    ///
    /// # Errors
    ///
    /// When there is no such node.
    pub async fn set_node_ready(&self, name: &str, ready: bool) -> Result<(), Error> {
        self.steer_node(name, |fleet| fleet.set_ready(name, ready)).await
    }

    async fn steer_node(&self, name: &str, act: impl FnOnce(&Fleet) -> Steered) -> Result<(), Error> {
        let (registry, failed) = (&self.server.registry, |source| Error::Node { name: name.into(), source });
        act(&Fleet::of(registry)).map_err(failed)?;
        self.settle().await;
        registry.durable().await.map_err(failed)
    }
}

/// The node that was acted on.
pub type Steered = Result<Arc<Object>, Status>;

/// The nodes of a cluster, written to as their kubelets would.
pub struct Fleet(Agent);

const NODE: Qualified<'static> = Qualified { name: NODES, group: "" };

impl Fleet {
    pub fn of(registry: &Arc<Registry>) -> Self {
        Self(Agent::new(Arc::clone(registry), KUBELET))
    }

    pub fn add(&self, wanted: &Description) -> Steered {
        let registry = &self.0.registry;
        let _turn = registry.lock_allocation();
        let others = registry.store.list(NODES, "");
        if others.len() >= MAX_NODES {
            return Err(Status::forbidden(NODE, &wanted.name, format!("a cluster has at most {MAX_NODES} nodes")));
        }
        let taken: HashSet<_> =
            others.iter().filter_map(|it| it.view::<NodeView>().address.parse::<Ipv4Addr>().ok()).collect();
        let index = (0..others.len()).find(|index| !taken.contains(&controllers::node_address(*index)));
        let mut node = controllers::named_node(&wanted.name, index.unwrap_or(others.len()), registry.clock.now());
        for (key, value) in &wanted.labels {
            node.field("metadata").field("labels").set(key, value.as_str());
        }
        for (resource, quantity) in &wanted.capacity {
            for list in ["capacity", "allocatable"] {
                node.field("status").field(list).set(resource, quantity.clone());
            }
        }
        node.field("spec").set("taints", json!(wanted.taints));
        self.0.create(NODES, node)
    }

    pub fn remove(&self, name: &str) -> Steered {
        let node = self.get(name)?;
        self.0.delete(&node, DeleteOptions::default()).map(|_| node)
    }

    pub fn set_ready(&self, name: &str, ready: bool) -> Steered {
        let now = self.0.registry.clock.now();
        let (state, reason, message) = match ready {
            true => ("True", "KubeletReady", "kubelet is posting ready status"),
            false => ("False", "KubeletNotReady", "the simulated node was made NotReady"),
        };
        let condition = json!({
            "type": "Ready", "status": state, "reason": reason, "message": message, "lastHeartbeatTime": stamp(now),
        });
        loop {
            match self.0.edit_status(&*self.get(name)?, |status| set_condition(status, condition.clone(), now)) {
                Err(status) if status.reason == Reason::Conflict => {}
                outcome => return outcome,
            }
        }
    }

    fn get(&self, name: &str) -> Steered {
        self.0.registry.store.get(NODES, &Key::new("", name)).ok_or_else(|| Status::not_found(NODE, name))
    }
}
