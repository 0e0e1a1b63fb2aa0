//! StatefulSets: one pod for each ordinal, with a name and PVCs that outlast it.

mod census;
mod identity;
mod plan;
mod storage;
mod view;
mod writer;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CONTROLLER_REVISIONS, PODS, PVCS, STATEFUL_SETS};
use kubeloom_store::{Change, Key, Object};

use census::Members;
use identity::{is_member, split_ordinal};
use plan::{Rollout, Step};
use view::{StatefulSet, StatefulSetStatus, StatefulSetView};
use writer::Writer;

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::workload::{ControllerRefManager, History, OwnerKind, Rosters, label_selector, write_status};

const STATEFUL_SET: OwnerKind = OwnerKind {
    resource: STATEFUL_SETS,
    api_version: "apps/v1",
    kind: "StatefulSet",
    selector: |set| label_selector(&set.view::<StatefulSetView>()?.spec.selector),
    dependents: PODS,
    is_claimable: |_| Ok(true),
    finalizer: None,
};

const OWNER_OF_REVISIONS: OwnerKind = OwnerKind { dependents: CONTROLLER_REVISIONS, ..STATEFUL_SET };
const HASH_LABEL: &str = "controller.kubernetes.io/hash";

#[derive(Clone)]
pub struct StatefulSetController {
    events: Recorder,
    pods: ControllerRefManager,
    revisions: ControllerRefManager,
    rosters: Rosters<Members>,
}

#[async_trait(?Send)]
impl Controller for StatefulSetController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        self.pods.observe(reader, change, wake);
        self.revisions.observe(reader, change, wake);
        self.rosters.observe(change)?;
        match &*object.resource {
            PVCS => self.pvc_changed(reader, object, wake),
            // A pod that was not the set's may have held the name that it needs.
            PODS if change.current().is_none() => {
                if let Some((parent, _)) = split_ordinal(object.name())
                    && let Some(set) = reader.get(STATEFUL_SETS, &Key::new(object.namespace(), parent))
                {
                    wake.object(&set);
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let settled = self.pods.settle(client, key).await?.and(self.revisions.settle(client, key).await?);
        let Some(set) = settled else { return Ok(Next::OnChange) };
        let set = StatefulSet::of(&set)?;
        let StatefulSetView { spec, status: old } = &*set.view;
        let mut status = StatefulSetStatus { observed_generation: set.generation, ..old.clone() };
        let outcome =
            if set.deleting.is_none() { self.drive(client, &set, &mut status, now).await } else { Ok(Next::OnChange) };
        let (current, update) = (status.current_revision.clone(), status.update_revision.clone());
        let rollout = Rollout { spec, members: self.rosters.of(&set)?, current: &current, update: &update, now };
        let next = rollout.report(&mut status);
        write_status(client, &set.object, old, &status).await?;
        outcome.map(|sooner| if sooner == Next::OnChange { next } else { sooner })
    }
}

impl StatefulSetController {
    pub fn new() -> Self {
        Self {
            events: Recorder::new("statefulset-controller"),
            pods: ControllerRefManager::limited_to(&STATEFUL_SET, is_member),
            revisions: ControllerRefManager::new(&OWNER_OF_REVISIONS),
            rosters: Rosters::new(&STATEFUL_SET),
        }
    }

    /// A PVC is named `TEMPLATE-SET-ORDINAL`, where either name may have dashes of its own.
    fn pvc_changed(&mut self, reader: &Reader, pvc: &Object, wake: &mut Wake<'_>) {
        let Some((mut rest, ordinal)) = split_ordinal(pvc.name()) else { return };
        while let Some((_, name)) = rest.split_once('-') {
            if let Some(set) = reader.get(STATEFUL_SETS, &Key::new(pvc.namespace(), name)) {
                if let Some(members) = self.rosters.of_mut(&set) {
                    members.unchecked.insert(ordinal);
                }
                wake.object(&set);
            }
            rest = name;
        }
    }

    /// Records the template, notes the revisions in `status`, and takes one step.
    async fn drive(
        &mut self,
        client: &Client,
        set: &StatefulSet,
        status: &mut StatefulSetStatus,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let (spec, members) = (&set.view.spec, self.rosters.of(set)?);
        let history = History::of(set, &STATEFUL_SET, client)?;
        status.collision_count.get_or_insert(0);
        let update = history.record(&spec.template, HASH_LABEL, &mut status.collision_count).await?;
        let current = history.revisions().find(|revision| revision.name() == status.current_revision);
        let current = current.unwrap_or(&update);
        status.current_revision = current.name().into();
        status.update_revision = update.name().into();
        let is_in_use = |revision: &Object| {
            [&current.uid, &update.uid].contains(&&revision.uid) || members.at_revision(revision.name()) > 0
        };
        history.prune(spec.history_limit(), is_in_use).await?;

        let mut writer = Writer { client, events: &mut self.events, set, spec };
        if let Some(members) = self.rosters.of_mut(set) {
            members.expect_generation(set.generation);
            writer.check(members).await?;
            // No pod may go before its PVCs have the right owner.
            if !members.unchecked.is_empty() {
                return Ok(Next::At(now));
            }
        }
        let members = self.rosters.of(set)?;
        let rollout = Rollout { spec, members, current: current.name(), update: update.name(), now };
        match rollout.next_step() {
            Some(Step::Create(ordinals)) => {
                for ordinal in ordinals {
                    writer.create(ordinal, if rollout.is_held_back(ordinal) { current } else { &update }).await?;
                }
            }
            Some(Step::Delete(ordinals)) => {
                for pod in ordinals.iter().filter_map(|ordinal| members.pods.get(ordinal)) {
                    writer.delete(pod).await?;
                }
            }
            None => {}
        }
        Ok(Next::OnChange)
    }
}
