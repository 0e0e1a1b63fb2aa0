//! What tells of the way that a run has taken, and not of where it has ended.

use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::LAST_APPLIED;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{
    CONTROLLER_REVISIONS, CRON_JOBS, ENDPOINT_SLICES, ENDPOINTS, IP_ADDRESSES, LEASES, PODS, REPLICA_SETS,
};
use kubeloom_store::Object;

use crate::explore::journal::Touched;

/// Those that follow from other objects, as long as only controllers write them.
const DERIVED: [&str; 4] = [CONTROLLER_REVISIONS, ENDPOINTS, ENDPOINT_SLICES, IP_ADDRESSES];
/// At any depth.
const COUNTERS: [&str; 2] = ["observedGeneration", "resourceVersion"];
/// The beginnings of annotations and labels.
const BOOKKEEPING: [&str; 6] = [
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    LAST_APPLIED,
    "kubeloom.dev/submission",
    "pod-template-generation",
    "volume.kubernetes.io/selected-node",
];

/// None for an object that is all noise.
pub fn without_noise(object: &Object, touched: &Touched) -> Option<Value> {
    let mut value = object.to_value();
    let is_history = &*object.resource == REPLICA_SETS && *value.at("spec.replicas") == 0;
    if !touched.is_requested && (is_history || DERIVED.contains(&&*object.resource)) {
        return None;
    }
    let metadata = value.field("metadata");
    remove(metadata, &["creationTimestamp", "generation", "name", "namespace", "uid"]);
    for map in ["annotations", "labels"] {
        let mut entries = metadata.unset(map).and_then(|map| map.as_object().cloned()).unwrap_or_default();
        entries.retain(|key, _| !BOOKKEEPING.iter().any(|beginning| key.starts_with(beginning)));
        metadata.set(map, entries);
    }
    match &*object.resource {
        PODS => {
            let addresses = ["hostIP", "hostIPs", "podIP", "podIPs"];
            remove(value.field("status"), &addresses);
            remove(value.field("status"), &["containerStatuses", "initContainerStatuses"]);
            remove(value.field("spec"), if touched.is_placed { &[] } else { &["nodeName"] });
        }
        CRON_JOBS => remove(&mut value, &["status"]),
        LEASES if !value.at("spec.leaseDurationSeconds").is_null() => remove(&mut value, &["spec"]),
        _ => {}
    }
    remove_counters(&mut value);
    Some(value)
}

fn remove(value: &mut Value, fields: &[&str]) {
    fields.iter().for_each(|field| drop(value.unset(field)));
}

fn remove_counters(value: &mut Value) {
    remove(value, &COUNTERS);
    match value {
        Value::Object(entries) => entries.values_mut().for_each(remove_counters),
        Value::Array(items) => items.iter_mut().for_each(remove_counters),
        _ => {}
    }
}
