//! Carrying out the steps. Each write can be repeated, so a binding that a conflict or a restart cuts short is
//! completed later.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, DeleteOptions};
use kubeloom_kinds::resources::PVS;
use kubeloom_store::Object;

use super::fit::{Pv, Pvc, StorageClass};
use super::{pv, pvc};
use crate::controller::{account, unless_gone};
use crate::events::{Origin, Recorder};
use crate::views::{PvView, VolumePhase};

const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
/// The CSI driver that simulated PVs name.
const DRIVER: &str = "simulated.kubeloom.dev";
const RESIZER: &str = "expand-controller";

pub async fn serve_pvc(client: &Client, events: &mut Recorder, pvc: &Pvc, step: pvc::Step) -> Result<(), Status> {
    use pvc::Step;
    let stored = &pvc.object;
    match step {
        Step::Wait => {}
        Step::Explain(r#type, reason, why) => {
            events.record(client, stored, Origin::default(), r#type, reason, &why).await
        }
        Step::Bind(pv) => bind(client, pvc, &pv.object).await?,
        Step::Classify(class) => {
            client.edit(stored, |pvc| pvc.field("spec").set("storageClassName", class.as_str())).await?;
        }
        Step::Delegate(provisioner) => {
            let delegate = |pvc: &mut Value| {
                annotate(pvc, "volume.beta.kubernetes.io/storage-provisioner", &provisioner);
                annotate(pvc, "volume.kubernetes.io/storage-provisioner", &provisioner);
            };
            client.edit(stored, delegate).await?;
            let message = format!(
                "Waiting for a volume to be created either by the external provisioner '{provisioner}' or manually by \
                 the system administrator. If volume creation is delayed, please verify that the provisioner is \
                 running and correctly registered."
            );
            events.normal(client, stored, "ExternalProvisioning", message).await;
        }
        Step::Provision(class) => {
            let pv = client.create(PVS, simulated_pv(stored, class.as_ref())).await?;
            let message = format!("Successfully provisioned volume {}", pv.name());
            events.normal(client, stored, "ProvisioningSucceeded", message).await;
            bind(client, pvc, &pv).await?;
        }
        Step::Lose(reason, message) => {
            let lose = |status: &mut Value| {
                status.set("phase", "Lost");
                status.unset("accessModes");
                status.unset("capacity");
            };
            if client.edit_status(stored, lose).await?.revision != stored.revision {
                events.warning(client, stored, reason, message).await;
            }
        }
    }
    Ok(())
}

pub async fn serve_pv(client: &Client, events: &mut Recorder, pv: &Pv, step: pv::Step) -> Result<(), Status> {
    use pv::Step;
    let stored = &pv.object;
    match step {
        Step::Wait => Ok(()),
        Step::Enter(phase) => enter(client, stored, phase, "").await.map(drop),
        Step::Unbind => client.edit(stored, unbind).await.map(drop),
        Step::Delete => {
            // While the deletion waits, someone may change the policy to keep the data.
            let mut options = DeleteOptions::default();
            options.preconditions.resource_version = Some(stored.revision.to_string());
            unless_gone(client.delete(stored, options).await)
        }
        Step::FailToDelete => {
            let why = format!(
                "error getting deleter volume plugin for volume {:?}: no deletable volume plugin matched",
                stored.name()
            );
            enter(client, stored, VolumePhase::Failed, &why).await?;
            events.warning(client, stored, "VolumeFailedDelete", why).await;
            Ok(())
        }
        Step::Grow(pvc) => {
            let size = pvc.at("spec.resources.requests.storage");
            let grow = |pv: &mut Value| pv.field("spec").field("capacity").set("storage", size.clone());
            client.acting_as(account(RESIZER)).edit(stored, grow).await.map(drop)
        }
    }
}

/// The PV's side comes first: once that is written, no other PVC can take it.
async fn bind(client: &Client, pvc: &Pvc, pv: &Arc<Object>) -> Result<(), Status> {
    let pv = reserve(client, pv, pvc).await?;
    let pv = enter(client, &pv, VolumePhase::Bound, "").await?;
    let complete = |pvc: &mut Value| {
        if pvc["spec"]["volumeName"].is_blank() {
            pvc.field("spec").set("volumeName", pv.name());
            annotate(pvc, BOUND_BY_CONTROLLER, "yes");
        }
        annotate(pvc, BIND_COMPLETED, "yes");
    };
    let is_complete = pvc.view.was_bound && !pvc.view.volume_name.is_empty();
    let stored = if is_complete { Arc::clone(&pvc.object) } else { client.edit(pvc, complete).await? };

    // Later sizes are the resizer's to report, which for a simulated PV is this controller too.
    let is_bound = pvc.view.phase == VolumePhase::Bound;
    let is_resizer = is_bound && pv.view::<PvView>()?.driver == DRIVER;
    let (spec, old) = (pv.at("spec"), stored.at("status"));
    let mut status = old.clone();
    if !is_bound || is_resizer {
        status.copy_field("capacity", &spec);
        status.unset("currentVolumeAttributesClassName");
        if let Some(class) = spec.get("volumeAttributesClassName") {
            status.set("currentVolumeAttributesClassName", class.clone());
        }
    }
    status.copy_field("accessModes", &spec);
    status.set("phase", "Bound");
    if status != old {
        let client = if is_resizer { &client.acting_as(account(RESIZER)) } else { client };
        client.edit_status(&stored, |old| old.clone_from(&status)).await?;
    }
    Ok(())
}

async fn enter(client: &Client, pv: &Arc<Object>, phase: VolumePhase, message: &str) -> Result<Arc<Object>, Status> {
    if pv.view::<PvView>()?.phase == phase {
        return Ok(Arc::clone(pv));
    }
    let enter = |status: &mut Value| {
        status.set("phase", Value::serialized(&phase));
        status.set("message", message);
    };
    client.edit_status(pv, enter).await
}

/// Makes `pv` name `pvc`, which the binder then completes. One that names another is left alone.
pub async fn reserve(client: &Client, pv: &Arc<Object>, pvc: &Object) -> Result<Arc<Object>, Status> {
    let view = pv.view::<PvView>()?;
    if !view.claim_uid.is_empty() || view.claim.as_ref().is_some_and(|named| *named != pvc.key) {
        return Ok(Arc::clone(pv));
    }
    let reserve = |pv: &mut Value| {
        if view.claim.is_none() {
            annotate(pv, BOUND_BY_CONTROLLER, "yes");
        }
        pv.field("spec").set("claimRef", reference_to(pvc));
    };
    client.edit(pv, reserve).await
}

/// Asks for the PV of a delayed PVC to be provisioned where `node` can use it.
pub async fn select_node(client: &Client, pvc: &Object, node: &str) -> Result<Arc<Object>, Status> {
    client.edit(pvc, |pvc| annotate(pvc, SELECTED_NODE, node)).await
}

fn annotate(object: &mut Value, name: &str, value: &str) {
    object.field("metadata").field("annotations").set(name, value);
}

/// A PV that its author reserved stays reserved, for the next PVC of that name.
fn unbind(pv: &mut Value) {
    if pv["metadata"]["annotations"][BOUND_BY_CONTROLLER].is_blank() {
        pv.field("spec").field("claimRef").unset("uid");
    } else {
        pv.field("metadata").field("annotations").unset(BOUND_BY_CONTROLLER);
        pv.field("spec").unset("claimRef");
    }
}

fn reference_to(pvc: &Object) -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": pvc.namespace(), "name": pvc.name(),
        "uid": pvc.uid, "resourceVersion": pvc.revision.to_string(),
    })
}

