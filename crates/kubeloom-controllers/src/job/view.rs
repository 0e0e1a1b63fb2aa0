//! What the controller reads of a Job.

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::time;
use kubeloom_api::value::Value;
use serde::{Deserialize, Serialize};

use super::policy::{FailurePolicy, SuccessPolicy};
use crate::condition::Condition;
use crate::workload::Template;

pub const SUCCEEDING: &str = "SuccessCriteriaMet";
pub const FAILING: &str = "FailureTarget";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct JobView {
    pub spec: Spec,
    pub status: JobStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub parallelism: i64,
    pub completions: Option<i64>,
    pub backoff_limit: i64,
    pub backoff_limit_per_index: Option<u32>,
    pub max_failed_indexes: Option<i64>,
    pub pod_failure_policy: FailurePolicy,
    pub success_policy: SuccessPolicy,
    pub active_deadline_seconds: Option<i64>,
    pub ttl_seconds_after_finished: Option<i64>,
    pub suspend: bool,
    pub selector: Value,
    pub template: Template<TemplateView>,
    completion_mode: String,
    pod_replacement_policy: String,
    managed_by: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobStatus {
    pub conditions: Vec<Condition>,
    #[serde(deserialize_with = "time::optional")]
    pub start_time: Option<Timestamp>,
    #[serde(deserialize_with = "time::optional")]
    pub completion_time: Option<Timestamp>,
    pub active: i64,
    pub succeeded: i64,
    pub failed: i64,
    pub ready: Option<i64>,
    pub terminating: Option<i64>,
    pub completed_indexes: String,
    pub failed_indexes: Option<String>,
    pub uncounted_terminated_pods: Option<Uncounted>,
}

/// The uids of the pods that go into the counts once they have lost the tracking finalizer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Uncounted {
    pub succeeded: Vec<CompactString>,
    pub failed: Vec<CompactString>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TemplateView {
    spec: PodSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    restart_policy: CompactString,
}

impl Spec {
    /// How many indexes there are, if the Job is Indexed.
    pub fn indexes(&self) -> Option<i64> {
        self.completions.filter(|_| self.completion_mode == "Indexed")
    }

    /// Whether a pod that is being deleted keeps its place until it has ended.
    pub fn awaits_terminating_pods(&self) -> bool {
        self.pod_replacement_policy == "Failed"
    }

    /// Whether a failed container is restarted in its pod.
    pub fn restarts_in_place(&self) -> bool {
        self.template.view.spec.restart_policy == "OnFailure"
    }

    pub fn is_managed_elsewhere(&self) -> bool {
        self.managed_by.as_ref().is_some_and(|manager| manager != "kubernetes.io/job-controller")
    }
}

impl JobStatus {
    /// The condition of this type, if it is true.
    pub fn holding(&self, r#type: &str) -> Option<&Condition> {
        Condition::find(&self.conditions, r#type).filter(|condition| condition.status == "True")
    }

    /// A Job's fate is declared as soon as it is certain, and becomes final when its last pod has stopped.
    pub fn fate(&self) -> Option<&Condition> {
        self.holding(SUCCEEDING).or_else(|| self.holding(FAILING))
    }

    /// The condition that says that the Job is over.
    pub fn finish(&self) -> Option<&Condition> {
        self.holding("Complete").or_else(|| self.holding("Failed"))
    }

    pub fn set(&mut self, r#type: &str, status: &str, reason: &str, message: &str, now: Timestamp) {
        let mut new = Condition::new(r#type, status, reason, message, now);
        new.last_probe_time = new.last_transition_time;
        match self.conditions.iter_mut().find(|old| old.r#type == r#type) {
            Some(old) => *old = new,
            None => self.conditions.push(new),
        }
    }
}
