//! What each node has and what its pods have taken, kept up change by change.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_store::{Key, Object};

use super::demand::Demand;
use super::nodes::{NodeInfo, Nodes};
use super::query::{Purpose, Query};
use super::seat::{Importance, Seat};
use super::topology_counts::TopologyCounts;
use crate::holds::Holds;
use crate::views::Resources;

#[derive(Clone, Default)]
pub struct Cache {
    pub nodes: Nodes,
    /// By node name. A pod can be bound to a node before that exists.
    accounts: HashMap<CompactString, Account>,
    /// The nodes that exist, those with the fewest pods first.
    by_load: BTreeSet<(usize, CompactString)>,
    seats: HashMap<Key, Seat>,
    nominees: HashMap<Key, Seat>,
    pub topology_counts: TopologyCounts,
    /// Pods that are seated in a row mostly ask for the same, and then share this copy.
    latest_demand: Arc<Demand>,
    /// Grows with each change that may alter a verdict.
    pub version: u64,
    /// By node, until the scheduler takes them.
    pub vacancies: BTreeMap<CompactString, Vacancy>,
}

/// What pods and nominees have given up on one node.
#[derive(Clone)]
pub struct Vacancy {
    pub highest_priority: i64,
    pub requests: Resources,
    pub holds: BTreeSet<CompactString>,
}

#[derive(Clone, Default)]
pub struct Account {
    pub used: Resources,
    pub holds: Holds,
    pods: BTreeSet<(Importance, Key)>,
    terminating: BTreeSet<Key>,
    nominees: BTreeSet<Key>,
    /// What the nominees of each priority request together.
    pub promised: BTreeMap<i64, Resources>,
}

/// A node that exists, with its account.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub object: &'a Object,
    pub info: &'a NodeInfo,
    pub account: &'a Account,
}

impl Node<'_> {
    /// How much of a resource its pods leave.
    pub fn free(&self, resource: &str) -> i128 {
        self.info.view.allocatable.get(resource) - self.account.used.get(resource)
    }
}

impl Account {
    pub fn load(&self) -> usize {
        self.pods.len()
    }

    pub fn lowest_priority(&self) -> Option<i64> {
        self.pods.first().map(|((priority, _), _)| *priority)
    }
}

