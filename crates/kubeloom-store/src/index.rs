//! From terms to the keys of the objects that have them.

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::key::Key;

use crate::record::Record;
use crate::term::{Digest, Term, digest};

/// It holds keys, so a new version that keeps its terms costs it no write.
#[derive(Clone, Default)]
pub(crate) struct Index {
    keys: Arc<HashMap<Digest, BTreeSet<Key>>>,
    /// The paths of the fields that somebody has asked for.
    fields: Vec<CompactString>,
}

impl Index {
    pub fn get(&self, term: Term<'_>) -> Option<&BTreeSet<Key>> {
        self.keys.get(&digest(term))
    }

    pub fn covers(&self, term: Term<'_>) -> bool {
        !matches!(term, Term::Field(path, _) if !self.fields.iter().any(|known| known == path))
    }

    /// Begins to cover the field at `path`. `records` are all that there are, and the digests of some are `known` by
    /// their revisions.
    pub fn cover<'a>(&mut self, path: &str, records: impl Iterator<Item = &'a Record>, known: &HashMap<u64, Digest>) {
        if self.covers(Term::Field(path, "")) {
            return;
        }
        self.fields.push(path.into());
        let all = Arc::make_mut(&mut self.keys);
        for record in records {
            let digest = known.get(&record.revision).copied().unwrap_or_else(|| field_digest(record, path));
            all.entry(digest).or_default().insert(record.key.clone());
        }
    }

    pub fn replace(&mut self, key: &Key, old: Option<&Record>, new: Option<&Record>) {
        if old.zip(new).is_some_and(|(old, new)| old.has_terms_of(new, &self.fields)) {
            return;
        }
        let [old, new] = [old, new].map(|version| {
            let mut digests = Vec::with_capacity(16);
            version.inspect(|record| record.visit_terms(&self.fields, |term| digests.push(digest(term))));
            digests.sort_unstable();
            digests
        });
        if old == new {
            return;
        }
        let all = Arc::make_mut(&mut self.keys);
        for lost in old.iter().filter(|term| new.binary_search(term).is_err()) {
            if all.get_mut(lost).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                all.remove(lost);
            }
        }
        for gained in new.iter().filter(|term| old.binary_search(term).is_err()) {
            all.entry(*gained).or_default().insert(key.clone());
        }
    }
}

pub(crate) fn field_digest(record: &Record, path: &str) -> Digest {
    digest(Term::Field(path, &record.field(path)))
}
