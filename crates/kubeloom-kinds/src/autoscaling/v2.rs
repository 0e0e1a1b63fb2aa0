//! HorizontalPodAutoscaler, in the version in which it is stored.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::metrics;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

/// The defaults that a conversion from v1 brings in too.
pub(super) fn default_rules(spec: &mut Value) {
    if spec["metrics"].is_blank() {
        spec.field("metrics").push(metrics::cpu_target(80));
    }
    let Some(behavior) = spec.get_mut("behavior") else { return };
    let policy = |kind: &str, value: i64| json!({"type": kind, "value": value, "periodSeconds": 15});
    behavior.field("scaleUp").set_default("stabilizationWindowSeconds", 0);
    behavior.field("scaleUp").set_default("policies", vec![policy("Pods", 4), policy("Percent", 100)]);
    behavior.field("scaleDown").set_default("policies", vec![policy("Percent", 100)]);
    for direction in ["scaleUp", "scaleDown"] {
        behavior.field(direction).set_if_null("selectPolicy", "Max");
    }
}

pub struct Autoscaler;

impl Strategy for Autoscaler {
    fn traits(&self) -> Traits {
        Traits::BUILT_IN
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        spec.set_default("minReplicas", 1);
        default_rules(spec);
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            object.at("status.currentReplicas").non_negative();
            return object.at("status.desiredReplicas").non_negative();
        }
        let spec = object.at("spec");
        replica_bounds(spec);
        metrics::reference(spec.at("scaleTargetRef"), true);
        spec.at("metrics").each().for_each(metrics::validate);
        let works_without_pods = |metric: &Value| matches!(metric["type"].text(), "Object" | "External");
        if spec["minReplicas"] == 0 && !spec["metrics"].items().iter().any(works_without_pods) {
            let why = "must specify at least one Object or External metric to support scaling to zero replicas";
            spec.at("metrics").forbidden(why);
        }
        ["behavior.scaleUp", "behavior.scaleDown"].into_iter().filter_map(|path| spec.given(path)).for_each(scaling);
    }

    fn columns(&self) -> Vec<Column> {
        let reference = |object: &Value| {
            let target = &object["spec"]["scaleTargetRef"];
            format!("{}/{}", target["kind"].text(), target["name"].text())
        };
        vec![
            Column::name(),
            Column::string("Reference", reference),
            Column::string("Targets", metrics::summary),
            Column::string("MinPods", |object| object["spec"]["minReplicas"].to_string()),
            Column::count("MaxPods", |object| object["spec"]["maxReplicas"].int()),
            Column::count("Replicas", |object| object["status"]["currentReplicas"].int()),
            Column::age(),
        ]
    }
}

fn replica_bounds(spec: Field<'_>) {
    let (least, most) = (spec.at("minReplicas"), spec.at("maxReplicas"));
    if least.int() < 1 {
        least.invalid("must be greater than or equal to 1");
    }
    if most.int() < 1 {
        most.invalid("must be greater than 0");
    }
    if most.int() < least.int() {
        most.invalid("must be greater than or equal to `minReplicas`");
    }
}

fn scaling(rules: Field<'_>) {
    let at_most = |field: Field<'_>, limit: i64| {
        if field.int() > limit {
            field.invalid(format_args!("must be less than or equal to {limit}"));
        }
    };
    let window = rules.at("stabilizationWindowSeconds");
    if window.int() < 0 {
        window.invalid("must be greater than or equal to zero");
    }
    at_most(window, 3600);
    rules.at("selectPolicy").one_of(&["Disabled", "Max", "Min"]);
    if rules["policies"].is_blank() {
        rules.at("policies").missing("must specify at least one Policy");
    }
    for policy in rules.at("policies").each() {
        policy.at("type").one_of(&["Percent", "Pods"]);
        for amount in [policy.at("value"), policy.at("periodSeconds")].into_iter().filter(|amount| amount.int() <= 0) {
            amount.invalid("must be greater than zero");
        }
        at_most(policy.at("periodSeconds"), 1800);
    }
}
