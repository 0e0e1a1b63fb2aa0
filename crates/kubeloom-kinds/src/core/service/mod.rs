//! Service.

mod allocation;
mod families;
mod transition;
mod validation;
mod warnings;

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_1035_label;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use crate::index::Entry;
use crate::strategy::{Write, at_own_paths};
use crate::table::or;
use crate::workload::labels_cell;
use crate::{Column, Field, Strategy, Traits};

pub struct Service;

impl Strategy for Service {
    fn traits(&self) -> Traits {
        Traits { name: dns_1035_label, create_on_update: true, returns_deleted: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, service: &mut Value) {
        let spec = service.field("spec");
        spec.set_default("type", "ClusterIP");
        spec.set_default("sessionAffinity", "None");
        match spec["sessionAffinity"].text() {
            "None" => drop(spec.unset("sessionAffinityConfig")),
            "ClientIP" => spec.field("sessionAffinityConfig").field("clientIP").set_default("timeoutSeconds", 10_800),
            _ => {}
        }
        for port in ports_mut(spec) {
            port.set_default("protocol", "TCP");
            if port["targetPort"].is_blank() || port["targetPort"] == 0 {
                port.set("targetPort", port["port"].int());
            }
        }
        if is_reached_from_outside(spec) {
            spec.set_default("externalTrafficPolicy", "Cluster");
        }
        if has_cluster_ip(spec) {
            spec.set_if_null("internalTrafficPolicy", "Cluster");
        }
        if is_load_balancer(spec) {
            spec.set_default("allocateLoadBalancerNodePorts", true);
            let points = service.at_mut("status.loadBalancer.ingress").map(Value::items_mut).unwrap_or_default();
            points
                .iter_mut()
                .filter(|point| !point["ip"].is_blank())
                .for_each(|point| point.set_default("ipMode", "VIP"));
        }
    }

    fn prepare(&self, service: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        if write.subresource == "status" {
            return Ok(());
        }
        if let Some(old) = write.old {
            transition::carry_over(service, &old["spec"]);
        }
        let spec = service.field("spec");
        if spec["clusterIPs"].is_blank() && !spec["clusterIP"].is_blank() {
            spec.set("clusterIPs", vec![spec["clusterIP"].clone()]);
        }
        if has_cluster_ip(spec) {
            families::settle(service, write)?;
        } else {
            spec.unset("internalTrafficPolicy");
        }
        allocation::allocate(service, write)
    }

    fn validate(&self, service: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            return validation::status(service);
        }
        validation::spec(service);
        warnings::warn(service, write);
    }

    fn index(&self, service: &Value) -> Vec<Entry> {
        allocation::holdings(&service["spec"])
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Type", "spec.type"),
            Column::text_or("Cluster-IP", "spec.clusterIP", "<none>"),
            Column::string("External-IP", external_addresses),
            Column::string("Port(s)", ports),
            Column::age(),
            Column::string("Selector", |service| labels_cell(&service["spec"]["selector"])).wide(),
        ]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["spec.clusterIP", "spec.type"])
    }
}

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn is_headless(spec: &Value) -> bool {
    spec["clusterIP"] == "None"
}

fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec)
}

fn has_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

fn is_reached_from_outside(spec: &Value) -> bool {
    has_node_ports(spec) || spec["type"] == "ClusterIP" && !spec["externalIPs"].is_blank()
}

fn node_ports(spec: &Value) -> impl Iterator<Item = i64> {
    spec["ports"].items().iter().filter_map(|port| port["nodePort"].as_i64())
}

fn ports_mut(spec: &mut Value) -> &mut [Value] {
    spec.get_mut("ports").map(Value::items_mut).unwrap_or_default()
}

fn external_addresses(service: &Value) -> String {
    let spec = &service["spec"];
    if !has_cluster_ip(spec) {
        return spec["externalName"].text().to_owned();
    }
    let points = service.at("status.loadBalancer.ingress").items().iter();
    let balancers: BTreeSet<_> =
        points.filter_map(|point| point["ip"].as_str().or(point["hostname"].as_str())).collect();
    let all: Vec<_> = balancers.into_iter().chain(spec["externalIPs"].items().iter().map(Value::text)).collect();
    or(&all.join(","), if is_load_balancer(spec) { "<pending>" } else { "<none>" })
}

fn ports(service: &Value) -> String {
    let ports = service["spec"]["ports"].items().iter().map(|port| match port["nodePort"].int() {
        0 => format!("{}/{}", port["port"], port["protocol"].text()),
        node_port => format!("{}:{node_port}/{}", port["port"], port["protocol"].text()),
    });
    or(&ports.collect::<Vec<_>>().join(","), "<none>")
}
