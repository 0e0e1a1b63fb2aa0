//! What the controllers read of a Service.

use std::collections::BTreeMap;

use compact_str::CompactString;
use kubeloom_api::selector::LabelSelector;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::IntOrString;

/// The one cached view of a Service.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServiceView {
    pub spec: ServiceSpec,
    status: Status,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceSpec {
    pub r#type: CompactString,
    #[serde(rename = "clusterIP")]
    pub cluster_ip: CompactString,
    pub selector: BTreeMap<CompactString, CompactString>,
    pub ports: Vec<ServicePort>,
    pub publish_not_ready_addresses: bool,
    pub traffic_distribution: CompactString,
    pub load_balancer_class: Option<CompactString>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    pub name: CompactString,
    pub port: i64,
    pub protocol: CompactString,
    pub app_protocol: Option<CompactString>,
    pub target_port: Option<IntOrString>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    load_balancer: LoadBalancer,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LoadBalancer {
    ingress: Vec<IgnoredAny>,
}

impl ServiceView {
    /// Whether its endpoints are pods, and not written by hand.
    pub fn selects_pods(&self) -> bool {
        !self.spec.selector.is_empty() && self.spec.r#type != "ExternalName"
    }

    pub fn pod_selector(&self) -> LabelSelector {
        let labels = self.spec.selector.iter();
        labels.fold(LabelSelector::default(), |selector, (key, value)| selector.equals(key.as_str(), value.as_str()))
    }

    /// Whether a load balancer has given it an address.
    pub fn has_ingress(&self) -> bool {
        !self.status.load_balancer.ingress.is_empty()
    }
}
