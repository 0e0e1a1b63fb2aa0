//! No pod is put on a new node until a controller has seen that it is ready.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::NODES;

use super::{Attributes, Plugin};

pub struct TaintNodesByCondition;

#[async_trait]
impl Plugin for TaintNodesByCondition {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(NODES)
    }

    async fn mutate(&self, node: &mut Value, _: &Attributes<'_>) -> Result<(), Status> {
        let (key, effect) = ("node.kubernetes.io/not-ready", "NoSchedule");
        let taints = node.field("spec").field("taints");
        if !taints.items().iter().any(|taint| taint["key"] == key && taint["effect"] == effect) {
            taints.push(json!({"key": key, "effect": effect}));
        }
        Ok(())
    }
}
