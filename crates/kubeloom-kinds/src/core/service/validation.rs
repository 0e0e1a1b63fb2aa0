//! The rules for a Service, once its address and ports are settled.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain, qualified_name};
use kubeloom_api::status::Problem;

use super::{has_cluster_ip, has_health_check, has_node_ports, is_headless, is_load_balancer, is_reached_from_outside};
use crate::Field;
use crate::addresses::{host_name, routable};
use crate::formats::{PROTOCOLS, cidr, ip_address};

pub const OLD_TOPOLOGY_ANNOTATION: &str = "service.kubernetes.io/topology-aware-hints";
pub const TOPOLOGY_ANNOTATION: &str = "service.kubernetes.io/topology-mode";
const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const ONLY_FOR_BALANCERS: &str = "may only be used when `type` is 'LoadBalancer'";
const MAX_AFFINITY_SECONDS: i64 = 86_400;

pub fn spec(service: Field<'_>) {
    let (spec, annotations) = (service.at("spec"), service.at("metadata.annotations"));
    let (mode, hints) = (annotations.key(TOPOLOGY_ANNOTATION), &annotations[OLD_TOPOLOGY_ANNOTATION]);
    if !mode.is_null() && !hints.is_null() && *mode != *hints {
        mode.invalid(format_args!("must match annotations[{OLD_TOPOLOGY_ANNOTATION}] when both are specified"));
    }
    if has_cluster_ip(&spec) {
        cluster_ip(spec)
    } else {
        external_name(spec)
    }
    ports(spec);
    spec.at("selector").labels();
    session_affinity(spec);
    spec.at("externalIPs").each().for_each(routable);
    spec.at("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
    source_ranges(spec, annotations.key(SOURCE_RANGES_ANNOTATION));
    load_balancer(spec);
    traffic(spec);
}

fn cluster_ip(spec: Field<'_>) {
    let addresses = spec.at("clusterIPs");
    if !is_headless(&spec) {
        spec.at("ports").required();
    } else if has_node_ports(&spec) {
        addresses.item(0).invalid(format_args!("may not be set to 'None' for {} services", spec["type"].text()));
    }
    if spec.old().is_some_and(has_cluster_ip) && addresses.item(0).changed() {
        addresses.item(0).invalid_as(addresses.value.clone(), "may not change once set");
    }
}

fn external_name(spec: Field<'_>) {
    for field in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        spec.at(field).absent("may not be set for ExternalName services");
    }
    let name = spec.at("externalName");
    match name.text().strip_suffix('.').unwrap_or(name.text()) {
        "" => name.missing(""),
        relative => name.format_of(relative, dns_subdomain),
    }
}

fn ports(spec: Field<'_>) {
    let ports = spec.at("ports");
    let (mut names, mut numbers, mut node_ports) = (HashSet::new(), HashSet::new(), HashSet::new());
    for port in ports.each() {
        let (name, protocol) = (port.value["name"].text(), port.value["protocol"].text());
        if !name.is_empty() {
            port.at("name").format(dns_label);
            port.at("name").unique(name, &mut names);
        } else if ports.items().len() > 1 {
            port.at("name").missing("");
        }
        port.at("port").port_number();
        port.at("protocol").one_of(PROTOCOLS);
        port.at("targetPort").port_number_or_name();
        if let Some(application) = port.given("appProtocol") {
            application.format(qualified_name);
        }
        if let Some(node_port) = port.given("nodePort") {
            if spec["type"] == "ClusterIP" {
                node_port.forbidden("may not be used when `type` is 'ClusterIP'");
            }
            node_port.unique((protocol, node_port.int()), &mut node_ports);
        }
        let number = port["port"].int();
        if !numbers.insert((protocol, number)) {
            let shown = format!(
                r#"{{"Name":"","Protocol":{protocol:?},"AppProtocol":null,"Port":{number},"TargetPort":0,"NodePort":0}}"#
            );
            port.report(Problem::Duplicate(shown), "");
        }
    }
}

fn session_affinity(spec: Field<'_>) {
    spec.at("sessionAffinity").one_of(&["ClientIP", "None"]);
    let timeout = spec.at("sessionAffinityConfig.clientIP.timeoutSeconds");
    if spec["sessionAffinity"] == "ClientIP" && !(1..=MAX_AFFINITY_SECONDS).contains(&timeout.int()) {
        timeout.invalid(format_args!("must be greater than 0 and less than {MAX_AFFINITY_SECONDS}"));
    }
}

/// The field, or else the annotation that came before it.
fn source_ranges(spec: Field<'_>, annotation: Field<'_>) {
    // Upstream's path has the capital.
    let listed = spec.at("LoadBalancerSourceRanges").holding(&spec["loadBalancerSourceRanges"]);
    if !is_load_balancer(&spec) {
        if listed.is_null() { annotation } else { listed }.absent(ONLY_FOR_BALANCERS);
    }
    listed.each().for_each(|range| range.format_of(range.text().trim(), cidr));
    if listed.is_null() && !annotation.text().trim().is_empty() {
        annotation.text().split(',').for_each(|range| annotation.format_of(range.trim(), cidr));
    }
}

fn load_balancer(spec: Field<'_>) {
    let class = spec.at("loadBalancerClass");
    if !is_load_balancer(&spec) {
        spec.at("allocateLoadBalancerNodePorts").absent(ONLY_FOR_BALANCERS);
        return class.absent(ONLY_FOR_BALANCERS);
    }
    if spec.old().is_some_and(is_load_balancer) && class.changed() {
        class.invalid_as(class.value.clone(), "may not change once set");
    }
    if !class.is_null() {
        class.format(qualified_name);
    }
}

fn traffic(spec: Field<'_>) {
    let (external, health_check) = (spec.at("externalTrafficPolicy"), spec.at("healthCheckNodePort"));
    if is_reached_from_outside(&spec) {
        external.one_of(&["Cluster", "Local"]);
    } else if !external.is_null() {
        external.invalid("may only be set for externally-accessible services");
    }
    if has_health_check(&spec) {
        health_check.port_number();
        if spec.old().is_some_and(has_health_check) && health_check.changed() {
            health_check.forbidden("field is immutable");
        }
    } else if !health_check.is_null() {
        health_check.invalid("may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
    }
    spec.at("internalTrafficPolicy").one_of(&["Cluster", "Local"]);
    spec.at("trafficDistribution").one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
}

pub fn status(service: Field<'_>) {
    let points = service.at("status.loadBalancer.ingress");
    if !is_load_balancer(&service["spec"]) {
        return points.absent("may only be used when `spec.type` is 'LoadBalancer'");
    }
    for point in points.each() {
        point.at("ip").format_if_set(ip_address);
        if point["ip"].is_blank() {
            point.at("ipMode").absent("may not be specified when `ip` is not set");
        } else {
            point.at("ipMode").one_of(&["Proxy", "VIP"]);
        }
        point.at("hostname").format_if_set(host_name);
    }
}
