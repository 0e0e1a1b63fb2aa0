//! The Node objects.

use std::net::Ipv4Addr;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::time::stamp;
use kubeloom_api::user::User;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Taint;
use crate::scheduler::Resources;

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(172, 18, 0, 2);

/// How a simulated node's `containerRuntimeVersion` begins.
const RUNTIME: &str = "kubeloom://";

/// The node that a cluster starts with at `index`, from 0: `node-1` and so on.
pub fn node(index: usize, now: Timestamp) -> Value {
    named_node(&format!("node-{}", index + 1), index, now)
}

pub fn node_address(index: usize) -> Ipv4Addr {
    Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits().wrapping_add(index as u32))
}

/// A simulated node with the address at `index`. It is Ready, and large enough that ordinary manifests never fill it.
pub fn named_node(name: &str, index: usize, now: Timestamp) -> Value {
    let address = node_address(index);
    let room = json!({"cpu": "10k", "memory": "64Ti", "ephemeral-storage": "1Pi", "pods": "100k"});
    let condition = |r#type, status, reason, message| {
        json!({
            "type": r#type, "status": status, "reason": reason, "message": message,
            "lastHeartbeatTime": stamp(now), "lastTransitionTime": stamp(now),
        })
    };
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": {
                "beta.kubernetes.io/arch": "amd64",
                "beta.kubernetes.io/os": "linux",
                "kubernetes.io/arch": "amd64",
                "kubernetes.io/hostname": name,
                "kubernetes.io/os": "linux",
            },
        },
        "spec": {},
        "status": {
            "capacity": room,
            "allocatable": room,
            "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}],
            "conditions": [
                condition("MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
                condition("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
                condition("PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
                condition("Ready", "True", "KubeletReady", "kubelet is posting ready status"),
            ],
            "nodeInfo": {
                "architecture": "amd64",
                "operatingSystem": "linux",
                "osImage": "kubeloom simulated node",
                "kubeletVersion": kubeloom_apiserver::KUBERNETES_VERSION,
                "containerRuntimeVersion": format!("{RUNTIME}{}", env!("CARGO_PKG_VERSION")),
            },
        },
    })
}

/// The one cached view of a node.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Node")]
pub struct NodeView {
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
    pub allocatable: Resources,
    /// Whether its `Ready` condition is true.
    pub ready: bool,
    /// The status of that condition; empty if it has never reported.
    pub readiness: CompactString,
    /// Whether it is one of ours, and not a hand-made object.
    pub simulated: bool,
    /// Its internal address; empty if it has none.
    pub address: CompactString,
}

impl From<Node> for NodeView {
    fn from(Node { spec, status }: Node) -> Self {
        let internal = status.addresses.into_iter().find(|entry| entry.r#type == "InternalIP");
        let readiness = status.conditions.into_iter().find(|entry| entry.r#type == "Ready").unwrap_or_default().status;
        Self {
            unschedulable: spec.unschedulable,
            taints: spec.taints,
            allocatable: status.allocatable,
            ready: readiness == "True",
            readiness,
            simulated: status.node_info.container_runtime_version.starts_with(RUNTIME),
            address: internal.unwrap_or_default().address,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    taints: Vec<Taint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    node_info: Info,
    allocatable: Resources,
    addresses: Vec<Address>,
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    r#type: CompactString,
    address: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: CompactString,
    status: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Info {
    container_runtime_version: CompactString,
}

/// Whom the kubelet of the node `name` writes as.
pub fn node_user(name: &str) -> User {
    User::new(&format!("system:node:{name}"), ["system:nodes"])
}
