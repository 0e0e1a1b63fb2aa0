//! The Node object that a simulated node registers.

use std::net::Ipv4Addr;

use jiff::Timestamp;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};

use crate::views::SIMULATED_RUNTIME;

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(172, 18, 0, 2);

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
                "containerRuntimeVersion": format!("{SIMULATED_RUNTIME}{}", env!("CARGO_PKG_VERSION")),
            },
        },
    })
}
