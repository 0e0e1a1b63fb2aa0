//! What the controller reads of a DaemonSet.

use kubeloom_api::value::Value;
use serde::{Deserialize, Serialize};

use crate::metadata::Annotated;
use crate::workload::{Strategy, Template, Viewed};

pub type DaemonSet = Viewed<DaemonSetView>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct DaemonSetView {
    pub metadata: Annotated,
    pub spec: Spec,
    pub status: DaemonSetStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub selector: Value,
    pub template: Template<TemplateView>,
    pub min_ready_seconds: i64,
    pub revision_history_limit: usize,
    update_strategy: Strategy,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TemplateView {
    pub spec: Placement,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Placement {
    pub node_name: Option<String>,
    pub host_network: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DaemonSetStatus {
    pub observed_generation: i64,
    pub desired_number_scheduled: i64,
    pub current_number_scheduled: i64,
    pub updated_number_scheduled: i64,
    pub number_misscheduled: i64,
    pub number_ready: i64,
    pub number_available: i64,
    pub number_unavailable: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collision_count: Option<i32>,
    pub conditions: Vec<Value>,
}

/// How a node's outdated pod is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// When someone deletes it.
    OnDelete,
    /// It goes, and then the new one comes.
    DeleteFirst,
    /// The new one comes, and the old one goes once that is available.
    CreateFirst,
}

impl Spec {
    pub fn replacement(&self) -> Replacement {
        match &self.update_strategy {
            Strategy { r#type, .. } if r#type == "OnDelete" => Replacement::OnDelete,
            Strategy { rolling_update, .. } if rolling_update.surge(1) > 0 => Replacement::CreateFirst,
            _ => Replacement::DeleteFirst,
        }
    }

    /// On how many of `nodes` an update may be under way at once.
    pub fn update_width(&self, nodes: i64) -> i64 {
        let rolling = &self.update_strategy.rolling_update;
        let surges = self.replacement() == Replacement::CreateFirst;
        let width = if surges { rolling.surge(nodes) } else { rolling.unavailable_rounded_up(nodes) };
        width.max(1)
    }
}
