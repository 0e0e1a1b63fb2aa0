//! The task that keeps a cache up to date.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::pending;
use tokio::sync::watch;
use tokio::time::sleep;

use super::store::{Entry, Store};
use crate::handles::{Identified, Step, Watcher};
use crate::request::backoff;
use crate::{Error, ErrorKind, Event, Kind, Result, Selection};

/// Not every server sends bookmarks, but each ends a watch on time, which shows as well that it is there.
const CONNECTION_LIFE: Duration = Duration::from_secs(120);
const LONGEST_SILENCE: Duration = Duration::from_secs(130);

type Indexer<K> = Box<dyn Fn(&K) -> Vec<String> + Send + Sync>;
type Trim<K> = Box<dyn Fn(&mut K) + Send + Sync>;

/// The program's closures for each object that comes in. None runs under the store's lock.
pub(super) struct Intake<K> {
    pub trims: Vec<Trim<K>>,
    pub indexes: BTreeMap<String, Indexer<K>>,
}

pub(super) struct Reflector<K> {
    selection: Selection<K>,
    intake: Intake<K>,
    store: watch::Sender<Store<K>>,
    watcher: Watcher<Identified<K>>,
    refreshes: watch::Receiver<u64>,
    /// How many refreshes had been asked for when the watcher was made.
    asked: u64,
    refusals: u32,
}

impl<K: Kind> Reflector<K> {
    pub fn new(
        selection: Selection<K>,
        intake: Intake<K>,
        refreshes: watch::Receiver<u64>,
    ) -> (Self, watch::Receiver<Store<K>>) {
        let ((store, readers), watcher) = (watch::channel(Store::new(intake.indexes.keys())), watcher(&selection));
        (Self { selection, intake, store, watcher, refreshes, asked: 0, refusals: 0 }, readers)
    }

    /// Returns once it has listed and is watching, so that an account which may only list hears of that now.
    pub async fn sync(&mut self) -> Result<()> {
        loop {
            let step = self.watcher.next().await?;
            let is_connected = matches!(step, Step::Connected);
            self.record(step);
            if is_connected {
                self.store.send_modify(|store| store.freshness = Default::default());
                return Ok(());
            }
        }
    }

    /// Returns once nobody reads the cache.
    pub async fn run(mut self) {
        let store = self.store.clone();
        tokio::select! {
            () = store.closed() => {}
            () = async { loop { self.advance().await } } => {}
        }
    }

    async fn advance(&mut self) {
        // A list may take long, and one that is under way is not begun again.
        let has_listed = self.watcher.revision().is_some();
        let refresh = async {
            if self.refreshes.changed().await.is_err() {
                pending().await
            }
        };
        tokio::select! {
            biased;
            () = refresh, if has_listed => {}
            step = self.watcher.next() => match step {
                Ok(step) => return self.record(step),
                Err(refusal) => {
                    self.store.send_modify(|store| store.fail(refusal));
                    sleep(backoff(self.refusals) * 10).await;
                    self.refusals = self.refusals.saturating_add(1);
                }
            },
            () = sleep(LONGEST_SILENCE), if has_listed => {
                self.store.send_modify(|store| store.freshness.fall_silent(LONGEST_SILENCE));
            }
        }
        (self.asked, self.watcher) = (*self.refreshes.borrow_and_update(), watcher(&self.selection));
    }

    fn record(&mut self, step: Step<Identified<K>>) {
        let event = match step {
            Step::Event(Event::Listed(all)) => {
                Some(Event::Listed(all.into_iter().map(|it| self.intake.entry(it)).collect()))
            }
            Step::Event(Event::Added(item) | Event::Modified(item)) => Some(Event::Modified(self.intake.entry(item))),
            Step::Event(Event::Deleted(item)) => Some(Event::Deleted(self.intake.entry(item))),
            Step::Connected => None,
            Step::Misfit(error) => return tracing::warn!(%error, "a cache cannot tell which object this is"),
            Step::Setback(error) => {
                // A server that comes back may have been restored, and would let a watch wait at a revision that it lacks.
                if error.kind() != ErrorKind::Throttled {
                    self.watcher.relist();
                }
                return self.store.send_modify(|store| store.fail(error));
            }
        };
        let is_from_watch = !matches!(event, Some(Event::Listed(_)));
        self.store.send_modify(|store| {
            match event {
                Some(Event::Listed(entries)) => store.replace(entries, self.asked),
                Some(Event::Added(entry) | Event::Modified(entry)) => store.put(entry),
                Some(Event::Deleted(entry)) => store.remove(entry),
                None => {}
            }
            store.revision = self.watcher.revision().and_then(|revision| revision.parse().ok());
            if is_from_watch { store.freshness.hear() } else { store.freshness.begin_watch() }
        });
        if is_from_watch {
            self.refusals = 0;
        }
    }
}

/// Only a panic in one of the program's closures, or the end of the runtime, leaves readers behind.
impl<K> Drop for Reflector<K> {
    fn drop(&mut self) {
        if !self.store.is_closed() {
            let why = "the cache's task has ended, with its runtime or by a panic in `index` or `trim`";
            self.store.send_modify(|store| store.freshness.end(Error::new(ErrorKind::Unattainable, why)));
        }
    }
}

impl<K> Intake<K> {
    fn entry(&self, Identified { identity, object }: Identified<K>) -> Entry<K> {
        match object {
            Ok(mut object) => {
                self.trims.iter().for_each(|trim| trim(&mut object));
                let index_values = self.indexes.values().map(|values| values(&object)).collect();
                Entry { identity, object: Some(Arc::new(object)), index_values, misfit: None }
            }
            Err(error) => {
                tracing::warn!(%error, "a cache cannot hold an object");
                Entry { identity, object: None, index_values: Vec::new(), misfit: Some(error) }
            }
        }
    }
}

impl<K> Default for Intake<K> {
    fn default() -> Self {
        Self { trims: Vec::new(), indexes: BTreeMap::new() }
    }
}

fn watcher<K: Kind>(selection: &Selection<K>) -> Watcher<Identified<K>> {
    Watcher::new(selection.list().identified()).reconnecting_every(CONNECTION_LIFE)
}
