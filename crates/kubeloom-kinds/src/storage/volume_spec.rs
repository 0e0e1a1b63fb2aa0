//! The spec of a PersistentVolume, which a VolumeAttachment may also hold inline.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain};
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use super::valid_quantity;
use crate::{Field, pod};

/// Of several sources in one volume, the first here counts.
const SOURCES: [&str; 22] = [
    "hostPath",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "glusterfs",
    "flocker",
    "nfs",
    "rbd",
    "quobyte",
    "cephfs",
    "iscsi",
    "cinder",
    "fc",
    "flexVolume",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "scaleIO",
    "local",
    "storageos",
    "csi",
];

pub fn set_defaults(spec: &mut Value) {
    spec.get_mut("capacity").into_iter().for_each(pod::defaults::round_up);
    pod::defaults::sources(spec);
}

pub fn validate(spec: Field<'_>) {
    let capacity = spec.at("capacity");
    capacity.required();
    if capacity.get("storage").is_none() || capacity.entries().count() > 1 {
        capacity.report(Problem::Unsupported(capacity.to_string()), r#"supported values: "storage""#);
    }
    for (_, amount) in capacity.each_entry().filter(|(_, amount)| Quantity::of(amount.value) <= Quantity::default()) {
        valid_quantity(amount);
        amount.invalid("must be greater than zero");
    }
    let policy = spec.at("persistentVolumeReclaimPolicy");
    policy.one_of(&["Delete", "Recycle", "Retain"]);
    let path = spec["hostPath"]["path"].text();
    if *policy == "Recycle" && path.starts_with('/') && path.split('/').all(|step| matches!(step, "" | ".")) {
        policy.forbidden("may not be 'recycle' for a hostPath mount of '/'");
    }
    match spec.given("nodeAffinity") {
        Some(affinity) if affinity["required"].is_null() => {
            affinity.at("required").missing("must specify required node constraints");
        }
        Some(affinity) => pod::scheduling::node_selector(affinity.at("required")),
        None if spec.get("local").is_some() => spec.at("nodeAffinity").missing("Local volume requires node affinity"),
        None => {}
    }
    spec.at("storageClassName").format_if_set(dns_subdomain);
    spec.at("volumeMode").one_of(&["Block", "Filesystem"]);
    validate_shared(spec);
}

pub fn validate_inline(spec: Field<'_>) {
    const CONTEXT: &str = "in the context of inline volumes";
    for field in ["claimRef", "capacity", "nodeAffinity", "storageClassName"] {
        spec.at(field).absent(format_args!("may not be specified {CONTEXT}"));
    }
    if spec["csi"].is_null() {
        spec.at("csi").missing(format_args!("has to be specified {CONTEXT}"));
    }
    if let Some(policy) = spec.given("persistentVolumeReclaimPolicy").filter(|policy| policy.text() != "Retain") {
        policy.forbidden(format_args!("may only be Retain {CONTEXT}"));
    }
    if let Some(mode) = spec.given("volumeMode").filter(|mode| mode.text() != "Filesystem") {
        mode.forbidden(format_args!("may not specify volumeMode other than Filesystem {CONTEXT}"));
    }
    validate_shared(spec);
}

/// Whether the source differs in more than gaining a secret to expand with.
pub fn source_changed(old: &Value, new: &Value) -> bool {
    let mut csi = new["csi"].clone();
    if csi.is_object() && old["csi"]["controllerExpandSecretRef"].is_null() {
        csi.unset("controllerExpandSecretRef");
    }
    SOURCES.into_iter().any(|kind| old[kind] != *if kind == "csi" { &csi } else { &new[kind] })
}

fn validate_shared(spec: Field<'_>) {
    spec.at("accessModes").required();
    pod::claim::access_modes(spec.at("accessModes"));
    let mut rivals = SOURCES.to_vec();
    // Upstream lets this one source follow another.
    if let Some(flex) = spec.given("flexVolume")
        && SOURCES.into_iter().find(|kind| spec.given(kind).is_some()) != Some("flexVolume")
    {
        validate_source("flexVolume", flex, spec);
        rivals.retain(|kind| *kind != "flexVolume");
    }
    match spec.exclusive(&rivals, "may not specify more than 1 volume type") {
        Some((kind, source)) => validate_source(kind, source, spec),
        None => spec.missing("must specify a volume type"),
    }
    if let Some(class) = spec.given("volumeAttributesClassName") {
        if class.is_blank() {
            class.missing("an empty string is disallowed");
        }
        class.format_if_set(dns_subdomain);
        if spec["csi"].is_null() {
            spec.at("csi").missing("has to be specified when using volumeAttributesClassName");
        }
    }
}

fn validate_source(kind: &str, source: Field<'_>, spec: Field<'_>) {
    match kind {
        "csi" => return csi(source),
        "local" if source.at("path").required() && pod::projections::steps_back(source["path"].text()) => {
            source.at("path").invalid("must not contain '..'");
        }
        "cinder" | "storageos" if source.get("secretRef").is_some() => {
            source.at("secretRef.namespace").required();
        }
        "iscsi" if source.get("secretRef").is_some() => drop(source.at("secretRef.name").required()),
        "azureFile" if source["secretNamespace"] == "" => source.at("secretNamespace").missing(""),
        "glusterfs" if source["endpointsNamespace"] == "" => {
            source
                .at("endpointsNamespace")
                .invalid("if the endpointnamespace is set, it must be a valid namespace name");
        }
        "glusterfs" => source.at("endpointsNamespace").format_if_set(dns_label),
        _ => {}
    }
    pod::volumes::validate_source(spec, kind);
}

fn csi(source: Field<'_>) {
    source.at("driver").driver_name();
    source.at("volumeHandle").required();
    let secrets =
        ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"];
    for secret in secrets.into_iter().filter_map(|field| source.given(field)) {
        secret.at("name").required_format(dns_subdomain);
        secret.at("namespace").required_format(dns_label);
    }
}
