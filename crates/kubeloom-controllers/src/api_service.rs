//! The `Available` condition of APIServices. No request is sent to an aggregated API: a ready endpoint counts as an
//! answer.

use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::resources::{API_SERVICES, ENDPOINT_SLICES, SERVICES};
use kubeloom_store::{Change, Key, Object, Term};
use serde::Deserialize;

use crate::controller::{Controller, Next, Wake};
use crate::endpoints::SERVICE_LABEL;
use crate::postings::Postings;
use crate::views::{ServiceSpec, ServiceView};

#[derive(Clone, Default)]
pub struct AvailabilityController {
    /// The APIServices that name each Service.
    served_by: Postings<Key, Key>,
}

#[async_trait(?Send)]
impl Controller for AvailabilityController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match &*object.resource {
            API_SERVICES => {
                let (before, after) = (service_of(change.old())?, service_of(change.current())?);
                if before.is_some() || after.is_some() {
                    wake.object(object);
                }
                if let Some(service) = before {
                    self.served_by.remove(&service, &object.key);
                }
                if let Some(service) = after {
                    self.served_by.insert(service, object.key.clone());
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
        let condition = match api.parse::<ApiService>()?.spec {
            Spec { service: None, .. } => available("True", "Local", "Local APIServices are always available"),
            Spec { service: Some(service), group, version } => match fault(client, &service, &group, &version)? {
                None => available("True", "Passed", "all checks passed"),
                Some((reason, message)) => available("False", reason, &message),
            },
        };
        client.edit_status(&api, |status| set_condition(status, condition.clone(), now)).await?;
        Ok(Next::OnChange)
    }
}

impl AvailabilityController {
    fn wake_served_by(&self, service: &Key, wake: &mut Wake<'_>) {
        self.served_by.get(service).for_each(|api| wake.key(API_SERVICES, api.clone()));
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ApiService {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    group: CompactString,
    version: CompactString,
    /// None for a local APIService.
    service: Option<ServiceReference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceReference {
    namespace: CompactString,
    name: CompactString,
    port: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Slice {
    ports: Option<Vec<SlicePort>>,
    endpoints: Option<Vec<Endpoint>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SlicePort {
    name: CompactString,
    port: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Endpoint {
    conditions: Conditions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conditions {
    ready: Option<bool>,
}

/// The reason and message of an APIService that is not available.
type Fault = (&'static str, String);

impl ServiceReference {
    fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    fn describe(&self) -> String {
        format!("service/{} in {:?}", self.name, self.namespace)
    }
}

impl Slice {
    /// An endpoint that does not say whether it is ready is taken to be.
    fn serves(&self, port_name: &str) -> bool {
        self.ports.iter().flatten().any(|port| port.name == port_name && port.port.is_some())
            && self.endpoints.iter().flatten().any(|endpoint| endpoint.conditions.ready != Some(false))
    }
}

fn service_of(api: Option<&Arc<Object>>) -> Result<Option<Key>, Unfit> {
    let api = api.map(|api| api.parse::<ApiService>()).transpose()?;
    Ok(api.and_then(|api| api.spec.service).map(|service| service.key()))
}

fn fault(reader: &Reader, wanted: &ServiceReference, group: &str, version: &str) -> Result<Option<Fault>, Unfit> {
    let Some(service) = reader.get(SERVICES, &wanted.key()) else {
        return Ok(Some(("ServiceNotFound", format!("{} is not present", wanted.describe()))));
    };
    let spec = &service.view::<ServiceView>()?.spec;
    Ok(match spec.r#type.as_str() {
        "ExternalName" => None,
        "ClusterIP" => fault_of_endpoints(reader, wanted, spec)?,
        // Upstream does not look at the endpoints of the other types, and so learns it only from its request.
        _ => fault_of_endpoints(reader, wanted, spec)?.map(|(_, why)| {
            let url = format!("https://{}:{}/apis/{group}/{version}", spec.cluster_ip, wanted.port);
            ("FailedDiscoveryCheck", format!("failing or missing response from {url}: {why}"))
        }),
    })
}

fn fault_of_endpoints(reader: &Reader, wanted: &ServiceReference, spec: &ServiceSpec) -> Result<Option<Fault>, Unfit> {
    let service = wanted.describe();
    let Some(port) = spec.ports.iter().find(|own| own.port == wanted.port) else {
        return Ok(Some(("ServicePortError", format!("{service} is not listening on port {}", wanted.port))));
    };
    let slices = reader.find(ENDPOINT_SLICES, &wanted.namespace, Term::Label(SERVICE_LABEL, &wanted.name));
    if slices.is_empty() {
        return Ok(Some(("EndpointsNotFound", format!("cannot find endpointslices for {service}"))));
    }
    for slice in slices {
        if slice.parse::<Slice>()?.serves(&port.name) {
            return Ok(None);
        }
    }
    let message = format!("endpointslices for {service} have no addresses with port name {:?}", port.name);
    Ok(Some(("MissingEndpoints", message)))
}

fn available(status: &str, reason: &str, message: &str) -> Value {
    json!({"type": "Available", "status": status, "reason": reason, "message": message})
}
