//! Which pods have changed under each Service or budget, so that a look costs what has changed and not what there is.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Change, Key, Object};
use serde_json::Value;

use crate::controller::Wake;

/// A label that every pod of a selection has, under which the selection is filed. Not every selector names one.
type Anchor = Option<(CompactString, CompactString)>;

/// The pod selectors of the objects of one resource.
pub struct Selections {
    resource: &'static str,
    by_owner: HashMap<Key, Selection>,
    by_namespace: HashMap<CompactString, HashMap<Anchor, BTreeSet<Key>>>,
}

struct Selection {
    selector: LabelSelector,
    anchor: Anchor,
    changed: BTreeSet<Key>,
}

impl Selections {
    pub fn new(resource: &'static str) -> Self {
        Self { resource, by_owner: HashMap::new(), by_namespace: HashMap::new() }
    }

    /// Begins anew for `owner`, with all its pods counted as changed. `selector` requires the `labels`.
    pub fn follow(&mut self, reader: &Reader, owner: &Key, selector: LabelSelector, labels: &Value) {
        self.forget(owner);
        let anchor = labels.entries().last().map(|(key, value)| (key.into(), value.text().into()));
        let pods = reader.list(PODS, owner.namespace());
        let changed = pods.iter().filter(|pod| pod.matches(&selector)).map(|pod| pod.key.clone()).collect();
        let anchors = self.by_namespace.entry(owner.namespace().into()).or_default();
        anchors.entry(anchor.clone()).or_default().insert(owner.clone());
        self.by_owner.insert(owner.clone(), Selection { selector, anchor, changed });
    }

    pub fn forget(&mut self, owner: &Key) {
        let Some(Selection { anchor, .. }) = self.by_owner.remove(owner) else { return };
        let Some(anchors) = self.by_namespace.get_mut(owner.namespace()) else { return };
        if anchors.get_mut(&anchor).is_some_and(|owners| owners.remove(owner) && owners.is_empty()) {
            anchors.remove(&anchor);
        }
        if anchors.is_empty() {
            self.by_namespace.remove(owner.namespace());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_owner.is_empty()
    }

    /// Wakes those who selected a changed pod before, or do now.
    pub fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        self.touch(change.latest(), wake);
        if let Some(old) = change.old().filter(|old| old.labels != change.latest().labels) {
            self.touch(old, wake);
        }
    }

    /// Counts `pod` as changed for those who select it, and wakes them.
    pub fn touch(&mut self, pod: &Object, wake: &mut Wake<'_>) {
        let Some(anchors) = self.by_namespace.get(pod.namespace()) else { return };
        let own = pod.labels.iter().cloned().map(Some).chain([None]);
        for owner in own.filter_map(|anchor| anchors.get(&anchor)).flatten() {
            if let Some(selection) = self.by_owner.get_mut(owner).filter(|it| pod.matches(&it.selector)) {
                selection.changed.insert(pod.key.clone());
                wake.key(self.resource, owner.clone());
            }
        }
    }

    /// The pods that have changed since the last call, as they are now; none for one that is no longer selected.
    pub fn take_changes(&mut self, reader: &Reader, owner: &Key) -> Vec<(Key, Option<Arc<Object>>)> {
        let Some(Selection { selector, changed, .. }) = self.by_owner.get_mut(owner) else { return Vec::new() };
        let with_pod = |key| {
            let pod = reader.get(PODS, &key).filter(|pod| pod.matches(selector));
            (key, pod)
        };
        mem::take(changed).into_iter().map(with_pod).collect()
    }
}
