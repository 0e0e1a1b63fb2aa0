//! The rules for `metadata`, which every kind shares.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, path_segment, qualified_name};
use kubeloom_api::value::Value;

use super::Field;
use crate::strategy::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Write};

pub const UNQUALIFIED_FINALIZER: &str = "name is neither a standard finalizer name nor is it fully qualified";

pub fn validate(metadata: Field<'_>, write: &Write<'_>) {
    name_prefix(metadata.at("generateName"), write);
    match metadata.old() {
        None => identity(metadata, write),
        Some(old) => update(metadata, old),
    }
    contents(metadata);
    if write.strategy.traits().qualified_finalizers {
        for finalizer in metadata.at("finalizers").each().filter(|name| !is_qualified_finalizer(name.text())) {
            finalizer.invalid(UNQUALIFIED_FINALIZER);
        }
    }
}

/// The metadata of a resource that is embedded in a custom object, which needs no name.
pub fn validate_embedded(metadata: Field<'_>) {
    let prefix = metadata.at("generateName");
    // Only a whole name can be `.` or `..`.
    path_segment(&format!("{}a", prefix.text())).into_iter().for_each(|why| prefix.invalid(why));
    metadata.at("name").format_if_set(path_segment);
    metadata.at("namespace").format_if_set(dns_label);
    contents(metadata);
}

fn contents(metadata: Field<'_>) {
    metadata.at("generation").non_negative();
    metadata.at("labels").unless_stored().into_iter().for_each(Field::labels);
    metadata.at("annotations").unless_stored().into_iter().for_each(Field::annotations);
    metadata.at("ownerReferences").unless_stored().into_iter().for_each(owners);
    finalizers(metadata.at("finalizers"));
}

/// The metadata in a template for PVCs, which holds labels and annotations only.
pub fn validate_claim_template(metadata: Field<'_>) {
    metadata.at("annotations").annotations();
    metadata.at("labels").labels();
    for (field, _) in metadata.value.entries().filter(|(field, _)| !matches!(*field, "annotations" | "labels")) {
        metadata.at(field).forbidden("cannot be set");
    }
}

fn name_prefix(prefix: Field<'_>, write: &Write<'_>) {
    if !prefix.is_blank() && (prefix.old().is_none() || prefix.changed()) {
        // A suffix will follow, so a prefix may end in a dash.
        let completed = prefix.text().strip_suffix('-').filter(|stem| !stem.is_empty()).map(|stem| format!("{stem}a"));
        let format = write.strategy.traits().name;
        format(completed.as_deref().unwrap_or(prefix.text())).into_iter().for_each(|why| prefix.invalid(why));
    }
}

fn identity(metadata: Field<'_>, write: &Write<'_>) {
    let (name, format) = (metadata.at("name"), write.strategy.traits().name);
    if name.is_blank() {
        name.missing("name or generateName is required");
    } else if format(name.text()).is_empty() {
        // Whatever its kind allows, a name has to fit in a URL.
        name.format(path_segment);
    } else {
        name.format(format);
    }
    if write.info.namespaced {
        metadata.at("namespace").required_format(dns_label);
    }
}

fn update(metadata: Field<'_>, old: &Value) {
    let finalizers = metadata.at("finalizers");
    if !old["deletionTimestamp"].is_null() {
        let held: HashSet<_> = old["finalizers"].items().iter().map(Value::text).collect();
        let mut added: Vec<_> =
            finalizers.items().iter().map(Value::text).filter(|name| !held.contains(name)).collect();
        added.sort_unstable();
        added.dedup();
        if !added.is_empty() {
            finalizers.forbidden(format_args!(
                "no new finalizers can be added if the object is being deleted, found new finalizers []string{{{}}}",
                added.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
            ));
        }
    }
    metadata.at("deletionTimestamp").immutable();
    metadata.at("deletionGracePeriodSeconds").immutable();
}

fn owners(references: Field<'_>) {
    let mut controller = None;
    for owner in references.items() {
        let api_version = owner["apiVersion"].text();
        let version = api_version.split_once('/').map_or(api_version, |(_, version)| version);
        if version.is_empty() || version.contains('/') {
            references.at("apiVersion").invalid_as(api_version, "version must not be empty");
        }
        for field in ["kind", "name", "uid"].into_iter().filter(|field| owner[field].is_blank()) {
            references.at(field).invalid("must not be empty");
        }
        let (kind, name) = (owner["kind"].text(), owner["name"].text());
        if (api_version, kind) == ("v1", "Event") {
            references.invalid_as(owner.clone(), "/v1, Kind=Event is disallowed from being an owner");
        }
        match controller {
            _ if !owner["controller"].flag() => {}
            None => controller = Some((kind, name)),
            Some((first_kind, first_name)) => {
                // One report quotes the whole list, so more would grow with its square.
                return references.invalid(format_args!(
                    "Only one reference can have Controller set to true. Found \"true\" in references for \
                     {first_kind}/{first_name} and {kind}/{name}"
                ));
            }
        }
    }
}

fn finalizers(finalizers: Field<'_>) {
    let has = |name: &str| finalizers.items().iter().any(|finalizer| finalizer == name);
    finalizers.items().iter().for_each(|name| finalizers.format_of(name.text(), qualified_name));
    if has(ORPHAN_FINALIZER) && has(FOREGROUND_FINALIZER) {
        finalizers.invalid("finalizer orphan and foregroundDeletion cannot be both set");
    }
}

/// Whether a finalizer has a domain, or is one of Kubernetes' own.
pub fn is_qualified_finalizer(name: &str) -> bool {
    name.contains('/') || ["kubernetes", ORPHAN_FINALIZER, FOREGROUND_FINALIZER].contains(&name)
}
