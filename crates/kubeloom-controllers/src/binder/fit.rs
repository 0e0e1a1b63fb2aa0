//! Whether a volume will do for a claim.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::selector::LabelSelector;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::index::RESERVED_FOR;
use kubeloom_kinds::resources::PVS;
use kubeloom_kinds::{reservation_of, storage_class_of};
use kubeloom_store::{Object, Term};
use serde_json::{Value, json};

use crate::views::VolumeView;

/// Whether the claims of a StorageClass wait for a pod.
pub fn is_delayed(class: &Value) -> bool {
    class["volumeBindingMode"] == "WaitForFirstConsumer"
}

/// A StorageClass's `allowedTopologies` as a selector of nodes; null if it allows all.
pub fn allowed_nodes(class: &Value) -> Value {
    let requirement = |label: &Value| json!({"key": label["key"], "operator": "In", "values": label["values"]});
    let term = |topology: &Value| json!({"matchExpressions": Value::from_iter(topology["matchLabelExpressions"].items().iter().map(requirement))});
    match class["allowedTopologies"].items() {
        [] => Value::Null,
        topologies => json!({"nodeSelectorTerms": Value::from_iter(topologies.iter().map(term))}),
    }
}

/// The volume that names a claim and will do for it.
pub fn reserved_volume(reader: &Reader, stored: &Object, claim: &Value) -> Option<Arc<Object>> {
    reader.find(PVS, "", Term::Indexed(RESERVED_FOR, stored.key.as_str())).into_iter().find(|volume| {
        let volume = volume.to_value();
        is_reserved(&volume, stored) && mismatch_of_reserved(&volume, claim).is_none()
    })
}

/// The free volumes that a claim which names none may be given.
pub fn free_volumes(reader: &Reader, claim: &Value) -> impl Iterator<Item = Arc<Object>> {
    let free = reader.find(PVS, "", Term::Indexed(RESERVED_FOR, "")).into_iter();
    free.filter(|volume| suits(&volume.view_or_default::<VolumeView>().object, claim))
}

pub fn capacity(volume: &Value) -> Quantity {
    Quantity::of(volume.at("spec.capacity.storage"))
}

pub fn request(claim: &Value) -> Quantity {
    Quantity::of(claim.at("spec.resources.requests.storage"))
}

/// Whether the volume names this claim, and not an earlier one of the same name.
pub fn is_reserved(volume: &Value, claim: &Object) -> bool {
    reservation_of(volume).as_ref() == Some(&claim.key)
        && ["", &claim.uid].contains(&volume.at("spec.claimRef.uid").text())
}

/// Why a claim cannot have a free volume, even by name.
pub fn mismatch(volume: &Value, claim: &Value) -> Option<String> {
    if storage_class_of(volume).unwrap_or_default() != storage_class_of(claim).unwrap_or_default() {
        return mismatch_of_size(volume, claim).or_else(|| Some("storageClassName does not match".into()));
    }
    mismatch_of_reserved(volume, claim)
}

/// As [`mismatch`], for a volume that names the claim, whose class is then no obstacle.
fn mismatch_of_reserved(volume: &Value, claim: &Value) -> Option<String> {
    let (offered, wanted) = (&volume["spec"], &claim["spec"]);
    let differs = |field: &str| offered[field].text() != wanted[field].text();
    let lacks_mode = wanted["accessModes"].items().iter().any(|mode| !offered["accessModes"].items().contains(mode));
    let faults = [
        (differs("volumeAttributesClassName"), "volumeAttributesClassName does not match"),
        (differs("volumeMode"), "incompatible volumeMode"),
        (lacks_mode, "incompatible accessMode"),
    ];
    mismatch_of_size(volume, claim).or_else(|| faults.iter().find(|(found, _)| *found).map(|&(_, why)| why.into()))
}

fn mismatch_of_size(volume: &Value, claim: &Value) -> Option<String> {
    if !volume["metadata"]["deletionTimestamp"].is_null() {
        return Some(format!("the volume is marked for deletion {}", volume["metadata"]["name"]));
    }
    (capacity(volume) < request(claim)).then(|| "requested PV is too small".into())
}

fn suits(volume: &Value, claim: &Value) -> bool {
    let selects = |selector: &Value| {
        LabelSelector::from_object(selector).is_ok_and(|it| it.matches_labels(&volume["metadata"]["labels"]))
    };
    mismatch(volume, claim).is_none() && claim["spec"].get("selector").is_none_or(selects)
}

/// The least is the best: a volume with modes to spare is kept for a claim that needs them, and then a large one.
pub fn waste(volume: &Value) -> (usize, Quantity) {
    (volume["spec"]["accessModes"].items().len(), capacity(volume))
}
