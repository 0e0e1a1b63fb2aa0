//! What is valid in a pod but probably not what its author meant.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, label_value};
use kubeloom_api::quantity::Quantity;
use kubeloom_api::value::Value;

use super::annotations::{APPARMOR_PREFIX, SECCOMP_POD, SECCOMP_PREFIX, apparmor_profile};
use super::scheduling::{PREFERRED, REQUIRED};
use super::{overlaps, visit_containers};
use crate::Field;
use crate::addresses::warn_of_address;
use crate::strategy::Write;

/// Warnings travel in headers, which clients read only so many of.
const MAX_WARNINGS: usize = 50;

pub fn for_pod(pod: Field<'_>, write: &Write<'_>) {
    let faults = dns_label(pod["metadata"]["name"].text());
    if !faults.is_empty() && pod.is_faultless() {
        write.warn(format!(
            "metadata.name: this is used in the Pod's hostname, which can result in surprising behavior; a DNS label \
             is recommended: [{}]",
            faults.join(" ")
        ));
    }
    for_template(pod, write);
}

pub fn for_template(template: Field<'_>, write: &Write<'_>) {
    if !template.is_faultless() {
        return;
    }
    let (spec, warner) = (template.at("spec"), Warner(write));
    for (key, label) in spec.at("nodeSelector").each_entry() {
        retired_label(key).into_iter().for_each(|why| warner.warn(label, why));
    }
    warner.placement(spec);
    // Such a pod may run here and stay Pending upstream. Another scheduler may heed them.
    if spec["schedulerName"] == "default-scheduler" && !spec["resourceClaims"].is_blank() {
        warner.warn(spec, "kubeloom's scheduler ignores resource claims");
    }
    spec.at("volumes").each().for_each(|volume| warner.volume(volume));
    warner.repeats(spec.at("hostAliases"), "ip");
    spec.at("hostAliases").each().for_each(|alias| warner.address(alias.at("ip")));
    spec.at("dnsConfig.nameservers").each().for_each(|server| warner.address(server));
    warner.repeats(spec.at("imagePullSecrets"), "name");
    for secret in spec.at("imagePullSecrets").each().filter(|secret| secret["name"].is_blank()) {
        warner.warn(secret.at("name"), r#"invalid empty name """#);
    }
    warner.annotations(template.at("metadata.annotations"), &spec);
    visit_containers(spec, |container| warner.container(container));
    warner.repeated_ports(spec);
    if spec["terminationGracePeriodSeconds"].int() < 0 {
        warner.warn(
            spec.at("terminationGracePeriodSeconds"),
            "must be >= 0; negative values are invalid and will be treated as 1",
        );
    }
}

/// The stable name of a beta node label, and the release that brought it.
pub fn stable_label(key: &str) -> Option<(&'static str, &'static str)> {
    Some(match key {
        "beta.kubernetes.io/os" => ("kubernetes.io/os", "v1.14"),
        "beta.kubernetes.io/arch" => ("kubernetes.io/arch", "v1.14"),
        "beta.kubernetes.io/instance-type" => ("node.kubernetes.io/instance-type", "v1.17"),
        "failure-domain.beta.kubernetes.io/region" => ("topology.kubernetes.io/region", "v1.17"),
        "failure-domain.beta.kubernetes.io/zone" => ("topology.kubernetes.io/zone", "v1.17"),
        _ => return None,
    })
}

pub fn retired_label(key: &str) -> Option<String> {
    if key == "node-role.kubernetes.io/master" {
        return Some(r#"use "node-role.kubernetes.io/control-plane" instead"#.to_owned());
    }
    stable_label(key).map(|(stable, release)| format!("deprecated since {release}; use {stable:?} instead"))
}

pub fn retired_source(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "gitRepo" => "deprecated in v1.11, and disabled by default in v1.33+",
        "photonPersistentDisk" => "deprecated in v1.11, non-functional in v1.16+",
        "scaleIO" => "deprecated in v1.16, non-functional in v1.22+",
        "flocker" | "quobyte" | "storageos" => "deprecated in v1.22, non-functional in v1.25+",
        "glusterfs" => "deprecated in v1.25, non-functional in v1.26+",
        "cephfs" | "rbd" => "deprecated in v1.28, non-functional in v1.31+",
        _ => return None,
    })
}

struct Warner<'a>(&'a Write<'a>);

