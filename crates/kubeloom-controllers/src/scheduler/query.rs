//! The question behind each term of pod affinity, anti-affinity and topology spread: how many of these pods are in
//! each of these domains?

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_store::Object;
use serde::Deserialize;
use serde_json::Value;

use crate::views::{NodeAffinity, NodeView, Requirement, Toleration};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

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
    affinity: NodeAffinity,
    /// None if taints do not matter.
    tolerations: Option<Vec<Toleration>>,
}

impl Query {
    /// As upstream, one pod has to meet all the terms for it to count in any.
    pub fn of_affinity(namespace: &str, spec: &Value) -> Vec<Arc<Self>> {
        let terms = spec["affinity"]["podAffinity"][REQUIRED].items();
        let selectors: Vec<_> = terms.iter().map(|term| PodSelector::of(namespace, term)).collect();
        terms.iter().map(|term| Self::of_term(Purpose::Affinity, selectors.clone(), term)).collect()
    }

    pub fn of_anti_affinity(namespace: &str, spec: &Value) -> Vec<Arc<Self>> {
        let terms = spec["affinity"]["podAntiAffinity"][REQUIRED].items().iter();
        terms.map(|term| Self::of_term(Purpose::AntiAffinity, vec![PodSelector::of(namespace, term)], term)).collect()
    }

    fn of_term(purpose: Purpose, selectors: Vec<PodSelector>, term: &Value) -> Arc<Self> {
        let topology = Topology { key: term["topologyKey"].text().into(), ..Topology::default() };
        Arc::new(Self { purpose, selectors, topology: topology.into() })
    }

    /// `namespace` is the pod's. A pod that is being deleted still attracts and repels, but is not spread around.
    pub fn selects(&self, pod: &Object, namespace: Option<&Object>) -> bool {
        (self.purpose != Purpose::Spread || pod.deleting.is_none())
            && self.selectors.iter().all(|selector| selector.selects(pod, namespace))
    }
}

impl Spread {
    pub fn all_of(namespace: &str, spec: &Value) -> Vec<Self> {
        let constraints = spec["topologySpreadConstraints"].items().iter();
        let constraints = constraints.filter(|constraint| constraint["whenUnsatisfiable"] == "DoNotSchedule");
        let key_of = |constraint: &Value| CompactString::from(constraint["topologyKey"].text());
        let spread = |constraint: &Value| {
            let mut selector = PodSelector::of(namespace, constraint);
            // Here upstream counts no pod under an empty selector.
            selector.labels.0.take_if(|requirements| requirements.is_empty());
            let heeds_affinity = constraint["nodeAffinityPolicy"] != "Ignore";
            let topology = Topology {
                key: key_of(constraint),
                required_keys: constraints.clone().map(key_of).collect(),
                affinity: if heeds_affinity { NodeAffinity::of(spec) } else { NodeAffinity::default() },
                tolerations: (constraint["nodeTaintsPolicy"] == "Honor").then(|| tolerations_of(spec)),
            };
            Self {
                query: Query { purpose: Purpose::Spread, selectors: vec![selector], topology: topology.into() }.into(),
                max_skew: constraint["maxSkew"].int(),
                min_domains: usize::try_from(constraint["minDomains"].int()).unwrap_or(0),
            }
        };
        constraints.clone().map(spread).collect()
    }
}

impl PodSelector {
    /// `namespace` is that of the pod that has the term.
    fn of(namespace: &str, term: &Value) -> Self {
        let mut namespaces: BTreeSet<_> = term["namespaces"].items().iter().map(|name| name.text().into()).collect();
        if namespaces.is_empty() && term["namespaceSelector"].is_null() {
            namespaces.insert(namespace.into());
        }
        let [labels, namespace_labels] = ["labelSelector", "namespaceSelector"].map(|field| Selector::of(&term[field]));
        Self { labels, namespaces, namespace_labels }
    }

    fn selects(&self, pod: &Object, namespace: Option<&Object>) -> bool {
        self.labels.selects(Some(pod))
            && (self.namespaces.contains(pod.namespace()) || self.namespace_labels.selects(namespace))
    }
}

impl Selector {
    fn of(selector: &Value) -> Self {
        let expressions = selector["matchExpressions"].items().iter().flat_map(Requirement::deserialize);
        Self((!selector.is_null()).then(|| Requirement::each_of(&selector["matchLabels"]).chain(expressions).collect()))
    }

    /// An object that is not there has no labels.
    fn selects(&self, object: Option<&Object>) -> bool {
        let holds = |requirement: &Requirement| requirement.admits(object.and_then(|it| it.label(&requirement.key)));
        self.0.as_ref().is_some_and(|requirements| requirements.iter().all(holds))
    }
}

impl Topology {
    pub fn domain_of<'a>(&self, node: &'a Object) -> Option<&'a str> {
        let is_member = || {
            self.required_keys.iter().all(|key| node.label(key).is_some())
                && self.affinity.selects(node)
                && self
                    .tolerations
                    .as_ref()
                    .is_none_or(|tolerations| node.view_or_default::<NodeView>().is_tolerated_by(tolerations))
        };
        node.label(&self.key).filter(|_| is_member())
    }
}

pub fn tolerations_of(spec: &Value) -> Vec<Toleration> {
    Vec::deserialize(&spec["tolerations"]).unwrap_or_default()
}
