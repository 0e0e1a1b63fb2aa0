//! The writes to a set's pods and PVCs, and the events that tell of them.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::{Client, DeleteOptions};
use kubeloom_kinds::resources::{PODS, PVCS};
use kubeloom_store::{Key, Object};

use super::census::Members;
use super::identity::{has_identity, pod_at, pod_name, pvc_name, set_identity};
use super::storage::{Tenancy, is_forfeit, pvc_from};
use super::view::{PvcTemplate, Spec, StatefulSet};
use crate::controller::unless_gone;
use crate::events::Recorder;
use crate::views::Phase;
use crate::workload::{BATCH, Pod, Revision, ends_with_namespace};

pub struct Writer<'a> {
    pub client: &'a Client,
    pub events: &'a mut Recorder,
    pub set: &'a StatefulSet,
    pub spec: &'a Spec,
}

impl Writer<'_> {
    /// Creates the pod of `ordinal` after its PVCs, unless one of those has yet to go. Its going brings a look.
    pub async fn create(&mut self, ordinal: i64, revision: &Revision) -> Result<(), Status> {
        let (spec, name) = (self.spec, pod_name(self.set, ordinal));
        let mut pvcs = spec.volume_claim_templates.iter().filter_map(|template| self.pvc(template, &name));
        if pvcs.any(|pvc| pvc.deleting.is_some() || is_forfeit(&pvc, spec, &name)) {
            return Ok(());
        }
        let created = match self.create_pvcs(&name).await {
            Ok(()) => self.client.create(PODS, pod_at(ordinal, self.set, revision)).await,
            Err(status) => Err(status),
        };
        self.tell("Create", &name, created.map(drop)).await
    }

    pub async fn delete(&mut self, pod: &Object) -> Result<(), Status> {
        let deleted = unless_gone(self.client.delete(pod, DeleteOptions::default()).await);
        self.tell("Delete", pod.name(), deleted).await
    }

    /// Puts right the labels and PVCs of a batch of the unchecked pods.
    pub async fn check(&mut self, members: &mut Members) -> Result<(), Status> {
        for _ in 0..BATCH {
            let Some(ordinal) = members.unchecked.first() else { break };
            if let Some(pod) = members.pods.get(ordinal) {
                self.check_pod(*ordinal, pod).await?;
            }
            members.unchecked.pop_first();
        }
        Ok(())
    }

    async fn check_pod(&mut self, ordinal: i64, pod: &Pod) -> Result<(), Status> {
        let tenancy = Tenancy { set: self.set, pod, is_surplus: !self.spec.ordinals().contains(&ordinal) };
        for pvc in self.spec.volume_claim_templates.iter().filter_map(|template| self.pvc(template, pod.name())) {
            if !tenancy.is_settled(&pvc) {
                unless_gone(self.client.edit(&pvc, |edited| tenancy.settle(&pvc, edited.field("metadata"))).await)?;
            }
        }
        if tenancy.is_surplus || pod.deleting.is_some() {
            return Ok(());
        }
        if pod.view.phase == Phase::Pending {
            self.create_pvcs(pod.name()).await?;
        }
        if !has_identity(pod) {
            let updated = unless_gone(self.client.edit(pod, |edited| set_identity(edited, pod.name(), ordinal)).await);
            self.tell("Update", pod.name(), updated).await?;
        }
        Ok(())
    }

    fn pvc(&self, template: &PvcTemplate, pod: &str) -> Option<Arc<Object>> {
        self.client.get(PVCS, &Key::new(self.set.namespace(), &pvc_name(template, pod)))
    }

    async fn create_pvcs(&mut self, pod: &str) -> Result<(), Status> {
        let Self { client, set, spec, .. } = *self;
        for template in &spec.volume_claim_templates {
            if self.pvc(template, pod).is_some() {
                continue;
            }
            let (pvc, place) = (pvc_name(template, pod), format!("Pod {pod} in StatefulSet {}", set.name()));
            if let Err(refusal) = client.create(PVCS, pvc_from(template, set, pod)).await {
                let message = format_args!("create Claim {pvc} for {place} failed error: {}", refusal.message);
                self.events.warning(client, set, "FailedCreate", message).await;
                return Err(Status::new(refusal.reason, format!("failed to create PVC {pvc}: {}", refusal.message)));
            }
            let message = format_args!("create Claim {pvc} {place} success");
            self.events.normal(client, set, "SuccessfulCreate", message).await;
        }
        Ok(())
    }

    async fn tell(&mut self, verb: &str, pod: &str, outcome: Result<(), Status>) -> Result<(), Status> {
        let Self { client, set, .. } = *self;
        let deed = format!("{} Pod {pod} in StatefulSet {}", verb.to_lowercase(), set.name());
        match &outcome {
            Ok(()) => {
                self.events.normal(client, set, &format!("Successful{verb}"), format_args!("{deed} successful")).await
            }
            Err(refusal) if matches!(refusal.reason, Reason::AlreadyExists | Reason::Conflict) => {}
            Err(refusal) if ends_with_namespace(refusal) => {}
            Err(refusal) => {
                let message = format_args!("{deed} failed error: {}", refusal.message);
                self.events.warning(client, set, &format!("Failed{verb}"), message).await;
            }
        }
        outcome
    }
}
