//! ReplicaSets and ReplicationControllers, which differ only in how they write their selector.

mod census;
mod view;

use std::cmp::Ordering;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{PODS, REPLICA_SETS, REPLICATION_CONTROLLERS};
use kubeloom_store::{Change, Key, Term};

use census::Replicas;
pub use view::{SetStatus, SetView};

use crate::condition::Condition;
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::PodView;
use crate::workload::{
    ControllerRefManager, OwnerKind, PodWriter, Rosters, Viewed, batch_of, label_selector, pod_from, write_status,
};

/// The condition of a set that could not create or delete a pod.
pub const REPLICA_FAILURE: &str = "ReplicaFailure";

pub const REPLICA_SET: OwnerKind = OwnerKind {
    resource: REPLICA_SETS,
    api_version: "apps/v1",
    kind: "ReplicaSet",
    selector: |set| label_selector(&set.view::<SetView>()?.spec.selector),
    dependents: PODS,
    is_claimable: |pod| Ok(pod.deleting.is_none() && !pod.view::<PodView>()?.has_ended()),
    finalizer: None,
};

const REPLICATION_CONTROLLER: OwnerKind = OwnerKind {
    resource: REPLICATION_CONTROLLERS,
    api_version: "v1",
    kind: "ReplicationController",
    selector: |set| Ok(Some(LabelSelector::from_labels(&set.view::<SetView>()?.spec.selector))),
    ..REPLICA_SET
};

/// Keeps each set of one kind at its size.
#[derive(Clone)]
pub struct ReplicaController {
    kind: &'static OwnerKind,
    events: Recorder,
    refs: ControllerRefManager,
    rosters: Rosters<Replicas>,
}

struct Plan {
    step: Step,
    status: SetStatus,
    next: Next,
}

enum Step {
    Rest,
    Create(usize),
    Delete(usize),
}

fn plan(set: &Viewed<SetView>, pods: &Replicas, now: Timestamp) -> Plan {
    let SetView { spec, status, .. } = &*set.view;
    let step = match pods.active.cmp(&spec.replicas) {
        Ordering::Less if set.deleting.is_none() => Step::Create(batch_of(spec.replicas - pods.active)),
        Ordering::Greater if set.deleting.is_none() => Step::Delete(batch_of(pods.active - spec.replicas)),
        _ => Step::Rest,
    };
    let (available_replicas, next_available) = pods.available(spec.min_ready_seconds, now);
    let status = SetStatus {
        observed_generation: set.generation,
        replicas: pods.active,
        fully_labeled_replicas: pods.fully_labelled,
        ready_replicas: pods.ready,
        available_replicas,
        conditions: status.conditions.clone(),
    };
    Plan { step, status, next: next_available.map_or(Next::OnChange, Next::At) }
}

#[async_trait(?Send)]
impl Controller for ReplicaController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        self.refs.observe(reader, change, wake);
        Ok(self.rosters.observe(change)?)
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(set) = self.refs.settle(client, key).await? else { return Ok(Next::OnChange) };
        let set = Viewed::<SetView>::of(&set)?;
        if let Some(pods) = self.rosters.of_mut(&set) {
            pods.expect_labels(&set.view.spec.template.view.metadata.labels);
        }
        let Plan { step, mut status, next } = plan(&set, self.rosters.of(&set)?, now);
        let outcome = self.take(client, &step, &set).await;
        match &outcome {
            Ok(()) => status.conditions.retain(|condition| condition.r#type != REPLICA_FAILURE),
            // The first message stays: each names another pod, and writing it would cut the backoff short.
            Err(_) if Condition::find(&status.conditions, REPLICA_FAILURE).is_some() => {}
            Err(refusal) => {
                let reason = if matches!(step, Step::Create(_)) { "FailedCreate" } else { "FailedDelete" };
                status.conditions.push(Condition::new(REPLICA_FAILURE, "True", reason, &refusal.message, now));
            }
        }
        write_status(client, &set.object, &set.view.status, &status).await?;
        outcome.map(|()| next)
    }
}

impl ReplicaController {
    pub fn of_replica_sets() -> Self {
        Self::new(&REPLICA_SET, "replicaset-controller")
    }

    pub fn of_replication_controllers() -> Self {
        Self::new(&REPLICATION_CONTROLLER, "replication-controller")
    }

    fn new(kind: &'static OwnerKind, component: &'static str) -> Self {
        Self {
            kind,
            events: Recorder::new(component),
            refs: ControllerRefManager::new(kind),
            rosters: Rosters::new(kind),
        }
    }

    async fn take(&mut self, client: &Client, step: &Step, set: &Viewed<SetView>) -> Result<(), Status> {
        let mut pods = PodWriter { client, events: &mut self.events, owner: set };
        match *step {
            Step::Rest => Ok(()),
            Step::Create(count) => {
                pods.create_copies(pod_from(&set.view.spec.template.whole, self.kind, set), count).await
            }
            Step::Delete(count) => {
                let family = set.controller().map(|owner| client.find(&set.resource, "", Term::Owner(&owner.uid)));
                let related = family.iter().flatten().map(|sibling| self.rosters.of(sibling));
                let related: Vec<_> = related.collect::<Result<_, _>>()?;
                pods.delete_all(&self.rosters.of(set)?.least_missed(count, &related)).await
            }
        }
    }
}
