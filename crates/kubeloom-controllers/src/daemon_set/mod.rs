//! DaemonSets: one pod on each node that will have it.

mod blueprint;
mod census;
mod fleet;
mod plan;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CONTROLLER_REVISIONS, DAEMON_SETS, NODES, PODS};
use kubeloom_store::{Change, Key, Object};

use blueprint::{Blueprint, node_of};
use census::{Daemons, hash_of};
use fleet::Fleet;
use plan::Step;
use view::{DaemonSetStatus, DaemonSetView};

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::{NodeView, Phase, PodView};
use crate::workload::{Claims, History, OwnerKind, PodWriter, REVISION_LABEL, Rosters, write_status};

const DAEMON_SET: OwnerKind = OwnerKind {
    resource: DAEMON_SETS,
    api_version: "apps/v1",
    kind: "DaemonSet",
    selector: |set| LabelSelector::from_object(&set.view_or_default::<DaemonSetView>().spec.selector).ok(),
    dependents: PODS,
    claims: |_| true,
    finalizer: None,
};

const OWNER_OF_REVISIONS: OwnerKind = OwnerKind { dependents: CONTROLLER_REVISIONS, ..DAEMON_SET };

pub struct DaemonSetController {
    events: Recorder,
    pods: Claims,
    revisions: Claims,
    rosters: Rosters<Daemons>,
    fleets: HashMap<Key, Fleet>,
}

#[async_trait(?Send)]
impl Controller for DaemonSetController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (reader, object) = (reader, change.latest());
        self.pods.observe(reader, change, wake);
        self.revisions.observe(reader, change, wake);
        self.rosters.observe(change);
        let versions = [change.old(), change.current()];
        match &*object.resource {
            DAEMON_SETS => {
                let [before, after] = versions.map(|set| set.map(|set| set.generation));
                if before != after {
                    self.fleets.remove(&object.key);
                }
            }
            NODES if !self.fleets.is_empty() && !is_same_place(versions) => {
                for (set, fleet) in &mut self.fleets {
                    fleet.stale.insert(object.name().into());
                    wake.key(DAEMON_SETS, set.clone());
                }
            }
            PODS => {
                for pod in versions.into_iter().flatten() {
                    if let Some(owner) = DAEMON_SET.controller_of(pod)
                        && let Some(fleet) = self.fleets.get_mut(&Key::new(pod.namespace(), &owner.name))
                    {
                        fleet.stale.extend(node_of(pod));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let settled = self.pods.settle(client, key).await?.and(self.revisions.settle(client, key).await?);
        let Some(set) = settled.filter(|set| set.deleting.is_none()) else { return Ok(Next::OnChange) };
        let DaemonSetView { spec, status: old, .. } = &*set.view_or_default();
        let mut status = DaemonSetStatus { observed_generation: set.generation, ..old.clone() };
        let latest = self.keep_history(client, &set, &mut status.collision_count).await?;

        let (client, daemons, hash) = (client, self.rosters.of(&set), hash_of(&latest));
        if self.fleets.get(key).is_some_and(|fleet| fleet.blueprint.hash != hash) {
            self.fleets.remove(key);
        }
        let fleet =
            self.fleets.entry(key.clone()).or_insert_with(|| Fleet::new(Blueprint::of(&set, hash), daemons, client));
        fleet.refresh(spec, daemons, client, now);
        let mut pods = PodWriter { client, events: &mut self.events, owner: &set };
        let mut outcome = Ok(());
        for (node, step) in &fleet.steps(spec) {
            outcome = take(step, node, fleet, &mut pods, now).await;
            if outcome.is_err() {
                break;
            }
        }
        let next = fleet.report(&mut status);
        write_status(client, &set, old, &status).await?;
        outcome.map(|()| next)
    }
}

impl DaemonSetController {
    pub fn new() -> Self {
        Self {
            events: Recorder::new("daemonset-controller"),
            pods: Claims::new(&DAEMON_SET),
            revisions: Claims::new(&OWNER_OF_REVISIONS),
            rosters: Rosters::new(&DAEMON_SET),
            fleets: HashMap::new(),
        }
    }

    /// Gives the revision that holds the set's template. Older ones that pods still use count towards the limit.
    async fn keep_history(
        &self,
        client: &Client,
        set: &Object,
        collisions: &mut Option<i32>,
    ) -> Result<Arc<Object>, Status> {
        let spec = &set.view_or_default::<DaemonSetView>().spec;
        let history = History::of(set, &DAEMON_SET, client);
        let latest = history.record(&spec.template, REVISION_LABEL, collisions).await?;
        let has_pods = |revision: &Object| self.rosters.of(set).any_has_hash(hash_of(revision));
        let lingering = history.revisions().filter(|revision| revision.uid != latest.uid && has_pods(revision)).count();
        let limit = spec.revision_history_limit.saturating_sub(lingering);
        history.prune(limit, |revision| revision.uid == latest.uid || has_pods(revision)).await?;
        Ok(latest)
    }
}

/// Whether a node before and after a change suits the same daemons.
fn is_same_place(versions: [Option<&Arc<Object>>; 2]) -> bool {
    let [Some(old), Some(new)] = versions else { return false };
    old.labels == new.labels && old.view_or_default::<NodeView>().taints == new.view_or_default::<NodeView>().taints
}

async fn take(
    step: &Step,
    node: &str,
    fleet: &mut Fleet,
    pods: &mut PodWriter<'_>,
    now: Timestamp,
) -> Result<(), Status> {
    let Step::Delete(pod) = step else { return pods.create([fleet.blueprint.pod_for(node)]).await };
    match pod.view_or_default::<PodView>().phase {
        Phase::Failed => {
            let message = format_args!("Found failed daemon pod {} on node {node}, will try to kill it", pod.key);
            pods.events.warning(pods.client, pods.owner, "FailedDaemonPod", message).await;
            fleet.back_off(node, now);
        }
        Phase::Succeeded => {
            let message = format_args!("Found succeeded daemon pod {} on node {node}, will try to delete it", pod.key);
            pods.events.normal(pods.client, pods.owner, "SucceededDaemonPod", message).await;
        }
        _ => {}
    }
    pods.delete(pod).await
}
