//! The garbage collector: deletes objects whose owners are gone, and carries out foreground and orphaning deletes.
//!
//! It keeps no graph. A reference names its owner's key, and the store indexes dependents by their owner's uid.

mod verdict;

use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::Value;
use kubeloom_apiserver::{Client, DeleteOptions, Preconditions, Reader};
use kubeloom_kinds::resources::PODS;
use kubeloom_kinds::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};
use kubeloom_store::{Change, Key, Object, Owner, Term, UID};

use verdict::{
    Standing, Verdict, awaits_dependents, judge, owner, pending_propagation, requested_propagation, standings,
};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::events::Recorder;
use crate::metadata::{disown, lift_finalizer, retain};
use crate::views::PodView;

#[derive(Clone)]
pub struct GarbageCollector {
    events: Recorder,
    /// The dependents that are woken because an owner has gone, which need not be sought in other namespaces.
    bereft: HashSet<Key>,
    /// By the uid of an owner that is being deleted in the foreground, the dependents that were last found to block it.
    blockers: HashMap<CompactString, Vec<(Arc<str>, Key)>>,
}

#[async_trait(?Send)]
impl Controller for GarbageCollector {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (old, new, object) = (change.old(), change.current(), change.latest());
        let [was, is] = [old, new].map(|version| version.and_then(|version| pending_propagation(version)));
        if was != is {
            self.blockers.remove(&object.uid);
        }
        if new.is_none() || (is != was && is == Some(Propagation::Foreground)) {
            for dependent in reader.dependents(&object.uid) {
                wake.object(&dependent);
                self.bereft.extend(new.is_none().then(|| dependent.key.clone()));
            }
        }
        let [before, after] = [old, new].map(|version| version.map_or(&[][..], |version| &version.owners));
        let was_found_marked = old.is_none() && object.deleting.is_some();
        if was_found_marked || (is != was && is.is_some()) || (before != after && !after.is_empty()) {
            wake.object(object);
        }
        for reference in before.iter().filter(|it| it.block_owner_deletion && !after.contains(it)) {
            if let Ok(owner) = owner(reader, object, reference)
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
                Some(Propagation::Orphan) => orphan_dependents(client, &object).await?,
                Some(_) if self.is_blocked(client, &object) => {}
                Some(_) => lift_finalizer(client, &object, FOREGROUND_FINALIZER).await?,
                None if object.deleting.is_none() => self.collect(client, &object, is_bereft).await?,
                None if resource == PODS => finish_removal(client, &object).await?,
                None => {}
            }
        }
        Ok(Next::OnChange)
    }
}

impl GarbageCollector {
    pub fn new() -> Self {
        Self {
            events: Recorder::new("garbage-collector-controller"),
            bereft: HashSet::default(),
            blockers: HashMap::default(),
        }
    }

    /// One blocker is enough to know, so the dependents are listed again only when all that were found have gone.
    fn is_blocked(&mut self, reader: &Reader, owner: &Object) -> bool {
        let blocks = |it: &Arc<Object>| it.owners.iter().any(|own| own.block_owner_deletion && own.uid == owner.uid);
        let known = self.blockers.entry(owner.uid.clone()).or_default();
        while known.pop_if(|(resource, key)| !reader.get(resource, key).as_ref().is_some_and(blocks)).is_some() {}
        if known.is_empty() {
            let found = reader.dependents(&owner.uid).into_iter().filter(blocks);
            known.extend(found.map(|dependent| (Arc::clone(&dependent.resource), dependent.key.clone())));
        }
        !known.is_empty()
    }

