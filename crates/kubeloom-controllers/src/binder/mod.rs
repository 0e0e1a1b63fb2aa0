//! Makes the claims of ephemeral volumes, binds claims to volumes, and reclaims the volumes afterwards. Once the
//! cluster has a simulated node, it also stands in for every provisioner.

mod claim;
mod ephemeral;
pub mod fit;
mod volume;
mod writes;

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::index::RESERVED_FOR;
use kubeloom_kinds::reservation_of;
use kubeloom_kinds::resources::{NODES, PODS, PVCS, PVS, SNAPSHOTS, STORAGE_CLASSES};
use kubeloom_store::{Change, Key, Term};
use serde_json::Value;

pub use ephemeral::check_owner;
pub use writes::{reserve, select_node};

use crate::blocked::Blocked;
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::{NodeView, PodView};

const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
/// The provisioner of a class whose volumes are made by hand.
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

pub struct Binder {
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

#[async_trait(?Send)]
impl Controller for Binder {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (object, reader) = (change.latest(), reader);
        match &*object.resource {
            PVCS => {
                wake.object(object);
                if change.current().is_none() {
                    self.blocked.wake(PVCS, &object.key, wake);
                    self.copies.clear(&object.key);
                }
                self.retry_copies(PVCS, change, wake);
                reader
                    .find(PVS, "", Term::Indexed(RESERVED_FOR, object.key.as_str()))
                    .iter()
                    .for_each(|it| wake.object(it));
                if change.current().is_some_and(|claim| claim.at("status.phase") != "Bound") {
                    self.unbound.insert(object.key.clone());
                } else {
                    self.unbound.remove(&object.key);
                }
            }
            PVS => {
                wake.object(object);
                let [before, after] = [change.old(), change.current()].map(|it| Some(reservation_of(&it?.to_value())));
                if after == Some(None) {
                    self.retry_unbound(wake);
                }
                [before, after].into_iter().flatten().flatten().for_each(|claim| wake.key(PVCS, claim));
            }
            SNAPSHOTS => self.retry_copies(SNAPSHOTS, change, wake),
            STORAGE_CLASSES => self.retry_unbound(wake),
            NODES if !self.simulates && object.view_or_default::<NodeView>().simulated => {
                self.simulates = true;
                self.retry_unbound(wake);
            }
            PODS if change.current().is_none() => self.blocked.clear(&object.key),
            PODS if change.old().is_none() && object.view_or_default::<PodView>().has_ephemeral_volume => {
                wake.object(object)
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let Some(stored) = client.get(resource, key) else { return Ok(Next::OnChange) };
        let object = stored.to_value();
        if resource == PODS {
            self.make_ephemeral_claims(client, &stored, &object).await?;
        } else if resource == PVCS {
            let situation =
                claim::Situation { reader: client, simulates: self.simulates, stored: &stored, claim: &object };
            self.copies.set(key, Vec::from_iter(situation.source()));
            let step = situation.plan();
            self.serve_claim(client, &stored, &object, step).await?;
        } else {
            let claim = reservation_of(&object).and_then(|claim| client.get(PVCS, &claim));
            let step = volume::plan(&object, claim.map(|claim| claim.to_value()).as_ref(), self.simulates);
            self.serve_volume(client, &stored, step).await?;
        }
        Ok(Next::OnChange)
    }
}

impl Binder {
    pub fn new() -> Self {
        let events = Recorder::new("persistentvolume-controller");
        let ephemeral_events = Recorder::new("ephemeral_volume");
        Self {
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
            self.copies.waiting_for(resource, &change.latest().key).for_each(|claim| wake.key(PVCS, claim.clone()));
        }
    }

    fn retry_unbound(&self, wake: &mut Wake<'_>) {
        self.unbound.iter().for_each(|claim| wake.key(PVCS, claim.clone()));
    }
}

fn has_annotation(object: &Value, name: &str) -> bool {
    !object["metadata"]["annotations"][name].is_blank()
}
