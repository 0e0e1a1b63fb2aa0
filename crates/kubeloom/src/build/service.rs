//! Services.

use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use kube::core::ObjectMeta;

use super::fields::{insert, push};
use super::kinds::parts;
use super::replicated::default_selector;
use super::{Buildable, Builder, HasSpec, Port};

const EXTERNAL_NAME: &str = "ExternalName";

/// A Service. By default it selects `app=NAME`, as the builder of a workload with the same name does unless that is
/// given another `app` label.
pub fn service(name: impl Into<String>) -> Builder<Service> {
    Builder::named(name)
}

impl Builder<Service> {
    /// Leads only to pods with this label, and not to those of the default selector.
    pub fn selecting(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with_spec(|spec| insert(&mut spec.selector, key, value.into()))
    }

    /// Leads a TCP port to the pods' `target`. Among several ports, which must have names, it is named as `tcp-80` is.
    pub fn port(self, port: u16, target: impl Into<Port>) -> Self {
        self.serving(None, "TCP", port, target.into())
    }

    /// Leads a TCP port with a name to the pods' `target`.
    pub fn named_port(self, name: impl Into<String>, port: u16, target: impl Into<Port>) -> Self {
        self.serving(Some(name.into()), "TCP", port, target.into())
    }

    /// Leads a UDP port to the pods' `target`.
    pub fn udp_port(self, port: u16, target: impl Into<Port>) -> Self {
        self.serving(None, "UDP", port, target.into())
    }

    /// Gives it no address of its own, so that its name resolves to those of its pods.
    pub fn headless(self) -> Self {
        self.with_spec(|spec| spec.cluster_ip = Some("None".into()))
    }

    /// Opens its ports on every node too.
    pub fn node_port(self) -> Self {
        self.with_spec(|spec| spec.type_ = Some("NodePort".into()))
    }

    /// Asks for a load balancer in front of it.
    pub fn load_balancer(self) -> Self {
        self.with_spec(|spec| spec.type_ = Some("LoadBalancer".into()))
    }

    /// Makes it another name for a host, with no pods.
    pub fn external_name(self, host: impl Into<String>) -> Self {
        self.with_spec(|spec| (spec.type_, spec.external_name) = (Some(EXTERNAL_NAME.into()), Some(host.into())))
    }

    fn serving(self, name: Option<String>, protocol: &str, port: u16, target: Port) -> Self {
        let (protocol, target_port) = (Some(protocol.into()), Some(target.0));
        let port = ServicePort { name, protocol, port: port.into(), target_port, ..Default::default() };
        self.with_spec(|spec| push(&mut spec.ports, port))
    }
}

parts!(Service, ServiceSpec);

impl Buildable for Service {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }

    fn finish(&mut self) {
        let by_name = default_selector(&self.metadata);
        let spec = self.own_spec();
        if spec.type_.as_deref() != Some(EXTERNAL_NAME) {
            spec.selector.get_or_insert(by_name);
        }
        for port in spec.ports.iter_mut().filter(|ports| ports.len() > 1).flatten() {
            let protocol = port.protocol.as_deref().unwrap_or("TCP").to_lowercase();
            port.name.get_or_insert_with(|| format!("{protocol}-{}", port.port));
        }
    }
}
