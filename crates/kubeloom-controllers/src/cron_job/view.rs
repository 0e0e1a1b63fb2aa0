//! What the controller reads of a CronJob.

use jiff::Timestamp;
use kubeloom_api::time;
use kubeloom_api::value::Value;
use kubeloom_store::Object;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CronJobView {
    pub spec: Spec,
    pub status: CronJobStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub schedule: String,
    pub time_zone: Option<String>,
    pub starting_deadline_seconds: Option<i64>,
    pub concurrency_policy: Concurrency,
    pub suspend: bool,
    pub successful_jobs_history_limit: usize,
    pub failed_jobs_history_limit: usize,
    pub job_template: Value,
}

/// What happens when a run falls due while an earlier one is active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Concurrency {
    #[default]
    Allow,
    Forbid,
    Replace,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CronJobStatus {
    pub active: Vec<JobReference>,
    #[serde(deserialize_with = "time::optional")]
    pub last_schedule_time: Option<Timestamp>,
    #[serde(deserialize_with = "time::optional")]
    pub last_successful_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobReference {
    api_version: String,
    kind: String,
    namespace: String,
    pub name: String,
    pub uid: String,
    resource_version: String,
}

impl JobReference {
    pub fn to(job: &Object) -> Self {
        Self {
            api_version: "batch/v1".into(),
            kind: "Job".into(),
            namespace: job.namespace().into(),
            name: job.name().into(),
            uid: job.uid.to_string(),
            resource_version: job.revision.to_string(),
        }
    }
}
