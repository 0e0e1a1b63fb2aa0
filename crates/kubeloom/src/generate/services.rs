//! Services from a few words.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_subdomain, port_name};
use serde_json::{Value, json};

use super::{invalid, object};
use crate::{Object, Result};

/// How a [`service`] is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServiceType<'a> {
    /// At an address within the cluster: this one, or else the server's choice.
    ClusterIp(Option<&'a str>),
    /// At the addresses of its pods.
    Headless,
    /// At a port of every node too: this one, or else the server's choice.
    NodePort(Option<i32>),
    /// Through a load balancer too.
    LoadBalancer,
    /// As another name for this host.
    ExternalName(&'a str),
}

/// A Service that has and selects the label `app=NAME`. Each of `tcp` is `PORT[:TARGET]`, and it needs one unless it is
/// headless or an external name.
pub fn service(name: &str, service_type: ServiceType, tcp: &[String]) -> Result<Object> {
    let (mut spec, node_port) = match service_type {
        ServiceType::ClusterIp(address) => (json!({"type": "ClusterIP", "clusterIP": address}), None),
        ServiceType::Headless => (json!({"type": "ClusterIP", "clusterIP": "None"}), None),
        ServiceType::NodePort(port) => (json!({"type": "NodePort"}), port),
        ServiceType::LoadBalancer => (json!({"type": "LoadBalancer"}), None),
        ServiceType::ExternalName(host) => match dns_subdomain(host).first() {
            Some(fault) => return Err(invalid(format!("{host:?} cannot be an external name: {fault}"))),
            None => (json!({"type": "ExternalName", "externalName": host}), None),
        },
    };
    if tcp.is_empty() && !matches!(service_type, ServiceType::Headless | ServiceType::ExternalName(_)) {
        return Err(invalid("a Service of this type needs a TCP port").with_hint("give one as PORT[:TARGET]"));
    }
    let labels = json!({"app": name});
    spec.set("ports", tcp.iter().map(|text| tcp_port(text, node_port)).collect::<Result<Value>>()?);
    spec.set("selector", labels.clone());
    Ok(object("v1", "Service", name, json!({"metadata": {"labels": labels}, "spec": spec})))
}

fn tcp_port(text: &str, node_port: Option<i32>) -> Result<Value> {
    let refusal = || {
        invalid(format!("{text:?} is not PORT[:TARGET]"))
            .with_hint("a port is a number up to 65535, and a target may also be the name of a container's port")
    };
    let mut parts = text.split(':');
    let port: u16 = parts.next().and_then(|port| port.parse().ok()).ok_or_else(refusal)?;
    let target = match parts.next().map(|target| (target, target.parse::<u16>())) {
        None => json!(port),
        Some((_, Ok(number @ 1..))) => json!(number),
        Some((name, _)) if port_name(name).is_empty() => json!(name),
        Some(_) => return Err(refusal()),
    };
    let name = text.replace(':', "-");
    Ok(json!({"name": name, "protocol": "TCP", "port": port, "targetPort": target, "nodePort": node_port}))
}
