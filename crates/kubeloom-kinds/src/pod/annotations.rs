//! The annotations that mean something on a pod.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::projections::descending_path;
use super::{containers, visit_containers};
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

/// Refuses a seccomp or an AppArmor profile that an annotation names one way and its field another.
pub fn match_profiles(annotations: &Value, spec: Field<'_>) {
    const SECCOMP: &str = "securityContext.seccompProfile";
    const APPARMOR: &str = "securityContext.appArmorProfile";
    if annotations.is_blank() {
        return;
    }
    let annotation = |prefix: &str, container: Field<'_>| &annotations[format!("{prefix}{}", container["name"].text())];
    match_profile("seccomp", &annotations[SECCOMP_POD], spec.at(SECCOMP));
    visit_containers(spec, |it| match_profile("seccomp", annotation(SECCOMP_PREFIX, it), it.at(SECCOMP)));
    if spec["os"]["name"] != "windows" {
        visit_containers(spec, |container| {
            let own = container.at(APPARMOR);
            let effective = if own.is_null() { own.holding(spec.value.at(APPARMOR)) } else { own };
            match_profile("apparmor", annotation(APPARMOR_PREFIX, container), effective);
        });
    }
}

fn match_profile(module: &str, annotation: &Value, profile: Field<'_>) {
    let Some(annotation) = annotation.as_str() else { return };
    let (field, what) = match (profile["type"].text(), annotation.strip_prefix("localhost/")) {
        ("Unconfined", _) if annotation == "unconfined" => return,
        ("RuntimeDefault", _) if annotation == "runtime/default" => return,
        ("RuntimeDefault", _) if annotation == "docker/default" && module == "seccomp" => return,
        ("Localhost", Some(name)) if profile["localhostProfile"] == name => return,
        ("Localhost", Some(_)) => ("localhostProfile", "profile"),
        ("Unconfined" | "RuntimeDefault" | "Localhost", _) => ("type", "type"),
        _ => return,
    };
    profile.at(field).forbidden(format_args!("{module} {what} in annotation and field must match"));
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
