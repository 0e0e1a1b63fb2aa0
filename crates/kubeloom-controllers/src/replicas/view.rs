//! What the controllers read of a ReplicaSet or a ReplicationController.

use kubeloom_api::value::Value;
use serde::{Deserialize, Serialize};

use crate::condition::Condition;
use crate::metadata::{Annotated, Strings};
use crate::workload::Template;

/// The one cached view of either kind.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SetView {
    pub metadata: Annotated,
    pub spec: SetSpec,
    pub status: SetStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TemplateView {
    pub metadata: Labelled,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Labelled {
    pub labels: Strings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SetSpec {
    pub replicas: i64,
    pub min_ready_seconds: i64,
    pub selector: Value,
    pub template: Template<TemplateView>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SetStatus {
    pub observed_generation: i64,
    pub replicas: i64,
    pub fully_labeled_replicas: i64,
    pub ready_replicas: i64,
    pub available_replicas: i64,
    pub conditions: Vec<Condition>,
}
