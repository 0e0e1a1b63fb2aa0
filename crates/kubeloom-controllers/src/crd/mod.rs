//! Reports in each CRD's status which names it has been given, and deletes the objects of one that is deleted.
//!
//! The garbage collector can tell that an owner has gone only while its kind is served. So the dependents of a deleted
//! CRD's objects are collected before it goes, and a restart in between strands none of them.

mod dependents;

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashSet;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Catalog, Client, Reader, naming};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::crd::{APPROVAL_ANNOTATION, CLEANUP_FINALIZER, group_of, is_protected};
use kubeloom_kinds::resources::CRDS;
use kubeloom_store::{Change, Key, Object};

use dependents::Dependents;

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::garbage;
use crate::metadata::{annotations_of, lift_finalizer};

#[derive(Clone, Default)]
pub struct CrdController {
    /// The CRDs that wait for a name that another holds.
    contending: BTreeSet<Key>,
    /// The names of the deleted CRDs whose objects have all been deleted, though some may linger.
    swept: HashSet<Arc<str>>,
    /// None in a cluster with no garbage collector, where they stay.
    dependents: Option<Dependents>,
}

#[async_trait(?Send)]
impl Controller for CrdController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        if &*object.resource == CRDS {
            wake.object(object);
            if change.current().is_none() {
                self.swept.remove(object.name());
            }
            let rivals = self.contending.iter().filter(|key| group_of(key.name()) == group_of(object.name()));
            rivals.for_each(|key| wake.key(CRDS, key.clone()));
        } else if self.swept.contains(&object.resource) {
            wake.key(CRDS, Key::new("", &object.resource));
        }
        self.dependents.iter_mut().for_each(|dependents| dependents.observe(change));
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
                self.swept.remove(key.name());
                if let Some(crd) = other.filter(|crd| crd.deleting.is_none()) {
                    self.establish(client, &crd, now).await?;
                }
            }
        }
        Ok(Next::OnChange)
    }
}

impl CrdController {
    pub fn new(collects_garbage: bool) -> Self {
        Self { dependents: collects_garbage.then(Dependents::default), ..Self::default() }
    }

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
            status.set("acceptedNames", Value::serialized(&naming.accepted));
            conditions.iter().flatten().for_each(|condition| set_condition(status, condition.clone(), now));
        };
        client.edit_status(crd, report).await.map(drop)
    }

    async fn clean_up(&mut self, client: &Client, crd: &Object, now: Timestamp) -> Result<(), Status> {
        // The objects of a built-in resource with the same name are not this CRD's to delete.
        let resource = Some(crd.name()).filter(|name| Catalog::builtin().stored_as(name).is_none());
        let left = resource.map_or(0, |resource| client.count(resource));
        if left > 0 && !self.swept.contains(crd.name()) {
            for object in client.list(crd.name(), "").iter().filter(|object| object.deleting.is_none()) {
                unless_gone(client.discard(object).await)?;
            }
            self.swept.insert(crd.name().into());
        }
        let progress = match left {
            0 => condition("Terminating", false, "InstanceDeletionCompleted", "removed all instances"),
            _ => condition("Terminating", true, "InstanceDeletionInProgress", "CustomResource deletion is in progress"),
        };
        let crd = client.edit_status(crd, |status| set_condition(status, progress.clone(), now)).await?;
        if left == 0 {
            self.collect_dependents(client, crd.name()).await?;
            lift_finalizer(client, &crd, CLEANUP_FINALIZER).await?;
        }
        Ok(())
    }

    /// A dependent whose deletion is refused does not keep the CRD, as it would not upstream.
    async fn collect_dependents(&self, client: &Client, resource: &str) -> Result<(), Status> {
        let Some(served) = client.catalog().stored_as(resource).cloned() else { return Ok(()) };
        let kind = (served.info.group.as_str().into(), served.info.kind.as_str().into());
        let dependents = self
            .dependents
            .iter()
            .flat_map(|all| all.of(&kind))
            .filter_map(|(resource, key)| client.get(resource, key));
        for dependent in dependents.filter(|dependent| dependent.deleting.is_none()) {
            match garbage::collect(client, &dependent).await {
                Err(status) if status.reason == Reason::Conflict => return Err(status),
                Err(status) => tracing::debug!(key = %dependent.key, %status, "a dependent outlives its owner's CRD"),
                Ok(()) => {}
            }
        }
        Ok(())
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
