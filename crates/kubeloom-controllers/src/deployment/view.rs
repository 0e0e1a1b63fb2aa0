//! What the controller reads of a Deployment and of its ReplicaSets.

use std::sync::Arc;

use kubeloom_api::value::Value;
use kubeloom_store::Object;
use serde::{Deserialize, Serialize};

use crate::condition::Condition;
use crate::metadata::Annotated;
use crate::replicas::SetView;
use crate::workload::Strategy;

/// As a deadline or a history limit, this means that there is none.
const UNLIMITED: i64 = i32::MAX as i64;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct DeploymentView {
    pub metadata: Annotated,
    pub spec: Spec,
    pub status: DeploymentStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub replicas: i64,
    pub selector: Value,
    pub template: Value,
    pub min_ready_seconds: i64,
    pub paused: bool,
    pub revision_history_limit: Option<usize>,
    progress_deadline_seconds: Option<i64>,
    strategy: Strategy,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DeploymentStatus {
    pub observed_generation: i64,
    pub replicas: i64,
    pub updated_replicas: i64,
    pub ready_replicas: i64,
    pub available_replicas: i64,
    pub unavailable_replicas: i64,
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collision_count: Option<i32>,
}

impl Spec {
    pub fn recreates(&self) -> bool {
        self.strategy.r#type == "Recreate"
    }

    pub fn progress_deadline(&self) -> Option<i64> {
        self.progress_deadline_seconds.filter(|seconds| *seconds != UNLIMITED)
    }

    /// The most pods that the sets may ask for together.
    pub fn most_pods(&self) -> i64 {
        self.replicas + self.strategy.rolling_update.surge(self.replicas)
    }

    /// The fewest pods that have to stay available.
    pub fn fewest_available(&self) -> i64 {
        let unavailable = self.strategy.rolling_update.unavailable_rounded_down(self.replicas);
        // With no room either way, a rolling update could never begin.
        let is_stuck = !self.recreates() && unavailable == 0 && self.most_pods() == self.replicas;
        (self.replicas - unavailable - i64::from(is_stuck)).max(0)
    }
}

/// One of a Deployment's ReplicaSets.
#[derive(Clone)]
pub struct Set {
    pub object: Arc<Object>,
    pub view: Arc<SetView>,
    /// Whether any of its pods may still be running, even one that is being deleted.
    pub has_live_pods: bool,
}

impl Set {
    pub fn size(&self) -> i64 {
        self.view.spec.replicas
    }

    /// Leaves out the pods that it has been told to remove but still reports.
    pub fn available(&self) -> i64 {
        self.view.status.available_replicas.min(self.size())
    }

    /// The number in an annotation.
    pub fn number(&self, annotation: &str) -> Option<i64> {
        self.view.metadata.annotations.get(annotation)?.parse().ok()
    }
}

/// A Deployment and its ReplicaSets.
pub struct Rollout<'a> {
    pub object: &'a Object,
    pub deployment: &'a DeploymentView,
    /// The set that has the Deployment's template.
    pub new: Option<Set>,
    /// The others, oldest first.
    pub old: Vec<Set>,
}

impl Rollout<'_> {
    pub fn sets(&self) -> impl DoubleEndedIterator<Item = &Set> {
        self.old.iter().chain(&self.new)
    }

    pub fn total(&self, of: impl Fn(&Set) -> i64) -> i64 {
        self.sets().map(of).sum()
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::json;

    use super::*;

    #[test]
    fn surge_rounds_up_and_unavailability_down() {
        let cases = [
            (10, json!("25%"), json!("25%"), (13, 8)),
            (1, json!("25%"), json!("25%"), (2, 1)),
            (3, json!(0), json!("10%"), (3, 2)),
            (2, json!(1), json!(5), (3, 0)),
            (0, json!("25%"), json!("25%"), (0, 0)),
        ];
        for (replicas, max_surge, max_unavailable, bounds) in cases {
            let strategy = json!({"rollingUpdate": {"maxSurge": max_surge, "maxUnavailable": max_unavailable}});
            let strategy = Deserialize::deserialize(&strategy).unwrap();
            let spec = Spec { replicas, strategy, ..Spec::default() };
            assert_eq!((spec.most_pods(), spec.fewest_available()), bounds, "{spec:?}");
        }
    }
}
