//! The writes to a set's pods and claims, and the events that tell of them.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::{Client, DeleteOptions};
use kubeloom_kinds::resources::{PODS, PVCS};
use kubeloom_store::{Key, Object};
use serde_json::Value;

use super::census::Members;
use super::identity::{claim_name, has_identity, pod_at, pod_name, set_identity};
use super::storage::{Tenancy, claim_from, is_forfeit};
use super::view::Spec;
use crate::controller::unless_gone;
use crate::events::Recorder;
use crate::views::{Phase, PodView};
use crate::workload::{BATCH, ends_with_namespace};

pub struct Writer<'a> {
    pub client: &'a Client,
    pub events: &'a mut Recorder,
    pub set: &'a Object,
    pub spec: &'a Spec,
}

impl Writer<'_> {
    /// Creates the pod of `ordinal` after its claims, unless one of those has yet to go. Its going brings a look.
    pub async fn create(&mut self, ordinal: i64, revision: &Object) -> Result<(), Status> {
        let (spec, name) = (self.spec, pod_name(self.set, ordinal));
        let mut claims = spec.volume_claim_templates.iter().filter_map(|template| self.claim(template, &name));
        if claims.any(|claim| claim.deleting.is_some() || is_forfeit(&claim, spec, &name)) {
            return Ok(());
        }
        let created = match self.create_claims(&name).await {
            Ok(()) => self.client.create(PODS, pod_at(ordinal, self.set, revision)).await,
            Err(status) => Err(status),
        };
        self.tell("Create", &name, created.map(drop)).await
    }

    pub async fn delete(&mut self, pod: &Object) -> Result<(), Status> {
        let deleted = unless_gone(self.client.delete(pod, DeleteOptions::default()).await);
        self.tell("Delete", pod.name(), deleted).await
    }

    /// Puts right the labels and claims of a batch of the unchecked pods.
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

    async fn check_pod(&mut self, ordinal: i64, pod: &Object) -> Result<(), Status> {
        let tenancy = Tenancy { set: self.set, pod, is_surplus: !self.spec.ordinals().contains(&ordinal) };
        for claim in self.spec.volume_claim_templates.iter().filter_map(|template| self.claim(template, pod.name())) {
            if !tenancy.is_settled(&claim) {
                unless_gone(self.client.edit(&claim, |edited| tenancy.settle(&claim, edited.field("metadata"))).await)?;
            }
        }
        if tenancy.is_surplus || pod.deleting.is_some() {
            return Ok(());
        }
        if pod.view_or_default::<PodView>().phase == Phase::Pending {
            self.create_claims(pod.name()).await?;
        }
        if !has_identity(pod) {
            let updated = unless_gone(self.client.edit(pod, |edited| set_identity(edited, pod.name(), ordinal)).await);
            self.tell("Update", pod.name(), updated).await?;
        }
        Ok(())
    }

    fn claim(&self, template: &Value, pod: &str) -> Option<Arc<Object>> {
        self.client.get(PVCS, &Key::new(self.set.namespace(), &claim_name(template, pod)))
    }

    async fn create_claims(&mut self, pod: &str) -> Result<(), Status> {
        let Self { client, set, spec, .. } = *self;
        for template in &spec.volume_claim_templates {
            if self.claim(template, pod).is_some() {
                continue;
            }
            let (claim, place) = (claim_name(template, pod), format!("Pod {pod} in StatefulSet {}", set.name()));
            if let Err(refusal) = client.create(PVCS, claim_from(template, set, pod)).await {
                let message = format_args!("create Claim {claim} for {place} failed error: {}", refusal.message);
                self.events.warning(client, set, "FailedCreate", message).await;
                return Err(Status::new(refusal.reason, format!("failed to create PVC {claim}: {}", refusal.message)));
            }
            self.events
                .normal(client, set, "SuccessfulCreate", format_args!("create Claim {claim} {place} success"))
                .await;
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