impl Cache {
    pub fn node(&self, name: &str) -> Option<Node<'_>> {
        let info = self.nodes.get(name)?;
        Some(Node { object: &info.object, info, account: self.accounts.get(name)? })
    }

    /// Those with the fewest pods first.
    pub fn by_load(&self) -> impl Iterator<Item = Node<'_>> {
        self.by_load.iter().filter_map(|(_, name)| self.node(name))
    }

    pub fn seat_of(&self, pod: &Key) -> Option<&Seat> {
        self.seats.get(pod)
    }

    /// The pods on `node` whose priority is below `priority`, the least important first.
    pub fn seats_below<'a>(&'a self, priority: i64, node: Node<'a>) -> impl Iterator<Item = &'a Seat> {
        let lower =
            node.account.pods.iter().take_while(move |(importance, _)| *importance < (priority, Reverse(u64::MAX)));
        lower.filter_map(|(_, pod)| self.seats.get(pod))
    }

    pub fn terminating_on<'a>(&'a self, node: Node<'a>) -> impl Iterator<Item = &'a Seat> {
        node.account.terminating.iter().filter_map(|pod| self.seats.get(pod))
    }

    pub fn nominees_for(&self, node: &str) -> impl Iterator<Item = &Seat> {
        self.accounts.get(node).into_iter().flat_map(|it| &it.nominees).filter_map(|pod| self.nominees.get(pod))
    }

    pub fn nomination_of(&self, pod: &Key) -> Option<&Seat> {
        self.nominees.get(pod)
    }

    /// Adds, replaces or removes a node, and gives what was there.
    pub fn set_node(&mut self, name: &str, node: Option<NodeInfo>) -> Option<NodeInfo> {
        let old = self.nodes.set(name, node);
        let node = self.nodes.get(name);
        if !old.as_ref().zip(node).is_some_and(|(old, node)| old.is_like(node)) {
            self.topology_counts.move_node(name, old.as_ref(), node);
            self.update(name, |_| {});
        }
        old
    }

    /// Says whether that may change which terms select the namespace's pods.
    pub fn set_namespace(&mut self, name: &str, namespace: Option<&Arc<Object>>) -> bool {
        // A namespace has no pods when it comes or goes.
        let matters = self.topology_counts.namespace(name).zip(namespace).is_some_and(|(old, new)| {
            let mut keys = old.labels.iter().chain(&new.labels).map(|(key, _)| key);
            keys.any(|key| old.label(key) != new.label(key) && self.topology_counts.selects_namespaces_by(key))
        });
        let pods = if matters { self.topology_counts.pods_in(name, &self.seats) } else { Vec::new() };
        let seats = pods.iter().filter_map(|pod| self.seats.get(pod));
        seats.clone().for_each(|seat| self.topology_counts.shift_pod(seat, &self.nodes, -1));
        self.topology_counts.set_namespace(name, namespace);
        seats.for_each(|seat| self.topology_counts.shift_pod(seat, &self.nodes, 1));
        self.version += u64::from(matters);
        matters
    }

    /// Begins to count for the queries of a pod that is to be placed, and gives those that bear on it and select it.
    pub fn prepare_for(&mut self, pod: &Object, demand: &Demand) -> BTreeSet<Arc<Query>> {
        demand.queries().for_each(|query| self.topology_counts.follow(query, &self.seats, &self.nodes));
        let bears =
            |query: &&Arc<Query>| query.purpose == Purpose::AntiAffinity || demand.queries().any(|it| it == *query);
        self.topology_counts.queries_selecting(pod).filter(bears).cloned().collect()
    }

    /// Stops counting for the queries that neither a pod of its own nor one of the `waiting` has, if they are many.
    pub fn sweep<'a>(&mut self, waiting: impl Iterator<Item = &'a Arc<Query>>) {
        if self.topology_counts.needs_sweep() {
            let own = self.seats.values().chain(self.nominees.values()).flat_map(|seat| seat.demand.queries());
            let mut in_use: BTreeSet<_> = own.map(Arc::as_ref).collect();
            waiting.for_each(|query| _ = in_use.insert(query));
            self.topology_counts.sweep(&in_use);
        }
    }

    /// Takes the place of the pod's earlier seat or nomination.
    pub fn seat(&mut self, mut seat: Seat) {
        self.withdraw_nomination(&seat.pod.key);
        if let Some(earlier) = self.release(&seat.pod.key).filter(|earlier| earlier.pod.uid == seat.pod.uid) {
            seat.since = earlier.since;
        }
        if seat.demand != self.latest_demand {
            self.latest_demand = seat.demand;
        }
        seat.demand = Arc::clone(&self.latest_demand);
        self.follow_anti_affinity(&seat);
        self.topology_counts.shift_pod(&seat, &self.nodes, 1);
        self.update(&seat.node, |account| {
            account.used.add(&seat.demand.requests);
            seat.demand.holds().for_each(|hold| account.holds.shift(hold, 1));
            account.pods.insert((seat.importance(), seat.pod.key.clone()));
            account.terminating.extend(seat.pod.deleting.map(|_| seat.pod.key.clone()));
        });
        self.seats.insert(seat.pod.key.clone(), seat);
    }

    /// Notes a later version of a seated pod, whose demand is the same.
    pub fn refresh(&mut self, pod: &Arc<Object>) {
        let Some(seat) = self.seats.get_mut(&pod.key).filter(|seat| seat.pod.revision < pod.revision) else { return };
        let is_alike = seat.pod.labels == pod.labels && seat.pod.deleting.is_some() == pod.deleting.is_some();
        if !is_alike {
            self.topology_counts.shift_pod(seat, &self.nodes, -1);
        }
        seat.pod = Arc::clone(pod);
        if !is_alike {
            self.topology_counts.shift_pod(seat, &self.nodes, 1);
            let node = seat.node.clone();
            self.update(&node, |account| account.terminating.extend(pod.deleting.map(|_| pod.key.clone())));
        }
    }

    /// Gives back what `pod` had taken.
    pub fn release(&mut self, pod: &Key) -> Option<Seat> {
        let seat = self.seats.remove(pod)?;
        self.topology_counts.shift_pod(&seat, &self.nodes, -1);
        self.update(&seat.node, |account| {
            account.used.subtract(&seat.demand.requests);
            seat.demand.holds().for_each(|hold| account.holds.shift(hold, -1));
            account.pods.remove(&(seat.importance(), pod.clone()));
            account.terminating.remove(pod);
        });
        self.vacate(&seat);
        Some(seat)
    }

    pub fn nominate(&mut self, seat: Seat) {
        let is_same = |earlier: &Seat| {
            (&earlier.node, &earlier.demand, &earlier.pod.labels) == (&seat.node, &seat.demand, &seat.pod.labels)
        };
        if !self.nominees.get(&seat.pod.key).is_some_and(is_same) {
            self.withdraw_nomination(&seat.pod.key);
            self.follow_anti_affinity(&seat);
            self.update(&seat.node, |account| {
                account.nominees.insert(seat.pod.key.clone());
                account.promised.entry(seat.demand.priority()).or_default().add(&seat.demand.requests);
            });
        }
        self.nominees.insert(seat.pod.key.clone(), seat);
    }

    pub fn withdraw_nomination(&mut self, pod: &Key) {
        if let Some(seat) = self.nominees.remove(pod) {
            self.update(&seat.node, |account| {
                account.nominees.remove(pod);
                account.promised.entry(seat.demand.priority()).or_default().subtract(&seat.demand.requests);
                account.promised.retain(|_, requests| requests.get("pods") > 0);
            });
            self.topology_counts.note_departure(&seat);
            self.vacate(&seat);
        }
    }

    /// It binds the pods that come later, so it is needed even if another scheduler placed this one.
    fn follow_anti_affinity(&mut self, seat: &Seat) {
        seat.demand.anti_affinity.iter().for_each(|query| self.topology_counts.follow(query, &self.seats, &self.nodes));
    }

    fn vacate(&mut self, seat: &Seat) {
        let none = || Vacancy { highest_priority: i64::MIN, requests: Resources::default(), holds: BTreeSet::new() };
        let vacancy = self.vacancies.entry(seat.node.clone()).or_insert_with(none);
        vacancy.highest_priority = seat.demand.priority().max(vacancy.highest_priority);
        vacancy.requests.add(&seat.demand.requests);
        vacancy.holds.extend(seat.demand.holds().map(|hold| hold.what.clone()));
    }

    fn update(&mut self, name: &str, change: impl FnOnce(&mut Account)) {
        self.version += 1;
        let account = self.accounts.entry(name.into()).or_default();
        self.by_load.remove(&(account.pods.len(), name.into()));
        change(account);
        if self.nodes.get(name).is_some() {
            self.by_load.insert((account.pods.len(), name.into()));
        } else if account.pods.is_empty() && account.nominees.is_empty() {
            self.accounts.remove(name);
        }
    }
}
