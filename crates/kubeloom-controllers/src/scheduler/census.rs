//! The answers to the pods' queries, kept up change by change, so that to try a node costs the same however many
//! pods there are.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_store::{Key, Object};

use super::index::Index;
use super::query::{Purpose, Query, Topology};
use super::seat::Seat;
use crate::counts::Counts;

/// Counters that nobody asks for are dropped once there are this many, or twice as many as were last in use.
const MIN_SWEEP: usize = 256;

#[derive(Default)]
pub struct Census {
    counters: BTreeMap<Arc<Query>, Counter>,
    /// How many nodes each domain has, for the topologies of spreads.
    domains: BTreeMap<Arc<Topology>, Counts<CompactString>>,
    index: Index,
    namespaces: HashMap<CompactString, Arc<Object>>,
    in_use: usize,
    /// The queries whose answers have changed in a way that may let a pod in.
    changed: BTreeSet<Arc<Query>>,
}

#[derive(Default)]
pub struct Counter {
    /// The pods that the query selects.
    pub selected: Tally,
    /// The pods that have it as an anti-affinity.
    pub repelling: Tally,
}

/// Some pods, by where they are.
#[derive(Default)]
pub struct Tally {
    /// Also on nodes that are in no domain, or do not exist, since that can change.
    by_node: Counts<CompactString>,
    by_domain: Counts<CompactString>,
    /// How many domains have each number of pods, above 0.
    sizes: Counts<i64>,
    total: i64,
}

impl Census {
    pub fn counter(&self, query: &Query) -> Option<&Counter> {
        self.counters.get(query)
    }

    /// How many domains the topology of a spread has.
    pub fn domains(&self, topology: &Topology) -> usize {
        self.domains.get(topology).map_or(0, Counts::kinds)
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
        for seat in candidates.iter().filter_map(|pod| seats.get(pod)).filter(|seat| self.selects(query, &seat.pod)) {
            counter.selected.shift(&seat.node, topology, nodes, 1);
        }
        self.counters.insert(Arc::clone(query), counter);
        if query.purpose == Purpose::Spread {
            self.domains.entry(Arc::clone(topology)).or_insert_with(|| {
                let mut domains = Counts::default();
                for domain in nodes.values().filter_map(|node| topology.domain_of(node)) {
                    domains.shift(domain.into(), 1);
                }
                domains
            });
        }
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
            if by < 0 || query.purpose != Purpose::AntiAffinity {
                self.changed.insert(Arc::clone(query));
            }
        }
    }

    /// Counts a node and its pods into their domains with 1, and out with -1.
    pub fn shift_node(&mut self, node: &Object, by: i64) {
        for (topology, domains) in &mut self.domains {
            if let Some(domain) = topology.domain_of(node) {
                domains.shift(domain.into(), by);
            }
        }
        for (query, counter) in &mut self.counters {
            for tally in [&mut counter.selected, &mut counter.repelling] {
                let pods = tally.by_node.get(node.name());
                if pods > 0
                    && let Some(domain) = query.topology.domain_of(node)
                {
                    tally.shift_domain(domain, pods * by);
                }
            }
        }
    }

    pub fn namespace(&self, name: &str) -> Option<&Object> {
        self.namespaces.get(name).map(Arc::as_ref)
    }

    /// The namespace's pods have to be counted out before its labels change, and in again afterwards.
    pub fn set_namespace(&mut self, name: &str, namespace: Option<&Arc<Object>>) {
        match namespace {
            Some(namespace) => self.namespaces.insert(name.into(), Arc::clone(namespace)),
            None => self.namespaces.remove(name),
        };
    }

    pub fn selects_by_namespace_labels(&self) -> bool {
        let mut selectors = self.counters.keys().flat_map(|query| &query.selectors);
        selectors.any(|selector| selector.namespace_labels.0.as_ref().is_some_and(|labels| !labels.is_empty()))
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
        self.index.retain_queries(|query| in_use.contains(query));
        if self.counters.is_empty() {
            self.index = Index::default();
        }
    }
}

/// The nodes that exist, by name.
pub type Nodes = HashMap<CompactString, Arc<Object>>;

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
