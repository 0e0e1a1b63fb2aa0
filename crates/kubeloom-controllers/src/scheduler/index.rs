//! Finds the pods that a query may select, and the queries that may select a pod, without trying each on each.
//!
//! A query is filed under one label that its pods must have. Pods are indexed only by the keys that some query has
//! named, so a cluster without queries has no index at all.

use std::collections::BTreeSet;
use std::iter;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_store::{Key, Object};

use super::query::{PodSelector, Query};

/// A key and a value.
type Label = (CompactString, CompactString);
/// The key and the value of a label that every pod is taken to have, and the name that stands for all namespaces.
const ANY: &str = "";

#[derive(Clone, Default)]
pub struct Index {
    /// By the key and then the value of a label.
    pods: HashMap<CompactString, HashMap<CompactString, BTreeSet<Key>>>,
    /// By namespace and label.
    queries: HashMap<(CompactString, Label), Vec<Arc<Query>>>,
}

impl Index {
    pub fn add_pod(&mut self, pod: &Object) {
        for (key, value) in labels_of(pod) {
            if let Some(values) = self.pods.get_mut(key) {
                values.entry(value.into()).or_default().insert(pod.key.clone());
            }
        }
    }

    pub fn remove_pod(&mut self, pod: &Object) {
        for (key, value) in labels_of(pod) {
            if let Some(values) = self.pods.get_mut(key)
                && values.get_mut(value).is_some_and(|pods| pods.remove(&pod.key) && pods.is_empty())
            {
                values.remove(value);
            }
        }
    }

    /// Files `query`, and gives the pods that it may select. `pods` are all that have been added.
    pub fn add_query<'a>(&mut self, query: &Arc<Query>, pods: impl Iterator<Item = &'a Object> + Clone) -> Vec<Key> {
        let Some(selector) = query.selectors.first() else { return Vec::new() };
        let namespaces: Vec<CompactString> = match selector.namespace_labels.0 {
            Some(_) => vec![ANY.into()],
            None => selector.namespaces.iter().cloned().collect(),
        };
        let choices = anchors_of(selector);
        choices.iter().flatten().for_each(|(key, _)| self.index_by(key, pods.clone()));
        // A label that all of an application's workloads share tells their pods apart worst.
        let crowd = |label: &Label| {
            let queries = namespaces.iter().filter_map(|name| self.queries.get(&(name.clone(), label.clone())));
            queries.map(Vec::len).sum::<usize>() + self.pods_with(label).map_or(0, BTreeSet::len)
        };
        let labels = choices.into_iter().min_by_key(|labels| labels.iter().map(crowd).sum::<usize>());
        let mut candidates = Vec::new();
        for label in labels.into_iter().flatten() {
            for namespace in &namespaces {
                candidates.extend(self.pods_with(&label).into_iter().flat_map(|pods| within(namespace, pods)));
                self.queries.entry((namespace.clone(), label.clone())).or_default().push(Arc::clone(query));
            }
        }
        candidates
    }

    /// The keys of those of `pods` that are in `namespace`. Only the first call after a sweep reads them all.
    pub fn pods_in<'a>(&mut self, namespace: &str, pods: impl Iterator<Item = &'a Object>) -> Vec<Key> {
        self.index_by(ANY, pods);
        self.pods_with(&(ANY.into(), ANY.into())).into_iter().flat_map(|pods| within(namespace, pods)).collect()
    }

    pub fn retain_queries(&mut self, keep: impl Fn(&Query) -> bool) {
        self.queries.retain(|_, queries| {
            queries.retain(|query| keep(query));
            !queries.is_empty()
        });
        let keys: BTreeSet<_> = self.queries.keys().map(|(_, (key, _))| key).collect();
        self.pods.retain(|key, _| keys.contains(key));
    }

    /// The queries that may select `pod`, each once.
    pub fn queries_for<'a>(&'a self, pod: &'a Object) -> impl Iterator<Item = &'a Arc<Query>> {
        let namespaces = (!self.queries.is_empty()).then(|| [pod.namespace(), ANY]).into_iter().flatten();
        let places = namespaces
            .flat_map(|name| labels_of(pod).map(move |(key, value)| (name.into(), (key.into(), value.into()))));
        places.filter_map(|place| self.queries.get(&place)).flatten()
    }

    fn index_by<'a>(&mut self, key: &str, pods: impl Iterator<Item = &'a Object>) {
        self.pods.entry(key.into()).or_insert_with(|| {
            let mut values = HashMap::<_, BTreeSet<_>>::default();
            for pod in pods {
                if let Some((_, value)) = labels_of(pod).find(|(own, _)| *own == key) {
                    values.entry(value.into()).or_default().insert(pod.key.clone());
                }
            }
            values
        });
    }

    fn pods_with(&self, (key, value): &Label) -> Option<&BTreeSet<Key>> {
        self.pods.get(key)?.get(value)
    }
}

fn labels_of(pod: &Object) -> impl Iterator<Item = (&str, &str)> {
    pod.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain([(ANY, ANY)])
}

/// The ways to file a selector. Each is a set of labels, of which a pod that it selects has exactly one.
fn anchors_of(selector: &PodSelector) -> Vec<BTreeSet<Label>> {
    let Some(requirements) = &selector.labels.0 else { return Vec::new() };
    let listed = requirements.iter().filter_map(|requirement| {
        Some(requirement.choices()?.iter().map(|value| (requirement.key.clone(), value.clone())).collect())
    });
    let anchors: Vec<_> = listed.collect();
    if anchors.is_empty() { vec![iter::once((ANY.into(), ANY.into())).collect()] } else { anchors }
}

fn within<'a>(namespace: &'a str, pods: &'a BTreeSet<Key>) -> impl Iterator<Item = Key> {
    let first = (namespace != ANY).then(|| Key::new(namespace, "")).or_else(|| pods.first().cloned());
    let from_first = first.into_iter().flat_map(|first| pods.range(first..));
    from_first.take_while(move |pod| namespace == ANY || pod.namespace() == namespace).cloned()
}
