//! Binding a pod to a node.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Object, Record};

use super::Call;
use crate::admission::Operation;

impl Call<'_> {
    /// Carries out a decoded Binding. A scheduler of the cluster's own names the version of the pod that it has `seen`.
    pub async fn bind(&self, name: &str, mut binding: Value, seen: Option<&Record>) -> Result<Arc<Object>, Status> {
        self.place(&mut binding)?;
        self.admit(Operation::Create, name, &mut binding).await?;
        let (pod, node) = (binding["metadata"]["name"].text(), binding["target"]["name"].text());
        if !name.is_empty() && name != pod {
            return Err(Status::bad_request("name in URL does not match name in Binding object"));
        }
        if node.is_empty() {
            return Err(Status::new(Reason::Unknown, "target.name: Required value"));
        }
        let bound = |old: &Value| {
            let mut pod = old.clone();
            assign(&mut pod, node, self.registry.clock.now());
            let metadata = pod.field("metadata");
            for (key, value) in binding["metadata"]["annotations"].entries() {
                metadata.field("annotations").set(key, value.clone());
            }
            seen.iter().for_each(|seen| metadata.set("resourceVersion", seen.revision.to_string()));
            Ok(pod)
        };
        let catalog = self.registry.catalog();
        self.admitted_step(catalog.require(PODS)?, "binding").update(pod, bound).await
    }
}

/// Gives `pod` its node, and says so in its conditions.
fn assign(pod: &mut Value, node: &str, now: Timestamp) {
    pod.field("spec").set("nodeName", node);
    let scheduled =
        json!({"type": "PodScheduled", "status": "True", "lastProbeTime": null, "lastTransitionTime": stamp(now)});
    let conditions = pod.field("status").field("conditions");
    match conditions.items_mut().iter_mut().find(|condition| condition["type"] == "PodScheduled") {
        Some(condition) => *condition = scheduled,
        None => conditions.push(scheduled),
    }
}
