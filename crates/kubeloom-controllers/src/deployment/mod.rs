//! Deployments: one ReplicaSet for each template, and pods moved from the old ones to the new.

mod plan;
mod revision;
mod status;
mod view;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::resources::{DEPLOYMENTS, PODS, REPLICA_SETS};
use kubeloom_store::{Change, Key, Object};

use plan::Step;
use revision::{NewSet, REVISION, same_template, set_size};
use view::{DeploymentView, Rollout, Set};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::events::Recorder;
use crate::metadata::controlled_by;
use crate::replicas::REPLICA_SET;
use crate::workload::{Census, ControllerRefManager, OwnerKind, Pod, Rosters, label_selector, write_status};

const DEPLOYMENT: OwnerKind = OwnerKind {
    resource: DEPLOYMENTS,
    api_version: "apps/v1",
    kind: "Deployment",
    selector: |deployment| label_selector(&deployment.view::<DeploymentView>()?.spec.selector),
    dependents: REPLICA_SETS,
    is_claimable: |_| Ok(true),
    finalizer: None,
};

#[derive(Clone)]
pub struct DeploymentController {
    events: Recorder,
    refs: ControllerRefManager,
    live_pods: Rosters<LivePods>,
}

/// How many of a ReplicaSet's pods have not ended. Its status leaves out those that are still shutting down.
#[derive(Clone, Default)]
struct LivePods(usize);

impl Census for LivePods {
    fn enter(&mut self, pod: &Pod) -> Result<(), Unfit> {
        self.0 += usize::from(!pod.view.has_ended());
        Ok(())
    }

    fn leave(&mut self, pod: &Pod) -> Result<(), Unfit> {
        self.0 -= usize::from(!pod.view.has_ended());
        Ok(())
    }
}

#[async_trait(?Send)]
impl Controller for DeploymentController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        self.refs.observe(reader, change, wake);
        self.live_pods.observe(change)?;
        // `Recreate` waits for a set's last pod.
        if let Some(pod) = change.old().filter(|old| &*old.resource == PODS)
            && let Some(owner) = REPLICA_SET.controller_of(pod)
            && let Some(set) = reader.get(REPLICA_SETS, &Key::new(pod.namespace(), &owner.name))
            && !self.live_pods.of(&set).is_ok_and(|live| live.0 > 0)
            && let Some(deployment) = DEPLOYMENT.controller_of(&set)
        {
            wake.key(DEPLOYMENTS, Key::new(set.namespace(), &deployment.name));
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(object) = self.refs.settle(client, key).await? else { return Ok(Next::OnChange) };
        let deployment = object.view::<DeploymentView>()?;
        let rollout = self.survey(client, &object, &deployment)?;
        match rollout.next_step() {
            Step::Create(set) => return self.create(client, &object, set, now).await.map(|()| Next::OnChange),
            Step::Align(set, annotations) => {
                let align = |set: &mut Value| {
                    set.field("metadata").set("annotations", json!(annotations));
                    set.field("spec").set("minReadySeconds", deployment.spec.min_ready_seconds);
                };
                return client.edit(&set.object, align).await.map(|_| Next::OnChange);
            }
            Step::Resize(sizes) => {
                for (set, size) in sizes {
                    client.edit(&set.object, |set| set_size(set, size, &deployment.spec)).await?;
                    self.tell_of_scaling(client, &object, &set.object, set.size(), size).await;
                }
            }
            Step::Prune(sets) => {
                for set in sets {
                    unless_gone(client.delete(&set.object, DeleteOptions::default()).await)?;
                }
            }
            Step::Rest => {}
        }
        let (status, next) = rollout.status(now);
        let noted = note_revision(client, &object, &rollout).await?;
        write_status(client, &noted, &deployment.status, &status).await?;
        Ok(next)
    }
}

impl DeploymentController {
    pub fn new() -> Self {
        let events = Recorder::new("deployment-controller");
        Self { events, refs: ControllerRefManager::new(&DEPLOYMENT), live_pods: Rosters::new(&REPLICA_SET) }
    }

    fn survey<'a>(
        &self,
        reader: &Reader,
        object: &'a Object,
        deployment: &'a DeploymentView,
    ) -> Result<Rollout<'a>, Status> {
        let owned = controlled_by(reader, object, REPLICA_SETS);
        let mut old = Vec::with_capacity(owned.len());
        for object in owned {
            old.push(Set { has_live_pods: self.live_pods.of(&object)?.0 > 0, view: object.view()?, object });
        }
        old.sort_by_key(|set| (set.object.created, set.number(REVISION)));
        let new = old.iter().position(|set| same_template(&set.view.spec.template.whole, &deployment.spec.template));
        Ok(Rollout { object, deployment, new: new.map(|index| old.remove(index)), old })
    }

    async fn create(
        &mut self,
        client: &Client,
        object: &Arc<Object>,
        NewSet { name, size, manifest }: NewSet,
        now: Timestamp,
    ) -> Result<(), Status> {
        let deployment = object.view::<DeploymentView>()?;
        let mut status = deployment.status.clone();
        let tracks_progress = deployment.spec.progress_deadline().is_some();
        let outcome = match client.create(REPLICA_SETS, manifest).await {
            Ok(set) => {
                self.tell_of_scaling(client, object, &set, 0, size).await;
                if tracks_progress {
                    status.note_creation(&name, now);
                }
                Ok(())
            }
            // The count goes into the hash, so the next look tries another name.
            Err(refusal) if refusal.reason == Reason::AlreadyExists => {
                status.collision_count = Some(status.collision_count.unwrap_or(0).saturating_add(1));
                Ok(())
            }
            Err(refusal) => {
                let message = format!("Failed to create new replica set {name:?}: {}", refusal.message);
                self.events.warning(client, object, "ReplicaSetCreateError", &message).await;
                if tracks_progress {
                    status.set_progress("False", "ReplicaSetCreateError", message, now);
                }
                Err(refusal)
            }
        };
        write_status(client, object, &deployment.status, &status).await?;
        outcome
    }

    async fn tell_of_scaling(&mut self, client: &Client, deployment: &Object, set: &Object, from: i64, to: i64) {
        if from != to {
            let direction = if from < to { "up" } else { "down" };
            let message = format_args!("Scaled {direction} replica set {} from {from} to {to}", set.name());
            self.events.normal(client, deployment, "ScalingReplicaSet", message).await;
        }
    }
}

/// Copies the new set's revision to the Deployment, through `status` so that its generation stays.
async fn note_revision(client: &Client, object: &Arc<Object>, rollout: &Rollout<'_>) -> Result<Arc<Object>, Status> {
    match rollout.new.as_ref().and_then(|set| set.view.metadata.annotations.get(REVISION)) {
        Some(revision) if rollout.deployment.metadata.annotations.get(REVISION) != Some(revision) => {
            let note = |it: &mut Value| it.field("metadata").field("annotations").set(REVISION, revision.as_str());
            client.edit_through("status", object, &note).await
        }
        _ => Ok(Arc::clone(object)),
    }
}
