//! The objects that name an owner of each kind that a CRD could define.

use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_store::{Change, Key, Object, Owner};

use crate::postings::Postings;

/// An API group and a kind.
pub type GroupKind = (CompactString, CompactString);

/// Each object by its resource and key.
#[derive(Clone, Default)]
pub struct Dependents(Postings<GroupKind, (Arc<str>, Key)>);

/// A CRD's group has a dot, which leaves out the owners of most pods at a glance.
fn owner_kinds(object: &Object) -> impl Iterator<Item = GroupKind> {
    object.owners.iter().filter_map(|Owner { api_version, kind, .. }| {
        let (group, _) = api_version.split_once('/').filter(|(group, _)| group.contains('.'))?;
        Some((group.into(), kind.clone()))
    })
}

impl Dependents {
    pub fn observe(&mut self, change: &Change) {
        let id = || (Arc::clone(&change.latest().resource), change.latest().key.clone());
        for kind in change.old().into_iter().flat_map(|old| owner_kinds(old)) {
            self.0.remove(&kind, &id());
        }
        for kind in change.current().into_iter().flat_map(|new| owner_kinds(new)) {
            self.0.insert(kind, id());
        }
    }

    pub fn of(&self, kind: &GroupKind) -> impl Iterator<Item = &(Arc<str>, Key)> {
        self.0.get(kind)
    }
}
