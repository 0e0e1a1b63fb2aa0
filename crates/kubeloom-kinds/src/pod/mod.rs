//! Pods, and the templates that other kinds make them from.

mod annotations;
pub mod claim;
mod columns;
mod container;
pub mod defaults;
mod env;
mod mounts;
mod overlaps;
mod prepare;
mod probes;
pub mod projections;
pub mod resources;
pub mod scheduling;
mod security;
mod spec;
mod status;
mod template;
mod update;
pub mod volumes;
pub mod warnings;

use kubeloom_api::json::ValueExt;
use kubeloom_api::key::Key;
use kubeloom_api::pod::has_ended;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

pub use annotations::MIRROR_ANNOTATION;
pub use resources::{container_resource, validate_overhead};
pub use scheduling::{node_selector, toleration};
pub use template::{PodTemplate, set_template_defaults, template_columns, validate_template};

use super::{Column, Field, Strategy, Traits};
use crate::index::{Entry, MOUNTS};
use crate::strategy::{Write, at_own_paths};

pub struct Pod;

impl Strategy for Pod {
    fn traits(&self) -> Traits {
        Traits { generation: true, returns_deleted: true, is_revisited: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, pod: &mut Value) {
        defaults::pod(pod);
    }

    fn set_defaults_after(&self, old: &Value, pod: &mut Value) {
        defaults::after(old, pod);
    }

    fn prepare(&self, pod: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        match (write.old, write.subresource) {
            (None, _) => prepare::create(pod, write.now),
            (Some(old), "binding") => prepare::check_bindable(old)?,
            (Some(old), "status") => prepare::status(pod, old),
            (Some(old), "resize") => prepare::resize(pod, old),
            (Some(old), "ephemeralcontainers") => prepare::ephemeral_containers(pod, old),
            (Some(_), _) => {}
        }
        Ok(())
    }

    /// Only a binding changes `nodeName`, and that is not a new generation.
    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old["spec"]["nodeName"] == new["spec"]["nodeName"] && old["spec"] != new["spec"]
    }

    fn validate(&self, pod: Field<'_>, write: &Write<'_>) {
        let spec = pod.at("spec");
        annotations::validate(pod.at("metadata.annotations"), &spec);
        annotations::keep_fixed(pod.at("metadata.annotations"));
        match write.subresource {
            "binding" => {}
            "status" => status::validate(pod.at("status"), &spec),
            _ if write.old.is_none() => {
                spec::validate_pod(spec);
                spec::validate_new(pod);
                annotations::match_profiles(&pod["metadata"]["annotations"], spec);
                warnings::for_pod(pod, write);
            }
            // What is stored has been checked already.
            _ if !spec.changed() => {}
            subresource => {
                spec::validate_pod(spec);
                update::validate(pod, subresource);
            }
        }
    }

    fn index(&self, pod: &Value) -> Vec<Entry> {
        let node = pod["spec"]["nodeName"].text();
        // A PVC that the pod owns goes before it in a foreground deletion, so it cannot wait for the pod to go.
        let held = claims_of(pod).filter(|(_, is_own)| !(node.is_empty() || *is_own && is_shut_down(pod)));
        held.map(|(claim, _)| (MOUNTS, claim.as_str().into())).collect()
    }

    fn grace_period(&self, pod: &Value, requested: Option<i64>) -> Option<i64> {
        let has_nothing_to_stop = pod["spec"]["nodeName"].is_blank() || has_ended(pod);
        Some(if has_nothing_to_stop {
            0
        } else {
            requested.unwrap_or(pod["spec"]["terminationGracePeriodSeconds"].int())
        })
    }

    fn columns(&self) -> Vec<Column> {
        columns::all()
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        let plain = at_own_paths(&[
            "spec.nodeName",
            "spec.restartPolicy",
            "spec.schedulerName",
            "spec.serviceAccountName",
            "spec.hostNetwork",
            "status.phase",
            "status.podIP",
            "status.podIPs",
            "status.nominatedNodeName",
        ]);
        [plain, vec![("spec.host", "spec.nodeName")]].concat()
    }
}

/// The fields of a spec that hold containers, in the order in which they start.
pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    CONTAINER_LISTS.into_iter().flat_map(|list| spec[list].items())
}

fn visit_containers(spec: Field<'_>, mut visit: impl FnMut(Field<'_>)) {
    for list in CONTAINER_LISTS {
        spec.at(list).each().for_each(&mut visit);
    }
}

/// The items of the list `key`, for changing. An absent list stays absent.
pub fn each_mut<'a>(parent: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    parent.get_mut(key).into_iter().flat_map(Value::items_mut)
}

/// The PVCs that a pod's volumes name, each with whether it is the pod's own, ephemeral one.
pub fn claims_of(pod: &Value) -> impl Iterator<Item = (Key, bool)> {
    pod["spec"]["volumes"].items().iter().filter_map(|volume| claim_of(pod, volume))
}

/// That of one of its volumes.
pub fn claim_of(pod: &Value, volume: &Value) -> Option<(Key, bool)> {
    let key = |name: &str| Key::new(pod["metadata"]["namespace"].text(), name);
    match volume.get("persistentVolumeClaim") {
        Some(source) => Some((key(source["claimName"].text()), false)),
        None => {
            volume.get("ephemeral")?;
            Some((key(&format!("{}-{}", pod["metadata"]["name"].text(), volume["name"].text())), true))
        }
    }
}

/// Whether a pod is deleted and only finalizers keep it.
pub fn is_shut_down(pod: &Value) -> bool {
    pod["metadata"]["deletionGracePeriodSeconds"] == 0
}
