//! The store's handle, and the one lock behind it.

mod state;
mod watch;

use std::sync::Arc;

use itertools::Itertools;
use kubeloom_api::key::Key;
use parking_lot::{RwLock, RwLockReadGuard};

pub use state::Raced;
use state::State;
pub use watch::Watch;

use crate::author::Author;
use crate::change::{Change, Event};
use crate::collection::{Collection, KeyRange, Page, Paging};
use crate::followers::FollowerId;
use crate::history::Expired;
use crate::index::field_digest;
use crate::object::Object;
use crate::record::Record;
use crate::selector::Selector;
use crate::term::Term;

/// A cluster's state. A clone is another handle to the same.
///
/// A resource goes by the name that its objects are stored under, such as `jobs.batch`, and an empty namespace stands
/// for all. Objects come in key order.
#[derive(Clone, Default)]
pub struct Store(Arc<RwLock<State>>);

/// Reading.
impl Store {
    /// The revision of the latest write.
    pub fn revision(&self) -> u64 {
        self.0.read().revision
    }

    /// How many objects `resource` has.
    pub fn count(&self, resource: &str) -> usize {
        self.read(resource, |collection| collection.objects.len())
    }

    /// About how many bytes the objects of `resource` are written as.
    pub fn bytes(&self, resource: &str) -> usize {
        self.read(resource, |collection| collection.bytes)
    }

    /// Every [`Record::stored_version`] among the objects of `resource`.
    pub fn stored_versions(&self, resource: &str) -> Vec<Arc<str>> {
        self.read(resource, |collection| collection.versions.keys().cloned().collect())
    }

    /// One object.
    pub fn get(&self, resource: &str, key: &Key) -> Option<Arc<Object>> {
        self.read(resource, |collection| collection.objects.get(key).cloned())
    }

    /// The objects in `namespace`.
    pub fn list(&self, resource: &str, namespace: &str) -> Vec<Arc<Object>> {
        self.read(resource, |collection| collection.within(&KeyRange::of(namespace)).cloned().collect())
    }

    /// The objects that `selector` takes.
    pub fn select(&self, resource: &str, selector: &Selector) -> Vec<Arc<Object>> {
        let (state, range) = (self.indexed_for(resource, selector), KeyRange::of(selector.scope()));
        let candidates = state.collections.get(resource).into_iter().flat_map(|it| it.candidates(selector, &range));
        candidates.filter(|object| selector.matches(object)).cloned().collect()
    }

    /// The objects in `namespace` that have `term`.
    pub fn find(&self, resource: &str, namespace: &str, term: Term<'_>) -> Vec<Arc<Object>> {
        let (state, range) = (self.indexed(resource, &[term]), KeyRange::of(namespace));
        state.collections.get(resource).into_iter().flat_map(|it| it.find(&range, term)).cloned().collect()
    }

    /// The objects of any resource that name `uid` as an owner.
    pub fn dependents(&self, uid: &str) -> Vec<Arc<Object>> {
        let (state, range) = (self.0.read(), KeyRange::of(""));
        let found = state.collections.values().flat_map(|it| it.find(&range, Term::Owner(uid)));
        found.sorted_by_key(|object| &object.resource).cloned().collect()
    }

    /// The objects of any resource in `namespace`.
    pub fn contents(&self, namespace: &str) -> Vec<Arc<Object>> {
        self.0.read().within(&KeyRange::of(namespace)).cloned().collect()
    }

    /// Part of the list of the `selected` objects, all of which `hint` has to take too.
    pub fn page(
        &self,
        resource: &str,
        hint: &Selector,
        selected: impl Fn(&Record) -> bool,
        paging: Paging<'_>,
    ) -> Result<Page, Expired> {
        let state = self.indexed_for(resource, hint);
        let revision = paging.revision.unwrap_or(state.revision);
        match state.collections.get(resource) {
            Some(collection) => collection.page(hint, selected, revision, paging),
            None => Collection::beginning_after(state.horizon).page(hint, selected, revision, paging),
        }
    }

    /// Keeps what follows `revision` for a while, for the reader of a paged list, who may never come back.
    pub fn hold(&self, resource: &str, revision: u64) {
        self.read(resource, |collection| collection.history.hold(revision));
    }

    /// Calls `follower` with every object in `namespace`, as if just added; and then with every change there, in
    /// order, until it returns false. It runs under the store's lock, so it should only pass the change on.
    pub fn follow(
        &self,
        namespace: &str,
        follower: impl Fn(&Change) -> bool + Send + Sync + 'static,
    ) -> Option<FollowerId> {
        let mut state = self.0.write();
        let wants_more = state.within(&KeyRange::of(namespace)).all(|object| follower(&Change::adding(object)));
        wants_more.then(|| state.followers.add(namespace, Box::new(move |change, _| follower(change))))
    }

    /// The same, but only with the changes from now on.
    pub fn follow_changes(
        &self,
        namespace: &str,
        follower: impl Fn(&Change) -> bool + Send + Sync + 'static,
    ) -> FollowerId {
        self.0.write().followers.add(namespace, Box::new(move |change, _| follower(change)))
    }

