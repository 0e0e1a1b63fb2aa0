//! The `Available` condition of APIServices. No request is sent to an aggregated API: a ready endpoint counts as an
//! answer.

use std::collections::{BTreeSet, HashMap};

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::resources::{API_SERVICES, ENDPOINT_SLICES, SERVICES};
use kubeloom_store::{Change, Key, Object};
use serde_json::{Value, json};

use crate::controller::{Controller, Next, Wake};
use crate::endpoints::SERVICE_LABEL;

pub struct AvailabilityController {
    /// The APIServices that name each Service.
    served_by: HashMap<Key, BTreeSet<Key>>,
}

#[async_trait(?Send)]
impl Controller for AvailabilityController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match &*object.resource {
            API_SERVICES => {
                let [before, after] = [change.old(), change.current()].map(|version| service_of(version?));
                if before.is_some() || after.is_some() {
                    wake.object(object);
                }
                if let Some(service) = before
                    && self.served_by.get_mut(&service).is_some_and(|apis| apis.remove(&object.key) && apis.is_empty())
                {
                    self.served_by.remove(&service);
                }
                if let Some(service) = after {
                    self.served_by.entry(service).or_default().insert(object.key.clone());
                }
            }
            SERVICES => self.wake_served_by(&object.key, wake),
            ENDPOINT_SLICES => {
                let names = change.old().into_iter().chain(change.current()).filter_map(|it| it.label(SERVICE_LABEL));
                names.for_each(|name| self.wake_served_by(&Key::new(object.namespace(), name), wake));
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(api) = client.get(API_SERVICES, key) else { return Ok(Next::OnChange) };
        let condition = match service_of(&api).map(|service| self.check(client, &service, &api.at("spec"))) {
            None => available("True", "Local", "Local APIServices are always available"),
            Some(Ok(())) => available("True", "Passed", "all checks passed"),
            Some(Err((reason, message))) => available("False", reason, &message),
        };
        client.edit_status(&api, |status| set_condition(status, condition.clone(), now)).await?;
        Ok(Next::OnChange)
    }
}

/// The reason and message of an APIService that is not available.
type Fault = (&'static str, String);

impl AvailabilityController {
    pub fn new() -> Self {
        Self { served_by: HashMap::new() }
    }

    fn wake_served_by(&self, service: &Key, wake: &mut Wake<'_>) {
        self.served_by.get(service).into_iter().flatten().for_each(|api| wake.key(API_SERVICES, api.clone()));
    }

    /// `api` is the spec of an APIService that names the Service at `key`.
    fn check(&self, reader: &Reader, key: &Key, api: &Value) -> Result<(), Fault> {
        let Some(service) = reader.get(SERVICES, key) else {
            return Err(("ServiceNotFound", format!("{} is not present", describe(key))));
        };
        let (spec, port) = (service.at("spec"), &api["service"]["port"]);
        match spec["type"].text() {
            "ExternalName" => Ok(()),
            "ClusterIP" => self.check_endpoints(reader, key, &spec, port),
            // Upstream does not look at the endpoints of the other types, and so learns it only from its request.
            _ => self.check_endpoints(reader, key, &spec, port).map_err(|(_, why)| {
                let (host, group, version) = (spec["clusterIP"].text(), api["group"].text(), api["version"].text());
                let url = format!("https://{host}:{port}/apis/{group}/{version}");
                ("FailedDiscoveryCheck", format!("failing or missing response from {url}: {why}"))
            }),
        }
    }

    fn check_endpoints(&self, reader: &Reader, key: &Key, spec: &Value, port: &Value) -> Result<(), Fault> {
        let service = describe(key);
        let Some(port) = spec["ports"].items().iter().find(|own| own["port"] == *port) else {
            return Err(("ServicePortError", format!("{service} is not listening on port {port}")));
        };
        let mut slices = reader.list(ENDPOINT_SLICES, key.namespace());
        slices.retain(|slice| slice.label(SERVICE_LABEL) == Some(key.name()));
        if slices.is_empty() {
            return Err(("EndpointsNotFound", format!("cannot find endpointslices for {service}")));
        }
        let name = port["name"].text();
        if !slices.iter().any(|slice| serves(&slice.to_value(), name)) {
            let message = format!("endpointslices for {service} have no addresses with port name {name:?}");
            return Err(("MissingEndpoints", message));
        }
        Ok(())
    }
}

/// None for a local APIService.
fn service_of(api: &Object) -> Option<Key> {
    let service = api.at("spec.service");
    Some(Key::new(service["namespace"].as_str()?, service["name"].as_str()?))
}

fn describe(service: &Key) -> String {
    format!("service/{} in {:?}", service.name(), service.namespace())
}

/// An endpoint that does not say whether it is ready is taken to be.
fn serves(slice: &Value, port_name: &str) -> bool {
    slice["ports"].items().iter().any(|port| port["name"].text() == port_name && !port["port"].is_null())
        && slice["endpoints"].items().iter().any(|endpoint| endpoint["conditions"]["ready"] != false)
}

fn available(status: &str, reason: &str, message: &str) -> Value {
    json!({"type": "Available", "status": status, "reason": reason, "message": message})
}
