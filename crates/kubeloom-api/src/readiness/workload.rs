//! The readiness of the kinds that run pods.

use serde_json::Value;

use super::{Readiness, condition, explanation, missed_deadline};
use crate::json::ValueExt;

pub(super) fn replica_set(set: &Value) -> Readiness {
    let wanted = replicas(set);
    let refusal = condition(set, "ReplicaFailure", "True").map(explanation);
    first_lack([short(set, "availableReplicas", wanted, "available"), surplus(set, wanted), refusal])
}

pub(super) fn deployment(deployment: &Value) -> Readiness {
    if let Some(stalled) = missed_deadline(deployment) {
        return Readiness::Failed(explanation(stalled));
    }
    let wanted = replicas(deployment);
    let outdated = short(deployment, "updatedReplicas", wanted, "up to date");
    let paused = deployment.at("spec.paused").flag();
    first_lack([
        outdated.map(|outdated| if paused { format!("it is paused, and {outdated}") } else { outdated }),
        surplus(deployment, wanted),
        short(deployment, "availableReplicas", wanted, "available"),
    ])
}

pub(super) fn stateful_set(set: &Value) -> Readiness {
    let wanted = replicas(set);
    let held_back =
        if updates_itself(set) { set.at("spec.updateStrategy.rollingUpdate.partition").int() } else { wanted };
    first_lack([
        short(set, "readyReplicas", wanted, "ready"),
        short(set, "updatedReplicas", wanted.saturating_sub(held_back), "up to date"),
        surplus(set, wanted),
    ])
}

pub(super) fn daemon_set(set: &Value) -> Readiness {
    let wanted = set.at("status.desiredNumberScheduled").int();
    first_lack([
        short(set, "updatedNumberScheduled", wanted, "up to date").filter(|_| updates_itself(set)),
        short(set, "numberAvailable", wanted, "available"),
    ])
}

pub(super) fn job(job: &Value) -> Readiness {
    if let Some(failure) = condition(job, "Failed", "True").or_else(|| condition(job, "FailureTarget", "True")) {
        return Readiness::Failed(explanation(failure));
    }
    if condition(job, "Complete", "True").is_some() {
        return Readiness::Finished;
    }
    if job.at("spec.suspend").flag() {
        return Readiness::InProgress("it is suspended".to_owned());
    }
    let wanted = job.at("spec.completions").as_i64().unwrap_or(1);
    Readiness::InProgress(format!("{} of {wanted} pods have succeeded", job.at("status.succeeded").int()))
}

fn replicas(workload: &Value) -> i64 {
    workload.at("spec.replicas").as_i64().unwrap_or(1)
}

fn updates_itself(set: &Value) -> bool {
    set.at("spec.updateStrategy.type") != "OnDelete"
}

fn short(workload: &Value, counter: &str, wanted: i64, state: &str) -> Option<String> {
    let count = workload["status"][counter].int();
    (count < wanted).then(|| format!("{count} of {wanted} pods are {state}"))
}

fn surplus(workload: &Value, wanted: i64) -> Option<String> {
    let count = workload.at("status.replicas").int();
    (count > wanted).then(|| format!("{count} pods remain where {wanted} are wanted"))
}

fn first_lack<const N: usize>(lacks: [Option<String>; N]) -> Readiness {
    lacks.into_iter().flatten().next().map_or(Readiness::Ready, Readiness::InProgress)
}
