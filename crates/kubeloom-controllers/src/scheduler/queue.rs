//! The pods that fit nowhere. They are grouped by request and filed by hint, so that an event is put once to each group
//! that it may help, and to no other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_store::{Key, Object};

use super::cache::Cache;
use super::demand::Request;
use super::filter::Filter;
use super::hints::{Diagnosis, Event, Hint};
use super::nodes::{NodeInfo, NodeTerm, Nodes};
use super::query::Query;
use crate::postings::Postings;

/// A group's priority, and how many groups came before it. The most urgent sorts first.
type GroupId = (Reverse<i64>, u64);

#[derive(Clone, Default)]
pub struct SchedulingQueue {
    groups: BTreeMap<GroupId, Group>,
    ids: BTreeMap<Arc<Request>, GroupId>,
    groups_made: u64,
    /// Each pod's group, and its turn in that.
    places: BTreeMap<Key, (GroupId, u64)>,
    by_hint: Postings<Hint, GroupId>,
    by_anchor: Postings<NodeTerm, GroupId>,
    /// The groups that are worth a try on one node.
    offers: BTreeMap<(GroupId, CompactString), Offer>,
    /// The groups that are worth a try on all nodes.
    due: BTreeSet<GroupId>,
    /// The pods that are each to be tried, since what they have read or been told is out of date.
    stale: VecDeque<Key>,
}

#[derive(Clone)]
struct Group {
    request: Arc<Request>,
    /// In the order in which they were first turned away.
    pods: BTreeMap<u64, Key>,
    diagnosis: Diagnosis,
    anchors: Vec<NodeTerm>,
    /// The revision up to which its request takes in all volumes.
    read_at: u64,
}

#[derive(Clone, Default)]
struct Offer {
    /// Whether the node itself has changed, and not only its pods.
    has_changed: bool,
    is_taken: bool,
}

/// The groups that a free volume may suit, the most urgent first.
#[derive(Clone, Default)]
pub struct Suitors(BTreeSet<GroupId>);

impl SchedulingQueue {
    /// Notes that `pod` has been turned away by every node, as the rest of its group would be.
    pub fn insert(&mut self, pod: &Object, request: Arc<Request>, diagnosis: &Diagnosis, nodes: &Nodes, read_at: u64) {
        let id = self.ids.get(&request).copied().unwrap_or_else(|| self.add_group(request, nodes));
        let place = self.places.get(&pod.key).copied();
        if place.is_some_and(|(own, _)| own != id) {
            self.remove(&pod.key);
        }
        let Some(group) = self.groups.get_mut(&id) else { return };
        let turn = place.map_or(pod.revision, |(_, turn)| turn);
        group.pods.insert(turn, pod.key.clone());
        group.read_at = read_at;
        self.places.insert(pod.key.clone(), (id, turn));
        self.due.remove(&id);
        if group.diagnosis != *diagnosis {
            let earlier = mem::replace(&mut group.diagnosis, diagnosis.clone());
            earlier.hints.difference(&diagnosis.hints).for_each(|hint| self.by_hint.remove(hint, &id));
            diagnosis.hints.difference(&earlier.hints).for_each(|hint| self.by_hint.insert(hint.clone(), id));
        }
    }

    fn add_group(&mut self, request: Arc<Request>, nodes: &Nodes) -> GroupId {
        self.groups_made += 1;
        let id = (Reverse(request.demand.priority()), self.groups_made);
        let anchors = nodes.anchors(&request.demand.nodes, |term| self.by_anchor.count(term));
        anchors.iter().for_each(|term| self.by_anchor.insert(term.clone(), id));
        self.ids.insert(Arc::clone(&request), id);
        let (pods, diagnosis) = Default::default();
        self.groups.insert(id, Group { request, pods, diagnosis, anchors, read_at: 0 });
        id
    }

    pub fn remove(&mut self, pod: &Key) {
        let Some((id, turn)) = self.places.remove(pod) else { return };
        if self.groups.get_mut(&id).is_some_and(|group| group.pods.remove(&turn).is_some() && group.pods.is_empty())
            && let Some(group) = self.groups.remove(&id)
        {
            self.ids.remove(&group.request);
            self.due.remove(&id);
            group.diagnosis.hints.iter().for_each(|hint| self.by_hint.remove(hint, &id));
            group.anchors.iter().for_each(|term| self.by_anchor.remove(term, &id));
        }
    }

    /// Offers a node that is new to the groups that select it.
    pub fn offer_new_node(&mut self, node: &NodeInfo) {
        let ids = Vec::from_iter(node.terms().flat_map(|term| self.by_anchor.get(&term)).copied());
        self.offer_to(ids, node, true, |_| true);
    }

