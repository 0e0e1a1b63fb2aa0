//! Stands in for a cloud's load balancers, as far as giving each Service of that type an address.

use std::net::Ipv4Addr;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::json;

use super::{Controller, Next, Wake};
use crate::registry::Agent;
use crate::resources::SERVICES;
use crate::store::{Change, Key, Object};

/// It never takes an address back: the write that changes a Service's type does.
pub struct LoadBalancerController(pub Agent);

impl Controller for LoadBalancerController {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        if let Some(service) = change.current().filter(|object| &*object.resource == SERVICES) {
            wake.object(service);
        }
    }

    fn reconcile(&mut self, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        if let Some(service) = self.0.registry.store.get(SERVICES, key)
            && let Some(address) = missing_address(&service)
        {
            self.0.edit_status(&service, |status| status.set("loadBalancer", json!({"ingress": [{"ip": address}]})))?;
        }
        Ok(Next::OnChange)
    }
}

/// The address for a Service that waits for one. It lies in 240.0.0.0/16, which is reserved and so routed nowhere, and
/// ends as the cluster IP does, which makes it stable and unique with nothing to keep.
fn missing_address(service: &Object) -> Option<Ipv4Addr> {
    let spec = service.at("spec");
    let is_ours = spec["type"] == "LoadBalancer" && spec["loadBalancerClass"].is_null();
    if !is_ours || service.deleting.is_some() || !service.at("status.loadBalancer.ingress").is_blank() {
        return None;
    }
    let [.., subnet, host] = spec["clusterIP"].text().parse::<Ipv4Addr>().ok()?.octets();
    Some(Ipv4Addr::new(240, 0, subnet, host))
}
