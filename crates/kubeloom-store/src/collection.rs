//! The objects of one resource, with their index, their recent history and their watchers.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Bound;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use itertools::{Either, Itertools};
use kubeloom_api::key::Key;

use crate::change::Change;
use crate::history::{Expired, History};
use crate::index::Index;
use crate::models::Models;
use crate::object::Object;
use crate::objects::Objects;
use crate::record::Record;
use crate::selector::Selector;
use crate::term::{Digest, NAME, Term};
use crate::watchers::Watchers;

/// Which part of a list is wanted.
#[derive(Clone, Copy)]
pub struct Paging<'a> {
    /// The revision whose state to show, if not the latest.
    pub revision: Option<u64>,
    /// The last key of the page before; empty for the first.
    pub after: &'a str,
    /// The most objects to give.
    pub limit: usize,
}

impl Paging<'_> {
    /// All of it, as it is now.
    pub const WHOLE: Self = Self { revision: None, after: "", limit: usize::MAX };
}

/// Part of a list.
#[derive(Default)]
pub struct Page {
    /// In key order.
    pub records: Vec<Arc<Record>>,
    /// The revision whose state this shows.
    pub revision: u64,
    /// Whether the limit was reached, and the namespace has objects after the last one here, selected or not.
    pub has_more: bool,
    /// How many objects the namespace had at that revision, selected or not.
    pub total: usize,
}

/// What grows with its objects is shared with its forks, until one of them writes to it.
pub(crate) struct Collection {
    pub objects: Arc<Objects>,
    /// The sum of their sizes.
    pub bytes: usize,
    /// How many are stored in each `apiVersion`, of those that say.
    pub versions: HashMap<Arc<str>, usize>,
    by_namespace: Arc<HashMap<CompactString, usize>>,
    index: Index,
    pub history: History,
    pub models: Models,
    pub watchers: Watchers,
    /// Its resource is no longer served, and it stays only until its last watcher has left.
    pub is_closed: bool,
}

impl Collection {
    /// What happened up to `revision` is not known to it.
    pub fn beginning_after(revision: u64) -> Self {
        let (objects, bytes, versions, by_namespace, index, models, watchers, is_closed) = Default::default();
        let history = History::beginning_after(revision);
        Self { objects, bytes, versions, by_namespace, index, history, models, watchers, is_closed }
    }

    /// The same objects and history, with no watchers.
    pub fn fork(&self) -> Self {
        Self {
            objects: Arc::clone(&self.objects),
            versions: self.versions.clone(),
            by_namespace: Arc::clone(&self.by_namespace),
            index: self.index.clone(),
            history: self.history.fork(),
            models: self.models.clone(),
            watchers: Watchers::default(),
            ..*self
        }
    }

    /// Makes `change` part of the present.
    pub fn apply(&mut self, change: &Change) {
        let key = &change.latest().key;
        let [old, new] = [change.old(), change.current()].map(|version| version.map(|object| &**object.record()));
        self.index.replace(key, old, new);
        let objects = Arc::make_mut(&mut self.objects);
        match change.current() {
            Some(new) => objects.insert(new),
            None => objects.remove(key),
        }
        self.bytes = self.bytes + new.map_or(0, Record::size) - old.map_or(0, Record::size);
        recount(Arc::make_mut(&mut self.by_namespace), [old, new].map(|it| Some(it?.namespace().into())));
        recount(&mut self.versions, [old, new].map(|it| it?.stored_version.clone()));
    }

    /// Makes `change` part of the past, and tells those whom it concerns.
    pub fn remember(&mut self, change: Change<Record>) {
        self.watchers.wake(&change, &self.history);
        self.history.push(change, || self.watchers.places());
    }

    pub fn covers(&self, term: Term<'_>) -> bool {
        self.index.covers(term)
    }

    pub fn cover(&mut self, path: &str, known: &HashMap<u64, Digest>) {
        self.index.cover(path, self.objects.all().map(|object| &**object.record()), known);
    }

