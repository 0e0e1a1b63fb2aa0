//! DaemonSets: one pod on each node that will have it.

mod blueprint;
mod census;
mod fleet;
mod plan;
mod view;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CONTROLLER_REVISIONS, DAEMON_SETS, NODES, PODS};
use kubeloom_store::{Change, Key, Object};

use blueprint::{Blueprint, node_of};
use census::{Daemons, hash_of};
use fleet::Fleet;
use plan::Step;
use view::{DaemonSet, DaemonSetStatus, DaemonSetView};

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::{NodeView, Phase};
use crate::workload::{
    ControllerRefManager, History, OwnerKind, Pod, PodWriter, REVISION_LABEL, Revision, Rosters, label_selector,
    write_status,
};

const DAEMON_SET: OwnerKind = OwnerKind {
    resource: DAEMON_SETS,
    api_version: "apps/v1",
    kind: "DaemonSet",
    selector: |set| label_selector(&set.view::<DaemonSetView>()?.spec.selector),
    dependents: PODS,
    is_claimable: |_| Ok(true),
    finalizer: None,
};

const OWNER_OF_REVISIONS: OwnerKind = OwnerKind { dependents: CONTROLLER_REVISIONS, ..DAEMON_SET };

#[derive(Clone)]
pub struct DaemonSetController {
    events: Recorder,
    pods: ControllerRefManager,
    revisions: ControllerRefManager,
    rosters: Rosters<Daemons>,
    /// In order, so that a node wakes the sets alike in each run.
    fleets: BTreeMap<Key, Fleet>,
}

#[async_trait(?Send)]
impl Controller for DaemonSetController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        self.pods.observe(reader, change, wake);
        self.revisions.observe(reader, change, wake);
        self.rosters.observe(change)?;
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
                // One that cannot be read is on no node in the census, which fails the set's next look.
                for pod in versions.into_iter().flatten() {
                    if let Some(owner) = DAEMON_SET.controller_of(pod)
                        && let Some(fleet) = self.fleets.get_mut(&Key::new(pod.namespace(), &owner.name))
                        && let Ok(node) = Pod::of(pod).and_then(|pod| node_of(&pod))
                    {
                        fleet.stale.extend(node);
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
        let set = DaemonSet::of(&set)?;
        let DaemonSetView { spec, status: old, .. } = &*set.view;
        let mut status = DaemonSetStatus { observed_generation: set.generation, ..old.clone() };
        let latest = self.keep_history(client, &set, &mut status.collision_count).await?;

        let (daemons, hash) = (self.rosters.of(&set)?, hash_of(&latest));
        if self.fleets.get(key).is_some_and(|fleet| fleet.blueprint.hash != hash) {
            self.fleets.remove(key);
        }
        let fleet = match self.fleets.entry(key.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(Fleet::new(Blueprint::of(&set, hash)?, daemons, client)),
        };
        fleet.refresh(spec, daemons, client, now)?;
        let mut pods = PodWriter { client, events: &mut self.events, owner: &set };
        let mut outcome = Ok(());
        for (node, step) in &fleet.steps(spec) {
            outcome = take(step, node, fleet, &mut pods, now).await;
            if outcome.is_err() {
                break;
            }
        }
        let next = fleet.report(&mut status);
        write_status(client, &set.object, old, &status).await?;
        outcome.map(|()| next)
    }
}

impl DaemonSetController {
    pub fn new() -> Self {
        Self {
            events: Recorder::new("daemonset-controller"),
            pods: ControllerRefManager::new(&DAEMON_SET),
            revisions: ControllerRefManager::new(&OWNER_OF_REVISIONS),
            rosters: Rosters::new(&DAEMON_SET),
            fleets: BTreeMap::new(),
        }
    }

    /// Gives the revision that holds the set's template. Older ones that pods still use count towards the limit.
    async fn keep_history(
        &self,
        client: &Client,
        set: &DaemonSet,
        collisions: &mut Option<i32>,
    ) -> Result<Revision, Status> {
        let (spec, daemons) = (&set.view.spec, self.rosters.of(set)?);
        let history = History::of(set, &DAEMON_SET, client)?;
        let latest = history.record(&spec.template.whole, REVISION_LABEL, collisions).await?;
        let has_pods = |revision: &Object| daemons.any_has_hash(hash_of(revision));
        let lingering = history.revisions().filter(|revision| revision.uid != latest.uid && has_pods(revision)).count();
        let limit = spec.revision_history_limit.saturating_sub(lingering);
        history.prune(limit, |revision| revision.uid == latest.uid || has_pods(revision)).await?;
        Ok(latest)
    }
}

/// Whether a node before and after a change suits the same daemons.
fn is_same_place(versions: [Option<&Arc<Object>>; 2]) -> bool {
    let [Some(old), Some(new)] = versions else { return false };
    let views = (old.view::<NodeView>(), new.view::<NodeView>());
    old.labels == new.labels && matches!(views, (Ok(old), Ok(new)) if old.taints == new.taints)
}

async fn take(
    step: &Step,
    node: &str,
    fleet: &mut Fleet,
    pods: &mut PodWriter<'_>,
    now: Timestamp,
) -> Result<(), Status> {
    let Step::Delete(pod) = step else { return pods.create([fleet.blueprint.pod_for(node)]).await };
    match pod.view.phase {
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
