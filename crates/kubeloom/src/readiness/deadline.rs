//! Whether a Deployment's missed deadline is that of its current rollout.
//!
//! After a rollback, its controller reports the new generation with the old condition until pods have changed. Only
//! the ReplicaSet that the condition names tells the two apart.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::missed_deadline;
use super::obstacle::beside;
use crate::{Client, Object};

/// Removes the condition if it is about another template. If that cannot be told, it stands.
pub(super) async fn drop_if_outdated(client: &Client, deployment: &mut Object) {
    if is_outdated(client, deployment).await == Some(true) {
        let conditions = deployment.field("status").field("conditions").as_array_mut();
        conditions.into_iter().for_each(|all| all.retain(|it| it["type"] != "Progressing"));
    }
}

async fn is_outdated(client: &Client, deployment: &Object) -> Option<bool> {
    // A paused one starts no rollout for its new template.
    let rolls_out = deployment.api_version() == "apps/v1" && !deployment.at("spec.paused").flag();
    let message = missed_deadline(deployment).filter(|_| rolls_out)?["message"].text();
    let (name, _) = message.strip_prefix("ReplicaSet \"")?.split_once('"')?;
    let Some(set) = beside(client, "apps/v1", "replicasets", deployment).named(name).get().await.ok()? else {
        return Some(true);
    };
    Some(unhashed_template(&set) != unhashed_template(deployment))
}

fn unhashed_template(workload: &Object) -> Value {
    let mut template = workload.at("spec.template").clone();
    template.field("metadata").field("labels").unset("pod-template-hash");
    template
}
