//! What the disruption controller and an eviction both read and write of a PodDisruptionBudget.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};

use crate::conditions::set_condition;

/// A PDB with no selector covers no pod, and one with an empty selector covers all.
pub fn selector_of(spec: &Value) -> Option<LabelSelector> {
    LabelSelector::from_object(spec.get("selector")?).ok()
}

/// Takes one disruption out of a PDB's status, for `pod`.
pub fn spend(status: &mut Value, pod: &str, now: Timestamp) {
    status.field("disruptedPods").set(pod, stamp(now));
    allow(status, status["disruptionsAllowed"].int() - 1, now);
}

/// A PDB that cannot be worked out allows nothing.
pub fn fail(status: &mut Value, why: &str, now: Timestamp) {
    status.set("disruptionsAllowed", 0);
    conclude(status, "False", "SyncFailed", why, now);
}

/// Says in a PDB's status how many pods may be disrupted.
pub fn allow(status: &mut Value, disruptions: i64, now: Timestamp) {
    status.set("disruptionsAllowed", disruptions);
    let (state, reason) = if disruptions > 0 { ("True", "SufficientPods") } else { ("False", "InsufficientPods") };
    conclude(status, state, reason, "", now);
}

fn conclude(status: &mut Value, state: &str, reason: &str, message: &str, now: Timestamp) {
    let mut condition = json!({"type": "DisruptionAllowed", "status": state, "reason": reason, "message": message});
    condition.copy_field("observedGeneration", status);
    set_condition(status, condition, now);
}
