//! A new pod takes on the overhead and the placement of its runtime class.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::Value;

use super::refusal;
use crate::registry::Write;
use crate::resources::RUNTIME_CLASSES;
use crate::store::Key;

pub fn admit(pod: &mut Value, write: &Write<'_>) -> Result<(), Status> {
    let class = match pod["spec"]["runtimeClassName"].as_str() {
        None => Ok(Value::Null),
        Some(name) => match write.registry.store.get(RUNTIME_CLASSES, &Key::new("", name)) {
            Some(class) => Ok(class.to_value()),
            None => Err(format!("pod rejected: RuntimeClass {name:?} not found")),
        },
    };
    let outcome = class.and_then(|class| apply(pod.field("spec"), &class, write.sent_empty_overhead.get()));
    outcome.map_err(|why| refusal(pod, write, why))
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
