//! What a pod's spec has when it does not say.

use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::total;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::value::{Value, json};

use super::resources::{COMPUTE, is_huge_pages};
use super::{CONTAINER_LISTS, containers, each_mut};
use crate::image::Reference;

const FILE_MODE: i64 = 0o644;

/// A pod gets more than a template, which stays closer to what its author wrote.
pub fn pod(pod: &mut Value) {
    let pod_spec = pod.field("spec");
    spec(pod_spec);
    pod_spec.set_default("enableServiceLinks", true);
    if pod_spec["terminationGracePeriodSeconds"].int() < 0 {
        pod_spec.set("terminationGracePeriodSeconds", 1);
    }
    let host_network = pod_spec["hostNetwork"].flag();
    for list in ["initContainers", "containers"] {
        for container in each_mut(pod_spec, list) {
            request_limits(container.field("resources"));
            for port in each_mut(container, "ports").filter(|port| host_network && port["containerPort"] != 0) {
                port.set_default("hostPort", port["containerPort"].clone());
            }
        }
    }
    pod_resources(pod_spec);
    status(pod);
}

/// As [`pod`], for the next version of `old`. What the two share has its defaults, and stays shared.
pub fn after(old: &Value, new: &mut Value) {
    let (spec, volumes) = (&old["spec"], &old["spec"]["volumes"]);
    if new["spec"].is_shared_with(spec) {
        status(new);
    } else if new["spec"]["volumes"].is_shared_with(volumes) {
        new.field("spec").unset("volumes");
        pod(new);
        new.field("spec").set("volumes", volumes.clone());
    } else {
        pod(new);
    }
}

fn status(pod: &mut Value) {
    if let Some(status) = pod.get_mut("status") {
        addresses(status);
    }
}

pub fn spec(spec: &mut Value) {
    spec.set_default("dnsPolicy", "ClusterFirst");
    spec.set_default("restartPolicy", "Always");
    spec.set_default("schedulerName", "default-scheduler");
    spec.set_default("securityContext", json!({}));
    spec.set_default("terminationGracePeriodSeconds", 30);
    // `serviceAccount` is the older name of the same setting.
    if let Some(account) = spec.get("serviceAccountName").or(spec.get("serviceAccount")).cloned() {
        spec.set("serviceAccount", account.clone());
        spec.set("serviceAccountName", account);
    }
    for list in CONTAINER_LISTS {
        each_mut(spec, list).for_each(container);
    }
    each_mut(spec, "volumes").for_each(volume);
    spec.get_mut("overhead").into_iter().for_each(round_up);
    spec.get_mut("resources").into_iter().for_each(requirements);
}

fn container(container: &mut Value) {
    if container["imagePullPolicy"].is_blank() {
        container.set("imagePullPolicy", pull_policy(container["image"].text()));
    }
    container.set_default("terminationMessagePath", "/dev/termination-log");
    container.set_default("terminationMessagePolicy", "File");
    requirements(container.field("resources"));
    each_mut(container, "ports").for_each(|port| port.set_default("protocol", "TCP"));
    // To borrow the list for a change would copy it.
    if container["env"].items().iter().any(|variable| variable.get("valueFrom").is_some()) {
        each_mut(container, "env").filter_map(|variable| variable.get_mut("valueFrom")).for_each(field_reference);
    }
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        container.get_mut(name).into_iter().for_each(probe);
    }
    if let Some(lifecycle) = container.get_mut("lifecycle") {
        for hook in ["postStart", "preStop"] {
            lifecycle.get_mut(hook).into_iter().for_each(handler);
        }
    }
}

/// An image that floats is pulled every time. One whose name cannot be read counts as pinned.
fn pull_policy(image: &str) -> &'static str {
    if Reference::parse(image).is_ok_and(|reference| reference.floats()) { "Always" } else { "IfNotPresent" }
}

fn probe(probe: &mut Value) {
    for (field, default) in
        [("timeoutSeconds", 1), ("periodSeconds", 10), ("successThreshold", 1), ("failureThreshold", 3)]
    {
        probe.set_default(field, default);
    }
    handler(probe);
}

fn handler(handler: &mut Value) {
    if let Some(get) = handler.get_mut("httpGet") {
        get.set_default("path", "/");
        get.set_default("scheme", "HTTP");
    }
    if let Some(grpc) = handler.get_mut("grpc") {
        grpc.set_default("service", "");
    }
}

fn field_reference(source: &mut Value) {
    if let Some(reference) = source.get_mut("fieldRef") {
        reference.set_default("apiVersion", "v1");
    }
}

