//! The entries of a JSON object.

use std::collections::{BTreeMap, btree_map};
use std::hash::{Hash, Hasher};
use std::iter::Map as Mapped;
use std::sync::Arc;
use std::{fmt, mem, slice, vec};

use compact_str::CompactString;
use either::Either::{self, Left, Right};

use super::Value;

/// Up to here, reading all keys is quicker than a search. Beyond it, adding one must not shift the others.
const FEW: usize = 48;

type Entry = (CompactString, Value);
type Iter<'a> = Either<Pairs<'a>, btree_map::Iter<'a, CompactString, Value>>;
type Pairs<'a> = Mapped<slice::Iter<'a, Entry>, fn(&Entry) -> (&CompactString, &Value)>;

/// Entries in the order of their keys, which its clones share until one of them is changed.
#[derive(Clone, Default)]
pub struct Map(Arc<Entries>);

enum Entries {
    Few {
        sorted: Vec<Entry>,
        /// Has the [`bit`] of each key, and perhaps others. Most fields that validation asks for are absent, and this
        /// says so at once.
        filter: u64,
    },
    Many(BTreeMap<CompactString, Value>),
}

impl Default for Entries {
    fn default() -> Self {
        Self::Few { sorted: Vec::new(), filter: 0 }
    }
}

impl Clone for Entries {
    fn clone(&self) -> Self {
        match self {
            Self::Few { sorted, filter } => {
                // It is copied for a change, which often adds a field or two.
                let mut copy = Vec::with_capacity(sorted.len() + 2);
                copy.extend_from_slice(sorted);
                Self::Few { sorted: copy, filter: *filter }
            }
            Self::Many(tree) => Self::Many(tree.clone()),
        }
    }
}

#[inline]
fn bit(key: &str) -> u64 {
    let letter = |byte: Option<u8>| usize::from(byte.unwrap_or_default());
    1 << ((key.len() * 11 + letter(key.bytes().next()) * 5 + letter(key.bytes().next_back())) % 64)
}

#[inline]
fn position(sorted: &[Entry], filter: u64, key: &str) -> Option<usize> {
    if filter & bit(key) == 0 { None } else { search(sorted, key) }
}

fn search(sorted: &[Entry], key: &str) -> Option<usize> {
    sorted.iter().position(|(own, _)| own.len() == key.len() && own.as_bytes() == key.as_bytes())
}

#[cold]
fn search_many<'a>(tree: &'a BTreeMap<CompactString, Value>, key: &str) -> Option<&'a Value> {
    tree.get(key)
}

/// Whether `one` sorts before `other`. Most keys differ in their first letter, which spares a call of `memcmp`.
#[inline]
fn precedes(one: &str, other: &str) -> bool {
    let [first, second] = [one, other].map(|key| key.bytes().next());
    if first == second { one < other } else { first < second }
}

#[expect(missing_docs, reason = "each does as its namesake of `BTreeMap`")]
impl Map {
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &*self.0 {
            Entries::Few { sorted, .. } => sorted.len(),
            Entries::Many(tree) => tree.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &*self.0 {
            Entries::Few { sorted, filter } => position(sorted, *filter, key).map(|at| &sorted[at].1),
            Entries::Many(tree) => search_many(tree, key),
        }
    }

    #[inline]
    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let at = self.locate(key)?;
        match Arc::make_mut(&mut self.0) {
            Entries::Few { sorted, .. } => Some(&mut sorted[at].1),
            Entries::Many(tree) => tree.get_mut(key),
        }
    }

    pub fn insert(&mut self, key: impl AsRef<str>, value: Value) {
        *self.entry(key.as_ref()) = value;
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let at = self.locate(key)?;
        match Arc::make_mut(&mut self.0) {
            Entries::Few { sorted, .. } => Some(sorted.remove(at).1),
            Entries::Many(tree) => tree.remove(key),
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&CompactString, &mut Value) -> bool) {
        match Arc::make_mut(&mut self.0) {
            Entries::Few { sorted, .. } => sorted.retain_mut(|(key, value)| keep(key, value)),
            Entries::Many(tree) => tree.retain(keep),
        }
    }

    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        match &*self.0 {
            Entries::Few { sorted, .. } => Left(sorted.iter().map(|(key, value)| (key, value))),
            Entries::Many(tree) => Right(tree.iter()),
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&CompactString, &mut Value)> {
        match Arc::make_mut(&mut self.0) {
            Entries::Few { sorted, .. } => Left(sorted.iter_mut().map(|(key, value)| (&*key, value))),
            Entries::Many(tree) => Right(tree.iter_mut()),
        }
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &CompactString> + Clone {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.iter_mut().map(|(_, value)| value)
    }
}

