//! The annotations that mean something on a pod.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::containers;
use super::projections::descending_path;
use crate::Field;

/// Marks a pod that a kubelet made from a file.
pub const MIRROR_ANNOTATION: &str = "kubernetes.io/config.mirror";
pub const APPARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
pub const SECCOMP_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub const SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

pub fn validate(annotations: Field<'_>, spec: &Value) {
    for (key, value) in annotations.each_entry() {
        let text = value.text();
        if key == MIRROR_ANNOTATION && spec["nodeName"].is_blank() {
            value.invalid("must set spec.nodeName if mirror pod annotation is set");
        } else if key == DELETION_COST && !is_cost(text) {
            value.invalid("must be a 32bit integer");
        } else if key == SECCOMP_POD || key.starts_with(SECCOMP_PREFIX) {
            seccomp(annotations.at(key).holding(value.value));
        } else if let Some(name) = key.strip_prefix(APPARMOR_PREFIX) {
            if !containers(spec).any(|container| container["name"] == name) {
                value.invalid_as(name, "container not found");
            }
            if !text.is_empty() && !text.starts_with("localhost/") && apparmor_profile(text).is_none() {
                value.invalid(format_args!("invalid AppArmor profile name: {text:?}"));
            }
        }
    }
}

fn is_cost(text: &str) -> bool {
    text.parse::<i32>().is_ok() && (text == "0" || !text.starts_with(['+', '0']))
}

fn seccomp(profile: Field<'_>) {
    match profile.text().strip_prefix("localhost/") {
        Some(path) => profile.format_of(path, descending_path),
        None if matches!(profile.text(), "runtime/default" | "docker/default" | "unconfined") => {}
        None => profile.invalid("must be a valid seccomp profile"),
    }
}

/// The `appArmorProfile` that an annotation's value stands for.
pub fn apparmor_profile(annotation: &str) -> Option<Value> {
    match annotation {
        "runtime/default" => Some(json!({"type": "RuntimeDefault"})),
        "unconfined" => Some(json!({"type": "Unconfined"})),
        _ => {
            let name = annotation.strip_prefix("localhost/").filter(|name| !name.is_empty())?;
            Some(json!({"type": "Localhost", "localhostProfile": name}))
        }
    }
}

/// Refuses an update to the annotations that a node acted on when the pod began.
pub fn keep_fixed(annotations: Field<'_>) {
    let Some(old) = annotations.old() else { return };
    let subject = |key: &str| match key {
        MIRROR_ANNOTATION => Some("mirror pod annotation"),
        _ => key.starts_with(APPARMOR_PREFIX).then_some("AppArmor annotations"),
    };
    for (key, value) in old.entries() {
        if let Some(subject) = subject(key).filter(|_| annotations[key] != *value) {
            annotations.key(key).forbidden(format_args!("may not remove or update {subject}"));
        }
    }
    for (key, value) in annotations.each_entry() {
        if let Some(subject) = subject(key).filter(|_| old[key].is_null()) {
            value.forbidden(format_args!("may not add {subject}"));
        }
    }
}
