//! The fields of features that are off by default upstream, which it drops without a word.
//!
//! They are dropped after field managers are recorded and admission has run, so a writer owns the ones that it sent.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::is_sidecar;
use kubeloom_api::value::Value;

use super::pod::{CONTAINER_LISTS, each_mut};

/// Drops them from a built-in object. What it shares with the stored `old` one has none.
pub fn drop_gated_fields(kind: &str, object: &mut Value, old: &Value) {
    let mut pod_spec_at = |path| {
        let old = old.at(path);
        if !object.at(path).is_shared_with(old) {
            visit(object, path, &|spec| pod_spec(spec, old));
        }
    };
    let (parent, fields): (_, &[_]) = match kind {
        "Pod" => return pod_spec_at("spec"),
        "PodTemplate" => return pod_spec_at("template.spec"),
        "CronJob" => return pod_spec_at("spec.jobTemplate.spec.template.spec"),
        "DaemonSet" | "Job" | "ReplicationController" => return pod_spec_at("spec.template.spec"),
        "Deployment" | "ReplicaSet" => {
            pod_spec_at("spec.template.spec");
            ("status", &["terminatingReplicas"])
        }
        "StatefulSet" => {
            pod_spec_at("spec.template.spec");
            ("spec.updateStrategy.rollingUpdate", &["maxUnavailable"])
        }
        "Node" => {
            remove(object, "spec", &["configSource"]);
            ("status", &["config"])
        }
        "CSIDriver" => ("spec", &["nodeAllocatableUpdatePeriodSeconds"]),
        "DeviceClass" => ("spec", &["extendedResourceName"]),
        "HorizontalPodAutoscaler" => ("spec.behavior.*", &["tolerance"]),
        "Lease" => ("spec", &["strategy", "preferredHolder"]),
        "VolumeAttachment" => {
            remove(object, "status.attachError", &["errorCode"]);
            ("status.detachError", &["errorCode"])
        }
        _ => return,
    };
    remove(object, parent, fields);
}

fn pod_spec(spec: &mut Value, old: &Value) {
    spec.unset("hostnameOverride");
    for list in CONTAINER_LISTS {
        if !spec[list].is_shared_with(&old[list]) {
            each_mut(spec, list).for_each(|it| container(it, list));
        }
    }
    if !spec["volumes"].is_shared_with(&old["volumes"]) {
        remove(spec, "volumes.*.projected.sources.*", &["clusterTrustBundle", "podCertificate"]);
        image_volumes(spec);
    }
}

fn container(container: &mut Value, list: &str) {
    if list != "initContainers" || !is_sidecar(&*container) {
        container.unset("restartPolicy");
    }
    container.unset("restartPolicyRules");
    remove(container, "env.*.valueFrom", &["fileKeyRef"]);
    if container.get_mut("lifecycle").is_some_and(|hooks| hooks.unset("stopSignal").is_some() && hooks.is_blank()) {
        container.unset("lifecycle");
    }
}

/// Their mounts go with them.
fn image_volumes(spec: &mut Value) {
    let images = spec["volumes"].items().iter().filter(|volume| volume.get("image").is_some());
    let names: HashSet<_> = images.map(|volume| volume["name"].text().to_owned()).collect();
    if names.is_empty() {
        return;
    }
    prune(spec, "volumes", |volume| volume.get("image").is_some());
    for list in CONTAINER_LISTS {
        for container in each_mut(spec, list) {
            prune(container, "volumeMounts", |mount| names.contains(mount["name"].text()));
        }
    }
}

fn prune(parent: &mut Value, list: &str, is_dropped: impl Fn(&Value) -> bool) {
    if let Some(Value::Array(items)) = parent.get_mut(list) {
        items.retain(|item| !is_dropped(item));
    }
    if parent[list].is_blank() {
        parent.unset(list);
    }
}

fn remove(value: &mut Value, path: &str, fields: &[&str]) {
    // A visit copies what it passes through, and there is seldom anything to remove.
    if has_any(value, path, fields) {
        visit(value, path, &|parent| fields.iter().for_each(|field| drop(parent.unset(field))));
    }
}

fn has_any(value: &Value, path: &str, fields: &[&str]) -> bool {
    match first_step(path) {
        _ if !value.is_collection() => false,
        ("", _) => fields.iter().any(|field| value.get(field).is_some()),
        ("*", rest) => {
            value.items().iter().chain(value.entries().map(|(_, entry)| entry)).any(|it| has_any(it, rest, fields))
        }
        (key, rest) => has_any(&value[key], rest, fields),
    }
}

fn first_step(path: &str) -> (&str, &str) {
    path.bytes().position(|byte| byte == b'.').map_or((path, ""), |dot| (&path[..dot], &path[dot + 1..]))
}

/// Calls `action` on whatever is at a dotted path, in which `*` stands for every item or entry.
fn visit(value: &mut Value, path: &str, action: &dyn Fn(&mut Value)) {
    match (first_step(path), value) {
        (("", _), value) => action(value),
        (("*", rest), Value::Array(items)) => items.iter_mut().for_each(|item| visit(item, rest, action)),
        (("*", rest), Value::Object(entries)) => entries.values_mut().for_each(|entry| visit(entry, rest, action)),
        ((key, rest), value) => value.get_mut(key).into_iter().for_each(|child| visit(child, rest, action)),
    }
}
