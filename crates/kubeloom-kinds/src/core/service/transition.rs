//! What an update inherits, so that a manifest need not know what the server has filled in.

use std::collections::{HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::{
    has_cluster_ip, has_health_check, has_node_ports, is_load_balancer, is_reached_from_outside, node_ports, ports_mut,
};

/// Whether a `spec` has a use for some field.
type Needs = fn(&Value) -> bool;

/// Fields that only some Services have, and whether an update that leaves one out keeps it.
const DEPENDENT_FIELDS: [(&str, Needs, bool); 8] = [
    ("clusterIP", has_cluster_ip, true),
    ("clusterIPs", has_cluster_ip, false),
    ("ipFamilies", has_cluster_ip, false),
    ("ipFamilyPolicy", has_cluster_ip, true),
    ("healthCheckNodePort", has_health_check, true),
    ("allocateLoadBalancerNodePorts", is_load_balancer, false),
    ("loadBalancerClass", is_load_balancer, false),
    ("externalTrafficPolicy", is_reached_from_outside, false),
];

/// Keeps what the `old` spec was given and `service` still needs, and drops what it repeats but no longer needs.
pub fn carry_over(service: &mut Value, old: &Value) {
    let spec = service.field("spec");
    // A client that knows only the older field changes it alone.
    if !spec["clusterIP"].is_blank() && spec["clusterIP"] != old["clusterIP"] && spec["clusterIPs"] == old["clusterIPs"]
    {
        spec.unset("clusterIPs");
    }
    for (field, needs, is_kept) in DEPENDENT_FIELDS.into_iter().filter(|(_, needs, _)| needs(old)) {
        if !needs(spec) && spec[field] == old[field] {
            spec.unset(field);
        } else if needs(spec) && is_kept && spec[field].is_null() {
            spec.copy_field(field, old);
        }
    }
    if has_node_ports(old) {
        if has_node_ports(spec) { keep_node_ports(spec, old) } else { drop_node_ports(spec, old) }
    }
    if !is_load_balancer(spec) {
        service.field("status").set("loadBalancer", json!({}));
    }
}

fn keep_node_ports(spec: &mut Value, old: &Value) {
    if spec["allocateLoadBalancerNodePorts"] == false || old["allocateLoadBalancerNodePorts"] == false {
        return;
    }
    let asked_for: HashSet<_> = node_ports(spec).collect();
    let by_name: HashMap<_, _> = old["ports"].items().iter().map(|port| (port["name"].text(), port)).collect();
    for port in ports_mut(spec).iter_mut().filter(|port| port["nodePort"].is_null()) {
        if let Some(before) = by_name.get(port["name"].text()).filter(|old| !asked_for.contains(&old["nodePort"].int()))
        {
            port.copy_field("nodePort", before);
        }
    }
}

fn drop_node_ports(spec: &mut Value, old: &Value) {
    let held: HashSet<_> = node_ports(old).collect();
    if node_ports(spec).all(|port| held.contains(&port)) {
        ports_mut(spec).iter_mut().for_each(|port| drop(port.unset("nodePort")));
    }
}
