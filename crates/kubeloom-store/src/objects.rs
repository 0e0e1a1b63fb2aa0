//! The current objects of one resource.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::HashMap;
use kubeloom_api::key::Key;

use crate::object::Object;

/// A walk down a large tree misses the processor's cache at every key. So only a list, an addition and a removal take one.
#[derive(Clone, Default)]
pub(crate) struct Objects {
    by_key: HashMap<Key, Arc<Object>>,
    order: BTreeSet<Key>,
}

impl Objects {
    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<Object>> {
        self.by_key.get(key)
    }

    /// In no order.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.by_key.values()
    }

    /// In key order.
    pub fn range<'a>(&'a self, bounds: (Bound<&str>, Bound<&str>)) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
        self.order.range::<str, _>(bounds).filter_map(|key| self.get(key))
    }

    pub fn insert(&mut self, object: &Arc<Object>) {
        if self.by_key.insert(object.key.clone(), Arc::clone(object)).is_none() {
            self.order.insert(object.key.clone());
        }
    }

    pub fn remove(&mut self, key: &Key) {
        self.by_key.remove(key);
        self.order.remove(key);
        if self.by_key.len() * 8 < self.by_key.capacity() {
            self.by_key.shrink_to_fit();
        }
    }
}
