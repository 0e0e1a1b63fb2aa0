//! Running totals of each owner's pods, so that a look at an owner costs the same however many it has.

use std::collections::HashMap;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Change, Object};

use super::OwnerKind;

/// What a controller keeps up to date about one owner's pods. A changed pod leaves and its new version enters.
pub trait Census: Default {
    fn enter(&mut self, pod: &Arc<Object>);
    /// Undoes the [`Self::enter`] of the same version.
    fn leave(&mut self, pod: &Arc<Object>);
}

/// A census for each owner of one kind.
///
/// Every change is announced before the next look begins, so a census never lacks its controller's earlier writes.
pub struct Rosters<C> {
    kind: &'static OwnerKind,
    by_owner: HashMap<Identity, Roster<C>>,
    nobody: C,
}

/// An owner's namespace and uid: a reference from another namespace does not count.
type Identity = (CompactString, CompactString);

#[derive(Default)]
struct Roster<C> {
    members: usize,
    census: C,
}

impl<C: Census> Rosters<C> {
    pub fn new(kind: &'static OwnerKind) -> Self {
        Self { kind, by_owner: HashMap::new(), nobody: C::default() }
    }

    pub fn observe(&mut self, change: &Change) {
        if &*change.latest().resource != PODS {
            return;
        }
        let kind = self.kind;
        let owner_of = |pod: &Object| Some((pod.namespace().into(), kind.controller_of(pod)?.uid.clone()));
        if let Some(pod) = change.old()
            && let Some(owner) = owner_of(pod)
            && let Some(roster) = self.by_owner.get_mut(&owner)
        {
            roster.census.leave(pod);
            roster.members -= 1;
            if roster.members == 0 {
                self.by_owner.remove(&owner);
            }
        }
        if let Some(pod) = change.current()
            && let Some(owner) = owner_of(pod)
        {
            let roster = self.by_owner.entry(owner).or_default();
            roster.census.enter(pod);
            roster.members += 1;
        }
    }

    pub fn of(&self, owner: &Object) -> &C {
        self.by_owner.get(&identity(owner)).map_or(&self.nobody, |roster| &roster.census)
    }

    /// None if `owner` has no pods.
    pub fn of_mut(&mut self, owner: &Object) -> Option<&mut C> {
        self.by_owner.get_mut(&identity(owner)).map(|roster| &mut roster.census)
    }
}

fn identity(owner: &Object) -> Identity {
    (owner.namespace().into(), owner.uid.clone())
}
