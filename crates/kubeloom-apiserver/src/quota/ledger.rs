//! The running totals of the namespaces that have a quota.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::QUOTAS;
use kubeloom_store::{Change, FollowerId, Store};
use parking_lot::Mutex;

use super::scope::Profile;
use super::usage::{Charge, Usage, UsageDelta, changes_usage, is_measured};
use crate::catalog::Catalog;

/// What each namespace uses. It follows from the store alone, and from the writes that are under way.
pub struct Ledger {
    store: Store,
    books: Mutex<HashMap<CompactString, Arc<Mutex<Book>>>>,
}

/// One namespace's totals. Objects that no scope can tell apart share one, so there are few whatever the quotas say.
pub(crate) struct Book {
    changes: Receiver<Change>,
    follower: Option<FollowerId>,
    totals: Totals,
    /// No later write is in the totals.
    revision: u64,
    /// The writes that have been admitted and not yet seen in the store.
    reserved: Vec<Arc<UsageDelta>>,
}

type Totals = HashMap<Account, Usage>;

/// What the objects in one total have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Account {
    profile: Profile,
    lapses: Option<Timestamp>,
    /// The uid of an object with so large an amount that a sum with it might be rounded, and not come back when it goes.
    outsized: Option<CompactString>,
}

/// Room that is kept for one write. It counts until the book has seen that write, or this is dropped.
pub(crate) struct Reservation {
    book: Arc<Mutex<Book>>,
    delta: Arc<UsageDelta>,
}

impl Ledger {
    /// One that follows `store`.
    pub fn new(store: Store) -> Self {
        Self { store, books: Mutex::default() }
    }

    /// The same totals for `store`, a fork of its own that has had no write yet.
    #[must_use]
    pub fn fork(&self, store: Store) -> Self {
        let fork = |(namespace, book): (&CompactString, &Arc<Mutex<Book>>)| {
            Some((namespace.clone(), Arc::new(Mutex::new(book.lock().fork(&store, namespace)?))))
        };
        let books = self.books.lock().iter().filter_map(fork).collect();
        Self { store, books: Mutex::new(books) }
    }

    /// What the status of `quota` should be.
    pub fn status(&self, quota: &Value, catalog: &Catalog, now: Timestamp) -> Value {
        let (spec, mut status) = (&quota["spec"], json!({}));
        let book = self.book(quota["metadata"]["namespace"].text());
        let used = book.map(|book| book.lock().caught_up().used(spec, now)).unwrap_or_default();
        status.copy_field("hard", spec);
        for (name, _) in spec["hard"].entries().filter(|(name, _)| is_measured(name, catalog)) {
            status.field("used").set(name, used.get(name).copied().unwrap_or_default().to_string());
        }
        status
    }

    /// Takes in the changes in `namespace`, which pile up until somebody asks. After its last quota has gone, this
    /// closes its book.
    pub fn catch_up(&self, namespace: &str) {
        if let Some(book) = self.book(namespace) {
            book.lock().caught_up();
        }
    }

    /// When the use of `namespace` will next fall with no change to any object.
    pub fn next_lapse(&self, namespace: &str, now: Timestamp) -> Option<Timestamp> {
        let book = self.book(namespace)?;
        book.lock().caught_up().totals.keys().filter_map(|account| account.lapses).filter(|time| *time > now).min()
    }

    /// Keeps room for `delta`, if `has_room` finds some. No other write takes it in between. A dry run only looks.
    pub(crate) fn reserve<E>(
        &self,
        namespace: &str,
        delta: &Arc<UsageDelta>,
        dry_run: bool,
        has_room: impl FnOnce(&Book) -> Result<(), E>,
    ) -> Result<Option<Reservation>, E> {
        let Some(book) = self.book(namespace) else { return Ok(None) };
        let mut open = book.lock();
        has_room(open.caught_up())?;
        if dry_run {
            return Ok(None);
        }
        open.reserved.push(Arc::clone(delta));
        drop(open);
        Ok(Some(Reservation { book, delta: Arc::clone(delta) }))
    }

