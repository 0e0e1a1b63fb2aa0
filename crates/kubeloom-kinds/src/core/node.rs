//! Node.

use std::collections::{BTreeSet, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{label_value, qualified_name};
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use crate::formats::{cidr, parse_cidr};
use crate::pod::resources::is_extended;
use crate::strategy::{Write, at_own_paths};
use crate::table::or;
use crate::{Column, Field, Strategy, Traits};

pub struct Node;

impl Strategy for Node {
    fn traits(&self) -> Traits {
        Traits { status_on_create: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        // Where the older field and the list disagree, the older one counts.
        match (spec["podCIDR"].clone(), spec["podCIDRs"][0].clone()) {
            (single, first) if single == first => {}
            (Value::Null, first) => spec.set("podCIDR", first),
            (single, _) => spec.set("podCIDRs", vec![single]),
        }
        let status = object.field("status");
        if status["allocatable"].is_null() && !status["capacity"].is_null() {
            status.set("allocatable", status["capacity"].clone());
        }
        for list in ["capacity", "allocatable"] {
            for amount in status.get_mut(list).and_then(Value::as_object_mut).into_iter().flat_map(|m| m.values_mut()) {
                *amount = Quantity::of(amount).round_up_to_milli().to_string().into();
            }
        }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let spec = object.at("spec");
        // Upstream reports them under this path.
        taints(object.at("metadata.taints").holding(&spec["taints"]));
        resources(object.at("status"));
        pod_ranges(spec.at("podCIDRs"));
        if !spec["externalID"].is_blank() {
            write.warn("spec.externalID: this field is deprecated, and is unused by Kubernetes");
        }
        if write.old.is_some() {
            update(object);
        }
    }

    fn columns(&self) -> Vec<Column> {
        let address = |name: &str, kind: &'static str| {
            Column::string(name, move |node| {
                let found = node["status"]["addresses"].items().iter().find(|address| address["type"] == kind);
                found.map_or("<none>", |address| address["address"].text()).to_owned()
            })
        };
        vec![
            Column::name(),
            Column::string("Status", readiness),
            Column::string("Roles", roles),
            Column::age(),
            Column::text("Version", "status.nodeInfo.kubeletVersion"),
            address("Internal-IP", "InternalIP").wide(),
            address("External-IP", "ExternalIP").wide(),
            Column::text_or("OS-Image", "status.nodeInfo.osImage", "<unknown>").wide(),
            Column::text_or("Kernel-Version", "status.nodeInfo.kernelVersion", "<unknown>").wide(),
            Column::text_or("Container-Runtime", "status.nodeInfo.containerRuntimeVersion", "<unknown>").wide(),
        ]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["spec.unschedulable"])
    }
}

fn taints(taints: Field<'_>) {
    let mut seen = HashSet::new();
    for taint in taints.each() {
        taint.at("key").format(qualified_name);
        taint.at("value").format(label_value);
        taint.at("effect").required_one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        if !seen.insert((taint.value["key"].text(), taint.value["effect"].text())) {
            let shown =
                taint.quoted_struct(&[("Key", "\"\""), ("Value", "\"\""), ("Effect", "\"\""), ("TimeAdded", "null")]);
            taint.report(Problem::Duplicate(shown), "taints must be unique by key and effect pair");
        }
    }
}

fn resources(status: Field<'_>) {
    for list in ["capacity", "allocatable"].map(|list| status.at(list)) {
        for (name, amount) in list.entries() {
            let field = list.at(name).holding(amount);
            field.non_negative_quantity();
            let is_counted = name == "pods" || is_extended(name);
            if is_counted && Quantity::of(amount).millis() % 1000 != 0 {
                field.invalid("must be an integer");
            }
        }
    }
}

fn pod_ranges(ranges: Field<'_>) {
    ranges.each().for_each(|range| range.format(cidr));
    let is_ipv4 = |range: &Value| parse_cidr(range.text()).map(|(address, _)| address.is_ipv4());
    match ranges.items() {
        [] | [_] => {}
        [first, second] if is_ipv4(first) != is_ipv4(second) => {}
        _ => ranges.invalid("may specify no more than one CIDR for each IP family"),
    }
}

fn update(node: Field<'_>) {
    let mut seen = HashSet::new();
    for address in node.at("status.addresses").each() {
        if !seen.insert((address.value["type"].text(), address.value["address"].text())) {
            address.report(Problem::Duplicate(address.quoted_struct(&[("Type", "\"\""), ("Address", "\"\"")])), "");
        }
    }
    for (field, name) in [(node.at("spec.podCIDRs"), "podCIDR"), (node.at("spec.providerID"), "providerID")] {
        if field.changed() && field.old().is_some_and(|old| !old.is_blank()) {
            field.forbidden(format_args!(r#"node updates may not change {name} except from "" to valid"#));
        }
    }
    if node.at("spec.externalID").changed() {
        node.at("spec.externalID").forbidden("may not be updated");
    }
}

fn state(node: &Value) -> &'static str {
    let ready = node["status"]["conditions"].items().iter().rfind(|condition| condition["type"] == "Ready");
    ready.map_or("Unknown", |ready| if ready["status"] == "True" { "Ready" } else { "NotReady" })
}

fn readiness(node: &Value) -> String {
    [state(node), if node["spec"]["unschedulable"].flag() { ",SchedulingDisabled" } else { "" }].concat()
}

fn roles(node: &Value) -> String {
    let roles = node["metadata"]["labels"].entries().filter_map(|(key, value)| match key {
        "kubernetes.io/role" => value.as_str(),
        _ => key.strip_prefix("node-role.kubernetes.io/"),
    });
    let roles: BTreeSet<_> = roles.filter(|role| !role.is_empty()).collect();
    or(&Vec::from_iter(roles).join(","), "<none>")
}
