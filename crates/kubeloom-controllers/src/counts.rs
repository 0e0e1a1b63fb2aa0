//! A multiset.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// How many there are of each thing. One of which there are none has no entry.
#[derive(Clone)]
pub struct Counts<T>(BTreeMap<T, i64>);

impl<T> Default for Counts<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Ord> Counts<T> {
    pub fn get<Q: Ord + ?Sized>(&self, thing: &Q) -> i64
    where
        T: Borrow<Q>,
    {
        self.0.get(thing).copied().unwrap_or(0)
    }

    /// Adds `by`, which may be negative, and gives the new count.
    pub fn shift(&mut self, thing: T, by: i64) -> i64 {
        match self.0.entry(thing) {
            Entry::Vacant(_) if by == 0 => 0,
            Entry::Vacant(entry) => *entry.insert(by),
            Entry::Occupied(entry) if *entry.get() == -by => entry.remove() + by,
            Entry::Occupied(mut entry) => {
                *entry.get_mut() += by;
                *entry.get()
            }
        }
    }

    /// How many different things there are.
    pub fn kinds(&self) -> usize {
        self.0.len()
    }

    /// In order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&T, i64)> {
        self.0.iter().map(|(thing, count)| (thing, *count))
    }
}
