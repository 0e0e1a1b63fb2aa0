//! The answers to the pods' queries, kept up change by change, so that to try a node costs the same however many
//! pods there are.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_store::{Key, Object};

use super::index::Index;
use super::nodes::{NodeInfo, NodeTerm, Nodes};
use super::query::{Purpose, Query, Topology};
use super::seat::Seat;
use crate::counts::Counts;
use crate::postings::Postings;

/// Counters that nobody asks for are dropped once there are this many, or twice as many as were last in use.
const MIN_SWEEP: usize = 256;

#[derive(Clone, Default)]
pub struct TopologyCounts {
    counters: BTreeMap<Arc<Query>, Counter>,
    /// The queries that count pods on each node.
    by_node: Postings<CompactString, Arc<Query>>,
    /// For the topologies of spreads.
    domains: BTreeMap<Arc<Topology>, Domains>,
    /// Those topologies, by the anchors of the nodes that they take in.
    topologies: Postings<NodeTerm, Arc<Topology>>,
    index: Index,
    namespaces: HashMap<CompactString, Arc<Object>>,
    /// The keys of the labels by which queries select namespaces.
    namespace_keys: BTreeSet<CompactString>,
    in_use: usize,
    /// The queries whose answers have changed in a way that may let a pod in.
    changed: BTreeSet<Arc<Query>>,
}

#[derive(Clone, Default)]
struct Domains {
    /// How many nodes each domain has.
    nodes: Counts<CompactString>,
    queries: Vec<Arc<Query>>,
}

#[derive(Clone, Default)]
pub struct Counter {
    /// The pods that the query selects.
    pub selected: Tally,
    /// The pods that have it as an anti-affinity.
    pub repelling: Tally,
}

/// Some pods, by where they are.
#[derive(Clone, Default)]
pub struct Tally {
    /// Also on nodes that are in no domain, or do not exist, since that can change.
    by_node: Counts<CompactString>,
    by_domain: Counts<CompactString>,
    /// How many domains have each number of pods, above 0.
    sizes: Counts<i64>,
    total: i64,
}

impl TopologyCounts {
    pub fn counter(&self, query: &Query) -> Option<&Counter> {
        self.counters.get(query)
    }

    /// How many domains the topology of a spread has.
    pub fn domains(&self, topology: &Topology) -> usize {
        self.domains.get(topology).map_or(0, |domains| domains.nodes.kinds())
    }

    pub fn selects(&self, query: &Query, pod: &Object) -> bool {
        query.selects(pod, self.namespace(pod.namespace()))
    }

    pub fn queries_selecting<'a>(&'a self, pod: &'a Object) -> impl Iterator<Item = &'a Arc<Query>> {
        self.index.queries_for(pod).filter(|query| self.selects(query, pod))
    }

    pub fn take_changed(&mut self) -> BTreeSet<Arc<Query>> {
        mem::take(&mut self.changed)
    }

    /// Begins to count for `query`, unless it does already.
    pub fn follow(&mut self, query: &Arc<Query>, seats: &HashMap<Key, Seat>, nodes: &Nodes) {
        if self.counters.contains_key(query) {
            return;
        }
        let (topology, mut counter) = (&query.topology, Counter::default());
        let candidates = self.index.add_query(query, seats.values().map(|seat| &*seat.pod));
        let candidates = candidates.iter().filter_map(|pod| seats.get(pod));
        for seat in Vec::from_iter(candidates.filter(|seat| self.selects(query, &seat.pod))) {
            counter.selected.shift(&seat.node, topology, nodes, 1);
            self.by_node.insert(seat.node.clone(), Arc::clone(query));
        }
        self.counters.insert(Arc::clone(query), counter);
        self.namespace_keys.extend(query.namespace_keys().cloned());
        if query.purpose == Purpose::Spread {
            self.follow_topology(topology, nodes).queries.push(Arc::clone(query));
        }
    }

    fn follow_topology(&mut self, topology: &Arc<Topology>, nodes: &Nodes) -> &mut Domains {
        self.domains.entry(Arc::clone(topology)).or_insert_with(|| {
            let (anchors, mut domains) =
                (nodes.anchors(&topology.affinity, |it| self.topologies.count(it)), Domains::default());
            for name in BTreeSet::from_iter(nodes.having(&anchors)) {
                if let Some(domain) = nodes.get(name).and_then(|node| topology.domain_of(node)) {
                    domains.nodes.shift(domain.into(), 1);
                }
            }
            anchors.into_iter().for_each(|term| self.topologies.insert(term, Arc::clone(topology)));
            domains
        })
    }

    /// Counts a pod in with 1, and out with -1. Its anti-affinities are being followed.
    pub fn shift_pod(&mut self, seat: &Seat, nodes: &Nodes, by: i64) {
        if self.counters.is_empty() {
            return;
        }
        match by {
            1 => self.index.add_pod(&seat.pod),
            _ => self.index.remove_pod(&seat.pod),
        }
        let selecting: Vec<_> = self.queries_selecting(&seat.pod).cloned().collect();
        let repelling = seat.demand.anti_affinity.iter().map(|query| (query, true));
        for (query, is_own) in selecting.iter().map(|query| (query, false)).chain(repelling) {
            let Some(counter) = self.counters.get_mut(query) else { continue };
            let tally = if is_own { &mut counter.repelling } else { &mut counter.selected };
            tally.shift(&seat.node, &query.topology, nodes, by);
            match counter.selected.by_node.get(&seat.node) + counter.repelling.by_node.get(&seat.node) {
                0 => self.by_node.remove(&seat.node, query),
                1 => self.by_node.insert(seat.node.clone(), Arc::clone(query)),
                _ => {}
            }
            if by < 0 || query.purpose != Purpose::AntiAffinity {
                self.changed.insert(Arc::clone(query));
            }
        }
    }

