//! Volumes, the PVCs on them, and the `storage.k8s.io` group.

mod attachment;
mod attributes_class;
mod capacity;
mod claim;
mod class;
mod driver;
mod node;
mod volume;
mod volume_spec;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

pub use attachment::VolumeAttachment;
pub use attributes_class::VolumeAttributesClass;
pub use capacity::CsiStorageCapacity;
pub use claim::PersistentVolumeClaim;
pub use class::StorageClass;
pub use driver::CsiDriver;
pub use node::CsiNode;
pub use volume::{PersistentVolume, reservation_of};

use super::{Column, Field, Traits};
use crate::index::{ATTRIBUTES_CLASS, Entry};
use crate::strategy::Write;

const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const TRAITS: Traits = Traits { returns_deleted: true, ..Traits::BUILT_IN };
const VERSIONED: Traits = Traits { unconditional_update: false, ..TRAITS };

/// The storage class of a PVC or a volume. The old annotation wins over the field.
pub fn storage_class_of(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"][CLASS_ANNOTATION].as_str().or(object["spec"]["storageClassName"].as_str())
}

/// The attributes classes that a PVC or a volume has, wants, or is moving to.
pub fn attributes_classes_of(object: &Value) -> impl Iterator<Item = &str> {
    let paths = [
        "spec.volumeAttributesClassName",
        "status.currentVolumeAttributesClassName",
        "status.modifyVolumeStatus.targetVolumeAttributesClassName",
    ];
    paths.into_iter().map(|path| object.at(path).text()).filter(|name| !name.is_empty())
}

fn attributes_class_entries(object: &Value) -> impl Iterator<Item = Entry> {
    attributes_classes_of(object).map(|name| (ATTRIBUTES_CLASS, name.into()))
}

fn warn_of_class_annotation(object: &Value, write: &Write<'_>) {
    if object["metadata"]["annotations"].get(CLASS_ANNOTATION).is_some() {
        write.warn(format!(
            r#"metadata.annotations[{CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead"#
        ));
    }
}

fn provisioner(name: Field<'_>) {
    if name.required() {
        name.format_of(&name.text().to_lowercase(), qualified_name);
    }
}

fn parameters(parameters: Field<'_>) {
    const MAX_COUNT: usize = 512;
    const MAX_BYTES: usize = 256 * 1024;
    if parameters.entries().count() > MAX_COUNT {
        return parameters.too_long(MAX_COUNT);
    }
    if parameters.get("").is_some() {
        parameters.invalid_as("", "field can not be empty.");
    }
    if parameters.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > MAX_BYTES {
        parameters.too_long(MAX_BYTES);
    }
}

fn forbid_updates(object: Field<'_>, fields: &[&str]) {
    for name in fields.iter().filter(|name| object.at(name).changed()) {
        object.at(name).forbidden(format_args!("updates to {name} are forbidden."));
    }
}

/// Upstream quotes this amount as a number, unlike others.
fn valid_quantity(amount: Field<'_>) {
    let quantity = kubeloom_api::quantity::Quantity::of(amount.value);
    if quantity.is_negative() {
        amount.report(Problem::Invalid(quantity.units().to_string()), "must be a valid resource quantity");
    }
}

fn phase_column() -> Column {
    Column::string("Status", |object| match object["metadata"].get("deletionTimestamp") {
        Some(_) => "Terminating".into(),
        None => object["status"]["phase"].text().into(),
    })
}

fn class_column() -> Column {
    Column::string("StorageClass", |object| storage_class_of(object).unwrap_or_default().into())
}

fn attributes_class_column() -> Column {
    let cell = |object: &Value| object["spec"]["volumeAttributesClassName"].as_str().unwrap_or("<unset>").into();
    Column::string("VolumeAttributesClass", cell)
}

fn flag_column(name: &str, path: &'static str) -> Column {
    Column::typed(name, "boolean", move |object| object.at(path).flag())
}

fn abbreviated(access_modes: &Value) -> String {
    let all =
        [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];
    let present = all.into_iter().filter(|(mode, _)| access_modes.items().iter().any(|own| own == mode));
    present.map(|(_, short)| short).collect::<Vec<_>>().join(",")
}
