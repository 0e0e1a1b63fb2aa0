//! Where a pod can be reached.

use std::net::Ipv4Addr;

use compact_str::CompactString;
use serde::Deserialize;

/// Parsed only for the pods behind a Service, so the others do not pay for it in their cached view.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PodNetwork {
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    hostname: Option<CompactString>,
    subdomain: CompactString,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    restart_policy: CompactString,
    ports: Vec<ContainerPort>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerPort {
    name: CompactString,
    container_port: i64,
    protocol: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    #[serde(rename = "podIP")]
    pod_ip: CompactString,
    #[serde(rename = "podIPs")]
    pod_ips: Vec<PodIp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodIp {
    ip: CompactString,
}

impl PodNetwork {
    pub fn address(&self) -> Option<Ipv4Addr> {
        let Status { pod_ip, pod_ips } = &self.status;
        pod_ips.iter().map(|entry| &entry.ip).chain([pod_ip]).find_map(|ip| ip.parse().ok())
    }

    /// Its hostname, if it has `service` as its subdomain.
    pub fn hostname_under(&self, service: &str) -> Option<&str> {
        self.spec.hostname.as_deref().filter(|_| self.spec.subdomain == service)
    }

    /// The number of a port of one of its containers or sidecars.
    pub fn port_named(&self, name: &str, protocol: &str) -> Option<i64> {
        let sidecars = self.spec.init_containers.iter().filter(|container| container.restart_policy == "Always");
        let mut ports = self.spec.containers.iter().chain(sidecars).flat_map(|container| &container.ports);
        ports.find(|port| port.name == name && port.protocol == protocol).map(|port| port.container_port)
    }
}
