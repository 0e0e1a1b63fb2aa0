//! Making pods from a template, and choosing and removing the ones that are too many.

use std::cmp::Reverse;
use std::iter;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, Defaulted, DeleteOptions};
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Key, Object};

use super::{OwnerKind, Pod};
use crate::events::Recorder;
use crate::views::{Phase, PodView};

impl Pod {
    /// Whether it counts towards its owner's size: it has not ended and is not being deleted.
    pub fn is_active(&self) -> bool {
        self.deleting.is_none() && !self.view.has_ended()
    }
}

/// How far a pod has come. The lowest is the first to be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    bound: bool,
    progress: u8,
    ready: bool,
}

impl Standing {
    pub fn of(pod: &PodView) -> Self {
        let progress = match pod.phase {
            Phase::Running => 2,
            Phase::Unknown => 1,
            _ => 0,
        };
        Self { bound: !pod.node.is_empty(), progress, ready: pod.ready }
    }
}

/// Decides between pods of equal standing: the lowest has been ready the shortest, restarted most, or is newest.
///
/// Upstream picks at random among ages within a factor of two, so this is one of the orders that it may give.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age(Reverse<(Timestamp, i32, Timestamp)>, Key);

impl Age {
    pub fn of(pod: &Pod) -> Self {
        let view = &pod.view;
        Self(Reverse((view.ready_since.unwrap_or(Timestamp::MAX), view.restarts.most, pod.created)), pod.key.clone())
    }
}

/// A pod of `owner`'s, as `template` describes it.
pub fn pod_from(template: &Value, kind: &OwnerKind, owner: &Object) -> Value {
    let mut metadata = json!({"namespace": owner.namespace(), "generateName": format!("{}-", owner.name())});
    for field in ["labels", "annotations", "finalizers"] {
        metadata.copy_field(field, &template["metadata"]);
    }
    kind.mark(&mut metadata, owner);
    json!({"metadata": metadata, "spec": template["spec"]})
}

/// Whether a creation was refused only because its namespace is being deleted, which the owner will not outlast.
pub fn ends_with_namespace(refusal: &Status) -> bool {
    refusal.causes().iter().any(|cause| cause.reason == "NamespaceTerminating")
}

/// Creates and deletes an owner's pods, and tells of it in the owner's events.
pub struct PodWriter<'a> {
    pub client: &'a Client,
    pub events: &'a mut Recorder,
    pub owner: &'a Object,
}

impl PodWriter<'_> {
    /// Stops at the first refusal, since the rest would be refused too.
    pub async fn create(&mut self, pods: impl IntoIterator<Item = Value>) -> Result<(), Status> {
        let client = self.client;
        self.create_each(pods.into_iter().map(|pod| client.defaulted(PODS, pod))).await
    }

    /// As [`Self::create`], for pods that differ only in their generated names.
    pub async fn create_copies(&mut self, pod: Value, count: usize) -> Result<(), Status> {
        self.create_each(iter::repeat_n(self.client.defaulted(PODS, pod), count)).await
    }

    async fn create_each(&mut self, pods: impl Iterator<Item = Result<Defaulted, Status>>) -> Result<(), Status> {
        for pod in pods {
            let creation = match pod {
                Ok(pod) => self.client.create_from(PODS, pod).await,
                Err(status) => Err(status),
            };
            match creation {
                Ok(pod) => self.succeeded("SuccessfulCreate", "Created", &pod).await,
                Err(status) if ends_with_namespace(&status) => break,
                Err(status) => return self.failed("FailedCreate", "creating", status).await,
            }
        }
        Ok(())
    }

    /// Stops at the first failure.
    pub async fn delete_all(&mut self, pods: &[Pod]) -> Result<(), Status> {
        for pod in pods {
            self.delete(pod).await?;
        }
        Ok(())
    }

    pub async fn delete(&mut self, pod: &Object) -> Result<(), Status> {
        match self.client.delete(pod, DeleteOptions::default()).await {
            Ok(_) => self.succeeded("SuccessfulDelete", "Deleted", pod).await,
            Err(status) if status.reason == Reason::NotFound => {}
            Err(status) => return self.failed("FailedDelete", "deleting", status).await,
        }
        Ok(())
    }

    async fn succeeded(&mut self, reason: &str, did: &str, pod: &Object) {
        self.events.normal(self.client, self.owner, reason, format_args!("{did} pod: {}", pod.name())).await;
    }

    async fn failed(&mut self, reason: &str, doing: &str, status: Status) -> Result<(), Status> {
        self.events.warning(self.client, self.owner, reason, format_args!("Error {doing}: {}", status.message)).await;
        Err(status)
    }
}
