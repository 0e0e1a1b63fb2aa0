//! A Service in front of an object's pods.

use std::collections::{BTreeMap, HashMap};

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{distinct, invalid, number_or_name, object};
use crate::{Error, ErrorKind, Object, Result};

const MAX_NAME: usize = 63;

/// What a Service is to have in place of what it would take from the object that it exposes. Each may stay empty.
///
/// ```
/// use kubeloom::generate::{self, Exposure};
///
/// let web = generate::deployment("web", &["web:1".into()], 2, Some(8080), &[]);
/// let service = Exposure::default().of(&web)?;
/// assert_eq!(service["spec"]["selector"]["app"], "web");
/// assert_eq!(service["spec"]["ports"][0]["port"], 8080);
/// # Ok::<(), kubeloom::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exposure {
    /// The object's name by default.
    pub name: String,
    /// The object's own labels by default.
    pub labels: BTreeMap<String, String>,
    /// By default the object's selector, or a pod's labels.
    pub selector: BTreeMap<String, String>,
    /// All that the object declares by default.
    pub ports: Vec<i32>,
    /// The protocol of every port. By default it is each that the object declares for that number, or else TCP.
    pub protocol: String,
    /// The number or the name to which every port leads; its own number by default.
    pub target_port: String,
    /// Such as `NodePort`.
    pub service_type: String,
    /// Its address, or `None` for a headless Service, which needs no port.
    pub cluster_ip: String,
    /// An address outside the cluster that leads to it.
    pub external_ip: String,
    /// The address to ask for, if its type is `LoadBalancer`.
    pub load_balancer_ip: String,
    /// `None` or `ClientIP`.
    pub session_affinity: String,
}

impl Exposure {
    /// The Service for a pod, a Deployment, a ReplicaSet, a ReplicationController or another Service.
    pub fn of(&self, exposed: &Object) -> Result<Object> {
        let subject = format!("{} {:?}", exposed.kind(), exposed.name());
        let template = exposed.at("spec.template.spec");
        let (selector, declared) = match (exposed.api_version(), exposed.kind()) {
            ("v1", "Pod") => (exposed.at("metadata.labels"), container_ports(&exposed["spec"])),
            ("v1", "Service") => (exposed.at("spec.selector"), ports_in(&exposed["spec"], "port").collect()),
            ("v1", "ReplicationController") => (exposed.at("spec.selector"), container_ports(template)),
            ("apps/v1", "Deployment" | "ReplicaSet") => {
                (only_labels(exposed.at("spec.selector")), container_ports(template))
            }
            _ => {
                return Err(Error::new(ErrorKind::Unsupported, format!("{subject} cannot be exposed"))
                    .with_hint("a pod, a Deployment, a ReplicaSet, a ReplicationController or a Service can"));
            }
        };
        let (selector, ports) = (given_or(&self.selector, selector), self.ports(&declared));
        if selector.is_blank() {
            return Err(invalid(format!("{subject} has no labels that a Service could select its pods by"))
                .with_hint("give a selector; a Service cannot take over matchExpressions"));
        }
        if ports.is_empty() && self.cluster_ip != "None" {
            return Err(invalid(format!("{subject} declares no port")).with_hint("give the port to serve on"));
        }
        let name = match self.name.as_str() {
            "" => exposed.name().chars().take(MAX_NAME).collect(),
            name => name.to_owned(),
        };
        if name.is_empty() {
            return Err(invalid(format!("the {} has no name", exposed.kind())).with_hint("give the Service one"));
        }
        let metadata = json!({"labels": given_or(&self.labels, exposed.at("metadata.labels"))});
        Ok(object("v1", "Service", &name, json!({"metadata": metadata, "spec": self.spec(selector, ports)?})))
    }

    fn spec(&self, selector: Value, ports: Vec<Value>) -> Result<Value> {
        if !matches!(self.session_affinity.as_str(), "" | "None" | "ClientIP") {
            return Err(invalid(format!("a session affinity is None or ClientIP, not {:?}", self.session_affinity)));
        }
        Ok(json!({
            "selector": selector,
            "ports": ports,
            "type": self.service_type,
            "clusterIP": self.cluster_ip,
            "externalIPs": (!self.external_ip.is_empty()).then_some([&self.external_ip]),
            "loadBalancerIP": (self.service_type == "LoadBalancer").then_some(&self.load_balancer_ip),
            "sessionAffinity": self.session_affinity,
        }))
    }

    /// Several ports need names. They are numbered, and told apart by protocol where they share a number.
    fn ports(&self, declared: &[(i64, &str)]) -> Vec<Value> {
        let mut protocols_of = HashMap::<_, Vec<_>>::new();
        declared.iter().for_each(|&(number, protocol)| protocols_of.entry(number).or_default().push(protocol));
        let numbers = match self.ports.as_slice() {
            [] => distinct(declared.iter().map(|&(number, _)| number)),
            given => given.iter().copied().map(i64::from).collect(),
        };
        let mut ports = Vec::new();
        for (place, &number) in (1..).zip(&numbers) {
            let protocols = match self.protocol.as_str() {
                "" => protocols_of.get(&number).cloned().unwrap_or_else(|| vec!["TCP"]),
                given => vec![given],
            };
            let target = if self.target_port.is_empty() { number.into() } else { number_or_name(&self.target_port) };
            for protocol in &protocols {
                let name = match (numbers.len(), protocols.len()) {
                    (1, 1) => String::new(),
                    (_, 1) => format!("port-{place}"),
                    _ => format!("port-{place}-{}", protocol.to_lowercase()),
                };
                ports.push(json!({"name": name, "protocol": protocol, "port": number, "targetPort": target}));
            }
        }
        ports
    }
}

fn given_or(given: &BTreeMap<String, String>, own: &Value) -> Value {
    if given.is_empty() { own.clone() } else { json!(given) }
}

/// Without its expressions, a selector would lead to more pods than the workload's own.
fn only_labels(selector: &Value) -> &Value {
    if selector["matchExpressions"].is_blank() { &selector["matchLabels"] } else { &Value::Null }
}

fn container_ports(pod_spec: &Value) -> Vec<(i64, &str)> {
    pod_spec["containers"].items().iter().flat_map(|container| ports_in(container, "containerPort")).collect()
}

/// The number and the protocol of each of its `ports`.
fn ports_in<'a>(holder: &'a Value, number: &str) -> impl Iterator<Item = (i64, &'a str)> {
    let protocol = |port: &'a Value| port["protocol"].as_str().filter(|it| !it.is_empty()).unwrap_or("TCP");
    holder["ports"].items().iter().map(move |port| (port[number].int(), protocol(port)))
}
