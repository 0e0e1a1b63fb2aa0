//! The addresses and ports that writes under way have picked. Those of stored Services are in the store's index.

use std::collections::HashSet;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_kinds::index::HOLDS;
use kubeloom_kinds::resources::SERVICES;
use kubeloom_store::{Store, Term};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Holdings(Mutex<HashSet<CompactString>>);

/// Keeps one from all other writes. Dropped after the commit, it leaves no moment in which that looks free.
pub struct Reservation {
    holdings: Arc<Holdings>,
    holding: CompactString,
}

impl Holdings {
    /// None if it is taken.
    pub fn reserve(self: &Arc<Self>, store: &Store, holding: &str) -> Option<Reservation> {
        let mut reserved = self.0.lock();
        let is_ours =
            store.find(SERVICES, "", Term::Indexed(HOLDS, holding)).is_empty() && reserved.insert(holding.into());
        is_ours.then(|| Reservation { holdings: Arc::clone(self), holding: holding.into() })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.holdings.0.lock().remove(&self.holding);
    }
}
