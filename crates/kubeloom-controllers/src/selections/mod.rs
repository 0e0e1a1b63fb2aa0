//! Which pods have changed under each Service or PDB, so that a look costs what has changed and not what there is.

mod index;

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use foldhash::HashMap;
use kubeloom_api::selector::LabelSelector;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Change, Key, Object, Selector};

pub use index::SelectorIndex;

/// The pod selectors of the objects of one resource.
#[derive(Clone, Default)]
pub struct Selections {
    selectors: SelectorIndex,
    changed: HashMap<Key, BTreeSet<Key>>,
}

impl Selections {
    /// Begins anew for `owner`, with all its pods counted as changed.
    pub fn follow(&mut self, reader: &Reader, owner: &Key, selector: &LabelSelector) {
        let pods = reader.select(PODS, &Selector::within(owner.namespace()).labelled(selector.clone()));
        self.changed.insert(owner.clone(), pods.iter().map(|pod| pod.key.clone()).collect());
        self.selectors.insert(owner, owner.namespace(), vec![selector.clone()]);
    }

    pub fn forget(&mut self, owner: &Key) {
        self.changed.remove(owner);
        self.selectors.remove(owner);
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty()
    }

    /// Counts a pod as changed for those who selected it before or do now, and returns them.
    pub fn observe(&mut self, change: &Change) -> BTreeSet<Key> {
        let mut owners = self.touch(change.latest());
        if let Some(old) = change.old().filter(|old| old.labels != change.latest().labels) {
            owners.extend(self.touch(old));
        }
        owners
    }

    /// Counts `pod` as changed for those who select it, and returns them.
    pub fn touch(&mut self, pod: &Object) -> BTreeSet<Key> {
        let owners = self.selectors.selecting(pod);
        for owner in &owners {
            if let Some(changed) = self.changed.get_mut(owner) {
                changed.insert(pod.key.clone());
            }
        }
        owners
    }

    /// The pods that have changed since the last call, as they are now; none for one that is no longer selected.
    pub fn take_changes(&mut self, reader: &Reader, owner: &Key) -> Vec<(Key, Option<Arc<Object>>)> {
        let changed = self.changed.get_mut(owner).map(mem::take).unwrap_or_default();
        let with_pod = |key| {
            let pod = reader.get(PODS, &key).filter(|pod| self.selectors.selects(owner, pod));
            (key, pod)
        };
        changed.into_iter().map(with_pod).collect()
    }
}
