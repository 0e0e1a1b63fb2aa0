//! The garbage collector: deletes objects whose owners are gone, and carries out foreground and orphaning deletes.
//!
//! It keeps no graph. A reference names its owner's key, and the store indexes dependents by their owner's uid.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::{Client, DeleteOptions, Preconditions, Reader};
use kubeloom_kinds::resources::{EVENTS, NAMESPACES};
use kubeloom_kinds::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};
use kubeloom_store::{Change, Key, Object, Owner};
use serde_json::Value;

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::events::Recorder;
use crate::metadata::{disown, lift_finalizer, retain};

pub struct GarbageCollector {
    events: Recorder,
    /// The dependents that are woken because an owner has gone, which need not be sought in other namespaces.
    bereft: HashSet<Key>,
}

/// What a reference to an owner leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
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
enum Verdict {
    Keep,
    /// It stays for the owners that are present, and loses its references to the others.
    Prune,
    Delete,
    /// An owner waits for it, and so for whatever it owns in turn.
    DeleteAwaited,
    /// It cannot be judged until an owner's kind is served.
    Defer,
}

fn judge(owners: &[Standing]) -> Verdict {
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
fn pending_propagation(owner: &Object) -> Option<Propagation> {
    owner.deleting.and_then(|_| requested_propagation(owner))
}

fn requested_propagation(owner: &Object) -> Option<Propagation> {
    [(ORPHAN_FINALIZER, Propagation::Orphan), (FOREGROUND_FINALIZER, Propagation::Foreground)]
        .into_iter()
        .find_map(|(finalizer, propagation)| owner.has_finalizer(finalizer).then_some(propagation))
}

fn awaits_dependents(owner: &Object) -> bool {
    pending_propagation(owner) == Some(Propagation::Foreground)
}

#[async_trait(?Send)]
impl Controller for GarbageCollector {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (old, new, object) = (change.old(), change.current(), change.latest());
        if &*object.resource == EVENTS {
            return Ok(());
        }
        let [was, is] = [old, new].map(|version| version.and_then(|version| pending_propagation(version)));
        if new.is_none() || (is != was && is == Some(Propagation::Foreground)) {
            for dependent in self.dependents(reader, object) {
                wake.object(&dependent);
                self.bereft.extend(new.is_none().then(|| dependent.key.clone()));
            }
        }
        let [before, after] = [old, new].map(|version| version.map_or(&[][..], |version| &version.owners));
        if (is != was && is.is_some()) || (before != after && !after.is_empty()) {
            wake.object(object);
        }
        for reference in before.iter().filter(|reference| reference.block_owner_deletion && !after.contains(reference))
        {
            if let Ok(owner) = self.owner(reader, object, reference)
                && awaits_dependents(&owner)
            {
                wake.object(&owner);
            }
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let is_bereft = self.bereft.remove(key);
        if let Some(object) = client.get(resource, key) {
            match pending_propagation(&object) {
                Some(Propagation::Orphan) => self.orphan_dependents(client, &object).await?,
                Some(_) => self.release_if_unblocked(client, &object).await?,
                None if object.deleting.is_none() => self.collect(client, &object, is_bereft).await?,
                None => {}
            }
        }
        Ok(Next::OnChange)
    }
}

impl GarbageCollector {
    pub fn new() -> Self {
        Self { events: Recorder::new("garbage-collector-controller"), bereft: HashSet::new() }
    }

    fn dependents(&self, reader: &Reader, owner: &Object) -> Vec<Arc<Object>> {
        reader.dependents(&owner.uid)
    }

    /// The object that `reference` names. One in another namespace than its dependent's counts as absent.
    fn owner(&self, reader: &Reader, dependent: &Object, reference: &Owner) -> Result<Arc<Object>, Standing> {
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

    /// Warns if the owner that `reference` names is in a namespace from which it cannot own `dependent`.
    async fn warn_if_elsewhere(&mut self, client: &Client, dependent: &Object, reference: &Owner) {
        let (Owner { api_version, kind, name, uid, .. }, namespace) = (reference, dependent.namespace());
        let (catalog, client) = (client.catalog(), client);
        let Some(resource) = catalog.of_kind(api_version, kind).filter(|it| it.info.namespaced) else { return };
        let namesake = |other: &Arc<Object>| client.get(&resource.stored_as, &Key::new(other.name(), name));
        if client.list(NAMESPACES, "").iter().filter_map(namesake).any(|owner| owner.uid == *uid) {
            let owner = format!("[{api_version}/{kind}, namespace: {namespace}, name: {name}, uid: {uid}]");
            let message = format_args!("ownerRef {owner} does not exist in namespace {namespace:?}");
            self.events.warning(client, dependent, "OwnerRefInvalidNamespace", message).await;
        }
    }

    async fn collect(&mut self, client: &Client, object: &Object, is_bereft: bool) -> Result<(), Status> {
        let standing = |reference| match self.owner(client, object, reference) {
            Ok(owner) if awaits_dependents(&owner) => Standing::Waiting,
            Ok(_) => Standing::Present,
            Err(standing) => standing,
        };
        let standings: Vec<_> = object.owners.iter().map(standing).collect();
        for (reference, standing) in object.owners.iter().zip(&standings) {
            if !is_bereft && matches!(standing, Standing::Absent | Standing::Unaddressable) {
                self.warn_if_elsewhere(client, object, reference).await;
            }
        }
        let by_default = requested_propagation(object).unwrap_or(Propagation::Background);
        match judge(&standings) {
            Verdict::Keep => Ok(()),
            // Failing brings it back with backoff, by which time the kind may have been defined.
            Verdict::Defer => Err(Status::new(Reason::NotFound, "the kind of one of its owners is not served")),
            Verdict::Prune => {
                let present = object.owners.iter().zip(&standings).filter(|(_, found)| **found == Standing::Present);
                let uids: Vec<_> = present.map(|(owner, _)| owner.uid.as_str()).collect();
                let stays = |reference: &Value| uids.contains(&reference["uid"].text());
                unless_gone(client.edit(object, |it| retain(it.field("metadata"), "ownerReferences", stays)).await)
            }
            Verdict::Delete => self.delete(client, object, by_default).await,
            Verdict::DeleteAwaited => match self.dependents(client, object).as_slice() {
                [] => self.delete(client, object, by_default).await,
                // In a cycle each would wait for the next for ever, so this one stops blocking its owners.
                dependents if dependents.iter().any(|dependent| awaits_dependents(dependent)) => {
                    let unblocked = client.edit(object, unblock_owners).await?;
                    self.delete(client, &unblocked, Propagation::Foreground).await
                }
                _ => self.delete(client, object, Propagation::Foreground).await,
            },
        }
    }

    /// Deletes only the version that was judged, since a later one may have a new owner.
    async fn delete(&self, client: &Client, object: &Object, propagation: Propagation) -> Result<(), Status> {
        let preconditions = Preconditions { uid: None, resource_version: Some(object.revision.to_string()) };
        let options = DeleteOptions { propagation: Some(propagation), grace_period: None, preconditions };
        client.delete(object, options).await.map(drop)
    }

    async fn orphan_dependents(&self, client: &Client, owner: &Object) -> Result<(), Status> {
        for dependent in self.dependents(client, owner) {
            unless_gone(client.edit(&dependent, |dependent| disown(dependent.field("metadata"), owner)).await)?;
        }
        lift_finalizer(client, owner, ORPHAN_FINALIZER).await
    }

    async fn release_if_unblocked(&self, client: &Client, owner: &Object) -> Result<(), Status> {
        let blocks = |reference: &Owner| reference.block_owner_deletion && reference.uid == owner.uid;
        if self.dependents(client, owner).iter().any(|dependent| dependent.owners.iter().any(blocks)) {
            return Ok(());
        }
        lift_finalizer(client, owner, FOREGROUND_FINALIZER).await
    }
}

fn unblock_owners(object: &mut Value) {
    for reference in object.field("metadata").field("ownerReferences").items_mut() {
        if reference["blockOwnerDeletion"].flag() {
            reference.set("blockOwnerDeletion", false);
        }
    }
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
