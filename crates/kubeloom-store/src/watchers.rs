//! The open watches of one resource, filed by what they select, so that a change wakes only those that it may concern.

use std::collections::VecDeque;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::change::Change;
use crate::history::{Expired, History};
use crate::record::Record;
use crate::selector::Selector;
use crate::term::{Digest, Term, digest};

#[derive(Default)]
pub(crate) struct Watchers {
    /// By a namespace and a term that all of a watcher's objects have. Either may be left open.
    by_anchor: HashMap<Digest, Vec<Arc<Watcher>>>,
    /// The paths of the fields that watchers are filed by.
    fields: Vec<CompactString>,
}

/// It holds no changes, only where in the shared history its own are.
pub(crate) struct Watcher {
    anchors: Vec<Digest>,
    unread: Mutex<VecDeque<Run>>,
    pub woken: Notify,
}

/// The changes after one revision, up to another.
struct Run {
    after: u64,
    until: u64,
}

impl Watchers {
    /// A watcher that has yet to read all that `history` has after `revision`.
    pub fn add(&mut self, selector: &Selector, revision: u64, history: &History) -> Arc<Watcher> {
        let terms = match selector.choices().into_iter().next() {
            Some(terms) => terms.into_iter().map(Some).collect(),
            None => vec![None],
        };
        if let Some(Some(Term::Field(path, _))) = terms.first()
            && !self.fields.iter().any(|known| known == path)
        {
            self.fields.push((*path).into());
        }
        let backlog = Run { after: revision, until: history.end() };
        let watcher = Arc::new(Watcher {
            anchors: terms.into_iter().map(|term| digest((selector.scope(), term))).collect(),
            unread: Mutex::new((backlog.after < backlog.until).then_some(backlog).into_iter().collect()),
            woken: Notify::new(),
        });
        for anchor in &watcher.anchors {
            self.by_anchor.entry(*anchor).or_default().push(Arc::clone(&watcher));
        }
        watcher
    }

    pub fn remove(&mut self, watcher: &Arc<Watcher>) {
        for anchor in &watcher.anchors {
            let Some(alike) = self.by_anchor.get_mut(anchor) else { continue };
            alike.retain(|other| !Arc::ptr_eq(other, watcher));
            if alike.is_empty() {
                self.by_anchor.remove(anchor);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_anchor.is_empty()
    }

    /// Tells of the `change` that is about to follow `history`.
    pub fn wake(&self, change: &Change<Record>, history: &History) {
        if self.is_empty() {
            return;
        }
        let own = Some(change.latest().namespace()).filter(|namespace| !namespace.is_empty());
        let tell = |term: Option<Term<'_>>| {
            let anchors = [""].into_iter().chain(own).map(|namespace| digest((namespace, term)));
            for watcher in anchors.filter_map(|anchor| self.by_anchor.get(&anchor)).flatten() {
                watcher.note(change.revision, history);
            }
        };
        tell(None);
        for version in change.old().into_iter().chain(change.current()) {
            version.visit_terms(&self.fields, |term| tell(Some(term)));
        }
    }

    /// The revisions from which the watchers that are behind will read on.
    pub fn places(&self) -> impl Iterator<Item = u64> {
        self.by_anchor.values().flatten().filter_map(|watcher| Some(watcher.unread.lock().front()?.after))
    }
}

impl Watcher {
    pub fn is_behind(&self) -> bool {
        !self.unread.lock().is_empty()
    }

    pub fn skip(&self) {
        self.unread.lock().clear();
    }

    /// Takes up to `limit` of its changes.
    pub fn read(&self, history: &History, limit: usize) -> Result<Vec<Change<Record>>, Expired> {
        let (mut unread, mut changes) = (self.unread.lock(), Vec::new());
        while changes.len() < limit
            && let Some(run) = unread.front_mut()
        {
            let own = history.after(run.after)?.take_while(|change| change.revision <= run.until);
            changes.extend(own.take(limit - changes.len()).cloned());
            match changes.last().filter(|last| changes.len() == limit && last.revision < run.until) {
                Some(last) => run.after = last.revision,
                None => drop(unread.pop_front()),
            }
        }
        Ok(changes)
    }

    fn note(&self, revision: u64, history: &History) {
        let mut unread = self.unread.lock();
        let has_expired = unread.front().is_some_and(|run| !history.reaches_back_to(run.after));
        match unread.back_mut() {
            // One that has expired will read nothing more, so its runs need not grow in number.
            Some(last) if last.until >= history.end() || has_expired => last.until = revision,
            Some(_) => unread.push_back(Run { after: revision - 1, until: revision }),
            None => {
                unread.push_back(Run { after: revision - 1, until: revision });
                self.woken.notify_one();
            }
        }
    }
}
