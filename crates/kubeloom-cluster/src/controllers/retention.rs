//! How long Events are kept: for an hour after their last write, as upstream. The oldest of those that the cluster
//! itself has recorded may go sooner. Each pod brings four, so without a limit they would take more memory than the pods.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::json;

use super::{CONTROLLER_MANAGER, Controller, KUBELET, Next, SCHEDULER, Wake};
use crate::clock::{after, time_in, to_the_second};
use crate::registry::Registry;
use crate::resources::EVENTS;
use crate::store::{Change, Key, Object};

/// In seconds.
const TIME_TO_LIVE: i64 = 3600;
const MAX_EVENTS: usize = 4_000;

/// Removes the Events whose time is up. They share one timer, and those of one second go together.
pub struct EventExpiry {
    registry: Arc<Registry>,
    /// Events up to this revision were written before a restart.
    restored_until: u64,
    /// When each Event goes, and the revision of it that does.
    leases: HashMap<Key, (Timestamp, u64)>,
    by_expiry: BTreeSet<(Timestamp, Key)>,
}

impl EventExpiry {
    pub fn new(registry: &Arc<Registry>) -> Self {
        let (leases, by_expiry) = Default::default();
        Self { registry: Arc::clone(registry), restored_until: registry.store.revision(), leases, by_expiry }
    }

    /// The store keeps no time of writing, but across a restart an object's field managers do.
    fn last_write(&self, event: &Object) -> Timestamp {
        let now = to_the_second(self.registry.clock.now());
        if event.revision > self.restored_until {
            return now;
        }
        let managers = json!(event.managers);
        managers.items().iter().filter_map(|entry| time_in(&entry["time"])).fold(event.created, Ord::max).min(now)
    }
}

impl Controller for EventExpiry {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let event = change.latest();
        if &*event.resource != EVENTS {
            return;
        }
        if let Some((expiry, _)) = self.leases.remove(&event.key) {
            self.by_expiry.remove(&(expiry, event.key.clone()));
        }
        if change.current().is_some() {
            let expiry = after(self.last_write(event), TIME_TO_LIVE);
            if self.by_expiry.first().is_none_or(|(earliest, _)| expiry < *earliest) {
                wake.key(EVENTS, Key::new("", ""));
            }
            self.leases.insert(event.key.clone(), (expiry, event.revision));
            self.by_expiry.insert((expiry, event.key.clone()));
        }
    }

    /// Finalizers do not hold an Event back, since upstream's expire in etcd.
    fn reconcile(&mut self, _: &str, _: &Key, now: Timestamp) -> Result<Next, Status> {
        let store = &self.registry.store;
        while self.by_expiry.first().is_some_and(|(expiry, _)| *expiry <= now)
            && let Some((_, key)) = self.by_expiry.pop_first()
        {
            // One that has just been written to stays, and gets a new lease when that is heard of.
            if let Some(((_, revision), event)) = self.leases.remove(&key).zip(store.get(EVENTS, &key))
                && event.revision == revision
            {
                let _ = store.remove(&event);
            }
        }
        Ok(self.by_expiry.first().map_or(Next::OnChange, |(expiry, _)| Next::At(*expiry)))
    }
}

/// Removes the oldest of the cluster's own Events, when there are too many.
pub struct EventLimit {
    registry: Arc<Registry>,
    /// The oldest first.
    recorded: VecDeque<Key>,
    limit: usize,
}

impl EventLimit {
    pub fn new(registry: &Arc<Registry>) -> Self {
        Self { registry: Arc::clone(registry), recorded: VecDeque::new(), limit: MAX_EVENTS }
    }
}

impl Controller for EventLimit {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let event = change.latest();
        let is_ours = |manager| matches!(manager, CONTROLLER_MANAGER | SCHEDULER | KUBELET);
        if &*event.resource != EVENTS || change.old().is_some() || !event.managers.names().any(is_ours) {
            return;
        }
        self.recorded.push_back(event.key.clone());
        if self.recorded.len() > self.limit
            && let Some(oldest) = self.recorded.pop_front()
        {
            // In a burst it would otherwise wait behind the very work that makes the events.
            wake.first(EVENTS, oldest);
        }
    }

    fn reconcile(&mut self, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let store = &self.registry.store;
        if let Some(event) = store.get(EVENTS, key).filter(|event| event.finalizers.is_empty()) {
            // One that has just been written to may stay.
            let _ = store.remove(&event);
        }
        Ok(Next::OnChange)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clock::Clock;
    use crate::controllers::Runner;
    use crate::registry::Agent;

    #[tokio::test]
    async fn only_the_oldest_of_the_clusters_own_events_go() {
        let registry = Arc::new(Registry::new(Clock::default()));
        crate::bootstrap::populate(&registry, 0).unwrap();
        let limit = EventLimit { limit: 2, ..EventLimit::new(&registry) };
        let runner = Runner::start(Arc::clone(&registry), vec![Box::new(limit)]).unwrap();
        for (manager, name) in [("operator", "a"), (KUBELET, "b"), (SCHEDULER, "c"), (KUBELET, "d")] {
            let event = json!({"metadata": {"namespace": "default", "name": name}, "reason": "Started"});
            Agent::new(Arc::clone(&registry), manager).create(EVENTS, event).unwrap();
        }
        runner.pace.settle().await;
        let left = registry.store.list(EVENTS, "");
        assert_eq!(left.iter().map(|event| event.name()).collect::<Vec<_>>(), ["a", "c", "d"]);
    }
}
