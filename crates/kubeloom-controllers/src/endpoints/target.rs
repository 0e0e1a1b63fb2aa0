//! What a pod is to a Service, in the two forms in which that is published.

use std::net::Ipv4Addr;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::NODES;
use kubeloom_store::{Key, Object};
use serde::Serialize;

use super::network::PodNetwork;
use crate::views::{IntOrString, PodView, ServicePort, ServiceSpec};

pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// An endpoint as JSON, with the list of ports that it serves. Only entries with equal ports can be grouped.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub ports: Vec<Port>,
    pub body: Value,
}

/// A Service's port as a pod serves it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    name: CompactString,
    port: i64,
    protocol: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    app_protocol: Option<CompactString>,
}

pub struct Target<'a> {
    spec: &'a ServiceSpec,
    address: Ipv4Addr,
    ports: Vec<Port>,
    /// The fields that both forms share.
    identity: Value,
    node_exists: bool,
    zone: Option<String>,
    serving: bool,
    terminating: bool,
}

impl<'a> Target<'a> {
    /// None for a pod that has ended or has no address. Services are IPv4 only.
    pub fn of(reader: &Reader, pod: &Object, service: &str, spec: &'a ServiceSpec) -> Result<Option<Self>, Unfit> {
        let view = pod.view::<PodView>()?;
        if view.has_ended() {
            return Ok(None);
        }
        let network = pod.parse::<PodNetwork>()?;
        let Some(address) = network.address() else { return Ok(None) };
        let reference = json!({"kind": "Pod", "namespace": pod.namespace(), "name": pod.name(), "uid": pod.uid});
        let mut identity = json!({"targetRef": reference});
        if !view.node.is_empty() {
            identity.set("nodeName", view.node.as_str());
        }
        if let Some(hostname) = network.hostname_under(service) {
            identity.set("hostname", hostname);
        }
        let node = reader.get(NODES, &Key::new("", &view.node));
        Ok(Some(Self {
            spec,
            address,
            ports: spec.ports.iter().filter_map(|port| resolve(port, &network)).collect(),
            identity,
            node_exists: node.is_some(),
            zone: node.and_then(|node| node.label(ZONE_LABEL).map(str::to_owned)),
            serving: view.ready,
            terminating: pod.deleting.is_some(),
        }))
    }

    fn is_ready(&self) -> bool {
        self.spec.publish_not_ready_addresses || (self.serving && !self.terminating)
    }

    pub fn in_slice(&self) -> Option<Entry> {
        if !self.node_exists && !self.spec.publish_not_ready_addresses {
            return None;
        }
        let mut body = self.identity.clone();
        body.set("addresses", json!([self.address]));
        let conditions = json!({"ready": self.is_ready(), "serving": self.serving, "terminating": self.terminating});
        body.set("conditions", conditions);
        let distribution = if self.is_ready() { self.spec.traffic_distribution.as_str() } else { "" };
        if let Some(zone) = &self.zone {
            body.set("zone", zone.as_str());
            if !distribution.is_empty() {
                body.field("hints").set("forZones", json!([{"name": zone}]));
            }
        }
        if distribution == "PreferSameNode" && self.node_exists {
            body.field("hints").set("forNodes", json!([{"name": self.identity["nodeName"]}]));
        }
        Some(Entry { ports: self.ports.clone(), body })
    }

    /// With whether it is ready. Endpoints cannot tell that a pod is terminating, and so leave it out.
    pub fn in_endpoints(&self) -> Option<(Entry, bool)> {
        let serves_a_port = !self.ports.is_empty() || self.spec.ports.is_empty();
        let mut body = self.identity.clone();
        body.set("ip", self.address.to_string());
        (serves_a_port && (!self.terminating || self.spec.publish_not_ready_addresses))
            .then(|| (Entry { ports: self.ports.clone(), body }, self.is_ready()))
    }
}

/// None if the port goes by a name that the pod lacks.
fn resolve(port: &ServicePort, pod: &PodNetwork) -> Option<Port> {
    let number = match &port.target_port {
        Some(IntOrString::String(name)) => pod.port_named(name, &port.protocol)?,
        Some(IntOrString::Int(number)) => *number,
        None => port.port,
    };
    let ServicePort { name, protocol, app_protocol, .. } = port;
    Some(Port { name: name.clone(), port: number, protocol: protocol.clone(), app_protocol: app_protocol.clone() })
}