    /// Offers `node` to the groups that select it, and that wait for `event`.
    pub fn offer(&mut self, node: &NodeInfo, event: &Event, has_changed: bool) {
        let hinted = || event.0.iter().flat_map(|hints| self.by_hint.range(hints));
        if hinted().next().is_none() {
            return;
        }
        // Either index leads to all of them, and the shorter list is taken.
        let anchored: usize = node.terms().map(|term| self.by_anchor.count(&term)).sum();
        let ids = match hinted().nth(anchored) {
            None => hinted().copied().collect(),
            Some(_) => node.terms().flat_map(|term| self.by_anchor.get(&term)).copied().collect(),
        };
        self.offer_to(ids, node, has_changed, |group| event.satisfies(&group.diagnosis.hints));
    }

    pub fn offer_to_group_of(&mut self, pod: &Key, node: &str) {
        if let Some((id, _)) = self.places.get(pod) {
            self.offers.entry((*id, node.into())).or_default();
        }
    }

    fn offer_to(&mut self, ids: Vec<GroupId>, node: &NodeInfo, has_changed: bool, waits: impl Fn(&Group) -> bool) {
        for id in ids {
            if self.groups.get(&id).is_some_and(|it| waits(it) && it.request.demand.nodes.selects(&node.object)) {
                self.offers.entry((id, node.object.name().into())).or_default().has_changed |= has_changed;
            }
        }
    }

    /// The most urgent pod that fits on a node which it has been offered. The offer stands until its group no longer
    /// does.
    pub fn first_taker(&mut self, cache: &Cache) -> Option<Key> {
        while let Some(mut offer) = self.offers.first_entry() {
            let (id, name) = offer.key();
            if let Some((group, node)) = self.groups.get_mut(id).zip(cache.node(name)) {
                let obstacles = Filter::new(cache, &group.request).trial(node).obstacles();
                if obstacles.is_empty() {
                    offer.get_mut().is_taken = true;
                    return group.pods.values().next().cloned();
                }
                let mut found = Diagnosis::default();
                // Once a new node is full, the first that is left says so.
                let Offer { has_changed, is_taken } = *offer.get();
                if found.note(cache, &group.request, node, &obstacles) || has_changed && is_taken {
                    self.due.insert(*id);
                }
                // Only a new kind of reason is worth a write to every pod.
                let mut is_stale = has_changed && !found.reasons.is_subset(&group.diagnosis.reasons);
                group.diagnosis.reasons.extend(found.reasons.into_iter().filter(|_| is_stale));
                for hint in found.hints {
                    if group.diagnosis.hints.insert(hint.clone()) {
                        // It has not been told of the volumes that came while it waited for something else.
                        is_stale |= matches!(hint, Hint::Volume(..));
                        self.by_hint.insert(hint, *id);
                    }
                }
                self.stale.extend(group.pods.values().filter(|_| is_stale).cloned());
            }
            offer.remove();
        }
        None
    }

    /// The next pod to try on all nodes. A group stays due until one of its pods is [turned away](Self::insert).
    pub fn next_due(&mut self) -> Option<Key> {
        let group = self.due.first().and_then(|id| self.groups.get(id));
        group.and_then(|group| group.pods.values().next().cloned()).or_else(|| self.stale.pop_front())
    }

    pub fn retry(&mut self, pod: Key) {
        self.stale.push_back(pod);
    }

    pub fn retry_group_of(&mut self, pod: &Key) {
        self.due.extend(self.places.get(pod).map(|(id, _)| *id));
    }

    pub fn retry_dependents(&mut self, query: Arc<Query>) {
        self.due.extend(self.by_hint.get(&Hint::Query(query)));
    }

    pub fn retry_namespace(&mut self, namespace: &str) {
        let pods = self.places.range(Key::new(namespace, "")..).map(|(pod, _)| pod);
        self.stale.extend(pods.take_while(|pod| pod.namespace() == namespace).cloned());
    }

    pub fn suitors(&self, volume: &Event) -> Suitors {
        Suitors(volume.0.iter().flat_map(|hints| self.by_hint.range(hints)).copied().collect())
    }

    /// Retries the first of the `suitors` that has not seen the volume of `revision`, and says whether there was one.
    pub fn retry_suitor(&mut self, suitors: &mut Suitors, revision: u64) -> bool {
        while let Some(id) = suitors.0.pop_first() {
            if let Some(group) = self.groups.get(&id).filter(|group| group.read_at < revision) {
                self.stale.extend(group.pods.values().cloned());
                return true;
            }
        }
        false
    }

    pub fn has_work(&self) -> bool {
        !(self.offers.is_empty() && self.due.is_empty() && self.stale.is_empty())
    }

    pub fn queries(&self) -> impl Iterator<Item = &Arc<Query>> {
        self.ids.keys().flat_map(|request| request.queries())
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// How many tries are ahead, and whether anything is remembered at all.
    #[cfg(test)]
    pub fn extent(&self) -> (usize, bool) {
        let is_bare = self.groups.is_empty() && self.ids.is_empty() && self.by_hint.is_empty();
        (self.offers.len() + self.due.len() + self.stale.len(), !(is_bare && self.by_anchor.is_empty()))
    }
}
