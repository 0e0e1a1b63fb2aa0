//! Ingress.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain, port_name};
use kubeloom_api::value::Value;

use super::validate_reference;
use crate::addresses::{self, host_name};
use crate::formats::{broken, ip_address};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

/// What named an Ingress's class before `spec.ingressClassName`.
pub const INGRESS_CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";
const SHOWN_HOSTS: usize = 3;
const WILDCARD: &str = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which \
    must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character (e.g. \
    '*.example.com', regex used for validation is \
    '\\*\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";

pub struct Ingress;

impl Strategy for Ingress {
    fn traits(&self) -> Traits {
        Traits { generation: true, ..Traits::BUILT_IN }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            return object.at("status.loadBalancer.ingress").each().for_each(|point| validate_point(point, write));
        }
        validate_spec(object.at("spec"));
        if write.old.is_none() {
            validate_class_annotation(object, write);
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text_or("Class", "spec.ingressClassName", "<none>"),
            Column::string("Hosts", hosts),
            Column::string("Address", |ingress| {
                let points = ingress.at("status.loadBalancer.ingress").items().iter();
                let names = points.filter_map(|point| point["ip"].as_str().or(point["hostname"].as_str()));
                Vec::from_iter(names.collect::<BTreeSet<_>>()).join(",")
            }),
            Column::string("Ports", |ingress| if ingress["spec"]["tls"].is_blank() { "80" } else { "80, 443" }.into()),
            Column::age(),
        ]
    }
}

fn validate_spec(spec: Field<'_>) {
    if spec["rules"].is_blank() && spec["defaultBackend"].is_null() {
        spec.invalid_as(Value::Null, "either `defaultBackend` or `rules` must be specified");
    }
    spec.given("defaultBackend").into_iter().for_each(validate_backend);
    for rule in spec.at("rules").each() {
        let (host, paths) = (rule.at("host"), rule.at("http.paths"));
        host.format_if_set(if host.text().contains('*') { wildcard } else { host_name });
        if !rule["http"].is_null() && paths.required() {
            paths.each().for_each(validate_route);
        }
    }
    for tls in spec.at("tls").each() {
        for host in tls.at("hosts").each() {
            host.format(if host.text().contains('*') { wildcard } else { dns_subdomain });
        }
        tls.at("secretName").format_if_set(dns_subdomain);
    }
    spec.at("ingressClassName").format_if_given(dns_subdomain);
}

fn wildcard(host: &str) -> Vec<String> {
    let is_valid = host.strip_prefix("*.").is_some_and(|domain| dns_subdomain(domain).is_empty());
    broken([(host.len() > 253, "must be no more than 253 characters"), (!is_valid, WILDCARD)])
}

fn validate_route(route: Field<'_>) {
    let (kind, path) = (route.at("pathType"), route.at("path"));
    if kind.is_null() {
        return kind.missing("pathType must be specified");
    }
    kind.one_of(&["Exact", "ImplementationSpecific", "Prefix"]);
    let is_literal = matches!(kind.text(), "Exact" | "Prefix");
    if !path.text().starts_with('/') && (is_literal || kind.text() == "ImplementationSpecific" && !path.is_blank()) {
        path.invalid("must be an absolute path");
    }
    if is_literal {
        for part in ["//", "/./", "/../", "%2f", "%2F"].into_iter().filter(|part| path.text().contains(part)) {
            path.invalid(format_args!("must not contain '{part}'"));
        }
        for end in ["/..", "/."].into_iter().filter(|end| path.text().ends_with(end)) {
            path.invalid(format_args!("cannot end with '{end}'"));
        }
    }
    validate_backend(route.at("backend"));
}

fn validate_backend(backend: Field<'_>) {
    match (backend.given("resource"), backend.given("service")) {
        (Some(_), Some(_)) => backend.invalid_as("", "cannot set both resource and service backends"),
        (None, None) => backend.invalid_as("", "resource or service backend is required"),
        (Some(resource), None) => validate_reference(resource),
        (None, Some(service)) => {
            service.at("name").required_format(dns_1035_label);
            match (service.given("port.name"), service.given("port.number")) {
                (Some(_), Some(_)) => backend.invalid_as("", "cannot set both port name & port number"),
                (None, None) => backend.missing("port name or number is required"),
                (Some(name), None) => name.format(port_name),
                (None, Some(number)) => number.port_number(),
            }
        }
    }
}

fn validate_class_annotation(ingress: Field<'_>, write: &Write<'_>) {
    let Some(annotated) = ingress["metadata"]["annotations"][INGRESS_CLASS_ANNOTATION].as_str() else { return };
    match ingress["spec"]["ingressClassName"].as_str() {
        None => write.warn(format!(
            "annotation {INGRESS_CLASS_ANNOTATION:?} is deprecated, please use 'spec.ingressClassName' instead"
        )),
        Some(class) if class == annotated => {}
        Some(_) => ingress
            .at("annotations")
            .at(INGRESS_CLASS_ANNOTATION)
            .invalid_as(annotated, "must match `ingressClassName` when both are specified"),
    }
}

fn validate_point(point: Field<'_>, write: &Write<'_>) {
    point.at("ip").format_if_set(ip_address);
    point.at("hostname").format_if_set(host_name);
    addresses::warn_of_address(point.holding(&point.value["ip"]), write);
}

/// Rules without a host are not shown, but count towards those that are left out.
fn hosts(ingress: &Value) -> String {
    let rules = ingress["spec"]["rules"].items();
    let mut rest = rules.iter();
    let shown: Vec<_> = rest.by_ref().filter_map(|rule| rule["host"].as_str()).take(SHOWN_HOSTS).collect();
    match (shown.join(","), rest.next()) {
        (shown, _) if shown.is_empty() => "*".into(),
        (shown, None) => shown,
        (shown, Some(_)) => format!("{shown} + {} more...", rules.len() - SHOWN_HOSTS),
    }
}
