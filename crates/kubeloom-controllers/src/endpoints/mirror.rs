//! Copies the hand-made Endpoints of a Service with no selector into EndpointSlices.

use std::net::IpAddr;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::LAST_APPLIED;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{ENDPOINT_SLICES, ENDPOINTS, SERVICES};
use kubeloom_store::{Change, Key, Object};

use super::TRIGGER_ANNOTATION;
use super::addresses::CAPACITY;
use super::slices::{Content, MANAGER_LABEL, SERVICE_LABEL, Slices};
use crate::controller::{Controller, Next, Wake};
use crate::views::ServiceView;

const MANAGER: &str = "endpointslicemirroring-controller.k8s.io";
const LEADER_ANNOTATION: &str = "control-plane.alpha.kubernetes.io/leader";

#[derive(Clone)]
pub struct MirroringController;

#[async_trait(?Send)]
impl Controller for MirroringController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match &*object.resource {
            ENDPOINTS | SERVICES => wake.key(ENDPOINTS, object.key.clone()),
            ENDPOINT_SLICES => {
                let earlier = change.old().filter(|slice| slice.label(MANAGER_LABEL) == Some(MANAGER));
                if let Some(name) = earlier.and_then(|slice| slice.label(SERVICE_LABEL)) {
                    wake.key(ENDPOINTS, Key::new(object.namespace(), name));
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let Some(stored) = client.get(ENDPOINTS, key) else { return Ok(Next::OnChange) };
        let service = client.get(SERVICES, key).map(|service| service.view::<ServiceView>()).transpose()?;
        let is_wanted = service.is_some_and(|service| service.spec.selector.is_empty());
        let endpoints = if is_wanted && allows_mirroring(&stored) { stored.to_value() } else { Value::Null };
        let mut annotations = endpoints["metadata"]["annotations"].clone();
        annotations.unset(TRIGGER_ANNOTATION);
        annotations.unset(LAST_APPLIED);
        let labels = &endpoints["metadata"]["labels"];
        let slices = Slices { client, owner: &stored, kind: "Endpoints", manager: MANAGER, labels, annotations };

        // A slice that is right already is paired first, or two could trade their contents for ever.
        let mut spare: Vec<_> = slices.existing().into_values().map(|slice| (slice.to_value(), slice)).collect();
        let mut take = |suits: &dyn Fn(&Value) -> bool| {
            spare.iter().position(|(slice, _)| suits(slice)).map(|index| spare.remove(index).1)
        };
        let contents = contents_of(&endpoints);
        let same: Vec<_> = contents.iter().map(|content| take(&|slice| holds(slice, content))).collect();
        for (content, slice) in contents.iter().zip(same) {
            let slice = slice.or_else(|| take(&|slice| slice["addressType"] == content.family));
            slices.write(slice.as_deref(), content).await?;
        }
        slices.remove(spare.iter().map(|(_, slice)| slice)).await.map(|()| Next::OnChange)
    }
}

fn allows_mirroring(endpoints: &Object) -> bool {
    endpoints.deleting.is_none()
        && endpoints.label("endpointslice.kubernetes.io/skip-mirror") != Some("true")
        && endpoints.at("metadata.annotations")[LEADER_ANNOTATION].is_null()
}

fn holds(slice: &Value, content: &Content<'_>) -> bool {
    fn numbers(ports: &Value) -> impl Iterator<Item = (&str, i64, &str)> {
        ports.items().iter().map(|port| (port["name"].text(), port["port"].int(), port["protocol"].text()))
    }
    slice["endpoints"].items() == content.endpoints && numbers(&slice["ports"]).eq(numbers(content.ports))
}

/// One slice for each subset and address family.
fn contents_of(endpoints: &Value) -> Vec<Content<'_>> {
    let mut contents = Vec::new();
    for subset in endpoints["subsets"].items() {
        let [mut v4, mut v6] =
            ["IPv4", "IPv6"].map(|family| Content { family, ports: &subset["ports"], endpoints: Vec::new() });
        let listed = |list: &str, ready| subset[list].items().iter().map(move |address| (address, ready));
        for (address, ready) in listed("addresses", true).chain(listed("notReadyAddresses", false)).take(CAPACITY) {
            let Ok(ip) = address["ip"].text().parse::<IpAddr>() else { continue };
            let mut endpoint = json!({"addresses": [ip], "conditions": {"ready": ready}});
            for field in ["hostname", "nodeName", "targetRef"] {
                endpoint.copy_field(field, address);
            }
            let content = if ip.is_ipv4() { &mut v4 } else { &mut v6 };
            content.endpoints.push(endpoint);
        }
        contents.extend([v4, v6].into_iter().filter(|content| !content.endpoints.is_empty()));
    }
    contents
}
