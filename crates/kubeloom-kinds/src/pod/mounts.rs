//! How a container uses the pod's volumes.

use std::collections::{HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::projections::{descending_path, steps_back};
use crate::Field;

/// A pod's volumes by name.
pub struct Volumes<'a>(HashMap<&'a str, &'a Value>);

impl<'a> Volumes<'a> {
    pub fn of(spec: &'a Value) -> Self {
        Self(spec["volumes"].items().iter().map(|volume| (volume["name"].text(), volume)).collect())
    }
}

pub fn validate(container: Field<'_>, volumes: &Volumes<'_>) {
    let (mounts, devices) = (container.at("volumeMounts"), container.at("volumeDevices"));
    let (device_names, device_paths) = (texts(&devices, "name"), texts(&devices, "devicePath"));
    let mut paths = HashSet::new();
    for mount in mounts.each() {
        let (name, path) = (mount.at("name"), mount.at("mountPath"));
        name.required();
        if !volumes.0.contains_key(name.text()) {
            name.not_found();
        }
        path.required();
        if !paths.insert(mount.value["mountPath"].text()) {
            path.invalid("must be unique");
        }
        if device_names.contains(name.text()) {
            name.invalid("must not already exist in volumeDevices");
        }
        if device_paths.contains(path.text()) {
            path.invalid("must not already exist as a path in volumeDevices");
        }
        if let Some(expression) = mount.given("subPathExpr").filter(|_| !mount["subPath"].is_null()) {
            expression.invalid("subPathExpr and subPath are mutually exclusive");
        }
        // Upstream leaves the index out of the paths of a mount's options.
        options(mounts.holding(mount.value), &container);
    }
    if !devices.is_blank() {
        block_devices(devices, volumes, &texts(&mounts, "name"), &paths);
    }
}

fn texts<'a>(list: &'a Value, field: &str) -> HashSet<&'a str> {
    list.items().iter().map(|item| item[field].text()).collect()
}

fn options(mount: Field<'_>, container: &Value) {
    mount.at("subPath").format_if_set(descending_path);
    mount.at("subPathExpr").format_if_set(descending_path);
    let (propagation, recursive) = (mount.at("mountPropagation"), mount.at("recursiveReadOnly"));
    propagation.one_of(&["Bidirectional", "HostToContainer", "None"]);
    if propagation.text() == "Bidirectional" && !container["securityContext"]["privileged"].flag() {
        propagation.forbidden("Bidirectional mount propagation is available only to privileged containers");
    }
    recursive.one_of(&["Disabled", "Enabled", "IfPossible"]);
    if matches!(recursive.text(), "Enabled" | "IfPossible") {
        if !mount["readOnly"].flag() {
            recursive.forbidden("may only be specified when readOnly is true");
        }
        if !propagation.is_null() && propagation.text() != "None" {
            recursive.forbidden("may only be specified when mountPropagation is None or not specified");
        }
    }
}

fn block_devices(devices: Field<'_>, volumes: &Volumes<'_>, mount_names: &HashSet<&str>, mount_paths: &HashSet<&str>) {
    let (mut names, mut paths) = (HashSet::new(), HashSet::new());
    for device in devices.each() {
        let (name, path) = (device.at("name"), device.at("devicePath"));
        name.required();
        if !names.insert(device.value["name"].text()) {
            name.invalid("must be unique");
        }
        match volumes.0.get(name.text()) {
            None => name.not_found(),
            Some(volume) if volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null() => {
                name.invalid("can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode");
            }
            Some(_) => {}
        }
        path.required();
        if !paths.insert(device.value["devicePath"].text()) {
            path.invalid("must be unique");
        }
        if steps_back(path.text()) {
            path.invalid("can not contain backsteps ('..')");
        }
        if mount_names.contains(name.text()) {
            name.invalid("must not already exist in volumeMounts");
        }
        if mount_paths.contains(path.text()) {
            path.invalid("must not already exist as a path in volumeMounts");
        }
    }
}
