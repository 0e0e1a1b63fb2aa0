//! The claims of a pod's generic ephemeral volumes. The pod owns them, so they go with it.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::{Value, json};

use super::Binder;
use crate::controllers::metadata::controller_reference;
use crate::kinds::claims_of;
use crate::resources::CLAIMS;
use crate::store::{Key, Object};

/// A claim that merely has the right name may hold another pod's data.
pub fn check_owner(claim: &Object, pod: &Object) -> Result<(), String> {
    match claim.controller() {
        Some(owner) if owner.uid == pod.uid => Ok(()),
        _ => Err(format!("PVC {} was not created for pod {} (pod is not owner)", claim.key, pod.key)),
    }
}

impl Binder {
    pub(super) fn make_ephemeral_claims(&mut self, stored: &Object, pod: &Value) -> Result<(), Status> {
        if stored.deleting.is_some() {
            return Ok(());
        }
        let volumes = pod["spec"]["volumes"].items().iter().filter(|volume| !volume["ephemeral"].is_null());
        let keys: Vec<_> = claims_of(pod).filter_map(|(key, is_own)| is_own.then_some(key)).collect();
        self.blocked.set(&stored.key, keys.iter().map(|key| (CLAIMS, key.clone())).collect());
        for (volume, key) in volumes.zip(&keys) {
            let mut explain = |why: String| {
                let message = format!("ephemeral volume {}: {why}", volume["name"].text());
                self.ephemeral_events.warning(&self.agent, stored, "FailedBinding", message);
            };
            if let Some(claim) = self.agent.registry.store.get(CLAIMS, key) {
                check_owner(&claim, stored).unwrap_or_else(explain);
            } else {
                let claim = claim_from(volume.at("ephemeral.volumeClaimTemplate"), key, stored);
                let created = self.agent.create(CLAIMS, claim);
                created.inspect_err(|status| explain(format!("create PVC {}: {}", key.name(), status.message)))?;
            }
        }
        Ok(())
    }
}

fn claim_from(template: &Value, key: &Key, pod: &Object) -> Value {
    let owner = controller_reference("v1", "Pod", pod);
    let mut metadata = json!({"namespace": key.namespace(), "name": key.name(), "ownerReferences": [owner]});
    for field in ["labels", "annotations"] {
        metadata.copy_field(field, &template["metadata"]);
    }
    json!({"metadata": metadata, "spec": template["spec"]})
}
