//! Stands in for a cloud's load balancers, as far as giving each Service of that type an address.

use std::net::Ipv4Addr;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::json;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::SERVICES;
use kubeloom_store::{Change, Key, Object};

use crate::controller::{Controller, Next, Wake};
use crate::views::ServiceView;

/// It never takes an address back: the write that changes a Service's type does.
#[derive(Clone)]
pub struct LoadBalancerController;

#[async_trait(?Send)]
impl Controller for LoadBalancerController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        if let Some(service) = change.current().filter(|object| &*object.resource == SERVICES)
            && missing_address(service, &*service.view()?).is_some()
        {
            wake.object(service);
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        if let Some(service) = client.get(SERVICES, key)
            && let Some(address) = missing_address(&service, &*service.view()?)
        {
            let balancer = json!({"ingress": [{"ip": address}]});
            client.edit_status(&service, |status| status.set("loadBalancer", balancer.clone())).await?;
        }
        Ok(Next::OnChange)
    }
}

/// The address for a Service that waits for one. It lies in 240.0.0.0/16, which is reserved and so routed nowhere, and
/// ends as the cluster IP does, which makes it stable and unique with nothing to keep.
fn missing_address(service: &Object, view: &ServiceView) -> Option<Ipv4Addr> {
    let is_ours = view.spec.r#type == "LoadBalancer" && view.spec.load_balancer_class.is_none();
    if !is_ours || service.deleting.is_some() || view.has_ingress() {
        return None;
    }
    let [.., subnet, host] = view.spec.cluster_ip.parse::<Ipv4Addr>().ok()?.octets();
    Some(Ipv4Addr::new(240, 0, subnet, host))
}