    /// Calls `auditor` with every change from now on and who made it, as [`Self::follow`] would.
    pub fn audit(&self, auditor: impl Fn(&Change, Author<'_>) -> bool + Send + Sync + 'static) -> FollowerId {
        self.0.write().followers.add("", Box::new(auditor))
    }

    /// An independent store with the same objects, revision and history, and no watches or followers.
    ///
    /// It costs nothing for each object. The first write to a resource, in either store, copies that resource's pointers.
    #[must_use]
    pub fn fork(&self) -> Self {
        Self(Arc::new(RwLock::new(self.0.read().fork())))
    }

    /// Lets a follower go at once. One whose namespace has been deleted would never be asked again.
    pub fn unfollow(&self, follower: &FollowerId) {
        self.0.write().followers.remove(follower);
    }

    fn read<T: Default>(&self, resource: &str, read: impl FnOnce(&Collection) -> T) -> T {
        self.0.read().collections.get(resource).map(read).unwrap_or_default()
    }

    fn indexed_for(&self, resource: &str, selector: &Selector) -> RwLockReadGuard<'_, State> {
        let needs_index =
            !selector.fields.is_empty() && self.read(resource, |collection| collection.only_key(selector).is_none());
        self.indexed(resource, &if needs_index { selector.choices().concat() } else { Vec::new() })
    }

    /// The state, once the index of `resource` covers `terms`.
    fn indexed(&self, resource: &str, terms: &[Term<'_>]) -> RwLockReadGuard<'_, State> {
        loop {
            let state = self.0.read();
            let uncovered = |collection: &Collection| terms.iter().find(|term| !collection.covers(**term));
            let Some(Term::Field(path, _)) = state.collections.get(resource).and_then(uncovered) else { return state };
            drop(state);
            // An object may have to be parsed for the field, which is done with no lock held.
            let known = self.list(resource, "").iter().map(|it| (it.revision, field_digest(it, path))).collect();
            if let Some(collection) = self.0.write().collections.get_mut(resource) {
                collection.cover(path, &known);
            }
        }
    }
}

/// Writing.
impl Store {
    /// Stores `new` in place of `old`, or where there was nothing.
    pub fn put(&self, old: Option<&Arc<Object>>, new: Record, author: Author<'_>) -> Result<Arc<Object>, Raced> {
        self.0.write().put(old, new, author)
    }

    /// Stores `new` where there was nothing. None if one of `parents` has gone or is being deleted, and so might have
    /// been emptied for the last time.
    pub fn put_under(
        &self,
        parents: &[Arc<Object>],
        new: Record,
        author: Author<'_>,
    ) -> Option<Result<Arc<Object>, Raced>> {
        let mut state = self.0.write();
        let is_open = |parent: &Arc<Object>| state.current(parent).is_some_and(|found| found.deleting.is_none());
        parents.iter().all(is_open).then(|| state.put(None, new, author))
    }

    /// Removes `old`.
    pub fn remove(&self, old: &Arc<Object>, author: Author<'_>) -> Result<(), Raced> {
        let mut state = self.0.write();
        state.expect(old, Some(old))?;
        state.revision += 1;
        state.commit(Event::Deleted(Arc::clone(old)), author, |change| [change.without_views()]);
        Ok(())
    }

    /// Removes `old`, which watchers see become `last` first. That takes two revisions but is one commit: followers
    /// hear only of the removal, so no data folder ever holds the state in between.
    pub fn remove_as(&self, old: &Arc<Object>, last: Record, author: Author<'_>) -> Result<Arc<Object>, Raced> {
        let mut state = self.0.write();
        state.expect(old, Some(old))?;
        let last = state.number(last);
        state.revision += 1;
        let [before, marked] = [old, &last].map(|object| Arc::clone(object.record()));
        state.commit(Event::Deleted(Arc::clone(old)), author, |removal| {
            [
                Change { revision: marked.revision, event: Event::Modified { old: before, new: Arc::clone(&marked) } },
                Change { revision: removal.revision, event: Event::Deleted(marked) },
            ]
        });
        Ok(last)
    }

    /// Fills an empty store with what another held at `revision`.
    pub fn restore(&self, revision: u64, records: Vec<Record>) {
        let mut state = self.0.write();
        state.revision = revision;
        state.compact();
        for record in records {
            record.drop_tree();
            let record = state.collection(&Arc::clone(&record.resource)).models.share(record);
            let change = Change::adding(&Arc::new(record.into()));
            state.collection(&change.latest().resource).apply(&change);
        }
    }

    /// Forgets all history, so that nobody can read on from an earlier revision.
    pub fn compact(&self) {
        self.0.write().compact();
    }

    /// Leaves this many revisions unused.
    pub fn skip_revisions(&self, count: u64) {
        self.0.write().revision += count;
    }

    /// Says that `resource` is served, and how many bytes of its history to keep if not the usual amount.
    pub fn open(&self, resource: &Arc<str>, history_limit: Option<usize>) {
        let mut state = self.0.write();
        let collection = state.collection(resource);
        (collection.is_closed, collection.history.limit) = (false, history_limit);
    }

    /// Says that `resource` is no longer served. Its history is freed once its watchers have read it and left.
    pub fn close(&self, resource: &Arc<str>) {
        let mut state = self.0.write();
        state.collection(resource).is_closed = true;
        state.free_if_abandoned(resource);
    }
}
