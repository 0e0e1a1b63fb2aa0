//! Binds PVCs to PVs, and reclaims the PVs afterwards. Once the cluster has a simulated node, it also stands in for
//! every provisioner and resizer.

mod ephemeral;
pub mod fit;
mod market;
mod pv;
mod pvc;
mod writes;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::StorageClass;
use kubeloom_kinds::index::RESERVED_FOR;
use kubeloom_kinds::resources::{NODES, PVCS, PVS, SNAPSHOTS, STORAGE_CLASSES};
use kubeloom_store::{Change, Key, Term};

pub use ephemeral::{EphemeralVolumeController, check_owner};
use fit::{Pv, Pvc};
use market::Market;
pub use writes::{SELECTED_NODE, reserve, select_node};

use crate::blocked::Blocked;
use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::views::{NodeView, PvView};

/// The provisioner of a class whose PVs are made by hand.
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

#[derive(Clone)]
pub struct Binder {
    events: Recorder,
    simulates: bool,
    market: Market,
    /// The PV that each PVC names, or else its StorageClass and its data source.
    blocked: Blocked,
}

#[async_trait(?Send)]
impl Controller for Binder {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (object, is_new) = (change.latest(), change.old().is_none());
        match &*object.resource {
            PVCS => {
                wake.object(object);
                if is_new {
                    self.unblock(PVCS, &object.key, wake);
                }
                for pv in reader.find(PVS, "", Term::Indexed(RESERVED_FOR, object.key.as_str())) {
                    wake.object(&pv);
                }
                self.market.observe_pvc(reader, &object.key)?.into_iter().for_each(|pvc| wake.key(PVCS, pvc));
            }
            PVS => {
                wake.object(object);
                for version in change.old().into_iter().chain(change.current()) {
                    version.view::<PvView>()?.claim.iter().for_each(|pvc| wake.key(PVCS, pvc.clone()));
                }
                self.unblock(PVS, &object.key, wake);
                let pv = change.current().map(Pv::of).transpose()?;
                let taker = self.market.observe_pv(reader, &object.key, pv.as_ref())?;
                taker.into_iter().for_each(|pvc| wake.key(PVCS, pvc));
            }
            SNAPSHOTS if is_new => self.unblock(SNAPSHOTS, &object.key, wake),
            STORAGE_CLASSES => {
                self.unblock(STORAGE_CLASSES, &object.key, wake);
                if change.current().is_some_and(|class| StorageClass::is_default(&class.to_value())) {
                    self.unblock(STORAGE_CLASSES, &Key::new("", ""), wake);
                }
            }
            NODES if !self.simulates && object.view::<NodeView>()?.simulated => {
                self.simulates = true;
                [PVCS, PVS].into_iter().flat_map(|resource| reader.list(resource, "")).for_each(|it| wake.object(&it));
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        match (resource, client.get(resource, key)) {
            (PVCS, Some(stored)) => {
                let pvc = Pvc::of(&stored)?;
                let situation = pvc::Situation { reader: client, simulates: self.simulates, pvc: &pvc };
                self.blocked.set(key, situation.awaited());
                self.market.withdraw(key);
                let step = situation.plan(&mut self.market)?;
                writes::serve_pvc(client, &mut self.events, &pvc, step).await?;
            }
            (PVCS, None) => self.blocked.clear(key),
            (_, Some(stored)) => {
                let pv = Pv::of(&stored)?;
                let pvc = pv.view.claim.as_ref().map_or(Ok(None), |pvc| Pvc::get(client, PVCS, pvc))?;
                writes::serve_pv(client, &mut self.events, &pv, pv::plan(&pv, pvc, self.simulates)).await?;
            }
            (_, None) => {}
        }
        Ok(Next::OnChange)
    }
}

impl Binder {
    /// `simulates` if the cluster began with simulated nodes, whether or not any is left.
    pub fn new(simulates: bool) -> Self {
        let (market, blocked) = Default::default();
        Self { events: Recorder::new("persistentvolume-controller"), simulates, market, blocked }
    }

    fn unblock(&self, resource: &'static str, key: &Key, wake: &mut Wake<'_>) {
        self.blocked.waiting_for(resource, key).for_each(|pvc| wake.key(PVCS, pvc.clone()));
    }
}
