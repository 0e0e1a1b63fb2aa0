//! The pods that fit nowhere, grouped by request, so that a change is put once to each group and not to each pod.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use kubeloom_store::{Key, Object};

use super::demand::Request;
use super::query::Query;

#[derive(Default)]
pub struct Backlog {
    /// Each group in the order in which its pods were first turned away.
    groups: BTreeMap<Arc<Request>, BTreeMap<u64, Key>>,
    places: HashMap<Key, (Arc<Request>, u64)>,
    by_query: BTreeMap<Arc<Query>, BTreeSet<Arc<Request>>>,
    /// The groups that are worth another try on all nodes.
    due: BTreeSet<Arc<Request>>,
}

impl Backlog {
    pub fn insert(&mut self, pod: &Object, request: Arc<Request>) {
        if self.places.get(&pod.key).is_some_and(|(own, _)| *own == request) {
            return;
        }
        let turn = self.remove(&pod.key).unwrap_or(pod.revision);
        let group = self.groups.entry(request);
        let request = Arc::clone(group.key());
        let pods = group.or_insert_with(|| {
            for query in request.queries() {
                self.by_query.entry(Arc::clone(query)).or_default().insert(Arc::clone(&request));
            }
            BTreeMap::new()
        });
        pods.insert(turn, pod.key.clone());
        self.places.insert(pod.key.clone(), (request, turn));
    }

    /// Gives the turn that the pod had.
    pub fn remove(&mut self, pod: &Key) -> Option<u64> {
        let (request, turn) = self.places.remove(pod)?;
        if self.groups.get_mut(&request).is_some_and(|group| group.remove(&turn).is_some() && group.is_empty()) {
            self.groups.remove(&request);
            self.due.remove(&request);
            for query in request.queries() {
                if self.by_query.get_mut(query).is_some_and(|groups| groups.remove(&request) && groups.is_empty()) {
                    self.by_query.remove(query);
                }
            }
        }
        Some(turn)
    }

    /// The most urgent pod whose request `fits`.
    pub fn first(&self, fits: impl Fn(&Request) -> bool) -> Option<Key> {
        self.groups.iter().find(|(request, _)| fits(request))?.1.values().next().cloned()
    }

    /// The most urgent pod of the groups that are due. Its group stays due until one of its pods is [`Self::tried`].
    pub fn first_due(&self) -> Option<Key> {
        self.groups.get(self.due.first()?)?.values().next().cloned()
    }

    /// Notes that `pod` has just been turned away, as the rest of its group would be.
    pub fn tried(&mut self, pod: &Key) {
        if let Some((request, _)) = self.places.get(pod) {
            self.due.remove(request);
        }
    }

    pub fn retry_group_of(&mut self, pod: &Key) {
        self.due.extend(self.places.get(pod).map(|(request, _)| Arc::clone(request)));
    }

    pub fn retry_if(&mut self, concerns: impl Fn(&Request) -> bool) {
        self.due.extend(self.groups.keys().filter(|request| concerns(request)).cloned());
    }

    pub fn retry_dependents(&mut self, query: &Query) {
        self.due.extend(self.by_query.get(query).into_iter().flatten().cloned());
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// Every pod, the most urgent first.
    pub fn pods(&self) -> impl Iterator<Item = &Key> {
        self.groups.values().flat_map(BTreeMap::values)
    }

    pub fn queries(&self) -> impl Iterator<Item = &Arc<Query>> {
        self.by_query.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }
}
