//! Publishes the pods behind each Service as EndpointSlices and as Endpoints, and mirrors hand-made Endpoints.
//!
//! A look reads only the pods that have changed, and writes only the slices that hold them. The Endpoints are one
//! object however many pods there are, so the looks at a large Service are batched.

mod addresses;
mod mirror;
mod network;
mod packing;
mod slices;
mod target;

use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::resources::{ENDPOINT_SLICES, ENDPOINTS, NODES, PODS, SERVICES};
use kubeloom_store::{Change, Key, Object, Term};

use addresses::Addresses;
pub use mirror::MirroringController;
use packing::Packing;
pub use slices::SERVICE_LABEL;
use slices::Slices;
use target::{Target, ZONE_LABEL};

use crate::controller::{Controller, Next, Wake, account, unless_gone};
use crate::selections::Selections;
use crate::views::{ServiceView, on_node};

const HEADLESS_LABEL: &str = "service.kubernetes.io/headless";
const MANAGER_LABEL: &str = "endpoints.kubernetes.io/managed-by";
const MANAGER: &str = "endpoint-controller";
const TRIGGER_ANNOTATION: &str = "endpoints.kubernetes.io/last-change-trigger-time";
/// A Service with no more pods than this is brought up to date after every change.
const FEW_PODS: usize = 10;

#[derive(Clone)]
pub struct EndpointsController {
    selections: Selections,
    /// Each is shared with forks until its Service is next looked at.
    services: HashMap<Key, Arc<Published>>,
    /// Services that were deleted. The API server removes their Endpoints, but a write of ours may have come after that.
    deleted: HashSet<Key>,
}

/// What is known of one Service with a selector.
#[derive(Clone)]
struct Published {
    uid: CompactString,
    view: Arc<ServiceView>,
    /// Those that its slices and Endpoints inherit.
    labels: Value,
    packing: Packing,
    addresses: Addresses,
}

#[async_trait(?Send)]
impl Controller for EndpointsController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match &*object.resource {
            PODS => self.selections.observe(change).into_iter().for_each(|service| self.refresh(service, wake)),
            SERVICES => {
                if change.current().is_none() {
                    self.deleted.insert(object.key.clone());
                }
                wake.object(object);
            }
            ENDPOINTS if self.deleted.contains(&object.key) => wake.key(SERVICES, object.key.clone()),
            ENDPOINTS => self.refresh(object.key.clone(), wake),
            ENDPOINT_SLICES => {
                let names = change.old().into_iter().chain(change.current()).filter_map(|it| it.label(SERVICE_LABEL));
                names.for_each(|name| self.refresh(Key::new(object.namespace(), name), wake));
            }
            NODES if !self.selections.is_empty() => {
                let [before, after] = [change.old(), change.current()].map(|node| Some(node?.label(ZONE_LABEL)));
                if before != after {
                    for pod in reader.find(PODS, "", on_node(object.name())) {
                        self.selections.touch(&pod).into_iter().for_each(|service| self.refresh(service, wake));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        match client.get(SERVICES, key) {
            Some(service) => {
                self.deleted.remove(key);
                match service.view::<ServiceView>()? {
                    view if view.selects_pods() => self.publish(client, &service, view, now).await?,
                    _ => self.forget(key),
                }
            }
            None => {
                self.forget(key);
                let own = client.get(ENDPOINTS, key).filter(|it| it.label(MANAGER_LABEL) == Some(MANAGER));
                if let Some(endpoints) = own.filter(|_| self.deleted.contains(key)) {
                    unless_gone(client.delete(&endpoints, DeleteOptions::default()).await)?;
                }
                self.deleted.remove(key);
            }
        }
        Ok(Next::OnChange)
    }
}

impl EndpointsController {
    pub fn new(reader: &Reader) -> Self {
        // A restart may have come between a Service's deletion and that of its Endpoints.
        let own = reader.find(ENDPOINTS, "", Term::Label(MANAGER_LABEL, MANAGER));
        let deleted = own.iter().map(|it| it.key.clone()).filter(|key| reader.get(SERVICES, key).is_none()).collect();
        Self { selections: Selections::default(), services: HashMap::default(), deleted }
    }

    /// Asks for a look at a Service, if it is one with a selector.
    fn refresh(&self, service: Key, wake: &mut Wake<'_>) {
        match self.services.get(&service).map(|state| state.packing.len().max(state.addresses.len())) {
            Some(0..=FEW_PODS) => wake.key(SERVICES, service),
            Some(pods) => wake.batched(SERVICES, service, pods),
            None => {}
        }
    }

    fn forget(&mut self, service: &Key) {
        self.services.remove(service);
        self.selections.forget(service);
    }

    async fn publish(
        &mut self,
        client: &Client,
        service: &Object,
        view: Arc<ServiceView>,
        now: Timestamp,
    ) -> Result<(), Status> {
        let mut state = self.catch_up(client, service, view)?;
        let slices = Slices {
            client: &client.acting_as(account("endpointslice-controller")),
            owner: service,
            kind: "Service",
            manager: "endpointslice-controller.k8s.io",
            labels: &state.labels,
            annotations: json!({TRIGGER_ANNOTATION: stamp(now)}),
        };
        // The garbage collector is removing the slices of a Service that is being deleted.
        let sliced = if service.deleting.is_none() { state.packing.write(&slices).await } else { Ok(()) };
        let listed = state.addresses.write(client, &service.key, &state.labels, now).await;
        self.services.insert(service.key.clone(), Arc::new(state));
        sliced.and(listed)
    }

    /// Takes out what is known of `service`, with its pods' changes worked in. After an error it is all worked out anew.
    fn catch_up(&mut self, reader: &Reader, service: &Object, view: Arc<ServiceView>) -> Result<Published, Status> {
        let key = &service.key;
        let mut labels = service.at("metadata.labels");
        labels.unset(HEADLESS_LABEL);
        if view.spec.cluster_ip == "None" {
            labels.set(HEADLESS_LABEL, "");
        }
        let mut state = match self.services.remove(key).map(Arc::unwrap_or_clone) {
            Some(state) if state.uid == service.uid && state.view.spec == view.spec && state.labels == labels => state,
            _ => {
                self.selections.follow(reader, key, &view.pod_selector());
                let (packing, addresses) = Default::default();
                Published { uid: service.uid.clone(), view, labels, packing, addresses }
            }
        };
        for (name, pod) in self.selections.take_changes(reader, key) {
            let target = match pod {
                Some(pod) => Target::of(reader, &pod, service.name(), &state.view.spec)?,
                None => None,
            };
            state.packing.set(&name, target.as_ref().and_then(Target::in_slice));
            state.addresses.set(&name, target.as_ref().and_then(Target::in_endpoints));
        }
        Ok(state)
    }
}
