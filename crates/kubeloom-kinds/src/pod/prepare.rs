//! What the server decides about a pod, and what each subresource lets through.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};

use super::annotations::{APPARMOR_PREFIX, apparmor_profile};
use super::resources::qos_class;
use super::{CONTAINER_LISTS, each_mut};

pub fn create(pod: &mut Value, now: Timestamp) {
    let mut status = json!({"phase": "Pending", "qosClass": qos_class(&pod["spec"])});
    if !pod["spec"]["schedulingGates"].is_blank() {
        status.field("conditions").push(json!({
            "type": "PodScheduled", "status": "False", "reason": "SchedulingGated",
            "message": "Scheduling is blocked due to non-empty scheduling gates",
            "lastProbeTime": null, "lastTransitionTime": stamp(now),
        }));
    }
    pod.set("status", status);
    let Some(fields) = pod.as_object_mut() else { return };
    let mut spec = fields.remove("spec").unwrap_or_default();
    narrow_selectors(&mut spec, &pod["metadata"]["labels"]);
    adopt_apparmor_annotations(&mut spec, &pod["metadata"]["annotations"]);
    pod.set("spec", spec);
}

/// Writes the pod's own value for each of `matchLabelKeys` and `mismatchLabelKeys` into the selector beside it.
fn narrow_selectors(spec: &mut Value, labels: &Value) {
    let narrow = |term: &mut Value| {
        for (keys, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            for key in term[keys].items().to_vec() {
                if let (Some(value), Some(selector)) = (labels.get(key.text()), term.get_mut("labelSelector")) {
                    selector
                        .field("matchExpressions")
                        .push(json!({"key": key, "operator": operator, "values": [value]}));
                }
            }
        }
    };
    each_mut(spec, "topologySpreadConstraints").for_each(narrow);
    let Some(affinity) = spec.get_mut("affinity") else { return };
    for kind in ["podAffinity", "podAntiAffinity"] {
        let Some(rules) = affinity.get_mut(kind) else { continue };
        each_mut(rules, super::scheduling::REQUIRED).for_each(narrow);
        each_mut(rules, super::scheduling::PREFERRED).for_each(|weighted| narrow(weighted.field("podAffinityTerm")));
    }
}

/// Turns the older way of naming a container's AppArmor profile into the field.
fn adopt_apparmor_annotations(spec: &mut Value, annotations: &Value) {
    if spec["os"]["name"] == "windows" || !annotations.entries().any(|(key, _)| key.starts_with(APPARMOR_PREFIX)) {
        return;
    }
    let inherited = spec["securityContext"]["appArmorProfile"].clone();
    for list in CONTAINER_LISTS {
        for container in each_mut(spec, list) {
            let annotation = annotations[format!("{APPARMOR_PREFIX}{}", container["name"].text())].text();
            if let Some(profile) = apparmor_profile(annotation).filter(|profile| *profile != inherited) {
                container.field("securityContext").set_default("appArmorProfile", profile);
            }
        }
    }
}

pub fn check_bindable(pod: &Value) -> Result<(), Status> {
    let (name, node) = (pod["metadata"]["name"].text(), pod["spec"]["nodeName"].text());
    let why = if !pod["metadata"]["deletionTimestamp"].is_null() {
        format!("pod {name} is being deleted, cannot be assigned to a host")
    } else if !node.is_empty() {
        format!("pod {name} is already assigned to node {node:?}")
    } else if !pod["spec"]["schedulingGates"].is_blank() {
        format!("pod {name} has non-empty .spec.schedulingGates")
    } else {
        return Ok(());
    };
    Err(Status::conflict(Qualified { name: "pods/binding", group: "" }, name, why))
}

pub fn status(pod: &mut Value, old: &Value) {
    for field in ["ownerReferences", "deletionTimestamp"] {
        pod.field("metadata").copy_field(field, &old["metadata"]);
    }
    let status = pod.field("status");
    for field in ["qosClass", "observedGeneration"] {
        if status[field].is_null() {
            status.copy_field(field, &old["status"]);
        }
    }
}

/// Keeps only the changes to the containers' resources. Lists that do not line up are left for validation to refuse.
pub fn resize(pod: &mut Value, old: &Value) {
    let mut asked = std::mem::replace(pod, old.clone());
    for list in ["initContainers", "containers"] {
        let (spec, wanted) = (pod.field("spec"), asked.field("spec"));
        if spec[list].items().len() != wanted[list].items().len() {
            spec.copy_field(list, wanted);
        }
        for (container, wanted) in each_mut(spec, list).zip(wanted[list].items()) {
            for field in ["name", "resources", "resizePolicy"] {
                container.copy_field(field, wanted);
            }
        }
    }
}

/// Keeps only the changes to the ephemeral containers.
pub fn ephemeral_containers(pod: &mut Value, old: &Value) {
    let asked = std::mem::replace(pod, old.clone());
    pod.field("spec").copy_field("ephemeralContainers", &asked["spec"]);
}
