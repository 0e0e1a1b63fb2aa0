//! The checks that the `restricted` level adds, most of which a pod meets only by saying so.
//!
//! A user namespace (`hostUsers: false`) lifts none of them, since upstream's gate for that is off by default.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::baseline;
use super::pod::{Pod, Violation, counted, uses};
use super::policy::Version;

const VOLUME_TYPES: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub fn privilege_escalation(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let who = pod.containers_setting("allowPrivilegeEscalation", |allowed| *allowed != false)?.who();
    let detail = format!("{who} must set securityContext.allowPrivilegeEscalation=false");
    Some(Violation::new("allowPrivilegeEscalation != false", detail))
}

pub fn capabilities(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let keepers = pod.containers_setting("capabilities.drop", |dropped| !dropped.items().iter().any(|it| it == "ALL"));
    let kept = keepers.map(|it| format!(r#"{} must set securityContext.capabilities.drop=["ALL"]"#, it.who()));
    let added = pod.capabilities_beyond(&["NET_BIND_SERVICE"]);
    Violation::listing("unrestricted capabilities", kept.into_iter().chain(added), "; ")
}

pub fn volume_types(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let typed = pod.spec["volumes"].items().iter().map(|volume| (volume["name"].text(), type_of(volume)));
    let (names, types): (Vec<_>, BTreeSet<_>) = typed.filter(|(_, kind)| !VOLUME_TYPES.contains(kind)).unzip();
    (!names.is_empty()).then(|| {
        let (who, what) = (counted("volume", &names), counted("restricted volume type", &types));
        Violation::new("restricted volume types", format!("{who} {} {what}", uses(names.len())))
    })
}

/// A valid volume has one field beside its name.
fn type_of(volume: &Value) -> &str {
    volume.entries().map(|(field, _)| field).find(|field| *field != "name").unwrap_or("unknown")
}

pub fn run_as_non_root(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let detail = if let Some(setters) = pod.setting("runAsNonRoot", |value| *value == false) {
        format!("{} must not set securityContext.runAsNonRoot=false", setters.who())
    } else {
        format!("pod or {} must set securityContext.runAsNonRoot=true", pod.containers_lacking("runAsNonRoot")?.who())
    };
    Some(Violation::new("runAsNonRoot != true", detail))
}

pub fn run_as_user(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let who = pod.setting("runAsUser", |user| *user == 0)?.who();
    Some(Violation::new("runAsUser=0", format!("{who} must not set runAsUser=0")))
}

pub fn seccomp(pod: Pod<'_>, version: Version) -> Option<Violation> {
    baseline::seccomp(pod, version).or_else(|| {
        let who = pod.containers_lacking("seccompProfile.type")?.who();
        let detail =
            format!(r#"pod or {who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost""#);
        Some(Violation::new("seccompProfile", detail))
    })
}
