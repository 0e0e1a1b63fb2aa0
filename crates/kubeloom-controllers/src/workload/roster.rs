//! Running totals of each owner's pods, so that a look at an owner costs the same however many it has.

use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::status::Status;
use kubeloom_api::view::Unfit;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Change, Key, Object};

use super::{OwnerKind, Pod};

/// What a controller keeps up to date about one owner's pods. A changed pod leaves and its new version enters.
pub trait Census: Default {
    /// An error leaves the census as it was.
    fn enter(&mut self, pod: &Pod) -> Result<(), Unfit>;
    /// Undoes the [`Self::enter`] of the same version.
    fn leave(&mut self, pod: &Pod) -> Result<(), Unfit>;
}

/// A census for each owner of one kind.
///
/// Every change is announced before the next look begins, so a census never lacks its controller's earlier writes.
#[derive(Clone)]
pub struct Rosters<C> {
    kind: &'static OwnerKind,
    by_owner: HashMap<Identity, Roster<C>>,
    nobody: C,
}

/// An owner's namespace and uid: a reference from another namespace does not count.
type Identity = (CompactString, CompactString);

#[derive(Clone, Default)]
struct Roster<C> {
    members: usize,
    census: C,
    /// The members that could not enter it, and why.
    misfits: BTreeMap<Key, Status>,
}

impl<C: Census> Rosters<C> {
    pub fn new(kind: &'static OwnerKind) -> Self {
        Self { kind, by_owner: HashMap::default(), nobody: C::default() }
    }

    pub fn observe(&mut self, change: &Change) -> Result<(), Unfit> {
        if &*change.latest().resource != PODS {
            return Ok(());
        }
        let kind = self.kind;
        let owner_of = |pod: &Object| Some((pod.namespace().into(), kind.controller_of(pod)?.uid.clone()));
        if let Some(pod) = change.old()
            && let Some(owner) = owner_of(pod)
            && let Some(roster) = self.by_owner.get_mut(&owner)
        {
            if roster.misfits.remove(&pod.key).is_none() {
                roster.census.leave(&Pod::of(pod)?)?;
            }
            roster.members -= 1;
            if roster.members == 0 {
                self.by_owner.remove(&owner);
            }
        }
        if let Some(pod) = change.current()
            && let Some(owner) = owner_of(pod)
        {
            let roster = self.by_owner.entry(owner).or_default();
            if let Err(unfit) = Pod::of(pod).and_then(|pod| roster.census.enter(&pod)) {
                roster.misfits.insert(pod.key.clone(), unfit.into());
            }
            roster.members += 1;
        }
        Ok(())
    }

    /// An error while one of `owner`'s pods cannot be read, since the counts would be short.
    pub fn of(&self, owner: &Object) -> Result<&C, Status> {
        let Some(roster) = self.by_owner.get(&identity(owner)) else { return Ok(&self.nobody) };
        roster.misfits.values().next().map_or(Ok(&roster.census), |misfit| Err(misfit.clone()))
    }

    /// For making notes in, not for counting by. None if `owner` has no pods.
    pub fn of_mut(&mut self, owner: &Object) -> Option<&mut C> {
        self.by_owner.get_mut(&identity(owner)).map(|roster| &mut roster.census)
    }
}

fn identity(owner: &Object) -> Identity {
    (owner.namespace().into(), owner.uid.clone())
}
