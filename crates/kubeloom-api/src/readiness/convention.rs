//! The readiness of the kinds that have no rules of their own, by the conventions that kstatus reads.

use serde_json::Value;

use super::{Readiness, explanation};
use crate::json::ValueExt;

/// kstatus takes a custom object with no status for ready. It looks just like one that no controller has seen.
pub(super) fn judge_custom(object: &Value) -> Readiness {
    let (status, not_judged) = (&object["status"], |why: &str| Readiness::NotJudged(why.to_owned()));
    let conditions = status["conditions"].items();
    match status {
        _ if status.is_blank() => not_judged("it has no status"),
        Value::Object(fields) if fields.values().all(Value::is_blank) => not_judged("it has no status"),
        _ if !status.is_object() => not_judged("its status is not an object"),
        _ if !status["conditions"].is_blank() && conditions.is_empty() => not_judged("its conditions are not a list"),
        _ if !status["observedGeneration"].is_null() && observed(status).is_none() => {
            not_judged("its observedGeneration is not a number")
        }
        _ => judge(object),
    }
}

pub(super) fn judge(object: &Value) -> Readiness {
    let generation = object.at("metadata.generation").as_i64();
    // A later generation is that of another object, from which this status was copied.
    let is_stale = |report: &Value| observed(report).zip(generation).is_some_and(|(seen, now)| seen != now);
    if is_stale(&object["status"]) {
        return unseen(object);
    }
    let conditions = object.at("status.conditions").items();
    let abnormal = |it: &&Value| it["status"] == "True" && matches!(it["type"].text(), "Reconciling" | "Stalled");
    let decisive = conditions.iter().find(abnormal).or_else(|| conditions.iter().find(|it| it["type"] == "Ready"));
    match decisive {
        Some(found) if is_stale(found) => {
            Readiness::InProgress(format!("its {} condition is out of date", found["type"].text()))
        }
        Some(found) if found["type"] == "Stalled" => Readiness::Failed(reading(found)),
        Some(found) if found["type"] == "Ready" && found["status"] == "True" => Readiness::Ready,
        Some(found) => Readiness::InProgress(reading(found)),
        // A CRD may give new objects such conditions as defaults, as the Gateway API's do.
        None => {
            match conditions.first().filter(|_| conditions.iter().all(|it| it["status"] == "Unknown" || is_stale(it))) {
                Some(first) if is_stale(first) => unseen(object),
                Some(first) => Readiness::InProgress(reading(first)),
                None => Readiness::Ready,
            }
        }
    }
}

/// Whether a status or a condition says that it was written for an older generation.
pub fn is_behind(object: &Value, report: &Value) -> bool {
    observed(report).is_some_and(|seen| seen < object.at("metadata.generation").int())
}

/// The readiness of an object whose status is behind.
pub fn unseen(object: &Value) -> Readiness {
    Readiness::InProgress(format!(
        "its controller has not seen generation {} yet",
        object.at("metadata.generation").int()
    ))
}

/// Why a condition is as it is or, if it does not say, how it is.
pub(super) fn reading(condition: &Value) -> String {
    match (&condition["status"], condition["reason"].is_blank() && condition["message"].is_blank()) {
        (Value::String(status), true) => format!("{} is {status}", condition["type"].text()),
        (Value::String(_), false) => explanation(condition),
        (other, _) => format!("the status of {} is {other}, which is not text", condition["type"].text()),
    }
}

/// Some controllers write the number as text.
fn observed(report: &Value) -> Option<i64> {
    let generation = &report["observedGeneration"];
    generation.as_i64().or_else(|| generation.as_str()?.parse().ok())
}
