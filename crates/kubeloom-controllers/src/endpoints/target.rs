//! What a pod is to a Service, in the two forms in which that is published.

use std::net::Ipv4Addr;

use kubeloom_api::json::ValueExt;
use kubeloom_store::Object;
use serde_json::{Value, json};

use crate::views::PodView;

pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// An endpoint as JSON, with the list of ports that it serves. Only entries with equal ports can be grouped.
#[derive(PartialEq)]
pub struct Entry {
    pub ports: Value,
    pub body: Value,
}

pub struct Target<'a> {
    /// The Service's.
    spec: &'a Value,
    address: Ipv4Addr,
    ports: Vec<Value>,
    /// The fields that both forms share.
    identity: Value,
    node_exists: bool,
    zone: Option<String>,
    serving: bool,
    terminating: bool,
}

impl<'a> Target<'a> {
    /// None for a pod that has ended or has no address. Services are IPv4 only.
    pub fn of(stored: &Object, node: Option<&Object>, service: &str, spec: &'a Value) -> Option<Self> {
        let view = Some(stored.view_or_default::<PodView>()).filter(|view| !view.has_ended())?;
        let pod = stored.to_value();
        let addresses = pod["status"]["podIPs"].items().iter().map(|entry| &entry["ip"]);
        let address = addresses.chain([&pod["status"]["podIP"]]).find_map(|ip| ip.text().parse().ok())?;
        let reference =
            json!({"kind": "Pod", "namespace": stored.namespace(), "name": stored.name(), "uid": stored.uid});
        let mut identity = json!({"targetRef": reference});
        identity.copy_field("nodeName", &pod["spec"]);
        if pod["spec"]["subdomain"] == service {
            identity.copy_field("hostname", &pod["spec"]);
        }
        Some(Self {
            spec,
            address,
            ports: spec["ports"].items().iter().filter_map(|port| resolve(port, &pod["spec"])).collect(),
            identity,
            node_exists: node.is_some(),
            zone: node.and_then(|node| node.label(ZONE_LABEL)).map(str::to_owned),
            serving: view.ready,
            terminating: stored.deleting.is_some(),
        })
    }

    fn is_always_published(&self) -> bool {
        self.spec["publishNotReadyAddresses"].flag()
    }

    fn is_ready(&self) -> bool {
        self.is_always_published() || (self.serving && !self.terminating)
    }

    pub fn in_slice(&self) -> Option<Entry> {
        if !self.node_exists && !self.is_always_published() {
            return None;
        }
        let mut body = self.identity.clone();
        body.set("addresses", json!([self.address]));
        let conditions = json!({"ready": self.is_ready(), "serving": self.serving, "terminating": self.terminating});
        body.set("conditions", conditions);
        let distribution = if self.is_ready() { self.spec["trafficDistribution"].text() } else { "" };
        if let Some(zone) = &self.zone {
            body.set("zone", zone.as_str());
            if !distribution.is_empty() {
                body.field("hints").set("forZones", json!([{"name": zone}]));
            }
        }
        if distribution == "PreferSameNode" && self.node_exists {
            body.field("hints").set("forNodes", json!([{"name": self.identity["nodeName"]}]));
        }
        Some(Entry { ports: self.ports.clone().into(), body })
    }

    /// With whether it is ready. Endpoints cannot tell that a pod is terminating, and so leave it out.
    pub fn in_endpoints(&self) -> Option<(Entry, bool)> {
        let serves_a_port = !self.ports.is_empty() || self.spec["ports"].is_blank();
        let mut body = self.identity.clone();
        body.set("ip", self.address.to_string());
        (serves_a_port && (!self.terminating || self.is_always_published()))
            .then(|| (Entry { ports: self.ports.clone().into(), body }, self.is_ready()))
    }
}

/// A Service's port as a pod serves it; none if it goes by a name that the pod lacks.
fn resolve(port: &Value, pod: &Value) -> Option<Value> {
    let target = &port["targetPort"];
    let number = target.as_i64().or_else(|| {
        let sidecars = pod["initContainers"].items().iter().filter(|it| it["restartPolicy"] == "Always");
        let mut offered = pod["containers"].items().iter().chain(sidecars).flat_map(|it| it["ports"].items());
        offered.find(|own| own["name"] == *target && own["protocol"] == port["protocol"])?["containerPort"].as_i64()
    })?;
    let mut resolved = json!({"name": port["name"].text(), "port": number, "protocol": port["protocol"]});
    resolved.copy_field("appProtocol", port);
    Some(resolved)
}
