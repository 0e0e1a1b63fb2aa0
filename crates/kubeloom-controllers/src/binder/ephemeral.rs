//! The PVCs of a pod's generic ephemeral volumes. The pod owns them, so they go with it.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::claims_of;
use kubeloom_kinds::resources::{PODS, PVCS};
use kubeloom_store::{Change, Key, Object};

use crate::blocked::Blocked;
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::metadata::controller_reference;
use crate::views::PodView;

#[derive(Clone)]
pub struct EphemeralVolumeController {
    events: Recorder,
    /// Each pod's PVCs, which are made again if they go.
    blocked: Blocked,
}

impl Default for EphemeralVolumeController {
    fn default() -> Self {
        Self { events: Recorder::new("ephemeral_volume"), blocked: Blocked::default() }
    }
}

#[async_trait(?Send)]
impl Controller for EphemeralVolumeController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (object, is_gone) = (change.latest(), change.current().is_none());
        match &*object.resource {
            PVCS if is_gone => self.blocked.wake(PVCS, &object.key, wake),
            PODS if is_gone => self.blocked.clear(&object.key),
            PODS if change.old().is_none() && object.view::<PodView>()?.has_ephemeral_volume => wake.object(object),
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let Some(stored) = client.get(PODS, key).filter(|pod| pod.deleting.is_none()) else {
            return Ok(Next::OnChange);
        };
        let pod = stored.to_value();
        let volumes = pod["spec"]["volumes"].items().iter().filter(|volume| !volume["ephemeral"].is_null());
        let pvcs: Vec<_> = claims_of(&pod).filter_map(|(pvc, is_own)| is_own.then_some(pvc)).collect();
        self.blocked.set(key, pvcs.iter().map(|pvc| (PVCS, pvc.clone())).collect());
        for (volume, key) in volumes.zip(&pvcs) {
            let (outcome, objection) = match client.get(PVCS, key) {
                Some(pvc) => (Ok(()), check_owner(&pvc, &stored).err()),
                None => {
                    let pvc = pvc_from(volume.at("ephemeral.volumeClaimTemplate"), key, &stored);
                    let refusal = client.create(PVCS, pvc).await.err();
                    let why = refusal.as_ref().map(|status| format!("create PVC {}: {}", key.name(), status.message));
                    (refusal.map_or(Ok(()), Err), why)
                }
            };
            if let Some(why) = objection {
                let message = format!("ephemeral volume {}: {why}", volume["name"].text());
                self.events.warning(client, &stored, "FailedBinding", message).await;
            }
            outcome?;
        }
        Ok(Next::OnChange)
    }
}

/// A PVC that merely has the right name may hold another pod's data.
pub fn check_owner(pvc: &Object, pod: &Object) -> Result<(), String> {
    match pvc.controller() {
        Some(owner) if owner.uid == pod.uid => Ok(()),
        _ => Err(format!("PVC {} was not created for pod {} (pod is not owner)", pvc.key, pod.key)),
    }
}

fn pvc_from(template: &Value, key: &Key, pod: &Object) -> Value {
    let owner = controller_reference("v1", "Pod", pod);
    let mut metadata = json!({"namespace": key.namespace(), "name": key.name(), "ownerReferences": [owner]});
    for field in ["labels", "annotations"] {
        metadata.copy_field(field, &template["metadata"]);
    }
    json!({"metadata": metadata, "spec": template["spec"]})
}
