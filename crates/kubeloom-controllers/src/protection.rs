//! Keeps a finalizer on each claim, volume and attributes class, and lifts it from a deleted one that nothing uses.

use std::collections::HashSet;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::admission::protection_of;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::index::MOUNTS;
use kubeloom_kinds::resources::{ATTRIBUTES_CLASSES, PODS, PVCS, PVS};
use kubeloom_kinds::{attributes_classes_of, claims_of};
use kubeloom_store::{Change, Key, Object, Term};
use serde_json::Value;

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::metadata::lift_finalizer;

pub struct StorageProtector {
    /// The deleted claims that are still there. While there are none, a change to a pod is not even read.
    leaving: HashSet<Key>,
}

#[async_trait(?Send)]
impl Controller for StorageProtector {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        let resource = &*object.resource;
        if resource == PODS && !self.leaving.is_empty() && (object.deleting.is_some() || change.current().is_none()) {
            claims_of(&object.to_value()).for_each(|(claim, _)| wake.key(PVCS, claim));
        }
        let Some(finalizer) = protection_of(resource) else { return Ok(()) };
        if object.deleting.is_some() || !object.has_finalizer(finalizer) {
            wake.object(object);
        }
        if resource == PVCS && object.deleting.is_some() {
            match change.current() {
                Some(_) => self.leaving.insert(object.key.clone()),
                None => self.leaving.remove(&object.key),
            };
        }
        if let Some(old) = change.old() {
            attributes_classes_of(&old.to_value()).for_each(|name| wake.key(ATTRIBUTES_CLASSES, Key::new("", name)));
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let Some((object, finalizer)) = client.get(resource, key).zip(protection_of(resource)) else {
            return Ok(Next::OnChange);
        };
        let protect = |object: &mut Value| object.field("metadata").field("finalizers").push(finalizer);
        match (object.deleting, object.has_finalizer(finalizer)) {
            (None, false) => unless_gone(client.edit(&object, protect).await)?,
            (Some(_), true) if !self.is_in_use(client, &object) => lift_finalizer(client, &object, finalizer).await?,
            _ => {}
        }
        Ok(Next::OnChange)
    }
}

impl StorageProtector {
    pub fn new() -> Self {
        Self { leaving: HashSet::new() }
    }

    fn is_in_use(&self, reader: &Reader, object: &Object) -> bool {
        match &*object.resource {
            PVCS => !reader.find(PODS, "", Term::Indexed(MOUNTS, object.key.as_str())).is_empty(),
            PVS => object.at("status.phase") == "Bound",
            _ => {
                let mut users = [PVCS, PVS].into_iter().flat_map(|resource| reader.list(resource, ""));
                users.any(|user| attributes_classes_of(&user.to_value()).any(|name| name == object.name()))
            }
        }
    }
}
