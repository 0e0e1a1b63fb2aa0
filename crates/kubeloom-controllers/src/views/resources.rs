//! Amounts of CPU, memory and whatever else a node has.

use std::collections::BTreeMap;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use serde::Deserialize;
use serde_json::Value;

/// Thousandths of a core for `cpu`, and whole units of the rest. Wide enough that no sum overflows.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "Value")]
pub struct Resources(BTreeMap<CompactString, i128>);

impl From<Value> for Resources {
    fn from(list: Value) -> Self {
        Self::of(&list)
    }
}

impl Resources {
    fn of(list: &Value) -> Self {
        let amount = |name, quantity: Quantity| if name == "cpu" { quantity.millis() } else { quantity.units() };
        Self(list.entries().map(|(name, value)| (name.into(), amount(name, Quantity::of(value)).into())).collect())
    }

    /// The most that a pod needs at any one time, and one of the node's places for pods.
    pub fn requested_by(spec: &Value) -> Self {
        let requests = |holder: &Value| Self::of(&holder["resources"]["requests"]);
        let (mut running, mut peak) = (Self::default(), Self::default());
        for container in spec["initContainers"].items() {
            let mut during = requests(container);
            during.add(&running);
            peak.raise_to(&during);
            if container["restartPolicy"] == "Always" {
                running = during;
            }
        }
        spec["containers"].items().iter().for_each(|container| running.add(&requests(container)));
        peak.raise_to(&running);
        // What the pod asks for as a whole replaces its containers' sum.
        peak.0.extend(requests(spec).0);
        peak.add(&Self::of(&spec["overhead"]));
        peak.0.insert("pods".into(), 1);
        peak
    }

    pub fn get(&self, name: &str) -> i128 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// The amounts that are more than nothing.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i128)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount)).filter(|(_, amount)| *amount > 0)
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, |own, other| own + other);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, |own, other| own - other);
    }

    fn raise_to(&mut self, other: &Self) {
        self.combine(other, i128::max);
    }

    fn combine(&mut self, other: &Self, operation: fn(i128, i128) -> i128) {
        for (name, amount) in other.iter() {
            let own = self.0.entry(name.into()).or_default();
            *own = operation(*own, amount);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_requests_its_peak() {
        let cpu = |amount: &str| json!({"resources": {"requests": {"cpu": amount}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "1"}}});
        let cases = [
            (json!({"containers": [cpu("100m"), cpu("1")]}), 1100),
            (json!({"initContainers": [cpu("2"), cpu("3")], "containers": [cpu("1")]}), 3000),
            (json!({"initContainers": [sidecar, cpu("3")], "containers": [cpu("1")]}), 4000),
            (json!({"initContainers": [cpu("3"), sidecar], "containers": [cpu("1")]}), 3000),
            (json!({"initContainers": [sidecar], "containers": [cpu("1")], "overhead": {"cpu": "5m"}}), 2005),
            (json!({"containers": [cpu("1")], "resources": {"requests": {"cpu": "4"}}}), 4000),
        ];
        for (spec, millis) in cases {
            assert_eq!(Resources::requested_by(&spec).get("cpu"), millis, "{spec}");
        }
    }
}