    /// The objects in `range` that have `term`, which the index covers.
    pub fn find<'a>(&'a self, range: &'a KeyRange, term: Term<'a>) -> impl Iterator<Item = &'a Arc<Object>> {
        let keys = self.index.get(term).into_iter().flat_map(|keys| range.among(keys));
        keys.filter_map(|key| self.objects.get(key)).filter(move |object| object.has(term))
    }

    /// In key order, some of the objects in `range` among which are all that `selector` takes.
    pub fn candidates<'a>(
        &'a self,
        selector: &Selector,
        range: &'a KeyRange,
    ) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
        if let Some(key) = self.only_key(selector) {
            return Either::Left(self.objects.get(&key).filter(|_| range.contains(&key)).into_iter());
        }
        let size =
            |terms: &Vec<Term<'_>>| terms.iter().filter_map(|it| Some(self.index.get(*it)?.len())).sum::<usize>();
        let choices = selector.choices().into_iter().filter(|terms| terms.iter().all(|term| self.covers(*term)));
        // Going through an index takes a look-up for each object, so it has to leave some out. Its sizes are the whole
        // cluster's, and say nothing of one namespace.
        let is_narrow = |terms: &Vec<Term<'_>>| !range.prefix.is_empty() || size(terms) <= self.objects.len() / 2;
        Either::Right(match choices.min_by_key(size).filter(is_narrow) {
            Some(terms) => Either::Left(self.filed_under(&terms, range)),
            None => Either::Right(self.within(range)),
        })
    }

    /// The key of the one object that `selector` can take, if it comes to that.
    pub fn only_key(&self, selector: &Selector) -> Option<Key> {
        let is_one_scope = !selector.scope().is_empty() || self.by_namespace.contains_key("");
        selector.exact(NAME).filter(|_| is_one_scope).map(|name| Key::new(selector.scope(), name))
    }

    /// The objects that have not changed since `revision`, and from the history those that have.
    pub fn page(
        &self,
        hint: &Selector,
        selected: impl Fn(&Record) -> bool,
        revision: u64,
        Paging { after, limit, .. }: Paging<'_>,
    ) -> Result<Page, Expired> {
        let (changes, scope) = (self.history.after(revision)?, KeyRange::of(hint.scope()));
        let (range, was_current) = (scope.after(after), |record: &Record| record.revision <= revision);
        let unchanged = self.candidates(hint, &range).map(|object| object.record());
        let mut records = unchanged.filter(|it| was_current(it) && selected(it)).take(limit).cloned().collect_vec();
        let end = records.last().filter(|_| records.len() == limit).map(|last| last.key.clone());
        let mut total = match hint.scope() {
            "" => self.objects.len(),
            namespace => self.by_namespace.get(namespace).copied().unwrap_or(0),
        };
        let mut last_replaced = None;
        // Newest first, so that the total is always one that the namespace once had.
        for change in changes.rev().filter(|change| scope.contains(&change.latest().key)) {
            total = total + usize::from(change.old().is_some()) - usize::from(change.current().is_some());
            let Some(old) = change.old().filter(|old| was_current(old) && range.contains(&old.key)) else { continue };
            last_replaced = last_replaced.max(Some(&old.key));
            if end.as_ref().is_none_or(|end| old.key < *end) && selected(old) {
                records.push(Arc::clone(old));
            }
        }
        if last_replaced.is_some() {
            records.sort_by(|a, b| a.key.cmp(&b.key));
            records.truncate(limit);
        }
        let has_more = records.last().filter(|_| records.len() == limit).is_some_and(|last| {
            last_replaced > Some(&last.key) || self.within(&range.after(last.key.as_str())).any(|it| was_current(it))
        });
        Ok(Page { records, revision, has_more, total })
    }

    pub fn within<'a>(&'a self, range: &'a KeyRange) -> impl Iterator<Item = &'a Arc<Object>> {
        self.objects.range(range.bounds()).take_while(|object| object.key.as_str().starts_with(&*range.prefix))
    }

    fn filed_under<'a>(
        &'a self,
        terms: &[Term<'_>],
        range: &'a KeyRange,
    ) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
        let sets = terms.iter().filter_map(|term| self.index.get(*term));
        sets.map(|keys| range.among(keys))
            .collect_vec()
            .into_iter()
            .kmerge()
            .dedup()
            .filter_map(|key| self.objects.get(key))
    }
}

/// Moves one object from the first group to the second.
fn recount<K: Eq + Hash>(counts: &mut HashMap<K, usize>, [from, to]: [Option<K>; 2]) {
    if from == to {
        return;
    }
    if let Some((group, count)) = from.and_then(|group| counts.remove_entry(&group)).filter(|(_, count)| *count > 1) {
        counts.insert(group, count - 1);
    }
    if let Some(group) = to {
        *counts.entry(group).or_default() += 1;
    }
}

/// The keys of one namespace, or of all, from some point on.
///
/// Its texts are inline. An empty `String` points at no memory, which makes glibc's `memcmp` many times slower.
pub(crate) struct KeyRange {
    prefix: CompactString,
    after: CompactString,
}

impl KeyRange {
    /// The keys in `namespace`; every key if that is empty.
    pub fn of(namespace: &str) -> Self {
        let prefix = [namespace, "/"].into_iter().filter(|_| !namespace.is_empty()).collect::<CompactString>();
        Self { after: prefix.clone(), prefix }
    }

    /// Only those after `key`.
    fn after(&self, key: &str) -> Self {
        Self { prefix: self.prefix.clone(), after: key.max(&self.after).into() }
    }

    fn bounds(&self) -> (Bound<&str>, Bound<&str>) {
        (Bound::Excluded(&self.after), Bound::Unbounded)
    }

    fn among<'a>(&'a self, keys: &'a BTreeSet<Key>) -> impl Iterator<Item = &'a Key> {
        keys.range::<str, _>(self.bounds()).take_while(|key| key.as_str().starts_with(&*self.prefix))
    }

    fn contains(&self, key: &Key) -> bool {
        key.as_str().starts_with(&*self.prefix) && *key.as_str() > *self.after
    }
}
