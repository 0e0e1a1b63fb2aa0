//! What a pod asks of a node.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_store::Key;

use super::query::{Purpose, Query, Spread};
use super::volumes::Volumes;
use crate::holds::Hold;
use crate::views::{NodeAffinity, PodSpec, Resources, Toleration};

/// What its spec says. The more urgent demand sorts first.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Demand {
    priority: Reverse<i64>,
    pub preempts: bool,
    pub requests: Resources,
    pub nodes: NodeAffinity,
    pub tolerations: Vec<Toleration>,
    pub ports: Vec<Hold>,
    pub disks: Vec<Hold>,
    pub spreads: Vec<Spread>,
    pub affinity: Vec<Arc<Query>>,
    pub anti_affinity: Vec<Arc<Query>>,
}

/// All that decides where a pod may go: pods with equal requests fit the same nodes. It holds what follows from a
/// pod's name and labels instead of them, so that the replicas of a StatefulSet or an indexed Job are equal too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub demand: Arc<Demand>,
    pub volumes: Arc<Volumes>,
    /// The queries that count the pod, among its own and among all pods' anti-affinities.
    pub selected_by: BTreeSet<Arc<Query>>,
    pub nomination: Option<Nomination>,
}

/// A pod has preempted others on this node, and the room that they leave is kept for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nomination {
    pub pod: Key,
    pub node: CompactString,
}

impl Demand {
    pub fn of(namespace: &str, spec: PodSpec) -> Self {
        Self {
            priority: Reverse(spec.priority),
            preempts: spec.preemption_policy != "Never",
            nodes: spec.node_affinity(),
            ports: Hold::ports(&spec).collect(),
            disks: Hold::disks(&spec),
            spreads: Spread::all_of(namespace, &spec),
            affinity: Query::of_affinity(namespace, &spec),
            anti_affinity: Query::of_anti_affinity(namespace, &spec),
            requests: spec.requests,
            tolerations: spec.tolerations,
        }
    }

    pub fn priority(&self) -> i64 {
        self.priority.0
    }

    pub fn holds(&self) -> impl Iterator<Item = &Hold> {
        self.ports.iter().chain(&self.disks)
    }

    pub fn queries(&self) -> impl Iterator<Item = &Arc<Query>> {
        self.spreads.iter().map(|spread| &spread.query).chain(&self.affinity).chain(&self.anti_affinity)
    }
}

impl Request {
    /// The anti-affinities that keep the pod away from the pods that have them.
    pub fn repelled_by(&self) -> impl Iterator<Item = &Arc<Query>> {
        self.selected_by.iter().filter(|query| query.purpose == Purpose::AntiAffinity)
    }

    /// Those whose answers it depends on.
    pub fn queries(&self) -> impl Iterator<Item = &Arc<Query>> {
        self.demand.queries().chain(self.repelled_by())
    }

    pub fn nominated_node(&self) -> Option<&str> {
        self.nomination.as_ref().map(|nomination| nomination.node.as_str())
    }
}
