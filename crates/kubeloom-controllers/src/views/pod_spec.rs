//! The parts of a pod's spec that decide where it may run. Only the scheduler and the kubelet's admission want them,
//! and once for each pod, so they are no part of the cached [`PodView`](super::PodView).

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_store::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{NodeAffinity, NodeSelector, Requirement, Resources, Toleration};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub scheduler_name: CompactString,
    pub scheduling_gates: Vec<IgnoredAny>,
    pub priority: i64,
    pub preemption_policy: CompactString,
    node_selector: BTreeMap<CompactString, CompactString>,
    pub affinity: Affinity,
    pub tolerations: Vec<Toleration>,
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
    pub init_containers: Vec<Container>,
    pub containers: Vec<Container>,
    pub volumes: Vec<Volume>,
    pub os: Option<Named>,
    pub security_context: SecurityContext,
    /// What the pod takes of a node.
    #[serde(skip)]
    pub requests: Resources,
}

impl PodSpec {
    pub fn of(pod: &Object) -> Result<Self, Status> {
        Self::read(pod, &pod.at("spec"))
    }

    /// For a caller that has parsed the `spec` of `pod` already.
    pub fn read(pod: &Object, spec: &Value) -> Result<Self, Status> {
        let unfit = |cause| Status::internal(format_args!("the spec of pod \"{}\" cannot be read: {cause}", pod.key));
        Ok(Self { requests: Resources::requested_by(spec), ..Self::deserialize(spec).map_err(unfit)? })
    }

    pub fn node_affinity(&self) -> NodeAffinity {
        NodeAffinity::new(&self.node_selector, self.affinity.node_affinity.required.clone())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Affinity {
    node_affinity: Required<NodeSelector>,
    pub pod_affinity: Required<Vec<PodAffinityTerm>>,
    pub pod_anti_affinity: Required<Vec<PodAffinityTerm>>,
}

/// An affinity without its preferences.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Required<T: Default> {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: T,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodAffinityTerm {
    pub label_selector: Option<LabelSelector>,
    pub namespaces: BTreeSet<CompactString>,
    pub namespace_selector: Option<LabelSelector>,
    pub topology_key: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TopologySpreadConstraint {
    pub label_selector: Option<LabelSelector>,
    pub topology_key: CompactString,
    pub when_unsatisfiable: CompactString,
    pub max_skew: i64,
    pub min_domains: usize,
    pub node_affinity_policy: CompactString,
    pub node_taints_policy: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LabelSelector {
    match_labels: BTreeMap<CompactString, CompactString>,
    match_expressions: Vec<Requirement>,
}

impl LabelSelector {
    pub fn requirements(&self) -> Vec<Requirement> {
        Requirement::each_of(&self.match_labels).chain(self.match_expressions.iter().cloned()).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub restart_policy: CompactString,
    pub ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    pub protocol: CompactString,
    pub host_port: i32,
    #[serde(rename = "hostIP")]
    pub host_ip: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    persistent_volume_claim: Option<IgnoredAny>,
    ephemeral: Option<IgnoredAny>,
    pub aws_elastic_block_store: Option<Box<Disk>>,
    pub gce_persistent_disk: Option<Box<Disk>>,
    pub iscsi: Option<Box<Disk>>,
    pub rbd: Option<Box<Disk>>,
}

impl Volume {
    pub fn is_claim(&self) -> bool {
        self.persistent_volume_claim.is_some() || self.ephemeral.is_some()
    }
}

/// A disk that a pod names inline.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Disk {
    #[serde(alias = "volumeID", alias = "pdName", alias = "iqn", alias = "image")]
    pub name: CompactString,
    pub read_only: bool,
    /// Of an RBD image, as is the next.
    pub pool: CompactString,
    pub monitors: Option<Vec<CompactString>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SecurityContext {
    pub sysctls: Vec<Named>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: CompactString,
}
