//! What an update may change in a pod's spec, which is little.

use std::collections::{HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::is_sidecar;
use kubeloom_api::value::Value;

use super::annotations::MIRROR_ANNOTATION;
use super::each_mut;
use super::resources::{COMPUTE, qos_class};
use super::scheduling::REQUIRED;
use crate::Field;

const FIXED: &str = "pod updates may not change fields other than `spec.containers[*].image`,\
    `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing \
    tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

pub fn validate(pod: Field<'_>, subresource: &str) {
    let spec = pod.at("spec");
    let Some(old) = spec.old() else { return };
    let is_static = pod["metadata"]["annotations"].get(MIRROR_ANNOTATION).is_some();
    match subresource {
        "resize" if is_static => spec.forbidden("static pods cannot be resized"),
        "resize" => resize(spec, old),
        "ephemeralcontainers" if is_static => spec.forbidden("static pods do not support ephemeral containers"),
        "ephemeralcontainers" => ephemeral_containers(spec.at("ephemeralContainers"), &old["ephemeralContainers"]),
        _ => plain(spec, old),
    }
}

/// Checks each change that is allowed and undoes it in a copy, which must then be the old spec.
fn plain(spec: Field<'_>, old: &Value) {
    let mut rest = spec.value.clone();
    for list in ["containers", "initContainers"] {
        if spec[list].items().len() != old[list].items().len() {
            return spec.at(list).forbidden("pod updates may not add or remove containers");
        }
        each_mut(&mut rest, list).zip(old[list].items()).for_each(|(new, old)| new.copy_field("image", old));
    }
    let deadline = spec.at("activeDeadlineSeconds");
    match (deadline.as_i64(), old["activeDeadlineSeconds"].as_i64()) {
        (Some(new), Some(old)) if new > old => return deadline.invalid("must be less than or equal to previous value"),
        (None, Some(_)) => deadline.invalid_as(Value::Null, "must not update from a positive integer to nil value"),
        _ => {}
    }
    tolerations(spec.at("tolerations"), &old["tolerations"]);
    gates(spec.at("schedulingGates"), &old["schedulingGates"]);
    for field in ["activeDeadlineSeconds", "tolerations", "schedulingGates"] {
        rest.copy_field(field, old);
    }
    if !old["schedulingGates"].is_blank() {
        narrowed_placement(spec, old);
        rest.copy_field("nodeSelector", old);
        let others = |spec: &Value| ["podAffinity", "podAntiAffinity"].map(|kind| spec["affinity"][kind].clone());
        if others(&rest) == others(old) {
            rest.copy_field("affinity", old);
        }
    }
    if rest != *old {
        spec.forbidden(FIXED);
    }
}

fn tolerations(tolerations: Field<'_>, old: &Value) {
    fn identity(toleration: &Value) -> [&str; 4] {
        ["key", "operator", "value", "effect"].map(|field| toleration[field].text())
    }
    let kept: HashSet<_> = tolerations.items().iter().map(identity).collect();
    if !old.items().iter().all(|toleration| kept.contains(&identity(toleration))) {
        tolerations.forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
}

fn gates(gates: Field<'_>, old: &Value) {
    let known: HashSet<_> = old.items().iter().map(|gate| gate["name"].text()).collect();
    for gate in gates.each().filter(|gate| !known.contains(gate["name"].text())) {
        let name = gate.at("name");
        name.forbidden(format_args!("only deletion is allowed, but found new scheduling gate '{}'", name.text()));
    }
}

/// While gates hold a pod back, the set of nodes that it may go to can shrink.
fn narrowed_placement(spec: Field<'_>, old: &Value) {
    let selector = spec.at("nodeSelector");
    if old["nodeSelector"].entries().any(|(key, value)| selector[key] != *value) {
        selector.invalid("only additions to spec.nodeSelector are allowed (no mutations or deletions)");
    }
    let path = format!("affinity.nodeAffinity.{REQUIRED}.nodeSelectorTerms");
    let (terms, old_terms) = (spec.at(&path), old.at(&path).items());
    if !old_terms.is_empty() && terms.items().len() != old_terms.len() {
        return terms.invalid("no additions/deletions to non-empty NodeSelectorTerms list are allowed");
    }
    for (term, old) in terms.each().zip(old_terms) {
        let only_grows = |list: &str| term[list].items().starts_with(old[list].items());
        if !only_grows("matchExpressions") || !only_grows("matchFields") {
            term.invalid("only additions are allowed (no mutations or deletions)");
        }
    }
}

fn ephemeral_containers(containers: Field<'_>, old: &Value) {
    let by_name: HashMap<_, _> =
        containers.items().iter().map(|container| (container["name"].text(), container)).collect();
    for old in old.items() {
        let name = old["name"].text();
        match by_name.get(name) {
            None => containers.forbidden(format_args!("existing ephemeral containers {name:?} may not be removed\n")),
            Some(&new) if new != old => {
                containers.forbidden(format_args!("existing ephemeral containers {name:?} may not be changed\n"))
            }
            Some(_) => {}
        }
    }
}

fn resize(spec: Field<'_>, old: &Value) {
    if old["os"]["name"] == "windows" {
        return spec.forbidden("windows pods cannot be resized");
    }
    if !old["resources"].is_blank() {
        return spec.forbidden("pods with pod-level resources cannot be resized");
    }
    if qos_class(&spec) != qos_class(old) {
        spec.invalid_as(qos_class(old), "Pod QOS Class may not change as a result of resizing");
    }
    for list in ["containers", "initContainers"] {
        let containers = spec.at(list);
        if containers.items().len() != old[list].items().len() {
            return containers.forbidden("containers may not be added or removed on resize");
        }
        for (container, old) in containers.each().zip(old[list].items()) {
            let resources = container.at("resources");
            if container["name"] != old["name"] {
                container.at("name").forbidden("containers may not be renamed or reordered on resize");
            } else if list == "initContainers" && !is_sidecar(old) && resources.changed() {
                spec.forbidden("resources for non-sidecar init containers are immutable");
            } else {
                resized(resources, &old["resources"], spec);
            }
        }
    }
}

fn resized(resources: Field<'_>, old: &Value, spec: Field<'_>) {
    let mut only_compute = resources["claims"] == old["claims"];
    for list in ["requests", "limits"] {
        let (amounts, old) = (resources.at(list), &old[list]);
        if COMPUTE.iter().any(|name| amounts[name].is_null() && !old[name].is_null()) {
            amounts.forbidden(format_args!("resource {list} cannot be removed"));
        }
        let is_other = |(name, _): &(&str, &Value)| !COMPUTE.contains(name);
        only_compute &= amounts.entries().filter(is_other).eq(old.entries().filter(is_other));
    }
    if !only_compute {
        spec.forbidden("only cpu and memory resources are mutable");
    }
}