impl Warner<'_> {
    fn has_room(&self) -> bool {
        self.0.warnings.count() < MAX_WARNINGS
    }

    fn warn(&self, field: Field<'_>, why: impl Display) {
        if self.has_room() {
            self.0.warn(format!("{}: {why}", field.path()));
        }
    }

    fn label_key(&self, key: Field<'_>) {
        if let Some(why) = retired_label(key.text()) {
            self.warn(key, format_args!("{} is {why}", key.text()));
        }
    }

    fn label_value(&self, value: Field<'_>) {
        for why in label_value(value.text()) {
            self.warn(value, format_args!("{} is invalid, {why}", value.text()));
        }
    }

    fn address(&self, address: Field<'_>) {
        if self.has_room() {
            warn_of_address(address, self.0);
        }
    }

    fn selector(&self, term: Field<'_>) {
        if term["labelSelector"].is_null() {
            self.warn(term.at("labelSelector"), "a null labelSelector results in matching no pod");
        }
    }

    fn placement(&self, spec: Field<'_>) {
        for constraint in spec.at("topologySpreadConstraints").each() {
            self.label_key(constraint.at("topologyKey"));
            self.selector(constraint);
        }
        let Some(affinity) = spec.given("affinity") else { return };
        let node_term = |term: Field<'_>| {
            for rule in term.at("matchExpressions").each() {
                self.label_key(rule.at("key"));
                rule.at("values").each().for_each(|value| self.label_value(value));
            }
        };
        let nodes = affinity.at("nodeAffinity");
        nodes.at(REQUIRED).at("nodeSelectorTerms").each().for_each(node_term);
        nodes.at(PREFERRED).each().for_each(|preferred| node_term(preferred.at("preference")));
        for pods in ["podAffinity", "podAntiAffinity"].map(|kind| affinity.at(kind)) {
            pods.at(REQUIRED).each().for_each(|term| self.selector(term));
            pods.at(PREFERRED).each().for_each(|preferred| self.selector(preferred.at("podAffinityTerm")));
        }
    }

    fn volume(&self, volume: Field<'_>) {
        for (kind, why) in volume.value.entries().filter_map(|(kind, _)| Some((kind, retired_source(kind)?))) {
            self.warn(volume.at(if kind == "storageos" { "storageOS" } else { kind }), why);
        }
        if volume["projected"]["sources"].items().iter().any(Value::is_blank) && self.has_room() {
            self.0.warn(format!("volume {:?} (Projected) has no sources provided", volume["name"].text()));
        }
        overlaps::warnings(&volume).take_while(|_| self.has_room()).for_each(|text| self.0.warn(text));
        self.bytes(volume.at("ephemeral.volumeClaimTemplate.spec.resources.requests").key("storage"));
    }

    fn repeats(&self, list: Field<'_>, field: &str) {
        let mut seen = HashSet::new();
        for item in list.each().filter(|item| !seen.insert(item.value[field].text())) {
            self.warn(item.at(field), format_args!("duplicate {field} {:?}", item[field].text()));
        }
    }

    fn annotations(&self, annotations: Field<'_>, spec: &Value) {
        let inherited = &spec["securityContext"];
        for (key, annotation) in annotations.each_entry() {
            if key == "scheduler.alpha.kubernetes.io/critical-pod" {
                self.warn(annotation, r#"non-functional in v1.16+; use the "priorityClassName" field instead"#);
            } else if (key == SECCOMP_POD && inherited["seccompProfile"].is_null()) || key.starts_with(SECCOMP_PREFIX) {
                self.warn(annotation, r#"non-functional in v1.27+; use the "seccompProfile" field instead"#);
            } else if key.starts_with(APPARMOR_PREFIX)
                && apparmor_profile(annotation.text()).as_ref() != Some(&inherited["appArmorProfile"])
            {
                self.warn(annotation, r#"deprecated since v1.30; use the "appArmorProfile" field instead"#);
            }
        }
    }

    fn container(&self, container: Field<'_>) {
        for name in ["memory", "ephemeral-storage"] {
            self.bytes(container.at("resources.limits").key(name));
            self.bytes(container.at("resources.requests").key(name));
        }
        container.at("ports").each().for_each(|port| self.host_address(port));
        let mut defined = HashSet::new();
        for variable in container.at("env").each() {
            let name = variable.value["name"].text();
            // One that builds on the earlier definition means to repeat it.
            if !defined.insert(name) && !variable["value"].text().contains(&format!("$({name})")) {
                self.warn(
                    variable,
                    format_args!("hides previous definition of {name:?}, which may be dropped when using apply"),
                );
            }
        }
    }

    fn bytes(&self, amount: Field<'_>) {
        if !amount.is_null() && Quantity::of(amount.value).millis() % 1000 != 0 {
            self.warn(amount, format_args!("fractional byte value {:?} is invalid, must be an integer", amount.text()));
        }
    }

    fn host_address(&self, port: Field<'_>) {
        if !port["hostIP"].is_blank() && port["hostPort"].int() == 0 {
            let [name, protocol, address] = ["name", "protocol", "hostIP"].map(|field| port[field].text());
            let number = port["containerPort"].int();
            let shown = format!("Name:{name} HostPort:0 ContainerPort:{number} Protocol:{protocol} HostIP:{address}");
            self.warn(port, format_args!("hostIP set without hostPort: {{{shown}}}"));
        }
    }

    fn repeated_ports(&self, spec: Field<'_>) {
        if super::containers(&spec).map(|container| container["ports"].items().len()).sum::<usize>() < 2 {
            return;
        }
        let (mut numbers, mut names) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        visit_containers(spec, |container| {
            for port in container.at("ports").each() {
                let earlier = numbers.entry((port["containerPort"].int(), port["protocol"].clone())).or_default();
                let host = (port["hostPort"].int(), port["hostIP"].text().to_owned());
                // Each is compared with those before it, so without a bound the work would grow with the square.
                for (path, other) in earlier.iter().take(MAX_WARNINGS) {
                    if let Some(clash) = port_clash(&host, other) {
                        self.warn(port, format_args!("{clash} port definition with {path}"));
                    }
                }
                earlier.push((port.path(), host));
                let Some(name) = port["name"].as_str() else { continue };
                match names.get(name) {
                    Some(first) => self.warn(port, format_args!(
                        "duplicate port name {name:?} with {first}, services and probes that select ports by name will use {first}"
                    )),
                    None => _ = names.insert(name.to_owned(), port.path()),
                }
            }
        });
    }
}

/// How two ports with the same number and protocol get in each other's way on the host, if they do.
fn port_clash((port, address): &(i64, String), (other_port, other_address): &(i64, String)) -> Option<&'static str> {
    match (port == other_port, address == other_address) {
        (true, true) => Some("duplicate"),
        _ if *port == 0 || *other_port == 0 => Some("overlapping"),
        (true, false) if address.is_empty() || other_address.is_empty() => Some("dangerously ambiguous"),
        _ => None,
    }
}
