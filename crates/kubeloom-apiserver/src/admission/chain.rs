//! Running the plugins in order, and keeping count of the calls that wait for one.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kubeloom_api::status::Status;
use serde_json::Value;
use tokio::sync::watch;

use super::{Attributes, Plugin};

/// What a webhook has added is mutated too, but only once.
const ROUNDS: usize = 2;

/// A cluster's plugins. The default has none.
#[derive(Default)]
pub struct Chain {
    plugins: Vec<Arc<dyn Plugin>>,
    /// The tickets of the calls that have had to wait and have not ended.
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
                if plugin.handles(attributes) {
                    self.counted(plugin.mutate(object, attributes), attributes.ticket).await?;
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
            if plugin.handles(attributes) {
                self.counted(plugin.check(object, attributes), attributes.ticket).await?;
            }
        }
        Ok(())
    }

    /// Returns once the calls that are waiting now have ended. Later ones do not count, or a steady stream of them
    /// would hold it up for ever.
    pub(crate) async fn drained(&self) {
        let issued = self.issued.load(Ordering::Relaxed);
        let is_drained = |tickets: &BTreeSet<u64>| tickets.first().is_none_or(|oldest| *oldest >= issued);
        // The sender is in `self`, so the wait cannot fail.
        drop(self.in_flight.subscribe().wait_for(is_drained).await);
    }

    /// Only a call that really waits takes a ticket, so the others share no counter.
    pub(crate) async fn counted<T>(&self, mut verdict: BoxFuture<'_, T>, ticket: &OnceLock<Ticket>) -> T {
        poll_fn(|context| {
            let progress = verdict.poll_unpin(context);
            if progress.is_pending() {
                ticket.get_or_init(|| {
                    let number = self.issued.fetch_add(1, Ordering::Relaxed);
                    self.in_flight.send_if_modified(|tickets| tickets.insert(number));
                    Ticket { number, in_flight: self.in_flight.clone() }
                });
            }
            progress
        })
        .await
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.in_flight.send_if_modified(|tickets| tickets.remove(&self.number));
    }
}
