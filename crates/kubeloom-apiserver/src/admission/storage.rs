//! A claim's default class, the finalizers that protect storage in use, and which claims may grow.

use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{ATTRIBUTES_CLASSES, PVCS, PVS, STORAGE_CLASSES};
use kubeloom_kinds::{StorageClass, storage_class_of};
use kubeloom_store::{Key, Object};

use super::{Attributes, Operation, Plugin, newest};

/// The finalizer that keeps an object of `resource` for as long as it is in use.
pub fn protection_of(resource: &str) -> Option<&'static str> {
    match resource {
        PVCS => Some("kubernetes.io/pvc-protection"),
        PVS => Some("kubernetes.io/pv-protection"),
        ATTRIBUTES_CLASSES => Some("kubernetes.io/vac-protection"),
        _ => None,
    }
}

pub struct StorageObjectInUseProtection;

#[async_trait]
impl Plugin for StorageObjectInUseProtection {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.operation == Operation::Create && protection_of(&attributes.resource.stored_as).is_some()
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        if let Some(finalizer) = protection_of(&attributes.resource.stored_as)
            && !object["metadata"]["finalizers"].items().iter().any(|own| own == finalizer)
        {
            object.field("metadata").field("finalizers").push(finalizer);
        }
        Ok(())
    }
}

/// A claim whose class is `""` asks for none, and keeps that.
pub struct DefaultStorageClass;

#[async_trait]
impl Plugin for DefaultStorageClass {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(PVCS)
    }

    async fn mutate(&self, claim: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        if storage_class_of(claim).is_none()
            && let Some(class) = default_storage_class(&attributes.store.list(STORAGE_CLASSES, ""))
        {
            claim.field("spec").set("storageClassName", class.name());
        }
        Ok(())
    }
}

/// Which of all StorageClasses a PVC that names none gets.
pub fn default_storage_class(classes: &[Arc<Object>]) -> Option<Arc<Object>> {
    newest(classes.iter().filter(|class| StorageClass::is_default(&class.to_value()))).cloned()
}

/// Validation has already refused a change to a claim that is not bound.
pub struct PersistentVolumeClaimResize;

#[async_trait]
impl Plugin for PersistentVolumeClaimResize {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PVCS) && attributes.subresource.is_empty()
    }

    async fn check(&self, claim: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let size = |claim: &Value| Quantity::of(claim.at("spec.resources.requests.storage"));
        let Some(old) = attributes.old.filter(|old| size(claim) > size(old)) else { return Ok(()) };
        let name = storage_class_of(claim).filter(|name| storage_class_of(old) == Some(name));
        let class = name.and_then(|name| attributes.store.get(STORAGE_CLASSES, &Key::new("", name)));
        if class.is_some_and(|class| class.at("allowVolumeExpansion").flag()) {
            return Ok(());
        }
        let why = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must \
               support resize";
        Err(attributes.forbidden(claim, why))
    }
}