    /// Notes that a nominee has gone. It is counted only when its node is tried.
    pub fn note_departure(&mut self, nominee: &Seat) {
        let queries =
            Vec::from_iter(self.queries_selecting(&nominee.pod).chain(&nominee.demand.anti_affinity).cloned());
        self.changed.extend(queries);
    }

    /// Takes a node and its pods from the domains that it was in to those that it is in.
    pub fn move_node(&mut self, name: &str, old: Option<&NodeInfo>, new: Option<&NodeInfo>) {
        let moves = |topology: &Topology| {
            let [from, to] = [old, new].map(|node| topology.domain_of(node?));
            [from.zip(Some(-1)), to.zip(Some(1))].into_iter().flatten().filter(move |_| from != to)
        };
        let terms = old.into_iter().chain(new).flat_map(NodeInfo::terms);
        for topology in BTreeSet::from_iter(terms.flat_map(|term| self.topologies.get(&term))) {
            let Some(domains) = self.domains.get_mut(topology) else { continue };
            for (domain, by) in moves(topology) {
                let nodes = domains.nodes.shift(domain.into(), by);
                if nodes == 0 || nodes == by {
                    self.changed.extend(domains.queries.iter().cloned());
                }
            }
        }
        for query in self.by_node.get(name) {
            let Some(counter) = self.counters.get_mut(query) else { continue };
            for (domain, by) in moves(&query.topology) {
                for tally in [&mut counter.selected, &mut counter.repelling] {
                    tally.shift_domain(domain, tally.by_node.get(name) * by);
                }
                self.changed.insert(Arc::clone(query));
            }
        }
    }

    pub fn namespace(&self, name: &str) -> Option<&Object> {
        self.namespaces.get(name).map(Arc::as_ref)
    }

    /// The seated pods of `namespace`. None while no query is followed, since the index is not kept up then.
    pub fn pods_in(&mut self, namespace: &str, seats: &HashMap<Key, Seat>) -> Vec<Key> {
        if self.counters.is_empty() {
            return Vec::new();
        }
        self.index.pods_in(namespace, seats.values().map(|seat| &*seat.pod))
    }

    /// The namespace's pods have to be counted out before its labels change, and in again afterwards.
    pub fn set_namespace(&mut self, name: &str, namespace: Option<&Arc<Object>>) {
        match namespace {
            Some(namespace) => self.namespaces.insert(name.into(), Arc::clone(namespace)),
            None => self.namespaces.remove(name),
        };
    }

    pub fn selects_namespaces_by(&self, key: &str) -> bool {
        self.namespace_keys.contains(key)
    }

    pub fn needs_sweep(&self) -> bool {
        self.counters.len() >= MIN_SWEEP.max(2 * self.in_use)
    }

    /// Stops counting for all queries but these.
    pub fn sweep(&mut self, in_use: &BTreeSet<&Query>) {
        self.counters.retain(|query, _| in_use.contains(&**query));
        self.in_use = self.counters.len();
        let topologies: BTreeSet<_> = in_use.iter().map(|query| &query.topology).collect();
        self.domains.retain(|topology, _| topologies.contains(topology));
        self.domains.values_mut().for_each(|domains| domains.queries.retain(|query| in_use.contains(&**query)));
        self.topologies.retain(|topology| topologies.contains(topology));
        self.by_node.retain(|query| in_use.contains(&**query));
        self.namespace_keys = in_use.iter().flat_map(|query| query.namespace_keys()).cloned().collect();
        self.index.retain_queries(|query| in_use.contains(query));
    }
}

impl Tally {
    pub fn get(&self, domain: &str) -> i64 {
        self.by_domain.get(domain)
    }

    /// In all domains together.
    pub fn total(&self) -> i64 {
        self.total
    }

    /// The fewest pods in any of the `domains`, if `own` had `shift` more.
    pub fn fewest(&self, domains: usize, own: &str, shift: i64) -> i64 {
        let own = self.get(own);
        let empty = (0, domains.saturating_sub(self.by_domain.kinds()) as i64);
        let mut sizes = [empty].into_iter().chain(self.sizes.iter().map(|(size, count)| (*size, count)));
        let elsewhere = sizes.find(|(size, count)| *count > i64::from(*size == own));
        elsewhere.map_or(own + shift, |(size, _)| size.min(own + shift))
    }

    fn shift(&mut self, node: &str, topology: &Topology, nodes: &Nodes, by: i64) {
        self.by_node.shift(node.into(), by);
        if let Some(domain) = nodes.get(node).and_then(|node| topology.domain_of(node)) {
            self.shift_domain(domain, by);
        }
    }

    fn shift_domain(&mut self, domain: &str, by: i64) {
        let size = self.by_domain.shift(domain.into(), by);
        self.total += by;
        for (size, by) in [(size - by, -1), (size, 1)] {
            if size > 0 {
                self.sizes.shift(size, by);
            }
        }
    }
}
