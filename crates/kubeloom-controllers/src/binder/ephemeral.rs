//! The claims of a pod's generic ephemeral volumes. The pod owns them, so they go with it.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::Client;
use kubeloom_kinds::claims_of;
use kubeloom_kinds::resources::PVCS;
use kubeloom_store::{Key, Object};
use serde_json::{Value, json};

use super::Binder;
use crate::metadata::controller_reference;

/// A claim that merely has the right name may hold another pod's data.
pub fn check_owner(claim: &Object, pod: &Object) -> Result<(), String> {
    match claim.controller() {
        Some(owner) if owner.uid == pod.uid => Ok(()),
        _ => Err(format!("PVC {} was not created for pod {} (pod is not owner)", claim.key, pod.key)),
    }
}

impl Binder {
    pub(super) async fn make_ephemeral_claims(
        &mut self,
        client: &Client,
        stored: &Object,
        pod: &Value,
    ) -> Result<(), Status> {
        if stored.deleting.is_some() {
            return Ok(());
        }
        let volumes = pod["spec"]["volumes"].items().iter().filter(|volume| !volume["ephemeral"].is_null());
        let keys: Vec<_> = claims_of(pod).filter_map(|(key, is_own)| is_own.then_some(key)).collect();
        self.blocked.set(&stored.key, keys.iter().map(|key| (PVCS, key.clone())).collect());
        for (volume, key) in volumes.zip(&keys) {
            let (outcome, objection) = match client.get(PVCS, key) {
                Some(claim) => (Ok(()), check_owner(&claim, stored).err()),
                None => {
                    let claim = claim_from(volume.at("ephemeral.volumeClaimTemplate"), key, stored);
                    let refusal = client.create(PVCS, claim).await.err();
                    let why = refusal.as_ref().map(|status| format!("create PVC {}: {}", key.name(), status.message));
                    (refusal.map_or(Ok(()), Err), why)
                }
            };
            if let Some(why) = objection {
                let message = format!("ephemeral volume {}: {why}", volume["name"].text());
                self.ephemeral_events.warning(client, stored, "FailedBinding", message).await;
            }
            outcome?;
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
