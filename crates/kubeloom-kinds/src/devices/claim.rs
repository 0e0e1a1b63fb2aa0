//! ResourceClaim and ResourceClaimTemplate.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::key::Key;
use kubeloom_api::names::{dns_subdomain, label_value, qualified_name};
use kubeloom_api::value::Value;

use super::{MAX_ITEMS, TRAITS, attribute_name, configurations, named, selectors};
use crate::resources::NAMESPACES;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, metadata};

const ADMIN_LABEL: &str = "resource.kubernetes.io/admin-access";
const ONE_FORM: &str = "exactly one of `exactly` or `firstAvailable` is required";

pub struct Claim;

impl Strategy for Claim {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, claim: &mut Value) {
        set_defaults(claim.field("spec"));
    }

    fn validate(&self, claim: Field<'_>, write: &Write<'_>) {
        admin_access(claim, claim.at("spec.devices.requests").value, write);
        validate_devices(claim.at("spec.devices"));
        claim.at("spec").immutable();
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::string("State", state), Column::age()]
    }
}

pub struct ClaimTemplate;

impl Strategy for ClaimTemplate {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, template: &mut Value) {
        set_defaults(template.field("spec").field("spec"));
    }

    fn validate(&self, template: Field<'_>, write: &Write<'_>) {
        admin_access(template, template.at("spec.spec.devices.requests").value, write);
        metadata::validate_claim_template(template.at("spec.metadata"));
        validate_devices(template.at("spec.spec.devices"));
        template.at("spec").immutable();
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::age()]
    }
}

fn set_defaults(spec: &mut Value) {
    for request in spec.at_mut("devices.requests").into_iter().flat_map(Value::items_mut) {
        request.get_mut("exactly").into_iter().for_each(default_wish);
        request.get_mut("firstAvailable").into_iter().flat_map(Value::items_mut).for_each(default_wish);
    }
}

fn default_wish(wish: &mut Value) {
    wish.set_default("allocationMode", "ExactCount");
    if wish["allocationMode"] == "ExactCount" {
        wish.set_if_null("count", 1);
    }
    for toleration in wish.get_mut("tolerations").into_iter().flat_map(Value::items_mut) {
        toleration.set_default("operator", "Equal");
    }
    // Consumable capacity is off by default upstream.
    wish.unset("capacity");
}

/// Only a namespace that is labelled for it may ask for devices that others are using.
fn admin_access(object: Field<'_>, requests: &Value, write: &Write<'_>) {
    let is_allowed = || {
        let namespace = write.cluster.get(NAMESPACES, &Key::new("", write.namespace));
        namespace.is_some_and(|namespace| namespace["metadata"]["labels"][ADMIN_LABEL] == "true")
    };
    if let Some(index) = requests.items().iter().position(|request| request["exactly"]["adminAccess"].flag())
        && write.old.is_none()
        && !is_allowed()
    {
        // Upstream gives this path for a template too, and leaves `exactly` out of it.
        object.at("spec.devices.requests").item(index).at("adminAccess").forbidden(format_args!(
            "admin access to devices requires the `{ADMIN_LABEL}: true` label on the containing namespace"
        ));
    }
}

fn validate_devices(devices: Field<'_>) {
    let [requests, constraints, config] = ["requests", "constraints", "config"].map(|list| devices.at(list));
    named(requests, MAX_ITEMS);
    let mut names = HashSet::new();
    for request in requests.each() {
        let (name, alternatives) = (request["name"].text(), request.at("firstAvailable"));
        match (request.given("exactly"), alternatives.is_blank()) {
            (None, true) => request.missing(ONE_FORM),
            (Some(_), false) => {
                request.invalid_as(Value::Null, format_args!("{ONE_FORM}, but multiple fields are set"))
            }
            (Some(exactly), true) => wish(exactly),
            (None, false) => {
                named(alternatives, 8);
                alternatives.each().for_each(wish);
            }
        }
        names.insert(name.to_owned());
        names.extend(alternatives.items().iter().map(|alternative| format!("{name}/{}", alternative["name"].text())));
    }
    constraints.max_items(MAX_ITEMS);
    for constraint in constraints.each() {
        let distinct = constraint.given("distinctAttribute").filter(|_| constraint["matchAttribute"].is_null());
        let attribute = distinct.unwrap_or(constraint.at("matchAttribute"));
        if attribute.required() {
            attribute_name(attribute, attribute.text());
            if !attribute.text().contains('/') {
                attribute.invalid("must include a domain");
            }
        }
    }
    configurations(config);
    constraints.each().chain(config.each()).for_each(|item| references(item.at("requests"), &names));
}

/// A request for devices of one class.
fn wish(wish: Field<'_>) {
    wish.at("deviceClassName").required_format(dns_subdomain);
    selectors(wish.at("selectors"));
    let (mode, count) = (wish.at("allocationMode"), wish.at("count"));
    match mode.text() {
        "All" => {
            if count.int() != 0 {
                count.invalid("must not be specified when allocationMode is 'All'");
            }
        }
        "ExactCount" if count.int() <= 0 => count.invalid("must be greater than zero"),
        _ => mode.one_of(&["All", "ExactCount"]),
    }
    wish.at("tolerations").each().for_each(toleration);
}

fn toleration(toleration: Field<'_>) {
    let value = toleration.at("value");
    toleration.at("key").format_if_set(qualified_name);
    match toleration["operator"].text() {
        "Exists" if !value.is_blank() => value.invalid("must be empty for operator `Exists`"),
        "Equal" => value.format(label_value),
        _ => toleration.at("operator").one_of(&["Equal", "Exists"]),
    }
    toleration.at("effect").one_of(&["NoExecute", "NoSchedule"]);
}

fn references(references: Field<'_>, requests: &HashSet<String>) {
    let mut seen = HashSet::new();
    for reference in references.each() {
        if !requests.contains(reference.text()) {
            reference.invalid(
                "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
            );
        }
        reference.unique(reference.text(), &mut seen);
    }
}

fn state(claim: &Value) -> String {
    let is_deleted = !claim["metadata"]["deletionTimestamp"].is_null();
    let is_allocated = !claim["status"]["allocation"].is_null();
    let states = [
        (is_deleted, "deleted"),
        (!is_deleted && !is_allocated, "pending"),
        (is_allocated, "allocated"),
        (is_allocated && !claim["status"]["reservedFor"].is_blank(), "reserved"),
    ];
    states.into_iter().filter_map(|(holds, state)| holds.then_some(state)).collect::<Vec<_>>().join(",")
}
