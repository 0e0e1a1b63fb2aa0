//! Whether an object has become what its manifest asks for, and if not, why.

mod changes;
mod goal;
mod obstacle;
mod pod;
mod tally;
#[cfg(test)]
mod tests;
mod wait;
mod workload;

use std::fmt;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

pub(crate) use goal::Goal;
pub use wait::Wait;
pub(crate) use wait::{DEFAULT_TIMEOUT, one};

/// How far an object has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// It runs as asked, or has nothing to wait for.
    Ready,
    /// It ran to completion.
    Finished,
    /// It may still get there; the text says what is missing.
    InProgress(String),
    /// It will not get there unless it is changed; the text says why.
    Failed(String),
}

impl Readiness {
    /// Judges an object that has its `apiVersion` and `kind`. A status written for an older generation counts for
    /// nothing. A kind without rules of its own is ready unless it has a `Ready` condition that is not true. An
    /// object that is being deleted has failed, unless it is a Job that had ended: that keeps its outcome.
    ///
    /// ```
    /// use kubeloom::readiness::Readiness;
    ///
    /// let just_scaled = serde_json::json!({
    ///     "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generation": 2},
    ///     "spec": {"replicas": 3}, "status": {"observedGeneration": 1},
    /// });
    /// assert!(matches!(Readiness::of(&just_scaled), Readiness::InProgress(_)));
    /// ```
    pub fn of(object: &Value) -> Self {
        if !object.at("metadata.deletionTimestamp").is_null() && !is_ended_job(object) {
            return Self::Failed("it is being deleted".to_owned());
        }
        let group = object["apiVersion"].text().split_once('/').map_or("", |(group, _)| group);
        match (group, object["kind"].text()) {
            ("", "Pod") => pod::judge(object),
            ("", "ReplicationController") | ("apps", "ReplicaSet") => once_observed(object, workload::replica_set),
            ("apps", "Deployment") => once_observed(object, workload::deployment),
            ("apps", "StatefulSet") => once_observed(object, workload::stateful_set),
            ("apps", "DaemonSet") => once_observed(object, workload::daemon_set),
            ("batch", "Job") => workload::job(object),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => definition(object),
            _ if object.at("status.observedGeneration").is_null() => by_convention(object),
            _ => once_observed(object, by_convention),
        }
    }

    /// Whether it is ready or finished.
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Ready | Self::Finished)
    }
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ready => "ready",
            Self::Finished => "finished",
            Self::InProgress(why) | Self::Failed(why) => why,
        })
    }
}

fn is_job(object: &Value) -> bool {
    object["apiVersion"] == "batch/v1" && object["kind"] == "Job"
}

fn is_ended_job(object: &Value) -> bool {
    is_job(object) && ["Complete", "Failed"].iter().any(|end| condition(object, end, "True").is_some())
}

/// Whether it is a Job that goes by itself once it has ended.
fn expires(object: &Value) -> bool {
    is_job(object) && !object.at("spec.ttlSecondsAfterFinished").is_null()
}

fn once_observed(object: &Value, judge: fn(&Value) -> Readiness) -> Readiness {
    let generation = object.at("metadata.generation").int();
    if object.at("status.observedGeneration").int() < generation {
        return Readiness::InProgress(format!("its controller has not seen generation {generation} yet"));
    }
    judge(object)
}

fn definition(object: &Value) -> Readiness {
    match (condition(object, "NamesAccepted", "False"), condition(object, "Established", "True")) {
        (Some(conflict), _) => Readiness::Failed(explanation(conflict)),
        (None, Some(_)) => Readiness::Ready,
        (None, None) => Readiness::InProgress("it is not established yet".to_owned()),
    }
}

fn by_convention(object: &Value) -> Readiness {
    let is_stale = |ready: &Value| {
        ready["observedGeneration"].as_i64().is_some_and(|seen| seen < object.at("metadata.generation").int())
    };
    match object.at("status.conditions").items().iter().find(|condition| condition["type"] == "Ready") {
        Some(ready) if is_stale(ready) => Readiness::InProgress("its Ready condition is out of date".to_owned()),
        Some(ready) if ready["status"] != "True" => Readiness::InProgress(explanation(ready)),
        _ => Readiness::Ready,
    }
}

pub(crate) fn condition<'a>(object: &'a Value, name: &str, status: &str) -> Option<&'a Value> {
    let conditions = object.at("status.conditions").items();
    conditions.iter().find(|condition| condition["type"] == name && condition["status"] == status)
}

/// The `reason` and `message` of a condition, a container's state or an event.
fn explanation(report: &Value) -> String {
    match (report["reason"].text(), report["message"].text()) {
        ("", "") => "no reason was given".to_owned(),
        (only, "") | ("", only) => only.to_owned(),
        (reason, message) => format!("{reason}: {message}"),
    }
}
