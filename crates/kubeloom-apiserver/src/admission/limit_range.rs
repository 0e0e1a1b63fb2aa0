//! A namespace's LimitRanges give containers their default resources, and bound those of pods and PVCs.

use async_trait::async_trait;
use kubeloom_api::go::aggregate;
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::{Amounts, totals};
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{LIMIT_RANGES, PODS, PVCS};

use super::{Attributes, Plugin, sized_containers};

const ANNOTATION: &str = "kubernetes.io/limit-ranger";

pub struct LimitRanger;

#[async_trait]
impl Plugin for LimitRanger {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        match attributes.subresource {
            "" => attributes.creates(PODS) || attributes.writes(PVCS),
            part => part == "resize" && attributes.writes(PODS),
        }
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        if attributes.creates(PODS) {
            set_defaults(object, attributes);
        }
        Ok(())
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        check(object, attributes)
    }
}

/// Fills in what the containers of a new pod leave out, and notes that in an annotation.
fn set_defaults(pod: &mut Value, attributes: &Attributes<'_>) {
    for range in ranges(attributes) {
        let Some(item) = range.items().iter().find(|item| item["type"] == "Container") else { continue };
        let mut notes = Vec::new();
        for (list, role) in [("containers", "container"), ("initContainers", "init container")] {
            for container in pod.field("spec").get_mut(list).into_iter().flat_map(Value::items_mut) {
                for (defaults, list, noun) in
                    [("defaultRequest", "requests", "request"), ("default", "limits", "limit")]
                {
                    let filled = fill(container.field("resources"), list, &item[defaults]).join(", ");
                    if !filled.is_empty() {
                        notes.push(format!("{filled} {noun} for {role} {}", container["name"].text()));
                    }
                }
            }
        }
        if !notes.is_empty() {
            let note = format!("LimitRanger plugin set: {}", notes.join("; "));
            pod.field("metadata").field("annotations").set(ANNOTATION, note);
        }
    }
}

/// Gives the names that it added to `list`.
fn fill<'a>(resources: &mut Value, list: &str, defaults: &'a Value) -> Vec<&'a str> {
    let absent: Vec<_> =
        defaults.entries().map(|(name, _)| name).filter(|name| resources[list][name].is_null()).collect();
    absent.iter().for_each(|name| resources.field(list).copy_field(name, defaults));
    absent
}

/// Refuses a pod or a PVC with every fault that the first range to object finds in it.
fn check(object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    if !object["metadata"]["deletionTimestamp"].is_null() {
        return Ok(());
    }
    for range in ranges(attributes) {
        let mut faults = Vec::new();
        for fault in
            range.items().iter().flat_map(|item| faults_under(item, &attributes.resource.stored_as, &object["spec"]))
        {
            if !faults.contains(&fault) {
                faults.push(fault);
            }
        }
        if !faults.is_empty() {
            return Err(attributes.forbidden(object, aggregate(&faults)));
        }
    }
    Ok(())
}

/// The `limits` of each range in the namespace.
fn ranges(attributes: &Attributes<'_>) -> impl Iterator<Item = Value> {
    attributes.store.list(LIMIT_RANGES, attributes.namespace).into_iter().map(|range| range.at("spec.limits"))
}

fn faults_under(item: &Value, resource: &str, spec: &Value) -> Vec<String> {
    let kind = item["type"].text();
    let demands = match (resource, kind) {
        (PODS, "Container") => {
            sized_containers(spec).map(|container| Demand::of(kind, &container["resources"])).collect()
        }
        (PODS, "Pod") => {
            vec![Demand { kind, requests: totals(spec, "requests"), limits: Some(totals(spec, "limits")) }]
        }
        (PVCS, "PersistentVolumeClaim") => vec![Demand { limits: None, ..Demand::of(kind, &spec["resources"]) }],
        _ => Vec::new(),
    };
    let mut faults = Vec::new();
    for demand in demands {
        faults.extend(amounts(&item["min"]).into_iter().filter_map(|(name, min)| demand.below(name, min)));
        faults.extend(amounts(&item["max"]).into_iter().filter_map(|(name, max)| demand.above(name, max)));
        let ratios = amounts(&item["maxLimitRequestRatio"]).into_iter();
        faults.extend(ratios.filter_map(|(name, ratio)| demand.wider_than(name, ratio)));
    }
    faults
}

fn amounts(list: &Value) -> Amounts<'_> {
    list.entries().map(|(name, amount)| (name, Quantity::of(amount))).collect()
}

/// What one container, pod or PVC asks for.
struct Demand<'a> {
    kind: &'a str,
    requests: Amounts<'a>,
    /// None for a PVC, which is judged by its requests alone.
    limits: Option<Amounts<'a>>,
}

impl<'a> Demand<'a> {
    fn of(kind: &'a str, resources: &'a Value) -> Self {
        Self { kind, requests: amounts(&resources["requests"]), limits: Some(amounts(&resources["limits"])) }
    }

    fn request(&self, name: &str) -> (&'static str, Option<Quantity>) {
        ("request", self.requests.get(name).copied())
    }

    fn limit(&self, name: &str) -> (&'static str, Option<Quantity>) {
        ("limit", self.limits.as_ref().and_then(|limits| limits.get(name).copied()))
    }

    fn below(&self, name: &str, min: Quantity) -> Option<String> {
        let breach = breach([self.request(name), self.limit(name)], |amount| amount < min)?;
        Some(format!("minimum {name} usage per {} is {min}{breach}", self.kind))
    }

    fn above(&self, name: &str, max: Quantity) -> Option<String> {
        let required = if self.limits.is_some() { self.limit(name) } else { self.request(name) };
        let breach = breach([required, self.request(name)], |amount| amount > max)?;
        Some(format!("maximum {name} usage per {} is {max}{breach}", self.kind))
    }

    fn wider_than(&self, name: &str, ratio: Quantity) -> Option<String> {
        self.limits.as_ref()?;
        let given = |(noun, amount): (&str, Option<Quantity>)| match amount {
            Some(amount) if !amount.is_zero() => Ok(amount.millis() as f64),
            _ => Err(format!("no {noun} is specified or {noun} is 0")),
        };
        let breach = match given(self.request(name)).and_then(|request| Ok(given(self.limit(name))? / request)) {
            Ok(own) if own * 1000.0 <= ratio.millis() as f64 => return None,
            Ok(own) => format!("provided ratio is {own:.6}"),
            Err(absence) => absence,
        };
        Some(format!("{name} max limit to request ratio per {} is {ratio}, but {breach}", self.kind))
    }
}

/// How the message ends if the first of `amounts` is absent, or if either is out of bounds.
fn breach(amounts: [(&str, Option<Quantity>); 2], is_out: impl Fn(Quantity) -> bool) -> Option<String> {
    if let [(noun, None), _] = amounts {
        return Some(format!(".  No {noun} is specified"));
    }
    let (noun, amount) = amounts.into_iter().find(|(_, amount)| amount.is_some_and(&is_out))?;
    Some(format!(", but {noun} is {}", amount?))
}
