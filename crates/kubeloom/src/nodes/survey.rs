//! Looks at a node's pods, and sorts them into those that a drain removes and those that it leaves.

use std::time::Duration;

use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::is_ended_pod;
use kubeloom_api::time::time_in;

use super::{DrainError, Drained, Hazard, PodName, hazard};
use crate::{Client, Error, ErrorKind, LabelSelector, Named, Object, Result};

/// Which pods a drain is about.
#[derive(Debug, Default)]
pub(super) struct Criteria {
    pub accepted: Vec<Hazard>,
    pub labels: Option<LabelSelector>,
    /// How long a pod may outlast its `deletionTimestamp` before it is abandoned.
    pub patience: Option<Duration>,
    pub page_size: Option<u32>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub tenants: Vec<Tenant>,
    /// The pods that stay.
    pub left: Drained,
    pub accepted: Vec<(PodName, Hazard)>,
}

/// A pod that is to be removed.
pub(super) struct Tenant {
    pub name: PodName,
    pub handle: Named<Object>,
    pub pod: Object,
}

impl Criteria {
    pub async fn survey(&self, client: &Client, node: &str) -> Result<Survey, DrainError> {
        let (mut survey, mut refused) = (Survey::default(), Vec::new());
        for pod in self.list(client, node).await? {
            let name = PodName::of(&pod);
            if self.patience_left(client, &pod).is_some_and(|left| left.is_zero()) {
                survey.left.abandoned.push(name);
                continue;
            }
            if hazard::is_mirror(&pod) {
                survey.left.skipped.push(name);
                continue;
            }
            let hazards = hazard::hazards(&pod, has_daemon_set(client, &pod).await?);
            for hazard in &hazards {
                let list = if self.accepted.contains(hazard) { &mut survey.accepted } else { &mut refused };
                list.push((name.clone(), *hazard));
            }
            if hazards.contains(&Hazard::DaemonSet) {
                survey.left.skipped.push(name);
            } else {
                let handle = client.pods().untyped().within(&name.namespace).named(&name.name);
                survey.tenants.push(Tenant { name, handle, pod });
            }
        }
        if refused.is_empty() { Ok(survey) } else { Err(DrainError::Refused(refused)) }
    }

    /// How much longer to wait for a pod, if it is being deleted and patience has a limit.
    pub fn patience_left(&self, client: &Client, pod: &Object) -> Option<Duration> {
        let due_in = time_in(pod.at("metadata.deletionTimestamp"))?.duration_since(client.now());
        let shift = if due_in.is_negative() { Duration::saturating_sub } else { Duration::saturating_add };
        Some(shift(self.patience?, due_in.unsigned_abs()))
    }

    async fn list(&self, client: &Client, node: &str) -> Result<Vec<Object>> {
        // Such a field selector would match the pods that have no node.
        if node.is_empty() {
            return Err(Error::new(ErrorKind::Invalid, "the node's name is empty"));
        }
        let pods = client.pods().untyped().everywhere().with_field("spec.nodeName", node);
        let pods = match &self.labels {
            Some(labels) if labels.is_empty() => {
                let error = Error::new(ErrorKind::Invalid, "the selector is empty, so it would evict every pod");
                return Err(error.with_hint("if that is meant, give none"));
            }
            Some(labels) => pods.matching(labels),
            None => pods,
        };
        self.page_size.into_iter().fold(pods.list(), |list, size| list.page_size(size)).await
    }
}

impl Tenant {
    pub fn uid(&self) -> &str {
        self.pod.at("metadata.uid").text()
    }
}

async fn has_daemon_set(client: &Client, pod: &Object) -> Result<bool> {
    match pod.namespace().zip(hazard::daemon_set_of(pod)) {
        Some((namespace, name)) if !is_ended_pod(pod) => {
            client.daemon_sets().within(namespace).named(name).exists().await
        }
        _ => Ok(false),
    }
}
