//! Keeps a finalizer on each PVC, PV and VolumeAttributesClass, and lifts it from a deleted one that nothing uses.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::admission::protection_of;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::claims_of;
use kubeloom_kinds::index::{ATTRIBUTES_CLASS, MOUNTS};
use kubeloom_kinds::resources::{ATTRIBUTES_CLASSES, NAMESPACES, PODS, PVCS, PVS};
use kubeloom_store::{Change, Key, Object, Term};

use crate::controller::{Controller, Next, Wake, account, unless_gone};
use crate::metadata::lift_finalizer;
use crate::views::{PvView, PvcView, VolumePhase};

/// Does the work of three of upstream's controllers.
#[derive(Clone)]
pub struct StorageProtector {
    /// If not, it only lets go of the PVCs in deleted namespaces, which could not be emptied otherwise.
    is_chosen: bool,
    /// The deleted PVCs that are still there. While there are none, a change to a pod is not even read.
    leaving: BTreeSet<Key>,
}

impl StorageProtector {
    pub fn new(is_chosen: bool) -> Self {
        Self { is_chosen, leaving: BTreeSet::new() }
    }
}

#[async_trait(?Send)]
impl Controller for StorageProtector {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        let resource = &*object.resource;
        if resource == PODS && !self.leaving.is_empty() && (object.deleting.is_some() || change.current().is_none()) {
            let pod = object.to_value();
            claims_of(&pod).filter(|(pvc, _)| self.leaving.contains(pvc)).for_each(|(pvc, _)| wake.key(PVCS, pvc));
        }
        if resource == NAMESPACES && object.deleting.is_some() && !self.is_chosen {
            self.leaving
                .iter()
                .filter(|pvc| pvc.namespace() == object.name())
                .for_each(|pvc| wake.key(PVCS, pvc.clone()));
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
        let kept = change.current().map_or(Ok(Vec::new()), |new| attributes_classes(new))?;
        let mut left = change.old().map_or(Ok(Vec::new()), |old| attributes_classes(old))?;
        left.retain(|class| !kept.contains(class));
        left.into_iter().for_each(|class| wake.key(ATTRIBUTES_CLASSES, class));
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let Some((object, finalizer)) = client.get(resource, key).zip(protection_of(resource)) else {
            return Ok(Next::OnChange);
        };
        let is_doomed =
            || client.get(NAMESPACES, &Key::new("", key.namespace())).is_some_and(|it| it.deleting.is_some());
        if !self.is_chosen && !is_doomed() {
            return Ok(Next::OnChange);
        }
        let client = match resource {
            PVCS => client,
            PVS => &client.acting_as(account("pv-protection-controller")),
            _ => &client.acting_as(account("volumeattributesclass-protection-controller")),
        };
        let protect = |object: &mut Value| object.field("metadata").field("finalizers").push(finalizer);
        match (object.deleting, object.has_finalizer(finalizer)) {
            (None, false) => unless_gone(client.edit(&object, protect).await)?,
            (Some(_), true) if !is_in_use(client, &object)? => lift_finalizer(client, &object, finalizer).await?,
            _ => {}
        }
        Ok(Next::OnChange)
    }
}

fn is_in_use(reader: &Reader, object: &Object) -> Result<bool, Unfit> {
    let exists = |resource, index, value| !reader.find(resource, "", Term::Indexed(index, value)).is_empty();
    Ok(match &*object.resource {
        PVCS => exists(PODS, MOUNTS, object.key.as_str()),
        PVS => object.view::<PvView>()?.phase == VolumePhase::Bound,
        _ => [PVCS, PVS].into_iter().any(|resource| exists(resource, ATTRIBUTES_CLASS, object.name())),
    })
}

/// The VolumeAttributesClasses that `object` uses.
fn attributes_classes(object: &Object) -> Result<Vec<Key>, Unfit> {
    let names = match &*object.resource {
        PVCS => object.view::<PvcView>()?.attributes_classes.clone(),
        PVS => vec![object.view::<PvView>()?.terms.attributes_class.clone()],
        _ => Vec::new(),
    };
    Ok(names.iter().filter(|name| !name.is_empty()).map(|name| Key::new("", name)).collect())
}
