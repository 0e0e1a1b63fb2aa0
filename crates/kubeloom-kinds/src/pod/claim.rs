//! The PVC that an ephemeral volume asks for.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::value::{Map, Value};

use crate::{Field, metadata};

pub fn validate_template(template: Field<'_>) {
    if !template.required() {
        return;
    }
    metadata::validate_claim_template(template.at("metadata"));
    validate_spec(template.at("spec"));
}

/// The spec of a PersistentVolumeClaim.
pub fn validate_spec(spec: Field<'_>) {
    let modes = spec.at("accessModes");
    if modes.is_blank() {
        modes.missing("at least 1 access mode is required");
    }
    spec.at("selector").label_selector();
    access_modes(modes);
    let resources = spec.at("resources");
    let storage = resources.key("storage").holding(&resources.value["requests"]["storage"]);
    if storage.required() && Quantity::of(storage.value) <= Quantity::default() {
        storage.invalid("must be greater than zero");
    }
    spec.at("storageClassName").format_if_set(dns_subdomain);
    spec.at("volumeMode").one_of(&["Block", "Filesystem"]);
    for source in ["dataSource", "dataSourceRef"].into_iter().filter_map(|field| spec.given(field)) {
        source.at("name").required();
        source.at("kind").required();
        source.at("apiGroup").format_if_set(dns_subdomain);
        if source["apiGroup"].is_blank() && source["kind"] != "PersistentVolumeClaim" {
            source.invalid_as(
                source["kind"].text(),
                "must be 'PersistentVolumeClaim' when referencing the default apiGroup",
            );
        }
    }
    if let (Some(source), Some(reference)) = (spec.get("dataSource"), spec.get("dataSourceRef"))
        && ["apiGroup", "kind", "name"].iter().any(|field| source[field] != reference[field])
    {
        spec.invalid_as(Map::new(), "must match dataSourceRef");
    }
    spec.at("volumeAttributesClassName").format_if_set(dns_subdomain);
}

pub fn access_modes(modes: Field<'_>) {
    for mode in modes.items() {
        modes.holding(mode).one_of(&["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"]);
    }
    let is_exclusive = |mode: &Value| mode == "ReadWriteOncePod";
    if modes.items().iter().any(is_exclusive) && !modes.items().iter().all(is_exclusive) {
        modes.forbidden("may not use ReadWriteOncePod with other access modes");
    }
}
