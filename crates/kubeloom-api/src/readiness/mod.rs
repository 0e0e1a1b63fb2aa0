//! Whether an object has become what its manifest asks for, and if not, what its own status says of why.

pub mod convention;
mod infrastructure;
pub mod pod;
#[cfg(test)]
mod tests;
mod workload;

use std::fmt;

use serde_json::Value;

use crate::json::ValueExt;
use crate::schema::builtin_resources;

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
    /// It is a custom object whose status tells nothing; the text says why. It may have no controller, or one that has
    /// yet to see it.
    NotJudged(String),
}

impl Readiness {
    /// Judges an object that has its `apiVersion` and `kind`, by the conventions of kstatus and the rules for each kind
    /// that `docs/waiting.md` lists. A status written for another generation is ignored. An object that is being
    /// deleted has failed, unless it is a Job that had ended: that keeps its outcome.
    ///
    /// ```
    /// # use kubeloom_api::readiness::Readiness;
    /// let just_scaled = serde_json::json!({
    ///     "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generation": 2},
    ///     "spec": {"replicas": 3}, "status": {"observedGeneration": 1},
    /// });
    /// assert!(matches!(Readiness::of(&just_scaled), Readiness::InProgress(_)));
    /// ```
    pub fn of(object: &Value) -> Self {
        if is_being_deleted(object) && !is_ended_job(object) {
            return Self::Failed("it is being deleted".to_owned());
        }
        let group = object["apiVersion"].text().split_once('/').map_or("", |(group, _)| group);
        match (group, object["kind"].text()) {
            ("", "Pod") => pod::judge(object),
            ("", "ReplicationController") => once_observed(object, workload::replica_set),
            ("apps" | "extensions", "ReplicaSet") => once_observed(object, workload::replica_set),
            ("apps" | "extensions", "Deployment") => once_observed(object, workload::deployment),
            ("apps" | "extensions", "DaemonSet") => once_observed(object, workload::daemon_set),
            ("apps", "StatefulSet") => once_observed(object, workload::stateful_set),
            ("batch", "Job") => workload::job(object),
            ("policy", "PodDisruptionBudget") => once_observed(object, |_| Self::Ready),
            ("", "Node") => infrastructure::needing(object, "Ready"),
            ("", "PersistentVolume") => infrastructure::volume(object),
            ("", "PersistentVolumeClaim") => infrastructure::claim(object),
            ("", "Service") => infrastructure::service(object),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => infrastructure::definition(object),
            ("apiregistration.k8s.io", "APIService") => infrastructure::needing(object, "Available"),
            _ if is_built_in(group) => convention::judge(object),
            _ => convention::judge_custom(object),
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
            Self::NotJudged(why) => return write!(f, "not judged: {why}"),
        })
    }
}

/// Whether it is a Job.
pub fn is_job(object: &Value) -> bool {
    object["apiVersion"] == "batch/v1" && object["kind"] == "Job"
}

/// Whether it is a Job that has completed or failed.
pub fn is_ended_job(object: &Value) -> bool {
    is_job(object) && ["Complete", "Failed"].iter().any(|end| condition(object, end, "True").is_some())
}

/// Whether a pod has succeeded or failed.
pub fn is_ended_pod(pod: &Value) -> bool {
    crate::pod::has_ended(pod)
}

/// Whether it is a Job that goes by itself once it has ended.
pub fn expires(object: &Value) -> bool {
    is_job(object) && !object.at("spec.ttlSecondsAfterFinished").is_null()
}

/// Whether it has a `deletionTimestamp`.
pub fn is_being_deleted(object: &Value) -> bool {
    !object.at("metadata.deletionTimestamp").is_null()
}

/// Whether Kubernetes itself serves this API group.
pub fn is_built_in(group: &str) -> bool {
    group == "extensions" || builtin_resources().iter().any(|resource| resource.group == group)
}

fn once_observed(object: &Value, judge: fn(&Value) -> Readiness) -> Readiness {
    let is_seen = object.at("status.observedGeneration").int() >= object.at("metadata.generation").int();
    if is_seen { judge(object) } else { convention::unseen(object) }
}

/// Its condition of this type, if that has this status.
pub fn condition<'a>(object: &'a Value, name: &str, status: &str) -> Option<&'a Value> {
    let conditions = object.at("status.conditions").items();
    conditions.iter().find(|condition| condition["type"] == name && condition["status"] == status)
}

/// The `reason` and `message` of a condition, a container's state or an event.
pub fn explanation(report: &Value) -> String {
    match (report["reason"].text(), report["message"].text()) {
        ("", "") => "no reason was given".to_owned(),
        (only, "") | ("", only) => only.to_owned(),
        (reason, message) => format!("{reason}: {message}"),
    }
}

/// The condition by which a Deployment says that its rollout has run out of time.
pub fn missed_deadline(deployment: &Value) -> Option<&Value> {
    condition(deployment, "Progressing", "False").filter(|it| it["reason"] == "ProgressDeadlineExceeded")
}