    /// A namespace with no quota has none.
    fn book(&self, namespace: &str) -> Option<Arc<Mutex<Book>>> {
        let mut books = self.books.lock();
        if self.store.list(QUOTAS, namespace).is_empty() {
            let follower = books.remove(namespace).and_then(|book| book.lock().follower.take());
            follower.inspect(|follower| self.store.unfollow(follower));
            return None;
        }
        let start = || Arc::new(Mutex::new(Book::following(&self.store, namespace)));
        Some(Arc::clone(books.entry(namespace.into()).or_insert_with(start)))
    }
}

impl Book {
    fn following(store: &Store, namespace: &str) -> Self {
        let (follower, changes) = usage_changes();
        let follower = store.follow(namespace, follower);
        Self { follower, changes, totals: Totals::new(), revision: store.revision(), reserved: Vec::new() }
    }

    /// None if it has counted a write that `store` lacks. The namespace is then counted anew when it is asked for.
    fn fork(&mut self, store: &Store, namespace: &str) -> Option<Self> {
        let revision = store.revision();
        (self.caught_up().revision <= revision).then(|| {
            let (follower, changes) = usage_changes();
            let follower = Some(store.follow_changes(namespace, follower));
            Self { follower, changes, totals: self.totals.clone(), revision, reserved: Vec::new() }
        })
    }

    /// What is used or reserved at `now`, of the quota that has this `spec`. Rivals of the write `own` do not count,
    /// since only one write to an object can be committed.
    pub fn taken(&self, own: &UsageDelta, spec: &Value, now: Timestamp) -> Usage {
        let mut taken = self.used(spec, now);
        for (name, amount) in
            self.reserved.iter().filter(|delta| delta.uid != own.uid).flat_map(|delta| delta.increases(spec))
        {
            *taken.entry(name.to_owned()).or_default() += amount;
        }
        taken
    }

    fn used(&self, spec: &Value, now: Timestamp) -> Usage {
        let mut used = Usage::new();
        for (account, total) in self.totals.iter().filter(|(account, _)| account.profile.is_covered_by(spec)) {
            let has_lapsed = account.lapses.is_some_and(|time| time <= now);
            for (name, amount) in total.iter().filter(|(name, _)| !has_lapsed || *name == "count/pods") {
                *used.entry(name.clone()).or_default() += *amount;
            }
        }
        used
    }

    fn caught_up(&mut self) -> &Self {
        while let Ok(change) = self.changes.try_recv() {
            self.revision = self.revision.max(change.revision);
            // Either this is the reserved write, or that has lost its race. It must not count twice meanwhile.
            self.reserved.retain(|delta| delta.uid != change.latest().uid || delta.base >= change.revision);
            for (object, is_gone) in [(change.old(), true), (change.current(), false)] {
                let Some(Charge { profile, lapses, usage }) = object.map(|it| Charge::of_stored(it)) else { continue };
                let outsized = usage.values().any(|it| it.units() == i64::MAX).then(|| change.latest().uid.clone());
                let total = self.totals.entry(Account { profile, lapses, outsized }).or_default();
                for (name, amount) in usage {
                    let sum = total.entry(name).or_default();
                    *sum = if is_gone { *sum - amount } else { *sum + amount };
                }
                total.retain(|_, sum| !sum.is_zero());
            }
        }
        self.totals.retain(|_, total| !total.is_empty());
        self
    }
}

/// A follower for the store, and the changes that it passes on.
fn usage_changes() -> (impl Fn(&Change) -> bool + Send + Sync + 'static, Receiver<Change>) {
    let (sender, changes) = mpsc::channel();
    (move |change: &Change| !changes_usage(change) || sender.send(change.clone()).is_ok(), changes)
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.book.lock().reserved.retain(|delta| !Arc::ptr_eq(delta, &self.delta));
    }
}
