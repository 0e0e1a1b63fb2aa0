//! What the store's lock guards, and the steps of a commit.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::author::Author;
use crate::change::{Change, Event};
use crate::collection::{Collection, KeyRange};
use crate::followers::Followers;
use crate::object::Object;
use crate::record::Record;
use crate::warm::Warm;

#[derive(Default)]
pub struct State {
    pub revision: u64,
    /// Some history up to here has been lost, to a restart or with a resource. A new collection cannot vouch for it.
    pub horizon: u64,
    pub collections: HashMap<Arc<str>, Collection>,
    pub followers: Followers,
    warm: Warm,
}

/// Another write to the same key came first.
#[derive(Debug)]
pub struct Raced;

impl State {
    pub fn fork(&self) -> Self {
        let collections = self.collections.iter().map(|(resource, it)| (Arc::clone(resource), it.fork())).collect();
        Self { collections, followers: Followers::default(), warm: Warm::default(), ..*self }
    }

    pub fn collection(&mut self, resource: &Arc<str>) -> &mut Collection {
        let horizon = self.horizon;
        self.collections.entry(Arc::clone(resource)).or_insert_with(|| Collection::beginning_after(horizon))
    }

    /// In the order of their resources' names, so that a run repeats.
    pub fn within<'a>(&'a self, range: &'a KeyRange) -> impl Iterator<Item = &'a Arc<Object>> {
        let in_order = self.collections.iter().sorted_unstable_by_key(|(resource, _)| *resource);
        in_order.flat_map(|(_, collection)| collection.within(range))
    }

    /// What has the key of `record` now.
    pub fn current(&self, record: &Record) -> Option<&Arc<Object>> {
        self.collections.get(&record.resource)?.objects.get(&record.key)
    }

    pub fn expect(&self, at: &Record, expected: Option<&Arc<Object>>) -> Result<(), Raced> {
        let found = self.current(at);
        if found.map(|object| object.revision) == expected.map(|object| object.revision) { Ok(()) } else { Err(Raced) }
    }

    pub fn put(&mut self, old: Option<&Arc<Object>>, new: Record, author: Author<'_>) -> Result<Arc<Object>, Raced> {
        self.expect(&new, old)?;
        let new = self.number(new);
        let event = match old {
            Some(old) => Event::Modified { old: Arc::clone(old), new: Arc::clone(&new) },
            None => Event::Added(Arc::clone(&new)),
        };
        self.commit(event, author, |change| [change.without_views()]);
        Ok(new)
    }

    /// Gives `record` the next revision.
    pub fn number(&mut self, mut record: Record) -> Arc<Object> {
        self.revision += 1;
        record.revision = self.revision;
        let record = self.collection(&Arc::clone(&record.resource)).models.share(record);
        self.warm.admit(&record);
        Arc::new(record.into())
    }

    pub fn commit<const N: usize>(
        &mut self,
        event: Event,
        author: Author<'_>,
        as_watched: impl FnOnce(&Change) -> [Change<Record>; N],
    ) {
        let change = Change { revision: self.revision, event };
        change.old().inspect(|old| old.drop_tree());
        self.followers.tell(&change, author);
        let collection = self.collection(&change.latest().resource);
        collection.apply(&change);
        as_watched(&change).into_iter().for_each(|step| collection.remember(step));
    }

    pub fn compact(&mut self) {
        self.horizon = self.revision;
        self.collections.values_mut().for_each(|collection| collection.history.forget_until(self.revision));
    }

    pub fn free_if_abandoned(&mut self, resource: &str) {
        let Some(collection) = self.collections.get_mut(resource) else { return };
        if collection.is_closed && collection.watchers.is_empty() {
            self.horizon = self.horizon.max(collection.history.end());
            collection.history.forget_until(collection.history.end());
            if collection.objects.is_empty() {
                self.collections.remove(resource);
            }
        }
    }
}
