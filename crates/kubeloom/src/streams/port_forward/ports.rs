//! The TCP ports of pods and Services.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::{Error, ErrorKind, Object, Result};

impl Object {
    /// The number of a pod's or a Service's port, which is given by its name or its number. A port that is declared for
    /// another protocol than TCP alone is [`Invalid`](ErrorKind::Invalid). A number need not be declared.
    pub fn tcp_port(&self, port: &str) -> Result<u16> {
        let field = if self.kind() == "Service" { "port" } else { "containerPort" };
        let named = || ports(self).find(|it| it["name"] == port).and_then(|it| number(&it[field]));
        let Some(found) = port.parse().ok().filter(|number| *number != 0).or_else(named) else {
            let names: Vec<_> = ports(self).filter_map(|it| it["name"].as_str()).collect();
            let hint = format!("give a number from 1 to 65535, or a name out of [{}]", names.join(", "));
            return Err(invalid(self, &format!("has no port {port:?}")).with_hint(hint));
        };
        let declared = || ports(self).filter(|it| it[field] == found);
        match declared().next() {
            Some(other) if !declared().any(is_tcp) => {
                let why = format!("has the port {port} for {}", other["protocol"].text());
                Err(invalid(self, &why).with_hint("only TCP can be forwarded"))
            }
            _ => Ok(found),
        }
    }

    /// The port of `pod` to which this Service leads its TCP port `port`. A headless one leads it to the same number.
    pub fn target_port(&self, port: u16, pod: &Object) -> Result<u16> {
        let target = target_of(self, port)?;
        number_in(pod, target).ok_or_else(|| invalid(pod, &format!("lacks the Service's targetPort {target}")))
    }
}

/// A number, or the name of a container's port.
pub(super) fn target_of(service: &Object, port: u16) -> Result<&Value> {
    let tcp = || ports(service).filter(|it| is_tcp(it));
    // The clients of a headless Service reach the pod itself, at the port that they ask for.
    let field = if service.at("spec.clusterIP") == "None" { "port" } else { "targetPort" };
    tcp().find(|it| it["port"] == port).map(|it| &it[field]).ok_or_else(|| {
        let numbers: Vec<_> = tcp().map(|it| it["port"].to_string()).collect();
        invalid(service, &format!("has no TCP port {port}")).with_hint(format!("it has [{}]", numbers.join(", ")))
    })
}

pub(super) fn number_in(pod: &Object, target: &Value) -> Option<u16> {
    match target {
        Value::String(_) => number(&ports(pod).find(|it| it["name"] == *target && is_tcp(it))?["containerPort"]),
        _ => number(target),
    }
}

/// Those of a Service, or of a pod's containers and sidecars.
fn ports(object: &Object) -> impl Iterator<Item = &Value> {
    let sidecars = object.at("spec.initContainers").items().iter().filter(|it| it["restartPolicy"] == "Always");
    let containers = object.at("spec.containers").items().iter().chain(sidecars);
    containers.chain([&object["spec"]]).flat_map(|it| it["ports"].items())
}

fn number(port: &Value) -> Option<u16> {
    port.as_u64()?.try_into().ok()
}

fn is_tcp(port: &Value) -> bool {
    port["protocol"] == "TCP"
}

fn invalid(object: &Object, why: &str) -> Error {
    Error::new(ErrorKind::Invalid, format!("{} {:?} {why}", object.kind(), object.name()))
}
