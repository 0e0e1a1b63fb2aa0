//! Adding and removing simulated nodes, and taking them out of service.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use foldhash::HashSet;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Reason, Status};
use kubeloom_api::taint::TaintEffect;
use kubeloom_api::time::stamp;
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, DeleteOptions, Registry};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::resources::NODES;
use kubeloom_store::{Key, Object};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::simulated::{named_node, node, node_address};
use crate::controller::KUBELET;
use crate::kubelet::node_user;
use crate::views::NodeView;

/// Upstream's own limit for one cluster.
pub const MAX_NODES: usize = 5_000;

/// A node to add to a cluster. In all that is not said, it is like those that a cluster starts with.
///
/// ```
/// # use {kubeloom_api::taint::TaintEffect, kubeloom_controllers::SimulatedNode};
/// let node = SimulatedNode::named("gpu-1")
///     .label("topology.kubernetes.io/zone", "north")
///     .capacity("nvidia.com/gpu", "4")
///     .taint("dedicated", "training", TaintEffect::NoSchedule);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SimulatedNode(NodeDescription);

/// A node to add, as a request's body has it too.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeDescription {
    /// Its name.
    pub name: String,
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
        Self(NodeDescription { name: name.into(), ..NodeDescription::default() })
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

impl From<SimulatedNode> for NodeDescription {
    fn from(node: SimulatedNode) -> Self {
        node.0
    }
}

/// The nodes of a cluster, written to as their kubelets would.
pub struct Fleet {
    client: Client,
    /// Held from before a node's address is picked until the node is stored.
    adding: Mutex<()>,
}

const NODE: Qualified<'static> = Qualified { name: NODES, group: "" };

impl Fleet {
    /// Those of `registry`.
    pub fn new(registry: Arc<Registry>) -> Self {
        Self { client: Client::new(registry, User::default(), KUBELET), adding: Mutex::default() }
    }

    /// Registers the first `count` nodes of a new cluster.
    pub async fn populate(&self, count: usize) -> Result<(), Status> {
        for index in 0..count {
            self.register(node(index, self.client.now())).await?;
        }
        Ok(())
    }

    /// Registers one more, at the first address that is free.
    pub async fn add(&self, wanted: &NodeDescription) -> Result<(), Status> {
        let _turn = self.adding.lock().await;
        let others = self.client.list(NODES, "");
        if others.len() >= MAX_NODES {
            return Err(Status::forbidden(NODE, &wanted.name, format!("a cluster has at most {MAX_NODES} nodes")));
        }
        let taken: HashSet<Ipv4Addr> =
            others.iter().filter_map(|it| it.view::<NodeView>().ok()?.address.parse().ok()).collect();
        let index = (0..others.len()).find(|index| !taken.contains(&node_address(*index)));
        let mut node = named_node(&wanted.name, index.unwrap_or(others.len()), self.client.now());
        for (key, value) in &wanted.labels {
            node.field("metadata").field("labels").set(key, value.as_str());
        }
        for (resource, quantity) in &wanted.capacity {
            for list in ["capacity", "allocatable"] {
                node.field("status").field(list).set(resource, quantity.clone());
            }
        }
        node.field("spec").set("taints", Value::serialized(&wanted.taints));
        self.register(node).await
    }

    /// Deletes one.
    pub async fn remove(&self, name: &str) -> Result<(), Status> {
        self.client.acting_as(User::admin()).delete(&*self.get(name)?, DeleteOptions::default()).await.map(drop)
    }

    /// Reports one as Ready or not.
    pub async fn set_ready(&self, name: &str, ready: bool) -> Result<(), Status> {
        let (kubelet, now) = (self.client.acting_as(node_user(name)), self.client.now());
        let (state, reason, message) = match ready {
            true => ("True", "KubeletReady", "kubelet is posting ready status"),
            false => ("False", "KubeletNotReady", "the simulated node was made NotReady"),
        };
        let condition = json!({
            "type": "Ready", "status": state, "reason": reason, "message": message, "lastHeartbeatTime": stamp(now),
        });
        loop {
            match kubelet.edit_status(&*self.get(name)?, |status| set_condition(status, condition.clone(), now)).await {
                Err(status) if status.reason == Reason::Conflict => {}
                outcome => return outcome.map(drop),
            }
        }
    }

    async fn register(&self, node: Value) -> Result<(), Status> {
        self.client.acting_as(node_user(node["metadata"]["name"].text())).create(NODES, node).await.map(drop)
    }

    fn get(&self, name: &str) -> Result<Arc<Object>, Status> {
        self.client.get(NODES, &Key::new("", name)).ok_or_else(|| Status::not_found(NODE, name))
    }
}
