//! What the controller reads of a StatefulSet.

use std::ops::Range;

use kubeloom_api::value::Value;
use kubeloom_store::Owner;
use serde::{Deserialize, Serialize};

use crate::workload::{Template, Viewed};

pub type StatefulSet = Viewed<StatefulSetView>;
pub type PvcTemplate = Template<PvcTemplateView>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StatefulSetView {
    pub spec: Spec,
    pub status: StatefulSetStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub replicas: i64,
    pub selector: Value,
    pub template: Value,
    pub service_name: String,
    pub min_ready_seconds: i64,
    pub volume_claim_templates: Vec<PvcTemplate>,
    #[serde(rename = "persistentVolumeClaimRetentionPolicy")]
    pub retention: Retention,
    revision_history_limit: i64,
    pod_management_policy: String,
    ordinals: Ordinals,
    update_strategy: Strategy,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Retention {
    pub when_deleted: Fate,
    pub when_scaled: Fate,
}

/// What becomes of a PVC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Fate {
    #[default]
    Retain,
    Delete,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PvcTemplateView {
    pub metadata: PvcMetadata,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PvcMetadata {
    pub name: String,
    pub owner_references: Vec<Owner>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Strategy {
    r#type: String,
    rolling_update: Option<RollingUpdate>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct RollingUpdate {
    partition: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StatefulSetStatus {
    pub observed_generation: i64,
    pub replicas: i64,
    pub ready_replicas: i64,
    pub available_replicas: i64,
    pub current_replicas: i64,
    pub updated_replicas: i64,
    pub current_revision: String,
    pub update_revision: String,
    pub collision_count: Option<i32>,
    pub conditions: Vec<Value>,
}

impl Spec {
    /// The ordinals of the pods that it asks for.
    pub fn ordinals(&self) -> Range<i64> {
        self.ordinals.start..self.ordinals.start + self.replicas
    }

    pub fn is_parallel(&self) -> bool {
        self.pod_management_policy == "Parallel"
    }

    /// Whether outdated pods are replaced without anyone deleting them.
    pub fn rolls(&self) -> bool {
        self.update_strategy.r#type == "RollingUpdate"
    }

    /// How many of the first pods an update leaves as they are.
    pub fn partition(&self) -> Option<i64> {
        self.update_strategy.rolling_update.as_ref().map(|rolling| rolling.partition)
    }

    /// A negative limit is none.
    pub fn history_limit(&self) -> usize {
        self.revision_history_limit.try_into().unwrap_or(usize::MAX)
    }
}
