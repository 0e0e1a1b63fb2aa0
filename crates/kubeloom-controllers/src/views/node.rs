//! What the controllers read of a node.

use compact_str::CompactString;
use serde::Deserialize;

use super::{NO_EXECUTE, Resources, Taint, Toleration};

/// How a simulated node's `containerRuntimeVersion` begins.
pub const SIMULATED_RUNTIME: &str = "kubeloom://";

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

impl NodeView {
    /// The taints that evict pods.
    pub fn no_execute_taints(&self) -> impl Iterator<Item = &Taint> {
        self.taints.iter().filter(|taint| taint.effect == NO_EXECUTE)
    }

    /// How many seconds a pod may stay; none if for ever. For each taint, the first toleration that covers it counts.
    pub fn toleration_seconds(&self, tolerations: &[Toleration]) -> Option<i64> {
        let under = |taint| tolerations.iter().find(|it| it.covers(taint)).map_or(Some(0), |it| it.toleration_seconds);
        self.no_execute_taints().filter_map(under).min()
    }

    /// The first taint that keeps a new pod with these `tolerations` off.
    pub fn untolerated_taint(&self, tolerations: &[Toleration]) -> Option<&Taint> {
        let mut taints = self.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
        taints.find(|taint| !tolerations.iter().any(|toleration| toleration.covers(taint)))
    }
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
            simulated: status.node_info.container_runtime_version.starts_with(SIMULATED_RUNTIME),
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
