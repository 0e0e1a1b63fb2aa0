//! The readiness of a pod.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::{Readiness, condition, explanation};

/// The reasons for which a healthy container waits.
const STARTING: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];
const EXIT_CODE: &str = "state.terminated.exitCode";

pub(super) fn judge(pod: &Value) -> Readiness {
    let runs_to_completion = matches!(pod.at("spec.restartPolicy").text(), "Never" | "OnFailure");
    match pod.at("status.phase").text() {
        "Succeeded" => Readiness::Finished,
        "Failed" => Readiness::Failed(failure(pod)),
        "Running" if runs_to_completion => Readiness::InProgress(trouble(pod).unwrap_or("it is still running".into())),
        _ if condition(pod, "Ready", "True").is_some() => Readiness::Ready,
        _ => Readiness::InProgress(trouble(pod).unwrap_or_else(|| match condition(pod, "Ready", "False") {
            Some(unready) => explanation(unready),
            None => "it has not started yet".to_owned(),
        })),
    }
}

/// What keeps a pod from running, as far as its own status tells.
pub(super) fn trouble(pod: &Value) -> Option<String> {
    if pod.at("spec.nodeName").is_blank() {
        return Some(
            condition(pod, "PodScheduled", "False").map_or("it has not been given a node".into(), explanation),
        );
    }
    if pod.at("status.phase") == "Pending" && !pod.at("status.reason").is_blank() {
        return Some(explanation(&pod["status"]));
    }
    containers(pod).find_map(|container| {
        let waiting = container.at("state.waiting");
        let is_stuck = !STARTING.contains(&waiting["reason"].text());
        is_stuck.then(|| format!("container {}: {}", container["name"], explanation(waiting)))
    })
}

/// Whether its kubelet refused to run it at all.
pub(super) fn was_rejected(pod: &Value) -> bool {
    pod.at("status.phase") == "Failed" && pod.at("status.message").text().starts_with("Pod was rejected")
}

/// The status of the first container that has ended badly.
pub(super) fn crashed(pod: &Value) -> Option<&Value> {
    containers(pod).find(|container| container.at(EXIT_CODE).int() != 0)
}

pub(super) fn failure(pod: &Value) -> String {
    let crash = crashed(pod).map(|it| format!("container {} exited with code {}", it["name"], it.at(EXIT_CODE)));
    crash.filter(|_| pod.at("status.reason").is_blank()).unwrap_or_else(|| explanation(&pod["status"]))
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.at("status.initContainerStatuses").items().iter().chain(pod.at("status.containerStatuses").items())
}
