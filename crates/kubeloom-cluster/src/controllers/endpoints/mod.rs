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

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use serde_json::{Value, json};

use addresses::Addresses;
pub use mirror::Mirror;
use packing::Packing;
pub use slices::SERVICE_LABEL;
use slices::Slices;
use target::{Target, ZONE_LABEL};

use super::selections::Selections;
use super::views::PodView;
use super::{Controller, Next, Wake, unless_gone};
use crate::clock::stamp;
use crate::registry::{Agent, DeleteOptions};
use crate::resources::{ENDPOINT_SLICES, ENDPOINTS, NODES, PODS, SERVICES};
use crate::store::{Change, Key, Object, Term};

const HEADLESS_LABEL: &str = "service.kubernetes.io/headless";
const MANAGER_LABEL: &str = "endpoints.kubernetes.io/managed-by";
const MANAGER: &str = "endpoint-controller";
const TRIGGER_ANNOTATION: &str = "endpoints.kubernetes.io/last-change-trigger-time";

pub struct Publisher {
    agent: Agent,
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

impl Controller for Publisher {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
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
                    let pods = self.agent.registry.store.find(PODS, &Term::Node(object.name().into()));
                    pods.iter().for_each(|pod| self.selections.touch(pod, wake));
                }
            }
            _ => {}
        }
    }

    fn reconcile(&mut self, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let store = &self.agent.registry.store;
        let (service, was_deleted) = (store.get(SERVICES, key), self.deleted.remove(key));
        if let Some(endpoints) = store.get(ENDPOINTS, key).filter(|_| was_deleted && service.is_none()) {
            unless_gone(self.agent.delete(&endpoints, DeleteOptions::default()))?;
        }
        let service = service.map(|service| (service.at("spec"), service)).filter(|(spec, _)| selects_pods(spec));
        match service {
            Some((spec, service)) => self.publish(&service, spec, now)?,
            None => {
                self.services.remove(key);
                self.selections.forget(key);
            }
        }
        Ok(Next::OnChange)
    }
}

impl Publisher {
    pub fn new(agent: Agent) -> Self {
        // A restart may have come between a Service's deletion and that of its Endpoints.
        let store = &agent.registry.store;
        let own = store.list(ENDPOINTS, "").into_iter().filter(|it| it.label(MANAGER_LABEL) == Some(MANAGER));
        let deleted = own.map(|it| it.key.clone()).filter(|key| store.get(SERVICES, key).is_none()).collect();
        Self { agent, selections: Selections::new(SERVICES), services: HashMap::new(), deleted }
    }

    fn publish(&mut self, service: &Arc<Object>, spec: Value, now: Timestamp) -> Result<(), Status> {
        let (store, key) = (&self.agent.registry.store, &service.key);
        let mut labels = service.at("metadata.labels");
        labels.unset(HEADLESS_LABEL);
        if spec["clusterIP"] == "None" {
            labels.set(HEADLESS_LABEL, "");
        }
        let mut state = match self.services.remove(key) {
            Some(state) if state.uid == service.uid && state.spec == spec && state.labels == labels => state,
            _ => {
                self.selections.follow(store, key, LabelSelector::from_labels(&spec["selector"]), &spec["selector"]);
                let (packing, addresses) = Default::default();
                Published { uid: service.uid.clone(), spec, labels, packing, addresses }
            }
        };
        for (name, pod) in self.selections.take_changes(store, key) {
            let target = pod.and_then(|pod| {
                let node = store.get(NODES, &Key::new("", &pod.view::<PodView>().node));
                Target::of(&pod, node.as_deref(), service.name(), &state.spec)
            });
            state.packing.set(&name, target.as_ref().and_then(Target::in_slice));
            state.addresses.set(&name, target.as_ref().and_then(Target::in_endpoints));
        }
        let slices = Slices {
            agent: &self.agent,
            owner: service,
            kind: "Service",
            manager: "endpointslice-controller.k8s.io",
            labels: &state.labels,
            annotations: json!({TRIGGER_ANNOTATION: stamp(now)}),
        };
        // The collector is removing the slices of a Service that is being deleted.
        let sliced = if service.deleting.is_none() { state.packing.write(&slices) } else { Ok(()) };
        let listed = state.addresses.write(&self.agent, key, &state.labels, now);
        self.services.insert(key.clone(), state);
        sliced.and(listed)
    }
}
