//! What an object's owner references lead to, and what follows from that.

use std::sync::Arc;

use kubeloom_apiserver::Reader;
use kubeloom_kinds::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};
use kubeloom_store::{Key, Object, Owner};

/// What a reference to an owner leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Present,
    /// The owner is being deleted in the foreground.
    Waiting,
    Absent,
    /// Its kind is not served, so nobody can say whether it exists.
    Unserved,
    /// A cluster-scoped object names a namespaced owner, and so no one object.
    Unaddressable,
}

/// What becomes of a dependent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Keep,
    /// It stays for the owners that are present, and loses its references to the others.
    Prune,
    Delete,
    /// An owner waits for it, and so for whatever it owns in turn.
    DeleteAwaited,
    /// It cannot be judged until an owner's kind is served.
    Defer,
}

pub fn judge(owners: &[Standing]) -> Verdict {
    let any = |standing| owners.contains(&standing);
    if any(Standing::Unaddressable) || owners.iter().all(|owner| *owner == Standing::Present) {
        Verdict::Keep
    } else if any(Standing::Unserved) {
        Verdict::Defer
    } else if any(Standing::Present) {
        Verdict::Prune
    } else if any(Standing::Waiting) {
        Verdict::DeleteAwaited
    } else {
        Verdict::Delete
    }
}

/// How a deleted owner's dependents have yet to be dealt with, before it can go.
pub fn pending_propagation(owner: &Object) -> Option<Propagation> {
    owner.deleting.and_then(|_| requested_propagation(owner))
}

pub fn requested_propagation(owner: &Object) -> Option<Propagation> {
    [(ORPHAN_FINALIZER, Propagation::Orphan), (FOREGROUND_FINALIZER, Propagation::Foreground)]
        .into_iter()
        .find_map(|(finalizer, propagation)| owner.has_finalizer(finalizer).then_some(propagation))
}

pub fn awaits_dependents(owner: &Object) -> bool {
    pending_propagation(owner) == Some(Propagation::Foreground)
}

/// The object that `reference` names. One in another namespace than its dependent's counts as absent.
pub fn owner(reader: &Reader, dependent: &Object, reference: &Owner) -> Result<Arc<Object>, Standing> {
    let catalog = reader.catalog();
    let resource = catalog.of_kind(&reference.api_version, &reference.kind).ok_or(Standing::Unserved)?;
    let namespace = match dependent.namespace() {
        _ if !resource.info.namespaced => "",
        "" => return Err(Standing::Unaddressable),
        own => own,
    };
    let found = reader.get(&resource.stored_as, &Key::new(namespace, &reference.name));
    found.filter(|owner| owner.uid == reference.uid).ok_or(Standing::Absent)
}

/// Of each of `dependent`'s owners, in order.
pub fn standings(reader: &Reader, dependent: &Object) -> Vec<Standing> {
    let standing = |reference| match owner(reader, dependent, reference) {
        Ok(owner) if awaits_dependents(&owner) => Standing::Waiting,
        Ok(_) => Standing::Present,
        Err(standing) => standing,
    };
    dependent.owners.iter().map(standing).collect()
}

#[cfg(test)]
mod tests {
    use super::Standing::*;
    use super::*;

    #[test]
    fn a_dependent_goes_only_when_no_owner_can_be_present() {
        let cases: [(&[Standing], Verdict); 9] = [
            (&[], Verdict::Keep),
            (&[Present, Present], Verdict::Keep),
            (&[Absent, Present], Verdict::Prune),
            (&[Waiting, Present], Verdict::Prune),
            (&[Absent, Absent], Verdict::Delete),
            (&[Absent, Waiting], Verdict::DeleteAwaited),
            (&[Absent, Unserved], Verdict::Defer),
            (&[Absent, Present, Unserved], Verdict::Defer),
            (&[Absent, Unaddressable], Verdict::Keep),
        ];
        for (owners, verdict) in cases {
            assert_eq!(judge(owners), verdict, "{owners:?}");
        }
    }
}
