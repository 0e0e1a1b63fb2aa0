//! Binding a pod to a node.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::stamp;
use serde_json::{Value, json};

/// Gives `pod` its node, and says so in its conditions.
pub fn assign(pod: &mut Value, node: &str, now: Timestamp) {
    pod.field("spec").set("nodeName", node);
    let scheduled =
        json!({"type": "PodScheduled", "status": "True", "lastProbeTime": null, "lastTransitionTime": stamp(now)});
    let conditions = pod.field("status").field("conditions");
    match conditions.items_mut().iter_mut().find(|condition| condition["type"] == "PodScheduled") {
        Some(condition) => *condition = scheduled,
        None => conditions.push(scheduled),
    }
}
