//! The pod that a DaemonSet wants on each node, and the nodes that may have it.

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_store::Object;
use serde::Deserialize;
use serde_json::{Value, json};

use super::DAEMON_SET;
use super::view::DaemonSetView;
use crate::views::{NodeAffinity, NodeView, PodView, Taint, Toleration};
use crate::workload::{REVISION_LABEL, pod_from};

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

pub struct Blueprint {
    pub hash: CompactString,
    pod: Value,
    affinity: NodeAffinity,
    tolerations: Vec<Toleration>,
}

impl Blueprint {
    /// `hash` is that of the revision that holds the set's template.
    pub fn of(set: &Object, hash: &str) -> Self {
        let view = set.view_or_default::<DaemonSetView>();
        let mut pod = pod_from(&view.spec.template, &DAEMON_SET, set);
        let labels = pod.field("metadata").field("labels");
        labels.set(REVISION_LABEL, hash);
        if let Some(generation) = view.metadata.annotations.get(TEMPLATE_GENERATION) {
            labels.set("pod-template-generation", generation.as_str());
        }
        let on_host_network = pod["spec"]["hostNetwork"].flag().then_some(TOLERATED_ON_HOST_NETWORK);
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
        let tolerations = Vec::deserialize(&pod["spec"]["tolerations"]).unwrap_or_default();
        Self { hash: hash.into(), affinity: NodeAffinity::of(&pod["spec"]).unwrap_or_default(), tolerations, pod }
    }

    pub fn fit(&self, node: &Object) -> Fit {
        let view = node.view_or_default::<NodeView>();
        let tolerates = |taint: &Taint| self.tolerations.iter().any(|own| own.covers(taint));
        let repels = |effect| view.taints.iter().any(|taint| taint.effect == effect && !tolerates(taint));
        let is_named = self.pod["spec"]["nodeName"].as_str().is_none_or(|name| name == node.name());
        if !is_named || !self.affinity.selects(node) || repels("NoExecute") {
            Fit::Barred
        } else if repels("NoSchedule") {
            Fit::Tolerated
        } else {
            Fit::Wanted
        }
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
pub fn node_of(pod: &Object) -> Option<CompactString> {
    let view = pod.view_or_default::<PodView>();
    if !view.node.is_empty() {
        return Some(view.node.clone());
    }
    let affinity = pod.at("spec.affinity.nodeAffinity");
    let mut fields =
        affinity[REQUIRED]["nodeSelectorTerms"].items().iter().flat_map(|term| term["matchFields"].items());
    let named = fields.find(|field| field["key"] == NAME_FIELD && field["operator"] == "In")?;
    Some(named["values"].items().first()?.text().into())
}