impl Map {
    /// The value of `key` for changing; an absent one is added as null.
    pub fn entry(&mut self, key: &str) -> &mut Value {
        let entries = Arc::make_mut(&mut self.0);
        if let Entries::Few { sorted, .. } = entries
            && sorted.len() >= FEW
        {
            *entries = Entries::Many(mem::take(sorted).into_iter().collect());
        }
        match entries {
            Entries::Few { sorted, filter } => {
                let at = position(sorted, *filter, key).unwrap_or_else(|| {
                    let at = sorted.iter().rposition(|(own, _)| precedes(own, key)).map_or(0, |before| before + 1);
                    sorted.insert(at, (key.into(), Value::Null));
                    *filter |= bit(key);
                    at
                });
                &mut sorted[at].1
            }
            Entries::Many(tree) => tree.entry(key.into()).or_default(),
        }
    }

    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// None if `key` is absent, in which case nothing need be copied; otherwise its place among few.
    #[inline]
    fn locate(&self, key: &str) -> Option<usize> {
        match &*self.0 {
            Entries::Few { sorted, filter } => position(sorted, *filter, key),
            Entries::Many(tree) => tree.contains_key(key).then_some(0),
        }
    }
}

/// Of two entries with one key, the later stands.
impl From<Vec<Entry>> for Map {
    fn from(mut sorted: Vec<Entry>) -> Self {
        if sorted.len() > FEW {
            return Self(Arc::new(Entries::Many(sorted.into_iter().collect())));
        }
        let (mut filter, mut has_repeats) = (0, false);
        for end in 0..sorted.len() {
            let key = sorted[end].0.as_str();
            let at = sorted[..end].iter().rposition(|(own, _)| !precedes(key, own)).map_or(0, |before| before + 1);
            has_repeats |= filter & bit(key) != 0 && at > 0 && sorted[at - 1].0 == key;
            filter |= bit(key);
            if at < end {
                sorted[at..=end].rotate_right(1);
            }
        }
        if has_repeats {
            sorted.reverse();
            sorted.dedup_by(|one, other| one.0 == other.0);
            sorted.reverse();
        }
        Self(Arc::new(Entries::Few { sorted, filter }))
    }
}

impl<K: Into<CompactString>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        Vec::from_iter(entries.into_iter().map(|(key, value)| (key.into(), value))).into()
    }
}

impl<K: AsRef<str>> Extend<(K, Value)> for Map {
    fn extend<I: IntoIterator<Item = (K, Value)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| self.insert(key, value));
    }
}

impl IntoIterator for Map {
    type Item = Entry;
    type IntoIter = Either<vec::IntoIter<Entry>, btree_map::IntoIter<CompactString, Value>>;

    fn into_iter(self) -> Self::IntoIter {
        match Arc::unwrap_or_clone(self.0) {
            Entries::Few { sorted, .. } => Left(sorted.into_iter()),
            Entries::Many(tree) => Right(tree.into_iter()),
        }
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a CompactString, &'a Value);
    type IntoIter = Iter<'a>;

    #[inline]
    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        match (&*self.0, &*other.0) {
            _ if self.is_shared_with(other) => true,
            (Entries::Few { sorted: ours, .. }, Entries::Few { sorted: theirs, .. }) => ours == theirs,
            _ => self.len() == other.len() && self.iter().eq(other),
        }
    }
}

impl Eq for Map {}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|entry| entry.hash(state));
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}
