//! Why a workload is stuck, or has failed. Its own status only counts pods; the cause is in those pods, or in events.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::{Readiness, condition, explanation, pod};
use crate::{Client, LabelSelector, Named, Object, Resources, Scope};

/// The warnings that tell what a status does not.
const BLOCKING_EVENTS: [&str; 3] = ["FailedCreate", "FailedMount", "FailedCreatePodSandBox"];
const LAST_LINES: u32 = 10;
const MAX_LOG_BYTES: u64 = 4096;

impl Named<Object> {
    /// What holds back `object`, which is in progress. What the account may not read is left out of the search.
    pub(crate) async fn obstacle(&self, object: &Value) -> Option<String> {
        let client = &self.address.client;
        if let Some(refusal) = condition(object, "ReplicaFailure", "True") {
            return Some(explanation(refusal));
        }
        let selector = match object["kind"].text() {
            "Pod" => return pod_obstacle(client, object).await,
            "ReplicationController" => LabelSelector::from_labels(object.at("spec.selector")),
            _ => LabelSelector::from_object(object["spec"].get("selector")?).ok()?,
        };
        let pods = pods_beside(client, object).matching(&selector).list().await.ok()?;
        let waiting: Vec<_> =
            pods.iter().filter(|pod| matches!(Readiness::of(pod), Readiness::InProgress(_))).collect();
        let of_waiting = match waiting.iter().find(|pod| pod::trouble(pod).is_some()).or(waiting.first()) {
            Some(pod) => pod_obstacle(client, pod).await.map(|cause| format!("pod {}: {cause}", pod.name())),
            None => blocking_event(client, object).await,
        };
        // The replacement of a pod that its node rejected shows nothing until it is rejected in turn.
        let rejected = pods.iter().find(|pod| pod::was_rejected(pod));
        of_waiting.or(rejected.map(|pod| format!("pod {}: {}", pod.name(), pod::failure(pod))))
    }

    /// What is left of the last pod to fail, if `object` is a pod or a Job: how it ended, and the end of its log.
    pub(crate) async fn post_mortem(&self, object: &Object) -> Option<String> {
        let client = &self.address.client;
        match (object.api_version(), object.kind()) {
            ("v1", "Pod") => last_words(client, object).await,
            ("batch/v1", "Job") => {
                let pods = pods_beside(client, object).matching(&object.pod_selector().ok()?).list().await.ok()?;
                let failed = pods.iter().filter(|pod| pod.at("status.phase") == "Failed");
                let last = failed.max_by_key(|pod| pod.at("metadata.creationTimestamp").text())?;
                let words = last_words(client, last).await.map(|words| format!("; {words}"));
                Some(format!("pod {}: {}{}", last.name(), pod::failure(last), words.unwrap_or_default()))
            }
            _ => None,
        }
    }
}

fn pods_beside(client: &Client, object: &Value) -> Resources<Object> {
    client.dynamic_at("v1", "pods", Scope::Namespaced).within(object.at("metadata.namespace").text())
}

async fn last_words(client: &Client, pod: &Object) -> Option<String> {
    let logs = client.pods().within(pod.namespace()?).named(pod.name()).logs();
    let logs = logs.container(pod::crashed(pod)?["name"].text()).tail(LAST_LINES).limit_bytes(MAX_LOG_BYTES);
    let lines: String = logs.await.ok()?.lines().flat_map(|line| ["\n    ", line]).collect();
    (!lines.is_empty()).then(|| format!("its log ends with:{lines}"))
}

async fn pod_obstacle(client: &Client, pod: &Value) -> Option<String> {
    match pod::trouble(pod) {
        None => blocking_event(client, pod).await,
        trouble => trouble,
    }
}

async fn blocking_event(client: &Client, object: &Value) -> Option<String> {
    let events = client.dynamic_at("v1", "events", Scope::Namespaced).within(object.at("metadata.namespace").text());
    let events = events.with_field("involvedObject.uid", object.at("metadata.uid").text()).list().await.ok()?;
    let blocking = events.iter().filter(|event| BLOCKING_EVENTS.contains(&event["reason"].text()));
    blocking.max_by_key(|event| event["lastTimestamp"].text()).map(|event| explanation(event))
}
