//! A cache's objects and indexes, and the telling of their changes to its readers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::changes::{Backlog, Change};
use super::freshness::Freshness;
use crate::handles::Identity;
use crate::{Error, Result};

/// A namespace and a name.
pub(super) type Key = (String, String);

pub(super) struct Store<K> {
    entries: BTreeMap<Key, Entry<K>>,
    /// By name, and so in the order of each entry's values.
    indexes: BTreeMap<String, HashMap<String, BTreeSet<Key>>>,
    readers: Mutex<Vec<Weak<Mutex<Backlog<K>>>>>,
    /// Every change up to this one is in it. None after a failure, or if the server's revisions are not numbers.
    pub revision: Option<u64>,
    /// How many refreshes had been asked for when its last list began.
    pub refreshes: u64,
    pub freshness: Freshness,
}

pub(super) struct Entry<K> {
    pub identity: Identity,
    /// The latest version that fits `K`.
    pub object: Option<Arc<K>>,
    /// What each index files `object` under.
    pub index_values: Vec<Vec<String>>,
    /// Why the latest version of all does not fit.
    pub misfit: Option<Error>,
}

impl<K> Store<K> {
    pub fn new<'a>(indexes: impl Iterator<Item = &'a String>) -> Self {
        let indexes = indexes.map(|name| (name.clone(), HashMap::new())).collect();
        let (entries, readers, freshness) = Default::default();
        Self { entries, indexes, readers, revision: None, refreshes: 0, freshness }
    }

    pub fn get(&self, key: &Key) -> Result<Option<Arc<K>>> {
        let Some(entry) = self.entries.get(key) else { return Ok(None) };
        entry.misfit.clone().map_or_else(|| Ok(entry.object.clone()), Err)
    }

    pub fn identity(&self, key: &Key) -> Option<&Identity> {
        self.entries.get(key).map(|entry| &entry.identity)
    }

    pub fn objects(&self) -> impl Iterator<Item = (&Identity, &Arc<K>)> {
        self.entries.values().filter_map(|entry| Some((&entry.identity, entry.object.as_ref()?)))
    }

    pub fn misfits(&self) -> impl Iterator<Item = &Error> {
        self.entries.values().filter_map(|entry| entry.misfit.as_ref())
    }

    pub fn indexed(&self, index: &str, value: &str) -> Option<Vec<Arc<K>>> {
        let keys = self.indexes.get(index)?.get(value).into_iter().flatten();
        Some(keys.filter_map(|key| self.entries.get(key)?.object.clone()).collect())
    }

    /// A backlog that has every object as added, and gets each change until it is dropped.
    pub fn subscribe(&self) -> Arc<Mutex<Backlog<K>>> {
        let mut backlog = Backlog::default();
        self.objects().for_each(|(identity, object)| backlog.push(identity, Change::Added(Arc::clone(object))));
        let (backlog, mut readers) = (Arc::new(Mutex::new(backlog)), self.readers.lock());
        readers.retain(|reader| reader.strong_count() > 0);
        readers.push(Arc::downgrade(&backlog));
        backlog
    }

    pub fn fail(&mut self, cause: Error) {
        self.revision = None;
        self.freshness.fail(cause);
    }

    /// Makes a list its whole content. Readers hear only of the differences.
    pub fn replace(&mut self, entries: Vec<Entry<K>>, refreshes: u64) {
        let listed: HashSet<_> = entries.iter().map(|entry| key(&entry.identity)).collect();
        for key in Vec::from_iter(self.entries.keys().filter(|key| !listed.contains(*key)).cloned()) {
            self.evict(&key, None);
        }
        entries.into_iter().for_each(|entry| self.put(entry));
        self.refreshes = refreshes;
    }

    pub fn put(&mut self, mut entry: Entry<K>) {
        let key = key(&entry.identity);
        match self.identity(&key) {
            // Some aggregated APIs give no revisions.
            Some(known) if *known == entry.identity && !known.resource_version.is_empty() => return,
            Some(known) if known.uid != entry.identity.uid => self.evict(&key, None),
            _ => {}
        }
        let (old, old_values) = self.take(&key).map(|old| (old.object, old.index_values)).unwrap_or_default();
        match (old, entry.object.clone()) {
            (Some(old), Some(new)) => self.announce(&entry.identity, &Change::Updated { old, new }),
            (None, Some(new)) => self.announce(&entry.identity, &Change::Added(new)),
            (old, None) => (entry.object, entry.index_values) = (old, old_values),
        }
        for (index, values) in self.indexes.values_mut().zip(&entry.index_values) {
            for value in values {
                index.entry(value.clone()).or_default().insert(key.clone());
            }
        }
        self.entries.insert(key, entry);
    }

    pub fn remove(&mut self, last: Entry<K>) {
        self.evict(&key(&last.identity), last.object);
    }

    fn evict(&mut self, key: &Key, last_state: Option<Arc<K>>) {
        if let Some(Entry { identity, object: Some(known), .. }) = self.take(key) {
            self.announce(&identity, &Change::Deleted(last_state.unwrap_or(known)));
        }
    }

    fn take(&mut self, key: &Key) -> Option<Entry<K>> {
        let entry = self.entries.remove(key)?;
        for (index, values) in self.indexes.values_mut().zip(&entry.index_values) {
            for value in values {
                if index.get_mut(value).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                    index.remove(value);
                }
            }
        }
        Some(entry)
    }

    fn announce(&mut self, identity: &Identity, change: &Change<K>) {
        let tell = |reader: Arc<Mutex<Backlog<K>>>| reader.lock().push(identity, change.clone());
        self.readers.get_mut().retain(|reader| reader.upgrade().map(tell).is_some());
    }
}

pub(super) fn key(identity: &Identity) -> Key {
    (identity.namespace.clone(), identity.name.clone())
}
