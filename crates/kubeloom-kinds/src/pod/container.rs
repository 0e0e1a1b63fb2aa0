//! The rules for containers of all three sorts.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, port_name};
use kubeloom_api::pod::is_sidecar;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use super::mounts::Volumes;
use super::{env, mounts, probes, resources, security};
use crate::Field;
use crate::formats::PROTOCOLS;

pub fn validate_all(spec: Field<'_>) {
    let [regular, init, ephemeral] = ["containers", "initContainers", "ephemeralContainers"].map(|list| spec.at(list));
    let volumes = Volumes::of(spec.value);
    let grace_period = spec["terminationGracePeriodSeconds"].int();
    let mut names = HashSet::new();

    regular.required();
    for container in regular.each() {
        common(container, &spec, &volumes);
        container.at("name").unique(container.value["name"].text(), &mut names);
        probes::validate(container, grace_period);
    }
    host_ports(regular.each());

    for container in init.each() {
        common(container, &spec, &volumes);
        container.at("name").unique(container.value["name"].text(), &mut names);
        // Init containers run one at a time, so they cannot take each other's ports.
        host_ports([container]);
        if is_sidecar(container.value) {
            probes::validate(container, grace_period);
        } else {
            for field in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
                container.at(field).absent("may not be set for init containers without restartPolicy=Always");
            }
        }
    }

    for container in ephemeral.each() {
        common(container, &spec, &volumes);
        ephemeral_only(container, &names);
    }
    for container in ephemeral.each() {
        container.at("name").unique(container.value["name"].text(), &mut names);
    }
}

fn common(container: Field<'_>, spec: &Value, volumes: &Volumes<'_>) {
    container.at("name").required_format(dns_label);
    container.at("image").required();
    container.at("terminationMessagePolicy").one_of(&["File", "FallbackToLogsOnError"]);
    ports(container.at("ports"));
    env::validate(container);
    mounts::validate(container, volumes);
    container.at("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]);
    resources::validate(container.at("resources"), spec);
    resize_policy(container.at("resizePolicy"), spec["restartPolicy"] == "Never");
    if let Some(context) = container.given("securityContext") {
        security::validate_container(context, spec);
    }
}

fn ports(ports: Field<'_>) {
    let mut names = HashSet::new();
    for port in ports.each() {
        if let Some(name) = port.given("name") {
            name.format(port_name);
            name.unique(port.value["name"].text(), &mut names);
        }
        match port.at("containerPort") {
            number if number.int() == 0 => number.missing(""),
            number => number.port_number(),
        }
        port.at("hostPort").between(1..=65535);
        port.at("protocol").one_of(PROTOCOLS);
    }
}

fn host_ports<'a>(containers: impl IntoIterator<Item = Field<'a>>) {
    let mut taken = HashSet::new();
    for container in containers {
        for port in container.at("ports").each() {
            let Some(number) = port.given("hostPort") else { continue };
            let address = format!("{}/{}/{}", port["protocol"].text(), port["hostIP"].text(), number.int());
            if let Some(address) = taken.replace(address) {
                number.report(Problem::Duplicate(Value::from(address).to_string()), "");
            }
        }
    }
}

fn resize_policy(policies: Field<'_>, never_restarts: bool) {
    let mut resources = HashSet::new();
    for policy in policies.each() {
        // Upstream reports most of these on the list, not on the item.
        let [resource, restart] = ["resourceName", "restartPolicy"].map(|field| policies.holding(&policy.value[field]));
        policy.holding(resource.value).unique(resource.text(), &mut resources);
        resource.required_one_of(&resources::COMPUTE);
        restart.required_one_of(&["NotRequired", "RestartContainer"]);
        if never_restarts && restart.text() != "NotRequired" {
            restart.invalid("must be 'NotRequired' when `restartPolicy` is 'Never'");
        }
    }
}

fn ephemeral_only(container: Field<'_>, targets: &HashSet<&str>) {
    if let Some(target) = container.given("targetContainerName").filter(|target| !targets.contains(target.text())) {
        target.not_found();
    }
    let unsuited =
        ["ports", "resources", "resizePolicy", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle"];
    for field in unsuited.map(|field| container.at(field)).into_iter().filter(|field| !field.is_blank()) {
        field.forbidden("cannot be set for an Ephemeral Container");
    }
    for mount in container.at("volumeMounts").each() {
        for field in ["subPath", "subPathExpr"] {
            mount.at(field).absent("cannot be set for an Ephemeral Container");
        }
    }
}
