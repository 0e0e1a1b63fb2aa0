//! Carrying out the steps. Each write can be repeated, so a binding that a conflict cuts short is completed later.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, DeleteOptions};
use kubeloom_kinds::resources::PVS;
use kubeloom_store::Object;
use serde_json::{Value, json};

use super::{
    BIND_COMPLETED, BOUND_BY_CONTROLLER, Binder, PROVISIONED_BY, SELECTED_NODE, claim, fit, has_annotation, volume,
};
use crate::controller::unless_gone;

/// The CSI driver that simulated volumes name.
const DRIVER: &str = "simulated.kubeloom.dev";

impl Binder {
    pub(super) async fn serve_claim(
        &mut self,
        client: &Client,
        stored: &Object,
        claim: &Value,
        step: claim::Step,
    ) -> Result<(), Status> {
        use claim::Step;
        match step {
            Step::Wait => {}
            Step::Explain(r#type, reason, why) => {
                self.events.record(client, stored, Default::default(), r#type, reason, &why).await;
            }
            Step::Bind(volume) => self.bind(client, stored, &volume).await?,
            Step::Classify(class) => {
                client.edit(stored, |claim| claim.field("spec").set("storageClassName", class.as_str())).await?;
            }
            Step::Delegate(provisioner) => {
                client
                    .edit(stored, |claim| {
                        annotate(claim, "volume.beta.kubernetes.io/storage-provisioner", &provisioner);
                        annotate(claim, "volume.kubernetes.io/storage-provisioner", &provisioner);
                    })
                    .await?;
                let message = format!(
                    "Waiting for a volume to be created either by the external provisioner '{provisioner}' or manually \
                     by the system administrator. If volume creation is delayed, please verify that the provisioner is \
                     running and correctly registered."
                );
                self.events.normal(client, stored, "ExternalProvisioning", message).await;
            }
            Step::Provision(class) => {
                let volume = client.create(PVS, simulated_volume(stored, &claim["spec"], &class)).await?;
                let message = format!("Successfully provisioned volume {}", volume.name());
                self.events.normal(client, stored, "ProvisioningSucceeded", message).await;
                self.bind(client, stored, &volume).await?;
            }
            Step::Lose(reason, message) => {
                let lost = client
                    .edit_status(stored, |status| {
                        status.set("phase", "Lost");
                        status.unset("accessModes");
                        status.unset("capacity");
                    })
                    .await?;
                if lost.revision != stored.revision {
                    self.events.warning(client, stored, reason, message).await;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn serve_volume(
        &mut self,
        client: &Client,
        stored: &Arc<Object>,
        step: volume::Step,
    ) -> Result<(), Status> {
        use volume::Step;
        match step {
            Step::Wait => Ok(()),
            Step::Enter(phase) => self.enter(client, stored, phase, "").await.map(drop),
            Step::Unbind => client.edit(stored, unbind).await.map(drop),
            Step::Delete => unless_gone(client.delete(stored, DeleteOptions::default()).await),
            Step::FailToDelete => {
                let why = format!(
                    "error getting deleter volume plugin for volume {:?}: no deletable volume plugin matched",
                    stored.name()
                );
                self.enter(client, stored, "Failed", &why).await?;
                self.events.warning(client, stored, "VolumeFailedDelete", why).await;
                Ok(())
            }
            Step::Grow(size) => client
                .edit(stored, |volume| volume.field("spec").field("capacity").set("storage", size.clone()))
                .await
                .map(drop),
        }
    }

    /// The volume's side comes first: once that is written, no other claim can take it.
    async fn bind(&self, client: &Client, claim: &Object, volume: &Object) -> Result<(), Status> {
        let volume = reserve(client, volume, claim).await?;
        let volume = self.enter(client, &volume, "Bound", "").await?;
        let claim = client
            .edit(claim, |claim| {
                if claim["spec"]["volumeName"].is_blank() {
                    claim.field("spec").set("volumeName", volume.name());
                    annotate(claim, BOUND_BY_CONTROLLER, "yes");
                }
                annotate(claim, BIND_COMPLETED, "yes");
            })
            .await?;
        let spec = volume.at("spec");
        let written = client
            .edit_status(&claim, |status| {
                // Later sizes are the resizer's to report.
                if status["phase"] != "Bound" || spec["csi"]["driver"] == DRIVER {
                    status.copy_field("capacity", &spec);
                    status.set("currentVolumeAttributesClassName", spec["volumeAttributesClassName"].clone());
                }
                status.copy_field("accessModes", &spec);
                status.set("phase", "Bound");
            })
            .await;
        written.map(drop)
    }

    async fn enter(
        &self,
        client: &Client,
        volume: &Arc<Object>,
        phase: &str,
        message: &str,
    ) -> Result<Arc<Object>, Status> {
        if volume.at("status.phase") == phase {
            return Ok(Arc::clone(volume));
        }
        client
            .edit_status(volume, |status| {
                status.set("phase", phase);
                status.set("message", message);
            })
            .await
    }
}

/// Makes `volume` name `claim`, which the binder then completes.
pub async fn reserve(client: &Client, volume: &Object, claim: &Object) -> Result<Arc<Object>, Status> {
    client
        .edit(volume, |volume| {
            if volume["spec"]["claimRef"].is_null() {
                annotate(volume, BOUND_BY_CONTROLLER, "yes");
            }
            if volume.at("spec.claimRef.uid").is_blank() {
                volume.field("spec").set("claimRef", reference_to(claim));
            }
        })
        .await
}

/// Asks for a delayed claim's volume to be provisioned where `node` can use it.
pub async fn select_node(client: &Client, claim: &Object, node: &str) -> Result<Arc<Object>, Status> {
    client.edit(claim, |claim| annotate(claim, SELECTED_NODE, node)).await
}

fn annotate(object: &mut Value, name: &str, value: &str) {
    object.field("metadata").field("annotations").set(name, value);
}

/// A volume that its author reserved stays reserved, for the next claim of that name.
fn unbind(volume: &mut Value) {
    if has_annotation(volume, BOUND_BY_CONTROLLER) {
        volume.field("metadata").field("annotations").unset(BOUND_BY_CONTROLLER);
        volume.field("spec").unset("claimRef");
    } else {
        volume.field("spec").field("claimRef").unset("uid");
    }
}

fn reference_to(claim: &Object) -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": claim.namespace(), "name": claim.name(),
        "uid": claim.uid, "resourceVersion": claim.revision.to_string(),
    })
}

fn simulated_volume(claim: &Object, wanted: &Value, class: &Value) -> Value {
    let name = format!("pvc-{}", claim.uid);
    let nodes = fit::allowed_nodes(class);
    json!({
        "metadata": {"name": name, "annotations": {PROVISIONED_BY: class["provisioner"].as_str().unwrap_or(DRIVER)}},
        "spec": {
            "claimRef": reference_to(claim),
            "capacity": {"storage": wanted.at("resources.requests.storage")},
            "accessModes": wanted["accessModes"],
            "volumeMode": wanted["volumeMode"],
            "volumeAttributesClassName": wanted["volumeAttributesClassName"].as_str().filter(|name| !name.is_empty()),
            "storageClassName": class["metadata"]["name"],
            "mountOptions": class["mountOptions"],
            "persistentVolumeReclaimPolicy": class["reclaimPolicy"].as_str().unwrap_or("Delete"),
            "nodeAffinity": (!nodes.is_null()).then(|| json!({"required": nodes})),
            "csi": {"driver": DRIVER, "volumeHandle": name},
        },
    })
}
