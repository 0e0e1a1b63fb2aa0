//! PersistentVolumeClaims.

use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::{
    CLASS_ANNOTATION, TRAITS, abbreviated, attributes_class_column, attributes_class_entries, class_column,
    phase_column, valid_quantity, warn_of_class_annotation,
};
use crate::index::Entry;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, pod};

const RESIZE_STATES: [&str; 5] = [
    "ControllerResizeInProgress",
    "ControllerResizeInfeasible",
    "NodeResizeInProgress",
    "NodeResizeInfeasible",
    "NodeResizePending",
];

pub struct PersistentVolumeClaim;

impl Strategy for PersistentVolumeClaim {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, claim: &mut Value) {
        pod::defaults::claim_spec(claim.field("spec"));
        let status = claim.field("status");
        status.set_default("phase", "Pending");
        for list in ["capacity", "allocatedResources"] {
            status.get_mut(list).into_iter().for_each(pod::defaults::round_up);
        }
    }

    fn prepare(&self, claim: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        if write.old.is_none() {
            claim.field("status").set("phase", "Pending");
        }
        align_data_sources(claim.field("spec"));
        Ok(())
    }

    fn validate(&self, claim: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            return validate_status(claim.at("status"));
        }
        pod::claim::validate_spec(claim.at("spec"));
        if let Some(old) = write.old {
            validate_update(claim, old);
        }
        warn_of_class_annotation(&claim, write);
        for path in ["spec.resources.requests", "spec.resources.limits"] {
            let amount = &claim.value.at(path)["storage"];
            if Quantity::of(amount).millis() % 1000 != 0 {
                write.warn(format!("{path}[storage]: fractional byte value {amount} is invalid, must be an integer"));
            }
        }
    }

    fn index(&self, claim: &Value) -> Vec<Entry> {
        attributes_class_entries(claim).collect()
    }

    fn columns(&self) -> Vec<Column> {
        let once_bound = |name, cell: fn(&Value) -> String| {
            Column::string(name, move |claim| match claim["spec"].get("volumeName") {
                Some(_) => cell(&claim["status"]),
                None => String::new(),
            })
        };
        vec![
            Column::name(),
            phase_column(),
            Column::text("Volume", "spec.volumeName"),
            once_bound("Capacity", |status| Quantity::of(&status["capacity"]["storage"]).to_string()),
            once_bound("Access Modes", |status| abbreviated(&status["accessModes"])),
            class_column(),
            attributes_class_column(),
            Column::age(),
            Column::text_or("VolumeMode", "spec.volumeMode", "<unset>").wide(),
        ]
    }
}

/// Either field fills in the other. What upstream cannot use, it drops without a word.
fn align_data_sources(spec: &mut Value) {
    if !spec["dataSourceRef"]["namespace"].is_blank() {
        spec.unset("dataSourceRef");
    }
    match (spec.get("dataSource").cloned(), spec.get("dataSourceRef").cloned()) {
        (Some(source), None) => match (source["apiGroup"].text(), source["kind"].text()) {
            ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot") => {
                spec.set("dataSourceRef", source);
            }
            _ => drop(spec.unset("dataSource")),
        },
        (None, Some(mut reference)) => {
            reference.unset("namespace");
            spec.set("dataSource", reference);
        }
        _ => {}
    }
}

fn validate_update(claim: Field<'_>, old: &Value) {
    let (spec, before) = (claim.at("spec"), &old["spec"]);
    let annotated = &old["metadata"]["annotations"][CLASS_ANNOTATION];
    let gains_class =
        before["storageClassName"].is_null() && (annotated.is_null() || *annotated == spec["storageClassName"]);

    let mut allowed = before.clone();
    if before["volumeName"].is_blank() {
        allowed.copy_field("volumeName", &spec);
    }
    if gains_class {
        allowed.copy_field("storageClassName", &spec);
    }
    if old["status"]["phase"] == "Bound" {
        allowed.field("resources").field("requests").copy_field("storage", &spec["resources"]["requests"]);
        allowed.copy_field("volumeAttributesClassName", &spec);
    }
    if allowed != *spec {
        spec.forbidden(
            "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
        );
    }

    let annotations = claim.at("metadata.annotations");
    let annotation = &annotations.value[CLASS_ANNOTATION];
    let moves_to_field = gains_class && !annotated.is_null() && annotation.is_null();
    if annotation.text() != annotated.text() && !moves_to_field {
        annotations.at(CLASS_ANNOTATION).holding(annotation).invalid("field is immutable");
    }
    let size = spec.at("resources.requests.storage");
    let asked = Quantity::of(size.value);
    if asked < Quantity::of(before.at("resources.requests.storage"))
        && asked <= Quantity::of(old.at("status.capacity.storage"))
    {
        size.forbidden("field can not be less than status.capacity");
    }
    if spec.at("volumeMode").changed() {
        claim.at("volumeMode").holding(&spec["volumeMode"]).invalid("field is immutable");
    }
}

fn validate_status(status: Field<'_>) {
    status.at("capacity").each_entry().for_each(|(_, amount)| valid_quantity(amount));
    let (allocated, states) = (status.at("allocatedResources"), status.at("allocatedResourceStatuses"));
    let is_known = |list: Field<'_>, name: &str| {
        let is_known = name == "storage" || pod::resources::is_extended(name);
        if !is_known {
            list.holding(&name.into()).unsupported(&["storage"]);
        }
        is_known
    };
    for (name, state) in states.entries() {
        is_known(states, name);
        if !RESIZE_STATES.contains(&state.text()) {
            states.holding(&name.into()).unsupported(&RESIZE_STATES);
        }
    }
    allocated.each_entry().filter(|(name, _)| is_known(allocated, name)).for_each(|(_, amount)| valid_quantity(amount));
}
