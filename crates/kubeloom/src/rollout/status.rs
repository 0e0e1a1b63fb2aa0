//! How far a rollout has come. Scripts read these sentences, so they are the ones that kubectl prints.

use std::fmt;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use self::RolloutStatus::{Complete, InProgress, Stalled};
use crate::readiness::missed_deadline;
use crate::{Error, ErrorKind, Object, Result};

/// The state of a workload's latest rollout, with the line that `kubectl rollout status` prints for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RolloutStatus {
    /// Every pod that is to be updated is, and is available.
    Complete(String),
    /// Pods are still being replaced.
    InProgress(String),
    /// A Deployment has passed its `progressDeadlineSeconds`.
    Stalled(String),
}

impl RolloutStatus {
    /// Judges a workload. One that is updated only `OnDelete` has no rollouts, and is an error.
    pub fn of(workload: &Object) -> Result<Self> {
        let unsupported = |message: String| Err(Error::new(ErrorKind::Unsupported, message));
        let (noun, judge): (_, fn(&Object) -> Self) = match workload.kind() {
            "Deployment" => ("deployment", deployment),
            "StatefulSet" => ("statefulset", stateful_set),
            "DaemonSet" => ("daemon set", daemon_set),
            other => return unsupported(format!("the kind {other:?} has no rollouts")),
        };
        if workload.at("spec.updateStrategy.type") == "OnDelete" {
            return unsupported("rollout status is only available for RollingUpdate strategy type".into());
        }
        Ok(match is_observed(workload) {
            true => judge(workload),
            false => InProgress(format!("Waiting for {noun} spec update to be observed...")),
        })
    }
}

impl fmt::Display for RolloutStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Complete(line) | InProgress(line) | Stalled(line)) = self;
        f.write_str(line)
    }
}

/// The revision of a Deployment, once its controller has numbered the current template.
pub(super) fn observed_revision(deployment: &Value) -> Option<i64> {
    super::history::annotated_revision(deployment).filter(|_| is_observed(deployment))
}

fn is_observed(workload: &Value) -> bool {
    workload.at("status.observedGeneration").int() >= workload.at("metadata.generation").int().max(1)
}

fn counts<const N: usize>(workload: &Value, counters: [&str; N]) -> [i64; N] {
    counters.map(|counter| workload["status"][counter].int())
}

fn deployment(deployment: &Object) -> RolloutStatus {
    let (name, wanted) = (deployment.name(), deployment.at("spec.replicas").int());
    if missed_deadline(deployment).is_some() {
        return Stalled(format!("deployment {name:?} exceeded its progress deadline"));
    }
    let [all, updated, available] = counts(deployment, ["replicas", "updatedReplicas", "availableReplicas"]);
    let lack = if updated < wanted {
        format!("{updated} out of {wanted} new replicas have been updated")
    } else if all > updated {
        format!("{} old replicas are pending termination", all.saturating_sub(updated))
    } else if available < updated {
        format!("{available} of {updated} updated replicas are available")
    } else {
        return Complete(format!("deployment {name:?} successfully rolled out"));
    };
    InProgress(format!("Waiting for deployment {name:?} rollout to finish: {lack}..."))
}

fn daemon_set(set: &Object) -> RolloutStatus {
    let [wanted, updated, available] =
        counts(set, ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"]);
    let lack = if updated < wanted {
        format!("{updated} out of {wanted} new pods have been updated")
    } else if available < wanted {
        format!("{available} of {wanted} updated pods are available")
    } else {
        return Complete(format!("daemon set {:?} successfully rolled out", set.name()));
    };
    InProgress(format!("Waiting for daemon set {:?} rollout to finish: {lack}...", set.name()))
}

fn stateful_set(set: &Object) -> RolloutStatus {
    let wanted = set.at("spec.replicas").int();
    let [ready, updated, current] = counts(set, ["readyReplicas", "updatedReplicas", "currentReplicas"]);
    if ready < wanted {
        return InProgress(format!("Waiting for {} pods to be ready...", wanted.saturating_sub(ready)));
    }
    let revision = set.at("status.updateRevision").text();
    let rolling = set.at("spec.updateStrategy.rollingUpdate");
    match rolling.is_object().then(|| wanted.saturating_sub(rolling["partition"].int())) {
        Some(due) if updated < due => InProgress(format!(
            "Waiting for partitioned roll out to finish: {updated} out of {due} new pods have been updated..."
        )),
        Some(_) => Complete(format!("partitioned roll out complete: {updated} new pods have been updated...")),
        None if set.at("status.currentRevision").text() != revision => InProgress(format!(
            "waiting for statefulset rolling update to complete {updated} pods at revision {revision}..."
        )),
        None => Complete(format!("statefulset rolling update complete {current} pods at revision {revision}...")),
    }
}
