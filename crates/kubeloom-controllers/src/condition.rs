//! The entries of `status.conditions`: typed for a status that one controller owns, and edited in place for one
//! that has several writers.

use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::time::{self, to_the_second};
use kubeloom_apiserver::Client;
use kubeloom_kinds::conditions::{disruption, set_condition};
use kubeloom_store::Object;
use serde::{Deserialize, Serialize};

/// An entry of a workload's `status.conditions`. Each kind uses some of the times.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    #[serde(deserialize_with = "time::optional")]
    pub last_transition_time: Option<Timestamp>,
    #[serde(deserialize_with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub last_update_time: Option<Timestamp>,
    #[serde(deserialize_with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub last_probe_time: Option<Timestamp>,
}

impl Condition {
    pub fn new(r#type: &str, status: &str, reason: &str, message: impl Into<String>, now: Timestamp) -> Self {
        Self {
            r#type: r#type.into(),
            status: status.into(),
            reason: reason.into(),
            message: message.into(),
            last_transition_time: Some(to_the_second(now)),
            ..Self::default()
        }
    }

    pub fn find<'a>(conditions: &'a [Self], r#type: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.r#type == r#type)
    }
}

/// Tells a pod, and a Job's failure policy, of its [`disruption`].
pub async fn mark_disrupted(client: &Client, pod: &Object, reason: &str, message: &str) -> Result<(), Status> {
    let condition = disruption(reason, message);
    client.edit_status(pod, |status| set_condition(status, condition.clone(), client.now())).await.map(drop)
}
