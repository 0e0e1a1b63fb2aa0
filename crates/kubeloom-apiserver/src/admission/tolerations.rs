//! Unless it says otherwise, a pod stays for five minutes on a node that is not ready or cannot be reached.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::PODS;

use super::{Attributes, Plugin};

pub struct DefaultTolerationSeconds;

#[async_trait]
impl Plugin for DefaultTolerationSeconds {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PODS) && attributes.subresource.is_empty()
    }

    async fn mutate(&self, pod: &mut Value, _: &Attributes<'_>) -> Result<(), Status> {
        for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
            let covers = |toleration: &Value| {
                ["", taint].contains(&toleration["key"].text())
                    && matches!(toleration["effect"].text(), "" | "NoExecute")
            };
            if !pod["spec"]["tolerations"].items().iter().any(covers) {
                let toleration =
                    json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
                pod.field("spec").field("tolerations").push(toleration);
            }
        }
        Ok(())
    }
}
