//! The pod that a DaemonSet wants on each node, and the nodes that may have it.

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_store::Object;
use serde::Deserialize;

use super::DAEMON_SET;
use super::view::DaemonSet;
use crate::views::{NodeAffinity, NodeView, PodSpec, Taint, Toleration};
use crate::workload::{Pod, REVISION_LABEL, pod_from};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const NAME_FIELD: &str = "metadata.name";
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

/// The states of a node that its daemons put up with.
const TOLERATED: [(&str, &str); 6] = [
    ("not-ready", "NoExecute"),
    ("unreachable", "NoExecute"),
    ("disk-pressure", "NoSchedule"),
    ("memory-pressure", "NoSchedule"),
    ("pid-pressure", "NoSchedule"),
    ("unschedulable", "NoSchedule"),
];
const TOLERATED_ON_HOST_NETWORK: (&str, &str) = ("network-unavailable", "NoSchedule");

/// Whether a node should have a daemon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Wanted,
    /// One that is there may stay, but none may come.
    Tolerated,
    Barred,
}

#[derive(Clone)]
pub struct Blueprint {
    pub hash: CompactString,
    pod: Value,
    /// The one node that the template names, if it does.
    node_name: Option<String>,
    affinity: NodeAffinity,
    tolerations: Vec<Toleration>,
}

impl Blueprint {
    /// `hash` is that of the revision that holds the set's template.
    pub fn of(set: &DaemonSet, hash: &str) -> Result<Self, Status> {
        let (view, placement) = (&set.view, &set.view.spec.template.view.spec);
        let mut pod = pod_from(&view.spec.template.whole, &DAEMON_SET, set);
        let labels = pod.field("metadata").field("labels");
        labels.set(REVISION_LABEL, hash);
        if let Some(generation) = view.metadata.annotations.get(TEMPLATE_GENERATION) {
            labels.set("pod-template-generation", generation.as_str());
        }
        let on_host_network = placement.host_network.then_some(TOLERATED_ON_HOST_NETWORK);
        for (state, effect) in TOLERATED.into_iter().chain(on_host_network) {
            let toleration =
                json!({"key": format!("node.kubernetes.io/{state}"), "operator": "Exists", "effect": effect});
            let tolerations = pod.field("spec").field("tolerations");
            let is_alike = |own: &&mut Value| toleration.entries().all(|(field, value)| own[field] == *value);
            match tolerations.items_mut().iter_mut().find(is_alike) {
                Some(own) => *own = toleration,
                None => tolerations.push(toleration),
            }
        }
        let (node_name, spec) =
            (placement.node_name.clone(), PodSpec::deserialize(&pod["spec"]).map_err(Status::internal)?);
        Ok(Self { hash: hash.into(), node_name, affinity: spec.node_affinity(), tolerations: spec.tolerations, pod })
    }

    pub fn fit(&self, node: &Object) -> Result<Fit, Unfit> {
        let view = node.view::<NodeView>()?;
        let tolerates = |taint: &Taint| self.tolerations.iter().any(|own| own.covers(taint));
        let repels = |effect| view.taints.iter().any(|taint| taint.effect == effect && !tolerates(taint));
        let is_named = self.node_name.as_ref().is_none_or(|name| name == node.name());
        Ok(if !is_named || !self.affinity.selects(node) || repels("NoExecute") {
            Fit::Barred
        } else if repels("NoSchedule") {
            Fit::Tolerated
        } else {
            Fit::Wanted
        })
    }

    /// The pod for `node`. The scheduler binds it, held to that node by an affinity that replaces the template's.
    pub fn pod_for(&self, node: &str) -> Value {
        let mut pod = self.pod.clone();
        let only_there = json!({"matchFields": [{"key": NAME_FIELD, "operator": "In", "values": [node]}]});
        let affinity = pod.field("spec").field("affinity").field("nodeAffinity");
        affinity.set(REQUIRED, json!({"nodeSelectorTerms": [only_there]}));
        pod
    }
}

/// The node that a daemon is on, or is meant for.
pub fn node_of(pod: &Pod) -> Result<Option<CompactString>, Unfit> {
    if !pod.view.node.is_empty() {
        return Ok(Some(pod.view.node.clone()));
    }
    let affinity = pod.parse::<Unbound>()?.spec.node_affinity();
    Ok(affinity.required.names().and_then(|mut names| names.pop_first()).map(Into::into))
}

#[derive(Deserialize)]
struct Unbound {
    spec: PodSpec,
}