fn volume(volume: &mut Value) {
    if volume.entries().all(|(key, _)| key == "name") {
        volume.set("emptyDir", json!({}));
    }
    sources(volume);
}

/// The source in a pod's volume or in a PersistentVolume's spec.
pub fn sources(volume: &mut Value) {
    for (kind, source) in volume.entries_mut() {
        match kind.as_str() {
            "configMap" | "secret" | "downwardAPI" | "projected" => {
                source.set_default("defaultMode", FILE_MODE);
                each_mut(source, "items").for_each(field_reference);
                each_mut(source, "sources").for_each(projection);
            }
            "hostPath" => source.set_default("type", ""),
            "iscsi" => source.set_default("iscsiInterface", "default"),
            "rbd" => fill(source, [("pool", "rbd"), ("user", "admin"), ("keyring", "/etc/ceph/keyring")]),
            "scaleIO" => fill(source, [("storageMode", "ThinProvisioned"), ("fsType", "xfs")]),
            "azureDisk" => {
                fill(source, [("cachingMode", "ReadWrite"), ("kind", "Shared"), ("fsType", "ext4")]);
                source.set_default("readOnly", false);
            }
            "ephemeral" => source.at_mut("volumeClaimTemplate.spec").into_iter().for_each(claim_spec),
            _ => {}
        }
    }
}

pub fn claim_spec(spec: &mut Value) {
    spec.set_if_null("volumeMode", "Filesystem");
    requirements(spec.field("resources"));
}

/// Sets the fields that are absent. One that is `""` was set on purpose.
fn fill<const N: usize>(parent: &mut Value, defaults: [(&str, &str); N]) {
    for (field, default) in defaults {
        parent.set_if_null(field, default);
    }
}

fn projection(source: &mut Value) {
    if let Some(token) = source.get_mut("serviceAccountToken") {
        token.set_default("expirationSeconds", 3600);
    }
    if let Some(downward) = source.get_mut("downwardAPI") {
        each_mut(downward, "items").for_each(field_reference);
    }
}

fn requirements(resources: &mut Value) {
    for list in ["limits", "requests"] {
        resources.get_mut(list).into_iter().for_each(round_up);
    }
}

/// Nothing is counted in less than thousandths.
pub fn round_up(amounts: &mut Value) {
    for (_, amount) in amounts.entries_mut() {
        let exact = Quantity::of(amount);
        if exact.round_up_to_milli() != exact {
            *amount = exact.round_up_to_milli().to_string().into();
        }
    }
}

/// Requests as much as the limit of each resource that has only a limit.
fn request_limits(resources: &mut Value) {
    let unrequested = resources["limits"].entries().filter(|(name, _)| resources["requests"][name].is_null());
    for (name, limit) in unrequested.map(|(name, limit)| (name.to_owned(), limit.clone())).collect::<Vec<_>>() {
        resources.field("requests").set(&name, limit);
    }
}

/// A pod that has resources of its own takes what they leave out from its containers.
fn pod_resources(spec: &mut Value) {
    if spec["resources"]["limits"].is_blank() && spec["resources"]["requests"].is_blank() {
        return;
    }
    let mut resources = spec["resources"].clone();
    let limited = containers(spec).flat_map(|container| container["resources"]["limits"].entries());
    for (name, _) in limited.filter(|(name, _)| is_huge_pages(name)) {
        if resources["limits"][name].is_null() && resources["requests"][name].is_null() {
            resources.field("limits").set(name, total(spec, "limits", name).unwrap_or_default().to_string());
        }
    }
    if !resources["limits"].is_blank() {
        for (name, requested) in COMPUTE.into_iter().filter_map(|name| Some((name, total(spec, "requests", name)?))) {
            resources.field("requests").set_default(name, requested.to_string());
        }
        request_limits(&mut resources);
    }
    spec.set("resources", resources);
}

/// `podIP` is the first of `podIPs`, and wins if they differ.
fn addresses(status: &mut Value) {
    match (status["podIP"].text(), status["podIPs"][0]["ip"].text()) {
        (single, first) if single == first => {}
        ("", first) => status.set("podIP", first.to_owned()),
        (single, _) => status.set("podIPs", json!([{"ip": single}])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_floating_image_is_always_pulled() {
        for image in ["nginx", "nginx:latest", "registry:5000/team/app", "Registry.example/a__b--c"] {
            assert_eq!(pull_policy(image), "Always", "{image}");
        }
        for image in ["nginx:1", "nginx@sha256:0a", "", "Nginx", "${IMAGE}", "/app", "a//b"] {
            assert_eq!(pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
