//! A node that is Ready when it is registered is not tainted for the moment that the node controller would take.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::admission::{Attributes, Plugin};
use kubeloom_kinds::resources::NODES;

use super::lifecycle::NOT_READY_TAINT;
use crate::views::{NO_SCHEDULE, SIMULATED_RUNTIME};

/// The admission plugin that lets ready nodes take pods at once.
pub struct ReadyNodes {
    /// Whether hand-made nodes count. Simulated ones have to, since there may be no node controller.
    pub includes_hand_made: bool,
}

#[async_trait]
impl Plugin for ReadyNodes {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(NODES)
    }

    async fn mutate(&self, node: &mut Value, _: &Attributes<'_>) -> Result<(), Status> {
        let is_ready =
            node.at("status.conditions").items().iter().any(|it| it["type"] == "Ready" && it["status"] == "True");
        let is_simulated = node.at("status.nodeInfo.containerRuntimeVersion").text().starts_with(SIMULATED_RUNTIME);
        if is_ready && (is_simulated || self.includes_hand_made) {
            let (spec, lifted) = (node.field("spec"), json!({"key": NOT_READY_TAINT, "effect": NO_SCHEDULE}));
            let taints = spec.unset("taints").unwrap_or_default();
            taints.items().iter().filter(|it| **it != lifted).for_each(|it| spec.field("taints").push(it.clone()));
        }
        Ok(())
    }
}
