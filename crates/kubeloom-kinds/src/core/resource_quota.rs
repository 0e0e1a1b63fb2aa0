//! ResourceQuotas.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use crate::pod::resources::{is_extended, is_huge_pages};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, pod};

const COUNTS: [&str; 9] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];
const COMPUTE: [&str; 6] = ["cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"];
const STORAGE: [&str; 4] =
    ["ephemeral-storage", "limits.ephemeral-storage", "requests.ephemeral-storage", "requests.storage"];
/// The scopes that an object is simply in or not.
const PLAIN_SCOPES: [&str; 5] =
    ["BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity"];

pub struct ResourceQuota;

impl Strategy for ResourceQuota {
    fn traits(&self) -> Traits {
        Traits { returns_deleted: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, quota: &mut Value) {
        for list in ["spec.hard", "status.hard", "status.used"] {
            quota.at_mut(list).into_iter().for_each(pod::defaults::round_up);
        }
    }

    fn validate(&self, quota: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            amounts(quota.at("status.hard"));
            return amounts(quota.at("status.used"));
        }
        let spec = quota.at("spec");
        amounts(spec.at("hard"));
        scopes(spec.at("scopes"), &spec["hard"]);
        selector(spec.at("scopeSelector"), &spec["hard"]);
    }

    fn columns(&self) -> Vec<Column> {
        let usage = |title, of_limits: bool| {
            Column::string(title, move |quota| {
                let status = &quota["status"];
                let shown = status["hard"].entries().filter(|(name, _)| name.starts_with("limits.") == of_limits);
                let cell = |(name, hard): (&str, &Value)| {
                    format!("{name}: {}/{}", Quantity::of(&status["used"][name]), hard.text())
                };
                shown.map(cell).collect::<Vec<_>>().join(", ")
            })
        };
        vec![Column::name(), usage("Request", false), usage("Limit", true), Column::age()]
    }
}

fn is_standard(name: &str) -> bool {
    [&COUNTS[..], &COMPUTE, &STORAGE].iter().any(|names| names.contains(&name))
        || is_huge_pages(name.strip_prefix("requests.").unwrap_or(name))
}

/// Checks the name of a resource of any sort.
pub fn resource_name(field: Field<'_>, name: &str) {
    field.format_of(name, qualified_name);
    if qualified_name(name).is_empty() && !name.contains('/') && !is_standard(name) && name != "storage" {
        field.invalid_as(name, "must be a standard resource type or fully qualified");
    }
}

fn amounts(list: Field<'_>) {
    for (name, amount) in list.each_entry() {
        resource_name(amount, name);
        if !name.contains('/') && !is_standard(name) {
            amount.invalid_as(name, "must be a standard resource for quota");
        }
        amount.non_negative_quantity();
        let is_whole = COUNTS.contains(&name) || is_extended(name) && !name.starts_with("requests.");
        if is_whole && Quantity::of(amount.value).millis() % 1000 != 0 {
            amount.invalid("must be an integer");
        }
    }
}

fn is_scope(name: &str) -> bool {
    PLAIN_SCOPES.contains(&name) || matches!(name, "PriorityClass" | "VolumeAttributesClass")
}

/// Whether `hard` limits something that the objects in `scope` do not use.
fn misapplies(scope: &str, hard: &Value) -> bool {
    hard.entries().filter(|(name, _)| is_standard(name)).any(|(name, _)| match scope {
        "BestEffort" => name != "pods",
        "VolumeAttributesClass" => !matches!(name, "persistentvolumeclaims" | "requests.storage"),
        _ => is_scope(scope) && name != "pods" && !COMPUTE.contains(&name),
    })
}

fn conflict(has: impl Fn(&str) -> bool) -> bool {
    has("BestEffort") && has("NotBestEffort") || has("Terminating") && has("NotTerminating")
}

fn scopes(scopes: Field<'_>, hard: &Value) {
    for scope in scopes.items().iter().map(Value::text) {
        if !is_scope(scope) {
            scopes.invalid("unsupported scope");
        } else if misapplies(scope, hard) {
            scopes.invalid("unsupported scope applied to resource");
        }
    }
    if conflict(|scope| scopes.items().iter().any(|own| own == scope)) {
        scopes.invalid("conflicting scopes");
    }
    let within = |some: &Value, all: &Value| some.items().iter().all(|scope| all.items().contains(scope));
    if scopes.old().is_some_and(|old| !within(old, &scopes) || !within(&scopes, old)) {
        scopes.immutable();
    }
}

fn selector(selector: Field<'_>, hard: &Value) {
    let all = selector.at("matchExpressions");
    // Upstream's paths leave out the index.
    for requirement in all.items().iter().map(|requirement| all.holding(requirement)) {
        let [scope, operator, values] = ["scopeName", "operator", "values"].map(|field| requirement.at(field));
        if !is_scope(scope.text()) {
            scope.invalid("unsupported scope");
        } else if misapplies(scope.text(), hard) {
            all.invalid_as(selector.value.clone(), "unsupported scope applied to resource");
        }
        if PLAIN_SCOPES.contains(&scope.text()) && *operator != "Exists" {
            operator.invalid(
                "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, \
                 ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or \
                 ResourceQuotaScopeCrossNamespacePodAffinity",
            );
        }
        match (operator.text(), values.is_blank()) {
            ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => {}
            ("In" | "NotIn", true) => {
                values.missing("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
            }
            ("Exists" | "DoesNotExist", false) => {
                values.invalid("must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector");
            }
            _ => operator.invalid("not a valid selector operator"),
        }
    }
    if conflict(|scope| all.items().iter().any(|requirement| requirement["scopeName"] == scope)) {
        all.report(Problem::Invalid("null".into()), "conflicting scopes");
    }
}
