//! Publishes the pods behind each Service as EndpointSlices and as Endpoints, and mirrors hand-made Endpoints.
//!
//! A look reads only the pods that have changed, and writes only the slices that hold them.

mod addresses;
mod mirror;
mod packing;
mod slices;
mod target;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::resources::{ENDPOINT_SLICES, ENDPOINTS, NODES, PODS, SERVICES};
use kubeloom_store::{Change, Key, Object};
use serde_json::{Value, json};

use addresses::Addresses;
pub use mirror::MirroringController;
use packing::Packing;
pub use slices::SERVICE_LABEL;
use slices::Slices;
use target::{Target, ZONE_LABEL};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::selections::Selections;
use crate::views::{PodView, on_node};

const HEADLESS_LABEL: &str = "service.kubernetes.io/headless";
const MANAGER_LABEL: &str = "endpoints.kubernetes.io/managed-by";
const MANAGER: &str = "endpoint-controller";
const TRIGGER_ANNOTATION: &str = "endpoints.kubernetes.io/last-change-trigger-time";

pub struct EndpointsController {
    selections: Selections,
    services: HashMap<Key, Published>,
    /// Services that were deleted, whose Endpoints have to follow: those have no owner.
    deleted: HashSet<Key>,
}

/// What is known of one Service with a selector.
struct Published {
    uid: CompactString,
    spec: Value,
    /// Those that its slices and Endpoints inherit.
    labels: Value,
    packing: Packing,
    addresses: Addresses,
}

/// Whether a Service's endpoints are pods, and not written by hand.
fn selects_pods(spec: &Value) -> bool {
    !spec["selector"].is_blank() && spec["type"] != "ExternalName"
}

#[async_trait(?Send)]
impl Controller for EndpointsController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        let mut wake_if_published = |key: Key| {
            if self.services.contains_key(&key) {
                wake.key(SERVICES, key);
            }
        };
        match &*object.resource {
            PODS => self.selections.observe(change, wake),
            SERVICES => {
                if change.current().is_none() {
                    self.deleted.insert(object.key.clone());
                }
                wake.object(object);
            }
            ENDPOINTS if self.deleted.contains(&object.key) => wake.key(SERVICES, object.key.clone()),
            ENDPOINTS => wake_if_published(object.key.clone()),
            ENDPOINT_SLICES => {
                let names = change.old().into_iter().chain(change.current()).filter_map(|it| it.label(SERVICE_LABEL));
                names.for_each(|name| wake_if_published(Key::new(object.namespace(), name)));
            }
            NODES if !self.selections.is_empty() => {
                let [before, after] = [change.old(), change.current()].map(|node| Some(node?.label(ZONE_LABEL)));
                if before != after {
                    let pods = reader.find(PODS, "", on_node(object.name()));
                    pods.iter().for_each(|pod| self.selections.touch(pod, wake));
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let (service, was_deleted) = (client.get(SERVICES, key), self.deleted.remove(key));
        if let Some(endpoints) = client.get(ENDPOINTS, key).filter(|_| was_deleted && service.is_none()) {
            unless_gone(client.delete(&endpoints, DeleteOptions::default()).await)?;
        }
        let service = service.map(|service| (service.at("spec"), service)).filter(|(spec, _)| selects_pods(spec));
        match service {
            Some((spec, service)) => self.publish(client, &service, spec, now).await?,
            None => {
                self.services.remove(key);
                self.selections.forget(key);
            }
        }
        Ok(Next::OnChange)
    }
}

impl EndpointsController {
    pub fn new(reader: &Reader) -> Self {
        // A restart may have come between a Service's deletion and that of its Endpoints.
        let own = reader.list(ENDPOINTS, "").into_iter().filter(|it| it.label(MANAGER_LABEL) == Some(MANAGER));
        let deleted = own.map(|it| it.key.clone()).filter(|key| reader.get(SERVICES, key).is_none()).collect();
        Self { selections: Selections::new(SERVICES), services: HashMap::new(), deleted }
    }

    async fn publish(
        &mut self,
        client: &Client,
        service: &Arc<Object>,
        spec: Value,
        now: Timestamp,
    ) -> Result<(), Status> {
        let key = &service.key;
        let mut labels = service.at("metadata.labels");
        labels.unset(HEADLESS_LABEL);
        if spec["clusterIP"] == "None" {
            labels.set(HEADLESS_LABEL, "");
        }
        let mut state = match self.services.remove(key) {
            Some(state) if state.uid == service.uid && state.spec == spec && state.labels == labels => state,
            _ => {
                self.selections.follow(client, key, LabelSelector::from_labels(&spec["selector"]), &spec["selector"]);
                let (packing, addresses) = Default::default();
                Published { uid: service.uid.clone(), spec, labels, packing, addresses }
            }
        };
        for (name, pod) in self.selections.take_changes(client, key) {
            let target = pod.and_then(|pod| {
                let node = client.get(NODES, &Key::new("", &pod.view_or_default::<PodView>().node));
                Target::of(&pod, node.as_deref(), service.name(), &state.spec)
            });
            state.packing.set(&name, target.as_ref().and_then(Target::in_slice));
            state.addresses.set(&name, target.as_ref().and_then(Target::in_endpoints));
        }
        let slices = Slices {
            client,
            owner: service,
            kind: "Service",
            manager: "endpointslice-controller.k8s.io",
            labels: &state.labels,
            annotations: json!({TRIGGER_ANNOTATION: stamp(now)}),
        };
        // The collector is removing the slices of a Service that is being deleted.
        let sliced = if service.deleting.is_none() { state.packing.write(&slices).await } else { Ok(()) };
        let listed = state.addresses.write(client, key, &state.labels, now).await;
        self.services.insert(key.clone(), state);
        sliced.and(listed)
    }
}
