//! The addresses and ports that writes under way have picked. Those of stored Services are in the store's index.

use std::collections::HashMap;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_kinds::index::ALLOCATED;
use kubeloom_kinds::resources::SERVICES;
use kubeloom_store::{Object, Store, Term};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Allocator(Mutex<Reserved>);

type Reserved = HashMap<CompactString, Writes>;

/// The writes that want one address. Several may if they update the same Service: the one that commits second starts
/// again, and finds it its own.
struct Writes {
    /// None for a create.
    uid: Option<CompactString>,
    count: usize,
}

/// Keeps an address from other Services. Dropped after the commit, it leaves no moment in which that looks free.
pub struct Reservation {
    allocator: Arc<Allocator>,
    address: CompactString,
}

impl Allocator {
    /// Whether the write that replaces `old` could have `address`.
    pub fn is_free(&self, store: &Store, address: &str, old: Option<&Value>) -> bool {
        is_free(&self.0.lock(), store, address, old)
    }

    /// None if it is taken.
    pub fn reserve(self: &Arc<Self>, store: &Store, address: &str, old: Option<&Value>) -> Option<Reservation> {
        let mut reserved = self.0.lock();
        is_free(&reserved, store, address, old).then(|| {
            reserved.entry(address.into()).or_insert(Writes { uid: uid_of(old).map(Into::into), count: 0 }).count += 1;
            Reservation { allocator: Arc::clone(self), address: address.into() }
        })
    }
}

fn is_free(reserved: &Reserved, store: &Store, address: &str, old: Option<&Value>) -> bool {
    let (uid, revision) = (uid_of(old), old.and_then(|old| old["metadata"]["resourceVersion"].text().parse().ok()));
    let has_won_the_race = |holder: &Arc<Object>| uid == Some(&holder.uid) && revision != Some(holder.revision);
    store.find(SERVICES, "", Term::Indexed(ALLOCATED, address)).iter().all(has_won_the_race)
        && reserved.get(address).is_none_or(|writes| uid.is_some() && writes.uid.as_deref() == uid)
}

fn uid_of(old: Option<&Value>) -> Option<&str> {
    old?["metadata"]["uid"].as_str()
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut reserved = self.allocator.0.lock();
        match reserved.get_mut(&self.address) {
            Some(writes) if writes.count > 1 => writes.count -= 1,
            _ => drop(reserved.remove(&self.address)),
        }
    }
}
