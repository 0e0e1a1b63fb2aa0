//! A new pod takes on the overhead and the placement of its runtime class.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{PODS, RUNTIME_CLASSES};
use kubeloom_store::Key;

use super::{Attributes, Plugin};

pub struct RuntimeClass;

#[async_trait]
impl Plugin for RuntimeClass {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(PODS)
    }

    async fn mutate(&self, pod: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let class = match pod["spec"]["runtimeClassName"].as_str() {
            None => Ok(Value::Null),
            Some(name) => match attributes.store.get(RUNTIME_CLASSES, &Key::new("", name)) {
                Some(class) => Ok(class.to_value()),
                None => Err(format!("pod rejected: RuntimeClass {name:?} not found")),
            },
        };
        let outcome = class.and_then(|class| apply(pod.field("spec"), &class, attributes.sent_empty_overhead));
        outcome.map_err(|why| attributes.forbidden(pod, why))
    }
}

/// The official Java client sends an empty overhead unless it is told not to.
fn apply(spec: &mut Value, class: &Value, sent_empty_overhead: bool) -> Result<(), String> {
    match (spec.get("overhead"), class["overhead"].get("podFixed")) {
        (None, Some(fixed)) => spec.set("overhead", fixed.clone()),
        (own, None) if own.is_some() || sent_empty_overhead => {
            return Err("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead".into());
        }
        (own, fixed) if own != fixed => {
            return Err("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead".into());
        }
        _ => {}
    }
    for (key, value) in class["scheduling"]["nodeSelector"].entries() {
        if let Some(own) = spec["nodeSelector"][key].as_str().filter(|own| value != own) {
            let value = value.text();
            return Err(format!(
                "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {value}; pod.spec.nodeSelector[{key}] = {own}"
            ));
        }
        spec.field("nodeSelector").set(key, value.clone());
    }
    for toleration in class["scheduling"]["tolerations"].items() {
        if !spec["tolerations"].items().contains(toleration) {
            spec.field("tolerations").push(toleration.clone());
        }
    }
    Ok(())
}