    /// Warns if the owner that `reference` names is in a namespace from which it cannot own `dependent`.
    async fn warn_if_elsewhere(&mut self, client: &Client, dependent: &Object, reference: &Owner) {
        let (Owner { api_version, kind, name, uid, .. }, namespace) = (reference, dependent.namespace());
        let catalog = client.catalog();
        let Some(resource) = catalog.of_kind(api_version, kind).filter(|it| it.info.namespaced) else { return };
        if client.find(&resource.stored_as, "", Term::Field(UID, uid)).iter().any(|owner| owner.name() == name) {
            let owner = format!("[{api_version}/{kind}, namespace: {namespace}, name: {name}, uid: {uid}]");
            let message = format_args!("ownerRef {owner} does not exist in namespace {namespace:?}");
            self.events.warning(client, dependent, "OwnerRefInvalidNamespace", message).await;
        }
    }

    async fn collect(&mut self, client: &Client, object: &Object, is_bereft: bool) -> Result<(), Status> {
        let standings = standings(client, object);
        for (reference, standing) in object.owners.iter().zip(&standings) {
            if !is_bereft && matches!(standing, Standing::Absent | Standing::Unaddressable) {
                self.warn_if_elsewhere(client, object, reference).await;
            }
        }
        carry_out(client, object, &standings).await
    }
}

/// Deals with `object` now as the collector would in its turn.
pub async fn collect(client: &Client, object: &Object) -> Result<(), Status> {
    carry_out(client, object, &standings(client, object)).await
}

async fn carry_out(client: &Client, object: &Object, standings: &[Standing]) -> Result<(), Status> {
    let by_default = requested_propagation(object).unwrap_or(Propagation::Background);
    match judge(standings) {
        Verdict::Keep => Ok(()),
        // Failing brings it back with backoff, by which time the kind may have been defined.
        Verdict::Defer => Err(Status::new(Reason::NotFound, "the kind of one of its owners is not served")),
        Verdict::Prune => {
            let present = object.owners.iter().zip(standings).filter(|(_, found)| **found == Standing::Present);
            let uids: Vec<_> = present.map(|(owner, _)| owner.uid.as_str()).collect();
            let stays = |reference: &Value| uids.contains(&reference["uid"].text());
            unless_gone(client.edit(object, |it| retain(it.field("metadata"), "ownerReferences", stays)).await)
        }
        Verdict::Delete => delete(client, object, by_default).await,
        Verdict::DeleteAwaited => match client.dependents(&object.uid).as_slice() {
            [] => delete(client, object, by_default).await,
            // In a cycle each would wait for the next for ever, so this one stops blocking its owners.
            dependents if dependents.iter().any(|dependent| awaits_dependents(dependent)) => {
                let unblocked = client.edit(object, unblock_owners).await?;
                delete(client, &unblocked, Propagation::Foreground).await
            }
            _ => delete(client, object, Propagation::Foreground).await,
        },
    }
}

/// Deletes only the version that was judged, since a later one may have a new owner.
async fn delete(client: &Client, object: &Object, propagation: Propagation) -> Result<(), Status> {
    let preconditions = Preconditions { uid: None, resource_version: Some(object.revision.to_string()) };
    let options = DeleteOptions { propagation: Some(propagation), grace_period: None, preconditions };
    client.delete(object, options).await.map(drop)
}

async fn orphan_dependents(client: &Client, owner: &Object) -> Result<(), Status> {
    for dependent in client.dependents(&owner.uid) {
        unless_gone(client.edit(&dependent, |dependent| disown(dependent.field("metadata"), owner)).await)?;
    }
    lift_finalizer(client, owner, ORPHAN_FINALIZER).await
}

/// Removes a marked pod that nothing holds. A data folder may have one, from a release whose removals took two commits.
async fn finish_removal(client: &Client, pod: &Object) -> Result<(), Status> {
    if pod.finalizers.is_empty() && pod.view::<PodView>()?.deletion_grace == 0 {
        unless_gone(client.delete(pod, DeleteOptions::default()).await)?;
    }
    Ok(())
}

fn unblock_owners(object: &mut Value) {
    for reference in object.field("metadata").field("ownerReferences").items_mut() {
        if reference["blockOwnerDeletion"].flag() {
            reference.set("blockOwnerDeletion", false);
        }
    }
}
