//! An inverted index.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// The values that are filed under each key. A key with none is forgotten.
#[derive(Clone)]
pub struct Postings<K, V>(BTreeMap<K, BTreeSet<V>>);

impl<K, V> Default for Postings<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord, V: Ord> Postings<K, V> {
    pub fn insert(&mut self, key: K, value: V) {
        self.0.entry(key).or_default().insert(value);
    }

    pub fn remove(&mut self, key: &K, value: &V) {
        if self.0.get_mut(key).is_some_and(|values| values.remove(value) && values.is_empty()) {
            self.0.remove(key);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&V) -> bool) {
        self.0.retain(|_, values| {
            values.retain(&keep);
            !values.is_empty()
        });
    }

    pub fn get<'a, Q: Ord + ?Sized>(&'a self, key: &Q) -> impl Iterator<Item = &'a V> + use<'a, K, V, Q>
    where
        K: Borrow<Q>,
    {
        self.0.get(key).into_iter().flatten()
    }

    pub fn count(&self, key: &K) -> usize {
        self.0.get(key).map_or(0, BTreeSet::len)
    }

    /// The values under all of `keys`, which must not end before they begin.
    pub fn range<'a>(&'a self, keys: &RangeInclusive<K>) -> impl Iterator<Item = &'a V> + use<'a, K, V> {
        self.0.range(keys.start()..=keys.end()).flat_map(|(_, values)| values)
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
