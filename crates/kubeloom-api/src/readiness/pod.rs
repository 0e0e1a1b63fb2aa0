//! The readiness of a pod.

use serde_json::Value;

use super::{Readiness, condition, convention, explanation};
use crate::json::ValueExt;

/// The reasons for which a healthy container waits.
const STARTING: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];

/// Its readiness, whether or not it is being deleted.
pub fn judge(pod: &Value) -> Readiness {
    let runs_to_completion = matches!(pod.at("spec.restartPolicy").text(), "Never" | "OnFailure");
    match pod.at("status.phase").text() {
        "Succeeded" => Readiness::Finished,
        "Failed" => Readiness::Failed(failure(pod)),
        _ if convention::is_behind(pod, &pod["status"]) => convention::unseen(pod),
        "Running" if runs_to_completion => Readiness::InProgress(trouble(pod).unwrap_or("it is still running".into())),
        _ if condition(pod, "Ready", "True").is_some() => Readiness::Ready,
        _ => Readiness::InProgress(trouble(pod).unwrap_or_else(|| match condition(pod, "Ready", "False") {
            Some(unready) => explanation(unready),
            None => "it has not started yet".to_owned(),
        })),
    }
}

/// What keeps a pod from running, as far as its own status tells.
pub fn trouble(pod: &Value) -> Option<String> {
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
        is_stuck.then(|| {
            let (why, image) = (explanation(waiting), container["image"].text());
            let detail = match ending(container) {
                Some(ending) => format!(" (it last {ending})"),
                None if waiting["reason"].text().contains("Image") && !why.contains(image) => format!(" ({image})"),
                None => String::new(),
            };
            format!("container {}: {why}{detail}", container["name"])
        })
    })
}

/// Whether its kubelet refused to run it at all.
pub fn was_rejected(pod: &Value) -> bool {
    pod.at("status.phase") == "Failed" && pod.at("status.message").text().starts_with("Pod was rejected")
}

/// The status of the first container whose last run ended badly.
pub fn crashed(pod: &Value) -> Option<&Value> {
    containers(pod).find(|container| ending(container).is_some())
}

/// How the first such container ended.
pub fn crash(pod: &Value) -> Option<String> {
    containers(pod).find_map(|container| Some(format!("container {} {}", container["name"], ending(container)?)))
}

/// Why a pod in the phase `Failed` is in it.
pub fn failure(pod: &Value) -> String {
    crash(pod).filter(|_| pod.at("status.reason").is_blank()).unwrap_or_else(|| explanation(&pod["status"]))
}

/// A crash from before the run that is now going on, or that a deletion has stopped.
pub fn earlier_crash(pod: &Value) -> Option<String> {
    containers(pod)
        .find_map(|it| Some(format!("container {} {}", it["name"], bad_exit(it.at("lastState.terminated"))?)))
}

/// How a container last ended, if badly.
fn ending(container: &Value) -> Option<String> {
    bad_exit(container["state"].get("terminated").unwrap_or(container.at("lastState.terminated")))
}

fn bad_exit(run: &Value) -> Option<String> {
    let code = run["exitCode"].as_i64().filter(|code| *code != 0)?;
    Some(match run["reason"].text() {
        "" | "Error" => format!("exited with code {code}"),
        reason => format!("exited with code {code} ({reason})"),
    })
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.at("status.initContainerStatuses").items().iter().chain(pod.at("status.containerStatuses").items())
}
