//! Running the plugins in order, and keeping count of the calls that may wait for one.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use tokio::sync::watch;

use super::{Attributes, Plugin};

/// What a webhook has added is mutated too, but only once.
const ROUNDS: usize = 2;

/// A cluster's plugins. The default has none.
#[derive(Default)]
pub struct Chain {
    plugins: Vec<Arc<dyn Plugin>>,
    /// The tickets of the calls that may have to wait and have not ended.
    in_flight: watch::Sender<BTreeSet<u64>>,
    issued: AtomicU64,
}

/// A call keeps its first through all its attempts.
pub struct Ticket {
    number: u64,
    in_flight: watch::Sender<BTreeSet<u64>>,
}

impl Chain {
    pub(super) fn new(plugins: Vec<Arc<dyn Plugin>>) -> Self {
        Self { plugins, ..Self::default() }
    }

    pub(crate) async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        for _ in 0..ROUNDS {
            for plugin in &self.plugins {
                if self.engages(&**plugin, attributes) {
                    plugin.mutate(object, attributes).await?;
                }
            }
            if !attributes.effects.reinvocation.lock().is_wanted() {
                break;
            }
        }
        Ok(())
    }

    pub(crate) async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        for plugin in &self.plugins {
            if self.engages(&**plugin, attributes) {
                plugin.check(object, attributes).await?;
            }
        }
        Ok(())
    }

    /// Returns once the calls that are in flight now have ended. Later ones do not count, or a steady stream of them
    /// would hold it up for ever.
    pub(crate) async fn drained(&self) {
        let issued = self.issued.load(Ordering::Relaxed);
        let is_drained = |tickets: &BTreeSet<u64>| tickets.first().is_none_or(|oldest| *oldest >= issued);
        // The sender is in `self`, so the wait cannot fail.
        drop(self.in_flight.subscribe().wait_for(is_drained).await);
    }

    /// Counts a call as in flight for as long as `ticket` lives. It has to come before the call asks anybody, who may
    /// be on another thread and settle at once. Calls that cannot wait take none, and so share no counter.
    pub(crate) fn enlist(&self, ticket: &OnceLock<Ticket>) {
        ticket.get_or_init(|| {
            let number = self.issued.fetch_add(1, Ordering::Relaxed);
            self.in_flight.send_if_modified(|tickets| tickets.insert(number));
            Ticket { number, in_flight: self.in_flight.clone() }
        });
    }

    /// Whether `plugin` has a say in the call, which is then in flight if that may make it wait.
    fn engages(&self, plugin: &dyn Plugin, attributes: &Attributes<'_>) -> bool {
        let has_a_say = plugin.handles(attributes);
        if has_a_say && plugin.may_wait() {
            self.enlist(attributes.ticket);
        }
        has_a_say
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.in_flight.send_if_modified(|tickets| tickets.remove(&self.number));
    }
}
