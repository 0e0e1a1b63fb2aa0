//! The volumes whose files come from the API: Secrets, ConfigMaps, the pod's own fields and tokens.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;

use super::env::{FILE_FIELDS, field_reference, resource_reference};
use crate::Field;
use crate::formats::broken;

/// A `secret` or `configMap` source, which names its object in the field `name`.
pub fn keys(source: Field<'_>, name: &str) {
    source.at(name).required();
    mode(source.at("defaultMode"));
    for item in source.at("items").each() {
        item.at("key").required();
        file(item);
    }
}

pub fn downward(source: Field<'_>) {
    mode(source.at("defaultMode"));
    // Upstream leaves `items` and the index out of these paths.
    for item in source.value["items"].items().iter().map(|item| source.holding(item)) {
        file(item);
        match (item.given("fieldRef"), item.given("resourceFieldRef")) {
            (Some(reference), other) => {
                field_reference(reference, FILE_FIELDS);
                if other.is_some() {
                    item.invalid_as("resource", "fieldRef and resourceFieldRef can not be specified simultaneously");
                }
            }
            (None, Some(reference)) => {
                if reference.at("containerName").required() {
                    resource_reference(reference);
                }
            }
            (None, None) => item.missing("one of fieldRef and resourceFieldRef is required"),
        }
    }
}

pub fn projected(volume: Field<'_>) {
    mode(volume.at("defaultMode"));
    let mut paths = HashSet::new();
    for projection in volume.at("sources").each() {
        for (kind, content) in projection.value.entries() {
            let source = projection.at(kind);
            match kind {
                "downwardAPI" => downward(source),
                "serviceAccountToken" => token(source, volume),
                _ => keys(source, "name"),
            }
            for path in content["items"].items().iter().map(|item| item["path"].text()) {
                if !path.is_empty() && !paths.insert(path) {
                    volume.invalid_as(content["name"].as_str().unwrap_or(path), "conflicting duplicate paths");
                }
            }
        }
        if projection.entries().count() > 1 {
            projection.forbidden("may not specify more than 1 volume type per source");
        }
    }
}

fn token(token: Field<'_>, volume: Field<'_>) {
    let lifetime = token.at("expirationSeconds");
    match lifetime.int() {
        ..600 => lifetime.invalid("may not specify a duration less than 10 minutes"),
        0x1_0000_0001.. => lifetime.invalid("may not specify a duration larger than 2^32 seconds"),
        _ => {}
    }
    volume.at("path").holding(&token.value["path"]).required_format(file_path);
}

fn file(item: Field<'_>) {
    item.at("path").required_format(file_path);
    mode(item.at("mode"));
}

fn mode(mode: Field<'_>) {
    if !(0..=0o777).contains(&mode.int()) {
        mode.invalid("must be a number between 0 and 0777 (octal), both inclusive");
    }
}

pub fn steps_back(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}

/// A path that stays below where it starts.
pub fn descending_path(path: &str) -> Vec<String> {
    broken([(path.starts_with('/'), "must be a relative path"), (steps_back(path), "must not contain '..'")])
}

/// A file in one of these volumes, where the kubelet keeps the names that start with `..` for itself.
fn file_path(path: &str) -> Vec<String> {
    let mut faults = descending_path(path);
    faults.extend(broken([(path.starts_with("..") && !path.starts_with("../"), "must not start with '..'")]));
    faults
}
