//! Requests and limits, and the class of service that follows from them.

use std::collections::{BTreeSet, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, qualified_name};
use kubeloom_api::pod::total;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use crate::Field;

/// The resources that decide the class of service, and that can be resized.
pub const COMPUTE: [&str; 2] = ["cpu", "memory"];

/// Whether a resource is huge pages of some size, such as `hugepages-2Mi`.
pub fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

/// Whether a resource is a vendor's, such as `example.com/gpu`.
pub fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

/// The `status.qosClass` of a pod with this `spec`.
pub fn qos_class(spec: &Value) -> &'static str {
    let amount =
        |resources: &Value, list: &str, name: &str| Quantity::of(&resources[list][name]).max(Quantity::default());
    let amounts = |resources: &Value| {
        COMPUTE.map(|name| (amount(resources, "requests", name), amount(resources, "limits", name)))
    };
    let own = &spec["resources"];
    let pairs: Vec<_> = if own.is_null() {
        let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
        containers.flat_map(|container| amounts(&container["resources"])).collect()
    } else {
        amounts(own).into()
    };
    if pairs.iter().all(|(request, limit)| request.is_zero() && limit.is_zero()) {
        "BestEffort"
    } else if pairs.iter().all(|(request, limit)| request == limit && !limit.is_zero()) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

/// A container's `resources`.
pub fn validate(resources: Field<'_>, spec: &Value) {
    requirements(resources, container_resource);
    claims(resources.at("claims"), &spec["resourceClaims"]);
}

pub fn validate_overhead(overhead: Field<'_>) {
    amounts(overhead.at("limits").holding(overhead.value), container_resource);
    huge_pages_need_compute(overhead, overhead.entries().map(|(name, _)| name));
}

/// The `resources` that a pod's containers share.
pub fn validate_pod_level(spec: Field<'_>) {
    let Some(resources) = spec.given("resources") else { return };
    if spec["os"]["name"] == "windows" {
        return resources.forbidden("may not be set for a windows pod");
    }
    resources.at("claims").absent("claims may not be set for Resources at pod-level");
    requirements(resources, pod_resource);
    for (name, request) in resources.at("requests").each_entry() {
        if let Some(needed) = total(spec.value, "requests", name).filter(|needed| *needed > Quantity::of(request.value))
        {
            request.invalid(format_args!("must be greater than or equal to aggregate container requests of {needed}"));
        }
    }
    for container in resources.at("containers").holding(&spec.value["containers"]).each() {
        for (name, limit) in container["resources"]["limits"].entries() {
            let shared = resources["limits"].get(name).map(Quantity::of);
            if let Some(shared) = shared.filter(|shared| Quantity::of(limit) > *shared) {
                let why = format!("must be less than or equal to pod limits of {shared}");
                container.key(name).at("limits").holding(limit).invalid(why);
            }
        }
    }
}

fn requirements(resources: Field<'_>, check_name: fn(Field<'_>, &str)) {
    let (limits, requests) = (resources.at("limits"), resources.at("requests"));
    amounts(limits, check_name);
    amounts(requests, check_name);
    for (name, request) in requests.entries() {
        let is_exact = is_extended(name) || is_huge_pages(name);
        let refuse = |relation: &str, limit: Quantity| {
            requests.holding(request).invalid(format_args!("must be {relation} {name} limit of {limit}"));
        };
        match limits.get(name).map(Quantity::of) {
            None if is_exact => limits.missing("Limit must be set for non overcommitable resources"),
            Some(limit) if is_exact && Quantity::of(request) != limit => refuse("equal to", limit),
            Some(limit) if Quantity::of(request) > limit => refuse("less than or equal to", limit),
            _ => {}
        }
    }
    huge_pages_need_compute(resources, limits.entries().chain(requests.entries()).map(|(name, _)| name));
}

fn huge_pages_need_compute<'a>(resources: Field<'_>, names: impl Iterator<Item = &'a str>) {
    let (has_pages, has_compute) = names.fold((false, false), |(pages, compute), name| {
        (pages || is_huge_pages(name), compute || COMPUTE.contains(&name))
    });
    if has_pages && !has_compute {
        resources.forbidden("HugePages require cpu or memory");
    }
}

fn amounts(list: Field<'_>, check_name: fn(Field<'_>, &str)) {
    for (name, field) in list.each_entry() {
        check_name(field, name);
        field.non_negative_quantity();
        if is_extended(name) && Quantity::of(field.value).millis() % 1000 != 0 {
            field.invalid("must be an integer");
        }
        if let Some(size) = name.strip_prefix("hugepages-") {
            let size = size.parse().map_or(0, Quantity::units);
            if size <= 0 || Quantity::of(field.value).units() % size != 0 {
                field.invalid(format_args!("{} is not positive integer multiple of {name}", field.text()));
            }
        }
    }
}

/// Checks the name of a resource that a container can ask for.
pub fn container_resource(field: Field<'_>, name: &str) {
    if matches!(name, "cpu" | "memory" | "ephemeral-storage") {
        return;
    }
    field.format_of(name, qualified_name);
    if !name.contains('/') && !is_huge_pages(name) {
        if qualified_name(name).is_empty() && name != "storage" {
            field.invalid_as(name, "must be a standard resource type or fully qualified");
        }
        field.invalid_as(name, "must be a standard resource for containers");
    } else if is_extended(name) && name.starts_with("requests.") {
        field.invalid_as(name, "doesn't follow extended resource name standard");
    }
}

fn pod_resource(field: Field<'_>, name: &str) {
    if !COMPUTE.contains(&name) && !is_huge_pages(name) {
        field.holding(&name.into()).unsupported(&["cpu", "hugepages-", "memory"]);
    }
}

fn claims(claims: Field<'_>, declared: &Value) {
    if claims.is_blank() {
        return;
    }
    let declared: BTreeSet<_> = declared.items().iter().map(|claim| claim["name"].text()).collect();
    let mut seen = HashSet::new();
    for claim in claims.each() {
        let (name, request) = (claim.holding(&claim.value["name"]), claim.value["request"].text());
        if !name.required() {
            continue;
        }
        claim.at("request").format_if_set(dns_label);
        if seen.contains(&(name.text(), "")) || !seen.insert((name.text(), request)) {
            let repeated = if seen.contains(&(name.text(), "")) {
                name.text().to_owned()
            } else {
                format!("{}/{request}", name.text())
            };
            claim.holding(&repeated.into()).duplicate();
        }
        if !declared.contains(name.text()) {
            let names = Vec::from_iter(declared.iter().copied()).join(", ");
            let ending = if declared.is_empty() { " which is empty".to_owned() } else { format!(": {names}") };
            let why = format!("must be one of the names in pod.spec.resourceClaims{ending}");
            name.report(Problem::NotFound(name.value.to_string()), why);
        }
    }
}
