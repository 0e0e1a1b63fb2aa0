//! Reading on from a revision.

use std::sync::Arc;

use super::Store;
use crate::change::Change;
use crate::history::Expired;
use crate::record::Record;
use crate::selector::Selector;
use crate::watchers::Watcher;

/// A reader's place in the history of one resource. While it has changes to read, they are kept for longer.
pub struct Watch {
    store: Store,
    resource: Arc<str>,
    watcher: Arc<Watcher>,
    start: u64,
}

impl Store {
    /// The changes after `revision` that may concern `selector`. Some that do not may be among them.
    pub fn watch(&self, resource: &Arc<str>, selector: &Selector, revision: u64) -> Watch {
        let mut state = self.0.write();
        let collection = state.collection(resource);
        let watcher = collection.watchers.add(selector, revision, &collection.history);
        Watch { store: self.clone(), resource: Arc::clone(resource), watcher, start: revision }
    }
}

impl Watch {
    /// Takes up to `limit` changes, and gives the revision up to which it has then had all of its own.
    pub fn read(&self, limit: usize) -> Result<(Vec<Change<Record>>, u64), Expired> {
        let state = self.store.0.read();
        let history = state.collections.get(&self.resource).map(|collection| &collection.history);
        let mut changes = history.map_or(Ok(Vec::new()), |history| self.watcher.read(history, limit))?;
        let reached = changes.last().filter(|_| self.watcher.is_behind()).map_or(state.revision, |last| last.revision);
        // A client may start from a revision that is yet to come.
        changes.retain(|change| change.revision > self.start);
        Ok((changes, reached.max(self.start)))
    }

    /// Whether it has changes to read. That is so from before their writer hears of its success.
    pub fn is_behind(&self) -> bool {
        self.watcher.is_behind()
    }

    /// Counts every change so far as read.
    pub fn skip(&self) {
        self.watcher.skip();
    }

    /// Returns once it has changes to read.
    pub async fn changed(&self) {
        while !self.is_behind() {
            self.watcher.woken.notified().await;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut state = self.store.0.write();
        if let Some(collection) = state.collections.get_mut(&self.resource) {
            collection.watchers.remove(&self.watcher);
        }
        state.free_if_abandoned(&self.resource);
    }
}
