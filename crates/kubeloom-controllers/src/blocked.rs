//! Which pods, or claims, wait for which other objects, such as a ConfigMap.

use std::collections::BTreeSet;

use foldhash::HashMap;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::Key;

use crate::controller::Wake;

/// An object, which need not exist, by its resource and key.
pub type Awaited = (&'static str, Key);

#[derive(Clone, Default)]
pub struct Blocked {
    pods: HashMap<Awaited, BTreeSet<Key>>,
    awaited: HashMap<Key, Vec<Awaited>>,
}

impl Blocked {
    /// Replaces what `pod` waits for.
    pub fn set(&mut self, pod: &Key, awaited: Vec<Awaited>) {
        self.clear(pod);
        for object in &awaited {
            self.pods.entry(object.clone()).or_default().insert(pod.clone());
        }
        if !awaited.is_empty() {
            self.awaited.insert(pod.clone(), awaited);
        }
    }

    pub fn clear(&mut self, pod: &Key) {
        for object in self.awaited.remove(pod).into_iter().flatten() {
            if self.pods.get_mut(&object).is_some_and(|pods| pods.remove(pod) && pods.is_empty()) {
                self.pods.remove(&object);
            }
        }
    }

    /// Wakes the pods that wait for an object that has changed.
    pub fn wake(&self, resource: &'static str, key: &Key, wake: &mut Wake<'_>) {
        self.waiting_for(resource, key).for_each(|pod| wake.key(PODS, pod.clone()));
    }

    pub fn waiting_for(&self, resource: &'static str, key: &Key) -> impl Iterator<Item = &Key> {
        self.pods.get(&(resource, key.clone())).into_iter().flatten()
    }
}
