//! How long Events are kept: for an hour after their last write, as upstream. The oldest of those that the cluster
//! itself has recorded may go sooner. Each pod brings four, so without a limit they would take more memory than the pods.

use std::collections::BTreeMap;

use async_trait::async_trait;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::time::{after, to_the_second};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::EVENTS;
use kubeloom_store::{Change, Key, Object};

use crate::controller::{CONTROLLER_MANAGER, Controller, KUBELET, Next, SCHEDULER, Wake};

/// In seconds.
const TIME_TO_LIVE: i64 = 3600;
const MAX_EVENTS: usize = 4_000;

/// Removes the Events whose time is up. They share one timer, and those of one second go together.
#[derive(Clone)]
pub struct EventExpiry {
    /// Events up to this revision were written before a restart.
    restored_until: u64,
    /// When each Event goes, by its revision.
    leases: HashMap<u64, Timestamp>,
    by_expiry: BTreeMap<(Timestamp, u64), Key>,
}

impl EventExpiry {
    pub fn new(reader: &Reader) -> Self {
        let (leases, by_expiry) = Default::default();
        Self { restored_until: reader.revision(), leases, by_expiry }
    }

    /// The store keeps no time of writing, but across a restart an object's field managers do.
    fn last_write(&self, reader: &Reader, event: &Object) -> Timestamp {
        let now = to_the_second(reader.now());
        if event.revision > self.restored_until {
            return now;
        }
        event.managers.last_change().unwrap_or_default().max(event.created).min(now)
    }
}

#[async_trait(?Send)]
impl Controller for EventExpiry {
    fn observes_events(&self) -> bool {
        true
    }

    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let event = change.latest();
        if &*event.resource != EVENTS {
            return Ok(());
        }
        if let Some((revision, expiry)) = change.old().and_then(|old| self.leases.remove_entry(&old.revision)) {
            self.by_expiry.remove(&(expiry, revision));
        }
        if change.current().is_some() {
            let expiry = after(self.last_write(reader, event), TIME_TO_LIVE);
            if self.by_expiry.keys().next().is_none_or(|(earliest, _)| expiry < *earliest) {
                wake.key(EVENTS, Key::new("", ""));
            }
            self.leases.insert(event.revision, expiry);
            self.by_expiry.insert((expiry, event.revision), event.key.clone());
        }
        Ok(())
    }

    /// Finalizers do not hold an Event back, since upstream's expire in etcd.
    async fn reconcile(&mut self, client: &Client, _: &str, _: &Key, now: Timestamp) -> Result<Next, Status> {
        while let Some(due) = self.by_expiry.first_entry().filter(|first| first.key().0 <= now) {
            let ((_, revision), key) = due.remove_entry();
            self.leases.remove(&revision);
            // One that has just been written to stays, and gets a new lease when that is heard of.
            if let Some(event) = client.get(EVENTS, &key).filter(|event| event.revision == revision) {
                client.expire(&event);
            }
        }
        Ok(self.by_expiry.keys().next().map_or(Next::OnChange, |(expiry, _)| Next::At(*expiry)))
    }
}

/// Removes the oldest of the cluster's own Events, when there are too many.
#[derive(Clone)]
pub struct EventLimit {
    /// By the revision of their last write.
    recorded: BTreeMap<u64, Key>,
    limit: usize,
    /// The key of its one task.
    turn: Key,
}

impl Default for EventLimit {
    fn default() -> Self {
        Self { recorded: BTreeMap::new(), limit: MAX_EVENTS, turn: Key::new("", "") }
    }
}

#[async_trait(?Send)]
impl Controller for EventLimit {
    fn observes_events(&self) -> bool {
        true
    }

    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let event = change.latest();
        let is_ours = |manager| matches!(manager, CONTROLLER_MANAGER | SCHEDULER | KUBELET);
        if &*event.resource != EVENTS {
            return Ok(());
        }
        if let Some(old) = change.old() {
            self.recorded.remove(&old.revision);
        }
        if change.current().is_some() && event.managers.names().any(is_ours) {
            self.recorded.insert(event.revision, event.key.clone());
        }
        if self.recorded.len() > self.limit {
            // In a burst it would otherwise wait behind the very work that makes the events.
            wake.first(EVENTS, self.turn.clone());
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, _: &Key, _: Timestamp) -> Result<Next, Status> {
        while self.recorded.len() > self.limit
            && let Some((_, oldest)) = self.recorded.pop_first()
        {
            if let Some(event) = client.get(EVENTS, &oldest).filter(|event| event.finalizers.is_empty()) {
                // One that has just been written to may stay.
                client.expire(&event);
            }
        }
        Ok(Next::OnChange)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use kubeloom_api::user::User;
    use kubeloom_api::value::json;
    use kubeloom_apiserver::Registry;
    use kubeloom_apiserver::admission::Chain;
    use kubeloom_store::Store;

    use super::*;
    use crate::runner::{Registration, RunnerBuilder};

    #[tokio::test]
    async fn only_the_oldest_of_the_clusters_own_events_go() {
        let (store, builder) = (Store::default(), RunnerBuilder::default());
        let registry =
            Arc::new(Registry::new(store.clone(), Arc::default(), Arc::default(), Chain::default(), Arc::default()));
        let client = |manager| Client::new(Arc::clone(&registry), User::admin(), manager);
        let controller = Box::new(EventLimit { limit: 2, ..EventLimit::default() });
        let (handle, limit) = (builder.handle(), Registration { controller, client: client("test") });
        let _runner = builder.start(&store, Arc::default(), vec![limit]).unwrap();
        for (manager, name) in [("operator", "a"), (KUBELET, "b"), (SCHEDULER, "c"), (KUBELET, "d")] {
            let event = json!({"metadata": {"namespace": "default", "name": name}, "reason": "Started"});
            client(manager).create(EVENTS, event).await.unwrap();
        }
        handle.settle().await;
        let names = || store.list(EVENTS, "").iter().map(|event| event.name().to_owned()).collect::<Vec<_>>();
        assert_eq!(names(), ["a", "c", "d"]);

        // One that has gone takes up no room.
        store.remove(&store.list(EVENTS, "")[2], Default::default()).unwrap();
        client(KUBELET).create(EVENTS, json!({"metadata": {"namespace": "default", "name": "e"}})).await.unwrap();
        handle.settle().await;
        assert_eq!(names(), ["a", "c", "e"]);
    }
}
