//! Which pod and container a command means.

use std::cmp::Reverse;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser};
use itertools::Itertools;
use k8s_openapi::api::core::v1::Pod;
use kubeloom::{Named, Object};
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{condition, is_being_deleted, is_ended_pod};
use serde_json::Value;

use crate::duration;
use crate::error::{Error, Result};
use crate::output::name_of;
use crate::session::Session;

pub const PULL_POLICIES: [&str; 3] = ["Always", "IfNotPresent", "Never"];

/// The object that `POD` or `TYPE/NAME` names.
pub async fn target(session: &Session, target: &str) -> Result<Object> {
    Ok(named(session, target).await?.require().await?)
}

/// The handle on that object.
pub async fn named(session: &Session, target: &str) -> Result<Named<Object>> {
    Ok(match target.split_once('/') {
        Some((kind, name)) => session.resource(kind).await?.named(name),
        None => session.client().await?.pods().untyped().named(target),
    })
}

/// A pod itself, or the pods of a workload or a Service, the liveliest first. It waits for there to be one.
pub async fn of(session: &Session, object: Object, patience: Duration) -> Result<Vec<Object>> {
    if object.kind() == "Pod" {
        return Ok(vec![object]);
    }
    let client = session.client().await?;
    let pods = client.pods().within(object.namespace().unwrap_or(client.namespace()));
    let selection = pods.untyped().matching(&object.pod_selector()?);
    let mut found = selection.list().await?;
    if found.is_empty() {
        found = selection.wait_created().timeout(patience).await?;
    }
    sort_by_liveliness(&mut found);
    Ok(found)
}

/// The one of [those pods](of) that is likeliest to answer. Unlike for a log, one that has ended or is ending comes last.
pub async fn best(session: &Session, object: Object, patience: Duration) -> Result<Object> {
    let name = name_of(&object);
    let best = of(session, object, patience).await?.into_iter().min_by_key(|pod| {
        let phase = Reverse(["Unknown", "Running"].iter().position(|phase| pod.at("status.phase") == phase));
        (pod.at("spec.nodeName").is_blank(), phase, condition(pod, "Ready", "True").is_none(), is_being_deleted(pod))
    });
    best.ok_or_else(|| Error::usage(format!("{name} has no pod")))
}

/// The [`best`] pod, to run something in. It may not have ended.
pub async fn to_enter(session: &Session, object: Object, patience: Duration) -> Result<Object> {
    match best(session, object, patience).await? {
        pod if is_ended_pod(&pod) => Err(Error::usage(format!(
            "cannot reach into a container in a completed pod; the phase of {} is {}",
            name_of(&pod),
            pod.at("status.phase").text()
        ))),
        pod => Ok(pod),
    }
}

/// The handle on a pod that the server has sent.
pub async fn handle(session: &Session, pod: &Object) -> Result<Named<Pod>> {
    let client = session.client().await?;
    Ok(client.pods().within(pod.namespace().unwrap_or(client.namespace())).named(pod.name()))
}

/// Reads `--pod-running-timeout`.
pub fn patience(text: &str) -> std::result::Result<Duration, &'static str> {
    Some(duration::parse(text)?).filter(|patience| !patience.is_zero()).ok_or("expected more than zero")
}

/// Reads a flag that takes one of `policies`, or nothing for the default.
pub fn one_of(policies: [&'static str; 3]) -> PossibleValuesParser {
    policies.into_iter().map(PossibleValue::new).chain([PossibleValue::new("").hide(true)]).into()
}

/// Puts first the pod whose log is likely to say most: placed, running, long ready, often restarted and old.
fn sort_by_liveliness(pods: &mut [Object]) {
    pods.sort_by_cached_key(|pod| {
        let phase = ["Unknown", "Pending"].iter().position(|phase| pod.at("status.phase") == phase);
        let ready = condition(pod, "Ready", "True");
        let restarts = pod.at("status.containerStatuses").items().iter().map(|it| it["restartCount"].int()).max();
        let time = |time: &Value| time.text().to_owned();
        let ready_since = (ready.is_none(), ready.map(|ready| time(&ready["lastTransitionTime"])));
        let created = time(pod.at("metadata.creationTimestamp"));
        (pod.at("spec.nodeName").is_blank(), phase, ready_since, Reverse(restarts.unwrap_or(0)), created)
    });
}

/// The container that was `named`, or the annotated one, or the first. `tell` is told of a choice among several.
pub fn container<'a>(pod: &'a Object, named: Option<&'a str>, tell: impl FnOnce(String)) -> Result<&'a str> {
    let all: Vec<_> = pod.container_names().collect();
    match named.filter(|name| !name.is_empty()).or(pod.default_container()) {
        Some(name) if all.contains(&name) => Ok(name),
        Some(name) => {
            Err(Error::usage(format!("pod/{} has no container {name:?}; it has {}", pod.name(), all.join(", "))))
        }
        None => {
            let first = pod["spec"]["containers"][0]["name"].as_str().unwrap_or_default();
            if all.len() > 1 {
                tell(format!("Defaulted container {first:?} out of: {}", choices(pod)));
            }
            Ok(first)
        }
    }
}

/// The pod's containers, as kubectl lists them.
fn choices(pod: &Object) -> String {
    let lists = [("containers", ""), ("ephemeralContainers", " (ephem)"), ("initContainers", " (init)")];
    let all = lists.iter().flat_map(|(list, mark)| pod["spec"][list].items().iter().map(move |it| (it, mark)));
    all.map(|(container, mark)| format!("{}{mark}", container["name"].text())).join(", ")
}
