//! What the binder and the scheduler read of a PersistentVolume.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::NodeSelector;

/// The one cached view of a volume. A free one is compared with many claims, so it keeps its parsed form.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub struct VolumeView {
    pub object: Value,
    pub node_affinity: Arc<NodeSelector>,
}

impl From<Value> for VolumeView {
    fn from(object: Value) -> Self {
        Self { node_affinity: NodeSelector::of_volume(&object).into(), object }
    }
}
