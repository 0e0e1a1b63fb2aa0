//! The question behind each term of pod affinity, anti-affinity and topology spread: how many of these pods are in
//! each of these domains?

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_store::Object;

use super::nodes::NodeInfo;
use crate::views::{
    LabelSelector, NodeAffinity, PodAffinityTerm, PodSpec, Requirement, Toleration, TopologySpreadConstraint,
};

/// The replicas of a workload ask equal ones, and so share one counter.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub purpose: Purpose,
    /// A pod counts if all of these select it. The API server has merged `matchLabelKeys` into them.
    pub selectors: Vec<PodSelector>,
    pub topology: Arc<Topology>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Spread,
    Affinity,
    AntiAffinity,
}

/// A `DoNotSchedule` entry of `topologySpreadConstraints`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spread {
    pub query: Arc<Query>,
    pub max_skew: i64,
    pub min_domains: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodSelector {
    pub labels: Selector,
    /// A pod has to be in one of these, or in one that `namespace_labels` selects.
    pub namespaces: BTreeSet<CompactString>,
    pub namespace_labels: Selector,
}

/// A label selector. None selects nothing, and one with no requirements everything.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selector(pub Option<Vec<Requirement>>);

/// A division of nodes into domains, by the value of a label. Only a spread leaves out nodes that have the label.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topology {
    pub key: CompactString,
    /// The keys of all of the pod's constraints, each of which a node has to have.
    required_keys: Vec<CompactString>,
    pub affinity: NodeAffinity,
    /// None if taints do not matter.
    tolerations: Option<Vec<Toleration>>,
}

impl Query {
    /// As upstream, one pod has to meet all the terms for it to count in any.
    pub fn of_affinity(namespace: &str, spec: &PodSpec) -> Vec<Arc<Self>> {
        let terms = &spec.affinity.pod_affinity.required;
        let selectors: Vec<_> = terms.iter().map(|term| PodSelector::of(namespace, term)).collect();
        terms.iter().map(|term| Self::of_term(Purpose::Affinity, selectors.clone(), term)).collect()
    }

    pub fn of_anti_affinity(namespace: &str, spec: &PodSpec) -> Vec<Arc<Self>> {
        let terms = spec.affinity.pod_anti_affinity.required.iter();
        terms.map(|term| Self::of_term(Purpose::AntiAffinity, vec![PodSelector::of(namespace, term)], term)).collect()
    }

    fn of_term(purpose: Purpose, selectors: Vec<PodSelector>, term: &PodAffinityTerm) -> Arc<Self> {
        let topology = Topology { key: term.topology_key.clone(), ..Topology::default() };
        Arc::new(Self { purpose, selectors, topology: topology.into() })
    }

    /// The keys of the labels by which it selects namespaces.
    pub fn namespace_keys(&self) -> impl Iterator<Item = &CompactString> {
        self.selectors.iter().flat_map(|selector| selector.namespace_labels.0.iter().flatten()).map(|it| &it.key)
    }

    /// `namespace` is the pod's. A pod that is being deleted still attracts and repels, but is not spread around.
    pub fn selects(&self, pod: &Object, namespace: Option<&Object>) -> bool {
        (self.purpose != Purpose::Spread || pod.deleting.is_none())
            && self.selectors.iter().all(|selector| selector.selects(pod, namespace))
    }
}

impl Spread {
    pub fn all_of(namespace: &str, spec: &PodSpec) -> Vec<Self> {
        let constraints = spec.topology_spread_constraints.iter().filter(|it| it.when_unsatisfiable == "DoNotSchedule");
        let spread = |constraint: &TopologySpreadConstraint| {
            let mut labels = Selector::of(constraint.label_selector.as_ref());
            // Here upstream counts no pod under an empty selector.
            labels.0.take_if(|requirements| requirements.is_empty());
            let selector =
                PodSelector { labels, namespaces: [namespace.into()].into(), namespace_labels: Selector(None) };
            let heeds_affinity = constraint.node_affinity_policy != "Ignore";
            let topology = Topology {
                key: constraint.topology_key.clone(),
                required_keys: constraints.clone().map(|it| it.topology_key.clone()).collect(),
                affinity: if heeds_affinity { spec.node_affinity() } else { NodeAffinity::default() },
                tolerations: (constraint.node_taints_policy == "Honor").then(|| spec.tolerations.clone()),
            };
            Self {
                query: Query { purpose: Purpose::Spread, selectors: vec![selector], topology: topology.into() }.into(),
                max_skew: constraint.max_skew,
                min_domains: constraint.min_domains,
            }
        };
        constraints.clone().map(spread).collect()
    }
}

impl PodSelector {
    /// `namespace` is that of the pod that has the term.
    fn of(namespace: &str, term: &PodAffinityTerm) -> Self {
        let mut namespaces = term.namespaces.clone();
        if namespaces.is_empty() && term.namespace_selector.is_none() {
            namespaces.insert(namespace.into());
        }
        let [labels, namespace_labels] =
            [&term.label_selector, &term.namespace_selector].map(|it| Selector::of(it.as_ref()));
        Self { labels, namespaces, namespace_labels }
    }

    fn selects(&self, pod: &Object, namespace: Option<&Object>) -> bool {
        self.labels.selects(Some(pod))
            && (self.namespaces.contains(pod.namespace()) || self.namespace_labels.selects(namespace))
    }
}

impl Selector {
    fn of(selector: Option<&LabelSelector>) -> Self {
        Self(selector.map(LabelSelector::requirements))
    }

    /// An object that is not there has no labels.
    fn selects(&self, object: Option<&Object>) -> bool {
        let holds = |requirement: &Requirement| requirement.admits(object.and_then(|it| it.label(&requirement.key)));
        self.0.as_ref().is_some_and(|requirements| requirements.iter().all(holds))
    }
}

impl Topology {
    pub fn domain_of<'a>(&self, NodeInfo { object: node, view }: &'a NodeInfo) -> Option<&'a str> {
        let is_member = || {
            self.required_keys.iter().all(|key| node.label(key).is_some())
                && self.affinity.selects(node)
                && self.tolerations.as_ref().is_none_or(|tolerations| view.untolerated_taint(tolerations).is_none())
        };
        node.label(&self.key).filter(|_| is_member())
    }
}
