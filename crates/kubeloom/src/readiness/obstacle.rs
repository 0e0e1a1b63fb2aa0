//! Why a workload is stuck. Its own status only counts pods; the cause is in those pods, or in events.

use futures_util::future::OptionFuture;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::cause::{last_words, with_log};
use super::{Readiness, condition, explanation, pod};
use crate::{Client, LabelSelector, Named, Object, Resources, Scope, Selection};

/// The events that tell what a status does not.
const BLOCKING_EVENTS: [&str; 8] = [
    "ExternalProvisioning",
    "FailedBinding",
    "FailedCreate",
    "FailedCreatePodSandBox",
    "FailedMount",
    "ProvisioningFailed",
    "SyncLoadBalancerFailed",
    "WaitForFirstConsumer",
];

impl Named<Object> {
    /// What holds back `object`, which is in progress. What the account may not read is left out of the search.
    pub(super) async fn obstacle(&self, object: &Object) -> Option<String> {
        let client = &self.address.client;
        if let Some(refusal) = condition(object, "ReplicaFailure", "True") {
            return Some(explanation(refusal));
        }
        if object["kind"] == "Pod" {
            return match pod::trouble(object) {
                None => blocking_event(client, object).await,
                trouble => last_words(client, object).await.or(trouble),
            };
        }
        let Some(pods) = pods_of(client, object) else { return blocking_event(client, object).await };
        let pods = pods.list().await.ok()?;
        let waiting: Vec<_> =
            pods.iter().filter(|pod| matches!(Readiness::of(pod), Readiness::InProgress(_))).collect();
        let of_waiting = match waiting.iter().find(|pod| pod::trouble(pod).is_some()).or(waiting.first()) {
            Some(pod) => {
                OptionFuture::from(pod_obstacle(client, pod).await.map(|why| with_log(client, pod, why))).await
            }
            None => blocking_event(client, object).await,
        };
        // The replacement of a pod that its node rejected shows nothing until it is rejected in turn.
        let rejected = pods.iter().find(|pod| pod::was_rejected(pod));
        of_waiting.or(rejected.map(|pod| format!("pod {}: {}", pod.name(), pod::failure(pod))))
    }
}

/// The pods of a workload.
pub(super) fn pods_of(client: &Client, object: &Value) -> Option<Selection<Object>> {
    let selector = match object["kind"].text() {
        "ReplicationController" => LabelSelector::from_labels(object.at("spec.selector")),
        _ => LabelSelector::from_object(object["spec"].get("selector")?).ok()?,
    };
    // The selector of another kind may be a plain map, which reads as one that matches every pod.
    (!selector.is_empty()).then(|| beside(client, "v1", "pods", object).matching(&selector))
}

pub(super) fn beside(client: &Client, api_version: &str, plural: &str, object: &Value) -> Resources<Object> {
    // The events of what has no namespace are kept in the default one.
    let namespace = object.at("metadata.namespace").as_str().unwrap_or("default");
    client.dynamic_at(api_version, plural, Scope::Namespaced).within(namespace)
}

async fn pod_obstacle(client: &Client, pod: &Value) -> Option<String> {
    match pod::trouble(pod) {
        None => blocking_event(client, pod).await,
        trouble => trouble,
    }
}

async fn blocking_event(client: &Client, object: &Value) -> Option<String> {
    let events = beside(client, "v1", "events", object);
    let events = events.with_field("involvedObject.uid", object.at("metadata.uid").text()).list().await.ok()?;
    let blocking = events.iter().filter(|event| BLOCKING_EVENTS.contains(&event["reason"].text()));
    blocking.max_by_key(|event| event["lastTimestamp"].text()).map(|event| explanation(event))
}
