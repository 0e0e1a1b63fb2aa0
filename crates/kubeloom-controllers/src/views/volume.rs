//! What the binder and the scheduler read of a PersistentVolume.

use std::sync::Arc;

use kubeloom_api::status::Status;
use serde::Deserialize;
use serde_json::Value;

use super::NodeSelector;

/// The one cached view of a volume. A free one is compared with many claims, so it keeps its parsed form.
#[derive(Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct VolumeView {
    pub object: Value,
    pub node_affinity: Arc<NodeSelector>,
}

impl TryFrom<Value> for VolumeView {
    type Error = Status;

    fn try_from(object: Value) -> Result<Self, Status> {
        Ok(Self { node_affinity: NodeSelector::of_volume(&object)?.into(), object })
    }
}
