//! Carrying out the steps. Each write can be repeated, so a binding that a conflict cuts short is completed later.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::{Value, json};

use super::{
    BIND_COMPLETED, BOUND_BY_CONTROLLER, Binder, PROVISIONED_BY, SELECTED_NODE, claim, fit, has_annotation, volume,
};
use crate::controllers::unless_gone;
use crate::registry::{Agent, DeleteOptions};
use crate::resources::VOLUMES;
use crate::store::Object;

/// The CSI driver that simulated volumes name.
const DRIVER: &str = "simulated.kubeloom.dev";

impl Binder {
    pub(super) fn serve_claim(&mut self, stored: &Object, claim: &Value, step: claim::Step) -> Result<(), Status> {
        use claim::Step;
        let agent = &self.agent;
        match step {
            Step::Wait => {}
            Step::Explain(r#type, reason, why) => {
                self.events.record(agent, stored, Default::default(), r#type, reason, &why);
            }
            Step::Bind(volume) => self.bind(stored, &volume)?,
            Step::Classify(class) => {
                agent.edit(stored, |claim| claim.field("spec").set("storageClassName", class.as_str()))?;
            }
            Step::Delegate(provisioner) => {
                agent.edit(stored, |claim| {
                    annotate(claim, "volume.beta.kubernetes.io/storage-provisioner", &provisioner);
                    annotate(claim, "volume.kubernetes.io/storage-provisioner", &provisioner);
                })?;
                let message = format!(
                    "Waiting for a volume to be created either by the external provisioner '{provisioner}' or manually \
                     by the system administrator. If volume creation is delayed, please verify that the provisioner is \
                     running and correctly registered."
                );
                self.events.normal(agent, stored, "ExternalProvisioning", message);
            }
            Step::Provision(class) => {
                let volume = agent.create(VOLUMES, simulated_volume(stored, &claim["spec"], &class))?;
                let message = format!("Successfully provisioned volume {}", volume.name());
                self.events.normal(agent, stored, "ProvisioningSucceeded", message);
                self.bind(stored, &volume)?;
            }
            Step::Lose(reason, message) => {
                let lost = agent.edit_status(stored, |status| {
                    status.set("phase", "Lost");
                    status.unset("accessModes");
                    status.unset("capacity");
                })?;
                if lost.revision != stored.revision {
                    self.events.warning(agent, stored, reason, message);
                }
            }
        }
        Ok(())
    }

    pub(super) fn serve_volume(&mut self, stored: &Arc<Object>, step: volume::Step) -> Result<(), Status> {
        use volume::Step;
        let agent = &self.agent;
        match step {
            Step::Wait => Ok(()),
            Step::Enter(phase) => self.enter(stored, phase, "").map(drop),
            Step::Unbind => agent.edit(stored, unbind).map(drop),
            Step::Delete => unless_gone(agent.delete(stored, DeleteOptions::default())),
            Step::FailToDelete => {
                let why = format!(
                    "error getting deleter volume plugin for volume {:?}: no deletable volume plugin matched",
                    stored.name()
                );
                self.enter(stored, "Failed", &why)?;
                self.events.warning(agent, stored, "VolumeFailedDelete", why);
                Ok(())
            }
            Step::Grow(size) => agent
                .edit(stored, |volume| volume.field("spec").field("capacity").set("storage", size.clone()))
                .map(drop),
        }
    }

    /// The volume's side comes first: once that is written, no other claim can take it.
    fn bind(&self, claim: &Object, volume: &Object) -> Result<(), Status> {
        let volume = reserve(&self.agent, volume, claim)?;
        let volume = self.enter(&volume, "Bound", "")?;
        let claim = self.agent.edit(claim, |claim| {
            if claim["spec"]["volumeName"].is_blank() {
                claim.field("spec").set("volumeName", volume.name());
                annotate(claim, BOUND_BY_CONTROLLER, "yes");
            }
            annotate(claim, BIND_COMPLETED, "yes");
        })?;
        let spec = volume.at("spec");
        let written = self.agent.edit_status(&claim, |status| {
            // Later sizes are the resizer's to report.
            if status["phase"] != "Bound" || spec["csi"]["driver"] == DRIVER {
                status.copy_field("capacity", &spec);
                status.set("currentVolumeAttributesClassName", spec["volumeAttributesClassName"].clone());
            }
            status.copy_field("accessModes", &spec);
            status.set("phase", "Bound");
        });
        written.map(drop)
    }

    fn enter(&self, volume: &Arc<Object>, phase: &str, message: &str) -> Result<Arc<Object>, Status> {
        if volume.at("status.phase") == phase {
            return Ok(Arc::clone(volume));
        }
        self.agent.edit_status(volume, |status| {
            status.set("phase", phase);
            status.set("message", message);
        })
    }
}

/// Makes `volume` name `claim`, which the binder then completes.
pub fn reserve(agent: &Agent, volume: &Object, claim: &Object) -> Result<Arc<Object>, Status> {
    agent.edit(volume, |volume| {
        if volume["spec"]["claimRef"].is_null() {
            annotate(volume, BOUND_BY_CONTROLLER, "yes");
        }
        if volume.at("spec.claimRef.uid").is_blank() {
            volume.field("spec").set("claimRef", reference_to(claim));
        }
    })
}

/// Asks for a delayed claim's volume to be provisioned where `node` can use it.
pub fn select_node(agent: &Agent, claim: &Object, node: &str) -> Result<Arc<Object>, Status> {
    agent.edit(claim, |claim| annotate(claim, SELECTED_NODE, node))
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
