//! What a pod asks for as a whole. The scheduler, the kubelet, quota, validation and `describe node` must agree on it.
//!
//! The totals take a pod's `spec`.
//!
//! ```
//! let spec = serde_json::json!({
//!     "initContainers": [{"resources": {"requests": {"cpu": "2"}}}],
//!     "containers": [{"resources": {"requests": {"cpu": "1"}}}],
//!     "overhead": {"cpu": "250m"},
//! });
//! assert_eq!(kubeloom_api::pod::requests(&spec)["cpu"].to_string(), "2250m");
//! ```

use std::collections::BTreeMap;

use crate::json::ValueExt;
use crate::quantity::Quantity;

/// An amount for each resource that is named.
pub type Amounts<'a> = BTreeMap<&'a str, Quantity>;

/// Whether an init container keeps running beside the others.
pub fn is_sidecar(container: &impl ValueExt) -> bool {
    container["restartPolicy"].text() == "Always"
}

/// The most of a resource that the containers name in `list`, which is `requests` or `limits`, at any one time; none if
/// none names it. Sidecars run on, and other init containers run one by one.
pub fn total<V: ValueExt>(spec: &V, list: &str, name: &str) -> Option<Quantity> {
    // A sum takes the notation of its first term, so the terms are in upstream's order.
    let amount = |container: &V| container["resources"][list].lookup(name).map(Quantity::of);
    let mut running = spec["containers"].items().iter().filter_map(amount).reduce(|sum, amount| sum + amount);
    let (mut sidecars, mut peak) = (Quantity::default(), None);
    for container in spec["initContainers"].items() {
        let Some(amount) = amount(container) else { continue };
        if is_sidecar(container) {
            running = Some(running.unwrap_or_default() + amount);
            sidecars += amount;
        } else {
            peak = Some(amount + sidecars).max(peak);
        }
    }
    peak.max(running)
}

/// The pod's `requests` or `limits` without its overhead: its own where it has them, and else its containers'
/// [`total`].
pub fn totals<'a>(spec: &'a impl ValueExt, list: &str) -> Amounts<'a> {
    let mut totals = Amounts::new();
    for container in spec["initContainers"].items().iter().chain(spec["containers"].items()) {
        for (name, _) in container["resources"][list].entries() {
            totals.entry(name).or_insert_with(|| total(spec, list, name).unwrap_or_default());
        }
    }
    totals.extend(amounts(&spec["resources"][list]));
    totals
}

/// What the pod takes of a node or a quota: the [`totals`] of its requests, and its overhead.
pub fn requests(spec: &impl ValueExt) -> Amounts<'_> {
    let mut requests = totals(spec, "requests");
    amounts(&spec["overhead"]).for_each(|(name, overhead)| *requests.entry(name).or_default() += overhead);
    requests
}

/// The [`totals`] of the pod's limits, and its overhead. What has no limit gets none from that.
pub fn limits(spec: &impl ValueExt) -> Amounts<'_> {
    let mut limits = totals(spec, "limits");
    for (name, limit) in limits.iter_mut().filter(|(_, limit)| !limit.is_zero()) {
        *limit += Quantity::of(&spec["overhead"][*name]);
    }
    limits
}

/// What a variable's `resourceFieldRef` makes of this amount of its resource: units of its divisor, rounded up.
pub fn in_divisors(reference: &impl ValueExt, amount: Quantity) -> u64 {
    let measure = if reference["resource"].text().ends_with(".cpu") { Quantity::millis } else { Quantity::units };
    let divisor = Some(Quantity::of(&reference["divisor"])).filter(|it| !it.is_zero()).unwrap_or(Quantity::from_int(1));
    measure(amount).unsigned_abs().div_ceil(measure(divisor).unsigned_abs().max(1))
}

fn amounts(list: &impl ValueExt) -> impl Iterator<Item = (&str, Quantity)> {
    list.entries().map(|(name, amount)| (name, Quantity::of(amount)))
}

/// Whether a pod, the whole object, has succeeded or failed.
pub fn has_ended(pod: &impl ValueExt) -> bool {
    matches!(pod.at("status.phase").text(), "Succeeded" | "Failed")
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
            (json!({"containers": [{}], "overhead": {"cpu": "5m"}}), 5),
        ];
        for (spec, millis) in cases {
            assert_eq!(requests(&spec)["cpu"].millis(), millis, "{spec}");
        }
    }

    #[test]
    fn overhead_makes_no_limit() {
        let spec = json!({
            "containers": [{"resources": {"limits": {"cpu": "1", "memory": "0"}}}],
            "overhead": {"cpu": "5m", "memory": "1Mi", "ephemeral-storage": "1Mi"},
        });
        let limits = Vec::from_iter(limits(&spec).into_iter().map(|(name, limit)| format!("{name}={limit}")));
        assert_eq!(limits, ["cpu=1005m", "memory=0"]);
        assert_eq!(total(&spec, "requests", "cpu"), None);
    }
}
