//! A pod's volumes, source by source.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain};
use kubeloom_api::quantity::Quantity;

use super::claim;
use super::projections::{self, descending_path, steps_back};
use crate::Field;

/// Every source, with the fields that it cannot do without. Of several in one volume, the first here counts.
const SOURCES: [(&str, &[&str]); 29] = [
    ("emptyDir", &[]),
    ("hostPath", &["path"]),
    ("gitRepo", &["repository"]),
    ("gcePersistentDisk", &["pdName"]),
    ("awsElasticBlockStore", &["volumeID"]),
    ("secret", &[]),
    ("nfs", &["server", "path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("glusterfs", &["endpoints", "path"]),
    ("flocker", &[]),
    ("persistentVolumeClaim", &["claimName"]),
    ("rbd", &["monitors", "image"]),
    ("cinder", &["volumeID"]),
    ("cephfs", &["monitors"]),
    ("quobyte", &["volume"]),
    ("downwardAPI", &[]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("configMap", &[]),
    ("azureFile", &["secretName", "shareName"]),
    ("vsphereVolume", &["volumePath"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("storageos", &["volumeName"]),
    ("projected", &[]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("csi", &["driver"]),
    ("ephemeral", &[]),
];

pub fn validate(volumes: Field<'_>) {
    let mut names = HashSet::new();
    for volume in volumes.each() {
        let mut present = SOURCES.iter().filter(|(kind, _)| volume.get(kind).is_some());
        match present.next() {
            None => volume.missing("must specify a volume type"),
            Some((kind, _)) => validate_source(volume, kind),
        }
        present.for_each(|(kind, _)| volume.at(kind).forbidden("may not specify more than 1 volume type"));
        volume.at("name").required_format(dns_label);
        volume.at("name").unique(volume.value["name"].text(), &mut names);
    }
}

/// The source `kind` in a pod's volume or in a PersistentVolume's spec.
pub fn validate_source(volume: Field<'_>, kind: &str) {
    // Upstream's path for this one source is not its field's name.
    let shown = if kind == "gcePersistentDisk" { "persistentDisk" } else { kind };
    let source = volume.at(shown).holding(&volume.value[kind]);
    for field in SOURCES.iter().filter(|(name, _)| *name == kind).flat_map(|(_, required)| *required) {
        source.at(field).required();
    }
    particulars(kind, source, volume.at("name"));
}

/// An ephemeral volume gets a PVC named after the pod and itself, which must be valid and its own.
pub fn validate_claim_names(volumes: Field<'_>, pod: &str) {
    let mut generated = HashSet::new();
    for volume in volumes.each().filter(|volume| !volume["ephemeral"].is_null()) {
        let claim = format!("{pod}-{}", volume["name"].text());
        dns_subdomain(&claim)
            .iter()
            .for_each(|why| volume.at("name").invalid(format_args!("PVC name {claim:?}: {why}")));
        generated.insert(claim);
    }
    for volume in volumes.each() {
        let claim = volume.at("persistentVolumeClaim.claimName");
        if generated.contains(claim.text()) {
            claim.invalid("must not reference a PVC that gets created for an ephemeral volume");
        }
    }
}

fn particulars(kind: &str, source: Field<'_>, volume_name: Field<'_>) {
    match kind {
        "secret" => projections::keys(source, "secretName"),
        "configMap" => projections::keys(source, "name"),
        "downwardAPI" => projections::downward(source),
        "projected" => projections::projected(source),
        "emptyDir" if Quantity::of(&source["sizeLimit"]).is_negative() => {
            source.at("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
        }
        "hostPath" => host_path(source),
        "gitRepo" => source.at("directory").format(descending_path),
        "gcePersistentDisk" | "awsElasticBlockStore" => source.at("partition").between(1..=255),
        "nfs" if !source["path"].text().starts_with('/') => source.at("path").invalid("must be an absolute path"),
        "iscsi" => iscsi(source, volume_name),
        "flocker" => flocker(source),
        "cinder" => secret_reference(source, "secretRef"),
        "quobyte" => quobyte(source),
        "fc" => fibre_channel(source),
        "flexVolume" => flex_options(source.at("options")),
        "azureDisk" => azure_disk(source),
        "storageos" => {
            source.at("volumeName").format_if_set(dns_label);
            source.at("volumeNamespace").format_if_set(dns_label);
            secret_reference(source, "secretRef");
        }
        "csi" => {
            source.at("driver").max_bytes(63);
            source.at("driver").format_if_set(|name| dns_subdomain(&name.to_lowercase()));
            if let Some(secret) = source.given("nodePublishSecretRef") {
                secret.at("name").required_format(dns_subdomain);
            }
        }
        "ephemeral" => claim::validate_template(source.at("volumeClaimTemplate")),
        _ => {}
    }
}

fn secret_reference(source: Field<'_>, field: &str) {
    if let Some(reference) = source.given(field) {
        reference.at("name").required();
    }
}

fn host_path(source: Field<'_>) {
    if steps_back(source["path"].text()) {
        source.at("path").invalid("must not contain '..'");
    }
    source.at("type").one_of(&[
        "",
        "BlockDevice",
        "CharDevice",
        "Directory",
        "DirectoryOrCreate",
        "File",
        "FileOrCreate",
        "Socket",
    ]);
}

fn iscsi(source: Field<'_>, volume_name: Field<'_>) {
    source.at("iqn").format_if_set(iscsi_name);
    source.at("lun").between(0..=255);
    if (source["chapAuthDiscovery"].flag() || source["chapAuthSession"].flag()) && source["secretRef"].is_null() {
        source.at("secretRef").missing("");
    }
    if let Some(initiator) = source.get("initiatorName") {
        source.at("initiatorname").holding(initiator).format(iscsi_name);
        if volume_name.text().len() + 1 + source["targetPortal"].text().len() > 64 {
            volume_name.invalid(
                "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.",
            );
        }
    }
}

fn iscsi_name(name: &str) -> Vec<String> {
    let is_id =
        |id: &str, length: usize| id.len() == length + 1 && id.bytes().skip(1).all(|byte| byte.is_ascii_alphanumeric());
    let is_dated = |rest: &str| {
        let is_date = rest
            .bytes()
            .zip(*b".0000-00.")
            .filter(|&(byte, form)| byte == form || form == b'0' && byte.is_ascii_digit())
            .count()
            == 9;
        is_date && rest.split_once(':').is_some_and(|(authority, own)| authority.len() > 9 && !own.is_empty())
    };
    match name.split_at_checked(3) {
        Some(("iqn", rest)) if is_dated(rest) => Vec::new(),
        Some(("eui", rest)) if is_id(rest, 16) => Vec::new(),
        Some(("naa", rest)) if is_id(rest, 32) => Vec::new(),
        Some(("iqn" | "eui" | "naa", _)) => vec!["must be valid format".into()],
        _ => vec!["must be valid format starting with iqn, eui, or naa".into()],
    }
}

fn flocker(source: Field<'_>) {
    match (source["datasetName"].is_blank(), source["datasetUUID"].is_blank()) {
        (true, true) => source.missing("one of datasetName and datasetUUID is required"),
        (false, false) => {
            source.invalid_as("resource", "datasetName and datasetUUID can not be specified simultaneously")
        }
        _ => {}
    }
    if source["datasetName"].text().contains('/') {
        source.at("datasetName").invalid("must not contain '/'");
    }
}

fn quobyte(source: Field<'_>) {
    const FORM: &str = "must be a host:port pair or multiple pairs separated by commas";
    let (registry, tenant) = (source.at("registry"), source.at("tenant"));
    if registry.is_blank() {
        registry.missing(FORM);
    } else if tenant.text().len() > 64 {
        tenant.missing("must be a UUID and may not exceed a length of 64 characters");
    } else if !registry.text().split(',').all(|pair| pair.contains(':')) {
        registry.invalid(FORM);
    }
}

fn fibre_channel(source: Field<'_>) {
    let (targets, lun) = (source.at("targetWWNs"), source.at("lun"));
    match (targets.is_blank(), source["wwids"].is_blank()) {
        (true, true) => targets.missing("must specify either targetWWNs or wwids, but not both"),
        (true, false) => {}
        (false, false) => targets.invalid("targetWWNs and wwids can not be specified simultaneously"),
        (false, true) if lun.is_null() => lun.missing("lun is required if targetWWNs is specified"),
        (false, true) => lun.between(0..=255),
    }
}

fn flex_options(options: Field<'_>) {
    for (key, option) in options.each_entry() {
        let domain = format!(".{}", key.split_once('/').map_or(key, |(domain, _)| domain).to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            option.invalid_as(key, "kubernetes.io and k8s.io namespaces are reserved");
        }
    }
}

fn azure_disk(source: Field<'_>) {
    source.at("cachingMode").one_of(&["None", "ReadOnly", "ReadWrite"]);
    source.at("kind").one_of(&["Dedicated", "Managed", "Shared"]);
    let (start, form) = match source["kind"].text() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => ("https://", "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"),
    };
    if !source["diskURI"].text().starts_with(start) {
        source.at("diskURI").unsupported(&[form]);
    }
}
