//! A pod's priority comes from its class, and from nowhere else.

use std::fmt::Display;
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{PODS, PRIORITY_CLASSES};
use kubeloom_store::{Key, Object, Store, Term};
use serde::Deserialize;

use super::{Attributes, Plugin};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Class {
    value: i64,
    preemption_policy: Option<String>,
}

pub struct Priority;

#[async_trait]
impl Plugin for Priority {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PODS) && attributes.subresource.is_empty()
    }

    async fn mutate(&self, pod: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let Some(old) = attributes.old else { return admit(pod, attributes) };
        carry_over(pod, old);
        Ok(())
    }
}

pub struct OneDefaultClass;

#[async_trait]
impl Plugin for OneDefaultClass {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PRIORITY_CLASSES)
    }

    async fn check(&self, class: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let is_rival = |other: &Arc<Object>| class["globalDefault"].flag() && class["metadata"]["name"] != other.name();
        match default_classes(attributes.store)?.into_iter().find(|(_, other)| is_rival(other)) {
            None => Ok(()),
            Some((_, other)) => {
                let why =
                    format!("PriorityClass {} is already marked as default. Only one default can exist", other.name());
                Err(attributes.forbidden(class, why))
            }
        }
    }
}

fn admit(pod: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    let store = attributes.store;
    let stored = match pod["spec"]["priorityClassName"].as_str() {
        Some(name) => {
            let unknown = || attributes.forbidden(pod, format_args!("no PriorityClass with name {name} was found"));
            Some(store.get(PRIORITY_CLASSES, &Key::new("", name)).ok_or_else(unknown)?)
        }
        None => default_classes(store)?.into_iter().min_by_key(|(value, _)| *value).map(|(_, class)| class),
    };
    let class = stored.as_deref().map(Object::view::<Class>).transpose()?.unwrap_or_default();
    let policy = class.preemption_policy.as_deref().unwrap_or("PreemptLowerPriority");

    let contradiction = |field: &str, own: &dyn Display, computed: &dyn Display| {
        let why = format!(
            "the {field} ({own}) must not be provided in pod spec; priority admission controller computed {computed} \
             from the given PriorityClass name"
        );
        Err(attributes.forbidden(pod, why))
    };
    if let Some(own) = pod["spec"]["priority"].as_i64().filter(|own| *own != class.value) {
        return contradiction("integer value of priority", &own, &class.value);
    }
    if let Some(own) = pod["spec"]["preemptionPolicy"].as_str().filter(|own| *own != policy) {
        return contradiction("string value of PreemptionPolicy", &own, &policy);
    }
    let spec = pod.field("spec");
    if let Some(stored) = stored {
        spec.set("priorityClassName", stored.name());
    }
    spec.set("priority", class.value);
    spec.set("preemptionPolicy", policy);
    Ok(())
}

/// An update that leaves out what was computed keeps it.
fn carry_over(pod: &mut Value, old: &Value) {
    let spec = pod.field("spec");
    for field in ["priority", "preemptionPolicy"] {
        if spec[field].is_null() {
            spec.copy_field(field, &old["spec"]);
        }
    }
}

/// Each with its value. Only writes that raced make more than one.
fn default_classes(store: &Store) -> Result<Vec<(i64, Arc<Object>)>, Status> {
    let classes = store.find(PRIORITY_CLASSES, "", Term::Field("globalDefault", "true")).into_iter();
    classes.map(|class| Ok((class.view::<Class>()?.value, class))).collect()
}
