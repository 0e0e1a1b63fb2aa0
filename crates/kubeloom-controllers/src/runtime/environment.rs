//! A container's `envFrom` and `env`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::in_divisors;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::value::Value;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::{CONFIG_MAPS, NODES, SECRETS};
use kubeloom_store::Key;

use super::expand::{check_length, expand};
use super::{Launch, StartError};

/// The variables that a container declares. What refers to something absent is left out, since the kubelet starts no
/// container that lacks what is not optional.
pub fn declared(reader: &Reader, launch: &Launch<'_>) -> Result<BTreeMap<String, String>, StartError> {
    let (sources, mut variables, mut length) = (Sources { reader, launch }, BTreeMap::new(), 0);
    for from in launch.container["envFrom"].items() {
        let entries = [sources.data(CONFIG_MAPS, &from["configMapRef"]), sources.data(SECRETS, &from["secretRef"])];
        for (key, value) in entries.into_iter().flatten() {
            length += value.len();
            check_length(length)?;
            variables.insert(format!("{}{key}", from["prefix"].text()), value);
        }
    }
    for variable in launch.container["env"].items() {
        let value = match &variable["valueFrom"] {
            Value::Null => Some(expand(variable["value"].text(), &variables)?),
            from => sources.value(from),
        };
        length += value.as_ref().map_or(0, String::len);
        check_length(length)?;
        variables.extend(value.map(|value| (variable["name"].text().to_owned(), value)));
    }
    Ok(variables)
}

struct Sources<'a> {
    reader: &'a Reader,
    launch: &'a Launch<'a>,
}

impl Sources<'_> {
    fn value(&self, from: &Value) -> Option<String> {
        from.entries().find_map(|(kind, reference)| match kind {
            "configMapKeyRef" => self.data(CONFIG_MAPS, reference).remove(reference["key"].text()),
            "secretKeyRef" => self.data(SECRETS, reference).remove(reference["key"].text()),
            "fieldRef" => Some(self.field(reference["fieldPath"].text()).to_owned()),
            "resourceFieldRef" => self.resource(reference).map(|amount| amount.to_string()),
            _ => None,
        })
    }

    /// The entries of the ConfigMap or Secret that `reference` names.
    fn data(&self, resource: &str, reference: &Value) -> BTreeMap<String, String> {
        let object = self.reader.get(resource, &Key::new(self.launch.namespace(), reference["name"].text()));
        let read = |value: &str| match resource {
            SECRETS => String::from_utf8_lossy(&STANDARD.decode(value).unwrap_or_default()).into_owned(),
            _ => value.to_owned(),
        };
        let data = object.map(|object| object.at("data")).unwrap_or_default();
        data.entries().map(|(key, value)| (key.to_owned(), read(value.text()))).collect()
    }

    fn field(&self, path: &str) -> &str {
        let Launch { pod, host_ip, pod_ip, .. } = self.launch;
        match (path, path.strip_suffix("']").and_then(|path| path.split_once("['"))) {
            (_, Some((map, key))) => pod.at(map)[key].text(),
            ("status.hostIP" | "status.hostIPs", _) => host_ip,
            ("status.podIP" | "status.podIPs", _) => pod_ip,
            ("spec.host", _) => pod.at("spec.nodeName").text(),
            _ => pod.at(path).text(),
        }
    }

    /// A request or limit in units of the divisor, rounded up. With no limit, the node's room is the limit.
    fn resource(&self, reference: &Value) -> Option<u64> {
        let spec = &self.launch.pod["spec"];
        let mut containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
        let container = match reference["containerName"].text() {
            "" => self.launch.container,
            name => containers.find(|container| container["name"] == name)?,
        };
        let (bound, name) = reference["resource"].text().split_once('.')?;
        let mut amount = Quantity::of(&container["resources"][bound][name]);
        if amount.is_zero() && bound == "limits" {
            let node = self.reader.get(NODES, &Key::new("", spec["nodeName"].text()))?;
            amount = Quantity::of(&node.at("status.allocatable")[name]);
        }
        Some(in_divisors(reference, amount))
    }
}
