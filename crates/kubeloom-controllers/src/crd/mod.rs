//! Reports in each CRD's status which names it has been given, and deletes the objects of one that is deleted.
//!
//! The garbage collector can tell that an owner has gone only while its kind is served. So a deleted CRD stays until
//! the dependents of its objects have been dealt with too, and a restart in between strands none of them.

mod dependents;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Catalog, Client, DeleteOptions, Reader, naming};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::crd::{APPROVAL_ANNOTATION, CLEANUP_FINALIZER, group_of, is_protected};
use kubeloom_kinds::resources::{CRDS, EVENTS};
use kubeloom_store::{Change, Key, Object};
use serde_json::{Value, json};

use dependents::{Dependents, owner_kinds};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::garbage;
use crate::metadata::{annotations_of, lift_finalizer};

#[derive(Default)]
pub struct CrdController {
    /// The CRDs that wait for a name that another holds.
    contending: BTreeSet<Key>,
    /// By the name of each deleted CRD, which is that of its resource.
    terminating: HashMap<Arc<str>, Cleanup>,
    dependents: Dependents,
}

#[derive(Default)]
struct Cleanup {
    /// Whether each of its objects has been deleted, though some may linger.
    is_swept: bool,
    /// The dependents that the garbage collector had yet to reach when they were last gone through.
    awaited: Vec<(Arc<str>, Key)>,
}

#[async_trait(?Send)]
impl Controller for CrdController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        let is_crd = &*object.resource == CRDS;
        if is_crd {
            wake.object(object);
            if change.current().is_none() {
                self.terminating.remove(object.name());
            }
            let rivals = self.contending.iter().filter(|key| group_of(key.name()) == group_of(object.name()));
            rivals.for_each(|key| wake.key(CRDS, key.clone()));
        } else if let Some(cleanup) = self.terminating.get_mut(&object.resource) {
            // One that was admitted before the deletion may land after the sweep.
            cleanup.is_swept &= change.old().is_some();
            wake.key(CRDS, Key::new("", &object.resource));
        }
        // The garbage collector does not follow Events, so none is waited for.
        if &*object.resource != EVENTS {
            self.dependents.observe(change);
        }
        // A wait ends when a dependent changes, or when the kind of another of its owners is no longer served.
        for (name, _) in self.terminating.iter().filter(|(_, cleanup)| !cleanup.awaited.is_empty()) {
            if is_crd || change.old().is_some_and(|old| owner_kinds(old).any(|(group, _)| group == group_of(name))) {
                wake.key(CRDS, Key::new("", name));
            }
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        // Reading the catalog retires the resources that have changed, which ends their watches.
        client.catalog();
        self.contending.remove(key);
        match client.get(CRDS, key) {
            Some(crd) if crd.deleting.is_some() && crd.has_finalizer(CLEANUP_FINALIZER) => {
                self.clean_up(client, &crd, now).await?;
            }
            other => {
                self.terminating.remove(key.name());
                if let Some(crd) = other.filter(|crd| crd.deleting.is_none()) {
                    self.establish(client, &crd, now).await?;
                }
            }
        }
        Ok(Next::OnChange)
    }
}

impl CrdController {
    async fn establish(&mut self, client: &Client, crd: &Object, now: Timestamp) -> Result<(), Status> {
        let naming = naming(crd, || client.list(CRDS, ""))?;
        let named = match &naming.conflict {
            None => condition("NamesAccepted", true, "NoConflicts", "no conflicts found"),
            Some((reason, message)) => {
                self.contending.insert(crd.key.clone());
                condition("NamesAccepted", false, reason, message)
            }
        };
        let established = match naming.established {
            true => condition("Established", true, "InitialNamesAccepted", "the initial names have been accepted"),
            false => condition("Established", false, "NotAccepted", "not all names are accepted"),
        };
        let conditions = [approval(crd)?, Some(named), Some(established)];
        let report = |status: &mut Value| {
            status.set("acceptedNames", json!(naming.accepted));
            conditions.iter().flatten().for_each(|condition| set_condition(status, condition.clone(), now));
        };
        client.edit_status(crd, report).await.map(drop)
    }

    async fn clean_up(&mut self, client: &Client, crd: &Object, now: Timestamp) -> Result<(), Status> {
        // The objects of a built-in resource with the same name are not this CRD's to delete.
        let resource = Some(crd.name()).filter(|name| Catalog::builtin().stored_as(name).is_none());
        let left = resource.map_or(0, |resource| client.count(resource));
        let cleanup = self.terminating.entry(crd.name().into()).or_default();
        if left > 0 && !cleanup.is_swept {
            for object in client.list(crd.name(), "").iter().filter(|object| object.deleting.is_none()) {
                unless_gone(client.delete(object, DeleteOptions::default()).await)?;
            }
            cleanup.is_swept = true;
        }
        let progress = match left {
            0 => condition("Terminating", false, "InstanceDeletionCompleted", "removed all instances"),
            _ => condition("Terminating", true, "InstanceDeletionInProgress", "CustomResource deletion is in progress"),
        };
        let crd = client.edit_status(crd, |status| set_condition(status, progress.clone(), now)).await?;
        if left == 0 && !cleanup.awaits_collector(client, crd.name(), &self.dependents) {
            lift_finalizer(client, &crd, CLEANUP_FINALIZER).await?;
        }
        Ok(())
    }
}

impl Cleanup {
    /// One dependent is enough to know, so all are gone through again only when those that were found are done with.
    fn awaits_collector(&mut self, reader: &Reader, resource: &str, dependents: &Dependents) -> bool {
        let is_due = |(resource, key): &(Arc<str>, Key)| {
            reader.get(resource, key).is_some_and(|it| garbage::is_due(reader, &it))
        };
        while self.awaited.pop_if(|dependent| !is_due(dependent)).is_some() {}
        if self.awaited.is_empty()
            && let Some(served) = reader.catalog().stored_as(resource)
        {
            let kind = (served.info.group.as_str().into(), served.info.kind.as_str().into());
            self.awaited.extend(dependents.of(&kind).filter(|dependent| is_due(dependent)).cloned());
        }
        !self.awaited.is_empty()
    }
}

/// What a CRD in a protected group says of its approval.
fn approval(crd: &Object) -> Result<Option<Value>, Unfit> {
    const KIND: &str = "KubernetesAPIApprovalPolicyConformant";
    if !is_protected(group_of(crd.name())) {
        return Ok(None);
    }
    Ok(Some(match annotations_of(crd)?.get(APPROVAL_ANNOTATION).map_or("", String::as_str) {
        text if text.starts_with("unapproved") => {
            condition(KIND, false, "UnapprovedAnnotation", &format!("not approved: {text:?}"))
        }
        url => condition(KIND, true, "ApprovedAnnotation", &format!("approved in {url}")),
    }))
}

fn condition(kind: &str, holds: bool, reason: &str, message: &str) -> Value {
    json!({"type": kind, "status": if holds { "True" } else { "False" }, "reason": reason, "message": message})
}
