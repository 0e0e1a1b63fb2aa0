//! Makes the claims of ephemeral volumes, binds claims to volumes, and reclaims the volumes afterwards. Once the
//! cluster has a simulated node, it also stands in for every provisioner.

mod claim;
mod ephemeral;
pub mod fit;
mod volume;
mod writes;

use std::collections::BTreeSet;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::Value;

pub use ephemeral::check_owner;
pub use writes::{reserve, select_node};

use super::blocked::Blocked;
use super::events::Recorder;
use super::nodes::NodeView;
use super::views::PodView;
use super::{Controller, Next, Wake};
use crate::kinds::reservation_of;
use crate::registry::Agent;
use crate::resources::{CLAIMS, NODES, PODS, SNAPSHOTS, STORAGE_CLASSES, VOLUMES};
use crate::store::{Change, Key, Term};

const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
/// The provisioner of a class whose volumes are made by hand.
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

pub struct Binder {
    agent: Agent,
    events: Recorder,
    simulates: bool,
    /// The claims that have no volume.
    unbound: BTreeSet<Key>,
    /// The pods with ephemeral volumes, whose claims are made again if they go.
    blocked: Blocked,
    /// The claims that are copies of another, or of a snapshot.
    copies: Blocked,
    ephemeral_events: Recorder,
}

impl Controller for Binder {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let (object, store) = (change.latest(), &self.agent.registry.store);
        match &*object.resource {
            CLAIMS => {
                wake.object(object);
                if change.current().is_none() {
                    self.blocked.wake(CLAIMS, &object.key, wake);
                    self.copies.clear(&object.key);
                }
                self.retry_copies(CLAIMS, change, wake);
                store.find(VOLUMES, &Term::ReservedFor(object.key.clone())).iter().for_each(|it| wake.object(it));
                if change.current().is_some_and(|claim| claim.at("status.phase") != "Bound") {
                    self.unbound.insert(object.key.clone());
                } else {
                    self.unbound.remove(&object.key);
                }
            }
            VOLUMES => {
                wake.object(object);
                let [before, after] = [change.old(), change.current()].map(|it| Some(reservation_of(&it?.to_value())));
                if after == Some(None) {
                    self.retry_unbound(wake);
                }
                [before, after].into_iter().flatten().flatten().for_each(|claim| wake.key(CLAIMS, claim));
            }
            SNAPSHOTS => self.retry_copies(SNAPSHOTS, change, wake),
            STORAGE_CLASSES => self.retry_unbound(wake),
            NODES if !self.simulates && object.view::<NodeView>().simulated => {
                self.simulates = true;
                self.retry_unbound(wake);
            }
            PODS if change.current().is_none() => self.blocked.clear(&object.key),
            PODS if change.old().is_none() && object.view::<PodView>().has_ephemeral_volume => wake.object(object),
            _ => {}
        }
    }

    fn reconcile(&mut self, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let store = &self.agent.registry.store;
        let Some(stored) = store.get(resource, key) else { return Ok(Next::OnChange) };
        let object = stored.to_value();
        if resource == PODS {
            self.make_ephemeral_claims(&stored, &object)?;
        } else if resource == CLAIMS {
            let situation = claim::Situation { store, simulates: self.simulates, stored: &stored, claim: &object };
            self.copies.set(key, Vec::from_iter(situation.source()));
            let step = situation.plan();
            self.serve_claim(&stored, &object, step)?;
        } else {
            let claim = reservation_of(&object).and_then(|claim| store.get(CLAIMS, &claim));
            let step = volume::plan(&object, claim.map(|claim| claim.to_value()).as_ref(), self.simulates);
            self.serve_volume(&stored, step)?;
        }
        Ok(Next::OnChange)
    }
}

impl Binder {
    pub fn new(agent: Agent) -> Self {
        let events = Recorder::new("persistentvolume-controller");
        let ephemeral_events = Recorder::new("ephemeral_volume");
        Self {
            agent,
            events,
            simulates: false,
            unbound: BTreeSet::new(),
            blocked: Blocked::default(),
            copies: Blocked::default(),
            ephemeral_events,
        }
    }

    fn retry_copies(&self, resource: &'static str, change: &Change, wake: &mut Wake<'_>) {
        if change.old().is_none() {
            self.copies.waiting_for(resource, &change.latest().key).for_each(|claim| wake.key(CLAIMS, claim.clone()));
        }
    }

    fn retry_unbound(&self, wake: &mut Wake<'_>) {
        self.unbound.iter().for_each(|claim| wake.key(CLAIMS, claim.clone()));
    }
}

fn has_annotation(object: &Value, name: &str) -> bool {
    !object["metadata"]["annotations"][name].is_blank()
}
