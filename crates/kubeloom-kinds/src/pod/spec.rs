//! The rules for a pod's spec as a whole.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain, qualified_name};
use kubeloom_api::value::json;

use super::{container, resources, scheduling, security, visit_containers, volumes};
use crate::Field;
use crate::formats::{broken, ip_address};

/// What holds for pods and templates alike.
pub fn validate(spec: Field<'_>) {
    spec.at("volumes").unless_stored().into_iter().for_each(volumes::validate);
    resource_claims(spec.at("resourceClaims"));
    container::validate_all(spec);
    resources::validate_pod_level(spec);
    host_network_ports(spec);
    spec.at("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    spec.at("dnsPolicy").one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    spec.at("nodeSelector").labels();
    security::validate_pod(spec);
    scheduling::affinity(spec.at("affinity"));
    dns_config(spec.at("dnsConfig"), spec["dnsPolicy"] == "None");
    spec.at("readinessGates").each().for_each(|gate| gate.at("conditionType").format(qualified_name));
    scheduling::gates(spec.at("schedulingGates"));
    scheduling::spread(spec.at("topologySpreadConstraints"));
    security::validate_host_access(spec);
    spec.at("serviceAccountName").format_if_set(dns_subdomain);
    spec.at("nodeName").format_if_set(dns_subdomain);
    spec.at("activeDeadlineSeconds").between(1..=i32::MAX.into());
    spec.at("hostname").format_if_set(dns_label);
    spec.at("subdomain").format_if_set(dns_label);
    spec.at("tolerations").unless_stored().iter().flat_map(Field::each).for_each(scheduling::toleration);
    for alias in spec.at("hostAliases").each() {
        alias.at("ip").format(ip_address);
        alias.at("hostnames").each().for_each(|name| name.format(dns_subdomain));
    }
    spec.at("priorityClassName").format_if_set(dns_subdomain);
    if let Some(class) = spec.given("runtimeClassName") {
        class.format(dns_subdomain);
    }
    if let Some(policy) = spec.given("preemptionPolicy") {
        policy.required_one_of(&["PreemptLowerPriority", "Never"]);
    }
    resources::validate_overhead(spec.at("overhead"));
    security::validate_os(spec);
}

/// What holds for pods, which have to run as they are.
pub fn validate_pod(spec: Field<'_>) {
    validate(spec);
    visit_containers(spec, |container| {
        let image = container.at("image");
        if image.text().trim() != image.text() {
            image.invalid("must not have leading or trailing whitespace");
        }
    });
}

/// What holds for a pod only when it is created.
pub fn validate_new(pod: Field<'_>) {
    let spec = pod.at("spec");
    spec.at("ephemeralContainers").absent("cannot be set on create");
    if !spec["schedulingGates"].is_blank() {
        spec.at("nodeName").absent("cannot be set until all schedulingGates have been cleared");
    }
    volumes::validate_claim_names(spec.at("volumes"), pod["metadata"]["name"].text());
}

/// A template may leave `hostPort` out, and its pods get one by default.
fn host_network_ports(spec: Field<'_>) {
    for container in spec.at("containers").each().filter(|_| spec["hostNetwork"].flag()) {
        for port in container.at("ports").each() {
            if let Some(host) = port.given("hostPort").filter(|host| *host.value != port["containerPort"]) {
                host.invalid("must match `containerPort` when `hostNetwork` is true");
            }
        }
    }
}

fn resource_claims(claims: Field<'_>) {
    let mut names = HashSet::new();
    for claim in claims.each() {
        let name = claim.at("name");
        name.required_format(dns_label);
        name.unique(claim.value["name"].text(), &mut names);
        let sources = ["resourceClaimName", "resourceClaimTemplateName"].map(|source| claim.given(source));
        let shown = || {
            json!({"Name": name.text(), "ResourceClaimName": claim["resourceClaimName"],
                "ResourceClaimTemplateName": claim["resourceClaimTemplateName"]})
        };
        match sources {
            [None, None] => {
                claim.invalid_as(shown(), "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
            }
            [Some(_), Some(_)] => {
                claim.invalid_as(
                    shown(),
                    "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified",
                );
            }
            [Some(source), None] | [None, Some(source)] => source.format(dns_subdomain),
        }
    }
}

fn dns_config(config: Field<'_>, is_only_source: bool) {
    let (servers, searches) = (config.at("nameservers"), config.at("searches"));
    if is_only_source && config.is_null() {
        return config.missing("must provide `dnsConfig` when `dnsPolicy` is None");
    }
    if is_only_source && servers.is_blank() {
        return servers.missing("must provide at least one DNS nameserver when `dnsPolicy` is None");
    }
    if servers.items().len() > 3 {
        servers.invalid("must not have more than 3 nameservers");
    }
    servers.each().for_each(|server| server.format(ip_address));
    if searches.items().len() > 32 {
        searches.invalid("must not have more than 32 search paths");
    }
    if searches.each().map(|search| search.text().len() + 1).sum::<usize>() > 2048 + 1 {
        searches.invalid("must not have more than 2048 characters (including spaces) in the search list");
    }
    for search in searches.each().filter(|search| search.text() != ".") {
        search.format_of(search.text().strip_suffix('.').unwrap_or(search.text()), search_domain);
    }
    for option in config.at("options").each().filter(|option| option["name"].is_blank()) {
        option.missing("must not be empty");
    }
}

/// A subdomain whose labels may hold underscores, and start with one.
fn search_domain(name: &str) -> Vec<String> {
    let is_label = |label: &str| dns_subdomain(&label.strip_prefix('_').unwrap_or(label).replace('_', "-")).is_empty();
    broken([
        (name.len() > 253, "must be no more than 253 characters"),
        (
            !name.split('.').all(is_label),
            "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and \
             must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
             '_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\\._?[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*')",
        ),
    ])
}
