//! Which objects a run has changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::user::service_account_in;
use kubeloom_kinds::resources::{EVENTS, LEASES, PODS};
use kubeloom_store::{Author, Change, Key, Object, Store};
use parking_lot::Mutex;
use tokio::time::Instant;

/// A resource, and a key in it.
pub type Place = (Arc<str>, Key);

/// It holds only what has changed, so a run costs nothing for the objects that it leaves alone.
#[derive(Default)]
pub struct Journal {
    touched: BTreeMap<Place, Touched>,
    /// The latest version of each object that the run has made, by its uid.
    made: HashMap<CompactString, Arc<Object>>,
    /// How many changes there have been, but for Events.
    pub changes: u64,
    /// How many of them controllers have made, and when the last of those was.
    pub controllers_changes: u64,
    pub controllers_last: Option<Instant>,
    /// The first change of each request that is still under way.
    by_request: HashMap<u64, Change>,
    /// The uids of a CronJob's Jobs and their pods, which depend on how long a run takes.
    periodic: HashSet<CompactString>,
}

#[derive(Clone)]
pub struct Touched {
    /// What the run found there.
    pub before: Option<Arc<Object>>,
    /// One that has outlived its time to live stays as it last was, lest the wait for the end state hide it.
    pub after: Option<Arc<Object>>,
    /// Whether a client has written it, and not the controllers alone.
    pub is_requested: bool,
    /// Whether it is a pod whose node a client has chosen.
    pub is_placed: bool,
    has_expired: bool,
}

impl Journal {
    pub fn follow(store: &Store) -> Arc<Mutex<Self>> {
        let journal = Arc::new(Mutex::new(Self::default()));
        let follower = Arc::downgrade(&journal);
        store.audit(move |change, author| follower.upgrade().map(|it| it.lock().enter(change, author)).is_some());
        journal
    }

    /// What the run has changed, and what it has made. It is a copy, since every write waits for the journal.
    pub fn contents(&self) -> (BTreeMap<Place, Touched>, Vec<Arc<Object>>) {
        (self.touched.clone(), self.made.values().cloned().collect())
    }

    /// Whether a client has written `object`.
    pub fn is_requested(&self, object: &Object) -> bool {
        self.touched.get(&(Arc::clone(&object.resource), object.key.clone())).is_some_and(|it| it.is_requested)
    }

    /// What the request with this serial number has stored. It tells only once.
    pub fn take_change_of(&mut self, request: u64) -> Option<Change> {
        self.by_request.remove(&request)
    }

    fn enter(&mut self, change: &Change, author: Author<'_>) {
        let object = change.latest();
        if &*object.resource == EVENTS {
            return;
        }
        // The rest of a request's changes are the API server's own, as to the Endpoints of a Service that is deleted.
        let first = author.request.map(|request| self.by_request.entry(request).or_insert_with(|| change.clone()));
        let is_requested = first.is_some_and(|first| first.latest().resource == object.resource);
        self.changes += 1;
        if author.request.is_none() && &*object.resource != LEASES {
            (self.controllers_changes, self.controllers_last) = (self.controllers_changes + 1, Some(Instant::now()));
        }
        if change.old().is_none() || self.made.contains_key(&object.uid) {
            self.made.insert(object.uid.clone(), Arc::clone(object));
        }
        let is_by = |controller| {
            author.request.is_none() && service_account_in(author.user) == Some(("kube-system", controller))
        };
        let is_scheduled = is_by("cronjob-controller") && object.controller().is_some();
        if is_scheduled || object.controller().is_some_and(|owner| self.periodic.contains(&owner.uid)) {
            self.periodic.insert(object.uid.clone());
        }
        if !self.periodic.contains(&object.uid) {
            self.touch(change, is_requested, is_by("ttl-after-finished-controller"));
        }
    }

    fn touch(&mut self, change: &Change, is_requested: bool, expires: bool) {
        let (object, old) = (change.latest(), change.old());
        let touched = self.touched.entry((Arc::clone(&object.resource), object.key.clone())).or_insert_with(|| {
            Touched { before: old.cloned(), after: old.cloned(), is_requested, is_placed: false, has_expired: false }
        });
        let has_node = |pod: &Arc<Object>| &*pod.resource == PODS && !pod.field("spec.nodeName").is_empty();
        touched.is_requested |= is_requested;
        touched.is_placed |= is_requested && has_node(object) && !old.is_some_and(has_node);
        touched.has_expired = old.is_some() && (touched.has_expired || expires);
        if !touched.has_expired {
            touched.after = change.current().cloned();
        }
    }
}
