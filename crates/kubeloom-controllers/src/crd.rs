//! Reports in each CustomResourceDefinition's status which names it has been given, and deletes the objects of one
//! that is deleted.

use std::collections::HashSet;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Catalog, Client, DeleteOptions, Reader, naming};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::crd::{APPROVAL_ANNOTATION, CLEANUP_FINALIZER, group_of, is_protected};
use kubeloom_kinds::resources::CRDS;
use kubeloom_store::{Change, Key, Object};
use serde_json::{Value, json};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::metadata::lift_finalizer;

pub struct CrdController {
    /// The definitions that wait for a name that another holds.
    contending: HashSet<Key>,
    terminating: HashSet<CompactString>,
}

#[async_trait(?Send)]
impl Controller for CrdController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        if &*object.resource == CRDS {
            wake.object(object);
            self.contending.iter().for_each(|key| wake.key(CRDS, key.clone()));
        } else if self.terminating.contains(&*object.resource) {
            wake.key(CRDS, Key::new("", &object.resource));
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        // Reading the catalog retires the resources that have changed, which ends their watches.
        client.catalog();
        self.contending.remove(key);
        match client.get(CRDS, key) {
            None => drop(self.terminating.remove(key.name())),
            Some(definition) if definition.deleting.is_none() => {
                self.terminating.remove(key.name());
                self.establish(client, &definition, now).await?;
            }
            Some(definition) if definition.has_finalizer(CLEANUP_FINALIZER) => {
                self.terminating.insert(key.name().into());
                self.clean_up(client, &definition, now).await?;
            }
            Some(_) => {}
        }
        Ok(Next::OnChange)
    }
}

impl CrdController {
    pub fn new() -> Self {
        Self { contending: HashSet::new(), terminating: HashSet::new() }
    }

    async fn establish(&mut self, client: &Client, definition: &Object, now: Timestamp) -> Result<(), Status> {
        let naming = naming(definition, || client.list(CRDS, ""))?;
        let named = match &naming.conflict {
            None => condition("NamesAccepted", true, "NoConflicts", "no conflicts found"),
            Some((reason, message)) => {
                self.contending.insert(definition.key.clone());
                condition("NamesAccepted", false, reason, message)
            }
        };
        let established = match naming.established {
            true => condition("Established", true, "InitialNamesAccepted", "the initial names have been accepted"),
            false => condition("Established", false, "NotAccepted", "not all names are accepted"),
        };
        let conditions = [approval(definition), Some(named), Some(established)];
        let report = |status: &mut Value| {
            status.set("acceptedNames", json!(naming.accepted));
            conditions.iter().flatten().for_each(|condition| set_condition(status, condition.clone(), now));
        };
        client.edit_status(definition, report).await.map(drop)
    }

    async fn clean_up(&self, client: &Client, definition: &Object, now: Timestamp) -> Result<(), Status> {
        // The objects of a built-in resource with the same name are not this definition's to delete.
        let objects = match Catalog::builtin().stored_as(definition.name()) {
            Some(_) => Vec::new(),
            None => client.list(definition.name(), ""),
        };
        for object in objects.iter().filter(|object| object.deleting.is_none()) {
            unless_gone(client.delete(object, DeleteOptions::default()).await)?;
        }
        let progress = match objects.is_empty() {
            true => condition("Terminating", false, "InstanceDeletionCompleted", "removed all instances"),
            false => {
                condition("Terminating", true, "InstanceDeletionInProgress", "CustomResource deletion is in progress")
            }
        };
        let reported = client.edit_status(definition, |status| set_condition(status, progress.clone(), now)).await?;
        // Letting go takes a turn of its own, so the garbage collector looks for owners while their kind is served.
        if objects.is_empty() && reported.revision == definition.revision {
            lift_finalizer(client, definition, CLEANUP_FINALIZER).await?;
        }
        Ok(())
    }
}

/// What a definition in a protected group says of its approval.
fn approval(definition: &Object) -> Option<Value> {
    const KIND: &str = "KubernetesAPIApprovalPolicyConformant";
    is_protected(group_of(definition.name())).then(|| {
        match definition.at("metadata.annotations")[APPROVAL_ANNOTATION].text() {
            text if text.starts_with("unapproved") => {
                condition(KIND, false, "UnapprovedAnnotation", &format!("not approved: {text:?}"))
            }
            url => condition(KIND, true, "ApprovedAnnotation", &format!("approved in {url}")),
        }
    })
}

fn condition(kind: &str, holds: bool, reason: &str, message: &str) -> Value {
    json!({"type": kind, "status": if holds { "True" } else { "False" }, "reason": reason, "message": message})
}
