//! PersistentVolumes.

use kubeloom_api::json::ValueExt;
use kubeloom_api::key::Key;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::value::Value;

use super::{
    TRAITS, abbreviated, attributes_class_column, attributes_class_entries, class_column, phase_column,
    storage_class_of, volume_spec, warn_of_class_annotation,
};
use crate::index::{Entry, FREE_IN_CLASS, RESERVED_FOR};
use crate::pod::warnings::{retired_label, retired_source, stable_label};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct PersistentVolume;

impl Strategy for PersistentVolume {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, volume: &mut Value) {
        volume.field("status").set_default("phase", "Pending");
        let spec = volume.field("spec");
        spec.set_default("persistentVolumeReclaimPolicy", "Retain");
        spec.set_if_null("volumeMode", "Filesystem");
        volume_spec::set_defaults(spec);
    }

    fn prepare(&self, volume: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        const SINCE: &str = "lastPhaseTransitionTime";
        let status = volume.field("status");
        match write.old.map(|old| &old["status"]) {
            None => {
                status.set("phase", "Pending");
                status.set(SINCE, stamp(write.now));
            }
            Some(old) if old["phase"] == status["phase"] && status[SINCE].is_null() => status.copy_field(SINCE, old),
            Some(old)
                if old["phase"] != status["phase"] && (status[SINCE].is_null() || status[SINCE] == old[SINCE]) =>
            {
                status.set(SINCE, stamp(write.now));
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn validate(&self, volume: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            return;
        }
        let spec = volume.at("spec");
        volume_spec::validate(spec);
        if let Some(old) = write.old {
            if volume_spec::source_changed(&old["spec"], &spec) {
                spec.at("persistentvolumesource").forbidden("spec.persistentvolumesource is immutable after creation");
            }
            if spec.at("volumeMode").changed() {
                volume.at("volumeMode").holding(&spec["volumeMode"]).invalid("field is immutable");
            }
            let (was, affinity) = (&old["spec"]["nodeAffinity"], &spec["nodeAffinity"]);
            if !was.is_null() && !is_same_but_for_stable_labels(was, affinity) {
                let why = "field is immutable, except for updating from beta label to GA";
                volume.at("nodeAffinity").invalid_as(affinity.clone(), why);
            }
        }
        warn_of_class_annotation(&volume, write);
        warn(spec, write);
    }

    fn index(&self, volume: &Value) -> Vec<Entry> {
        let state = match reservation_of(volume) {
            Some(claim) => (RESERVED_FOR, claim.as_str().into()),
            None => (FREE_IN_CLASS, storage_class_of(volume).unwrap_or_default().into()),
        };
        attributes_class_entries(volume).chain([state]).collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text_or("Capacity", "spec.capacity.storage", "0"),
            Column::string("Access Modes", |volume| abbreviated(&volume["spec"]["accessModes"])),
            Column::text("Reclaim Policy", "spec.persistentVolumeReclaimPolicy"),
            phase_column(),
            Column::string("Claim", |volume| {
                let claim = volume["spec"].get("claimRef");
                claim.map(|claim| format!("{}/{}", claim["namespace"].text(), claim["name"].text())).unwrap_or_default()
            }),
            class_column(),
            attributes_class_column(),
            Column::text("Reason", "status.reason"),
            Column::age(),
            Column::text_or("VolumeMode", "spec.volumeMode", "<unset>").wide(),
        ]
    }
}

/// The PVC that a volume is bound to, or kept for.
pub fn reservation_of(volume: &Value) -> Option<Key> {
    volume["spec"].get("claimRef").map(|claim| Key::new(claim["namespace"].text(), claim["name"].text()))
}

/// Whether two node affinities differ at most in keys that went from a beta label to its stable name.
fn is_same_but_for_stable_labels(old: &Value, new: &Value) -> bool {
    let mut renamed = old.clone();
    let terms = renamed.at_mut("required.nodeSelectorTerms").into_iter().flat_map(Value::items_mut);
    for (term, new_term) in terms.zip(new["required"]["nodeSelectorTerms"].items()) {
        let rules = term.get_mut("matchExpressions").into_iter().flat_map(Value::items_mut);
        for (rule, new_rule) in rules.zip(new_term["matchExpressions"].items()) {
            if stable_label(rule["key"].text()).is_some_and(|(stable, _)| new_rule["key"] == stable) {
                rule.copy_field("key", new_rule);
            }
        }
    }
    renamed == *new
}

fn warn(spec: Field<'_>, write: &Write<'_>) {
    if spec["persistentVolumeReclaimPolicy"] == "Recycle" {
        write.warn(
            "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended \
             approach is to use dynamic provisioning.",
        );
    }
    for term in spec.at("nodeAffinity.required.nodeSelectorTerms").each() {
        for requirement in term.at("matchExpressions").each() {
            let key = requirement.at("key");
            if let Some(why) = retired_label(key.text()) {
                write.warn(format!("{}: {} is {why}", key.path(), key.text()));
            }
        }
    }
    for (source, why) in spec.entries().filter_map(|(source, _)| Some((source, retired_source(source)?))) {
        write.warn(format!("spec.{source}: {why}"));
    }
}
