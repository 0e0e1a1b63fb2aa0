//! The entries of `status.conditions`: setting one, and checking the standard form that the newer kinds have.

use std::collections::HashSet;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};

use super::Field;
use super::formats::broken;

const MAX_REASON_BYTES: usize = 1 << 10;
const MAX_MESSAGE_BYTES: usize = 32 << 10;
const REASON: &str = "a condition reason must start with alphabetic character, optionally followed by a string of \
    alphanumeric characters or '_,:', and must end with an alphanumeric character or '_' (e.g. 'my_name',  or \
    'MY_NAME',  or 'MyName',  or 'ReasonA,ReasonB',  or 'ReasonA:ReasonB', regex used for validation is \
    '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?')";

/// Puts `condition` in the place of the one of its type. Its `lastTransitionTime` moves only when its status does.
pub fn set_condition(status: &mut Value, mut condition: Value, now: Timestamp) {
    condition.set("lastTransitionTime", stamp(now));
    let conditions = status.field("conditions");
    match conditions.items_mut().iter_mut().find(|old| old["type"] == condition["type"]) {
        Some(old) => {
            if old["status"] == condition["status"] {
                condition.copy_field("lastTransitionTime", old);
            }
            *old = condition;
        }
        None => conditions.push(condition),
    }
}

/// The condition of a pod that is about to be deleted through no fault of its own.
pub fn disruption(reason: &str, message: &str) -> Value {
    json!({"type": "DisruptionTarget", "status": "True", "reason": reason, "message": message})
}

pub(crate) fn validate(conditions: Field<'_>) {
    let mut seen = HashSet::new();
    for condition in conditions.each() {
        let (kind, status) = (condition.at("type"), condition.at("status"));
        kind.unique(condition.value["type"].text(), &mut seen);
        kind.format(qualified_name);
        status.one_of(&["False", "True", "Unknown"]);
        if condition["observedGeneration"].int() < 0 {
            condition.at("observedGeneration").invalid("must be greater than or equal to zero");
        }
        condition.at("lastTransitionTime").required();
        condition.at("reason").required_format(reason);
        condition.at("reason").max_bytes(MAX_REASON_BYTES);
        condition.at("message").max_bytes(MAX_MESSAGE_BYTES);
    }
}

fn reason(text: &str) -> Vec<String> {
    let is_valid = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with([',', ':'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_,:".contains(&byte));
    broken([(!is_valid, REASON)])
}