fn simulated_pv(pvc: &Object, class: Option<&StorageClass>) -> Value {
    let (name, wanted) = (format!("pvc-{}", pvc.uid), pvc.at("spec"));
    let (class_name, class) = (class.map(|class| class.name()), class.map(|class| &class.view));
    let nodes = class.map(|class| class.allowed_nodes()).filter(|nodes| !nodes.is_null());
    json!({
        "metadata": {"name": name, "annotations": {PROVISIONED_BY: class.map_or(DRIVER, |class| &class.provisioner)}},
        "spec": {
            "claimRef": reference_to(pvc),
            "capacity": {"storage": wanted.at("resources.requests.storage")},
            "accessModes": wanted["accessModes"],
            "volumeMode": wanted["volumeMode"],
            "volumeAttributesClassName": wanted["volumeAttributesClassName"].as_str().filter(|name| !name.is_empty()),
            "storageClassName": class_name,
            "mountOptions": class.map(|class| &class.mount_options).filter(|options| !options.is_empty()),
            "persistentVolumeReclaimPolicy": class.and_then(|class| class.reclaim_policy.as_deref()).unwrap_or("Delete"),
            "nodeAffinity": nodes.map(|nodes| json!({"required": nodes})),
            "csi": {"driver": DRIVER, "volumeHandle": name},
        },
    })
}
