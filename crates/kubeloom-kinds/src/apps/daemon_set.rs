//! DaemonSet.

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::{Problem, Status};
use kubeloom_api::value::Value;

use super::rolling;
use crate::pod::set_template_defaults;
use crate::strategy::Write;
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

/// Counts the changes to the template.
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
const COUNTS: [&str; 9] = [
    "currentNumberScheduled",
    "numberMisscheduled",
    "desiredNumberScheduled",
    "numberReady",
    "observedGeneration",
    "updatedNumberScheduled",
    "numberAvailable",
    "numberUnavailable",
    "collisionCount",
];

pub struct DaemonSet;

impl Strategy for DaemonSet {
    fn traits(&self) -> Traits {
        WORKLOAD
    }

    fn set_defaults(&self, object: &mut Value) {
        object.field("metadata").field("annotations").set_default(TEMPLATE_GENERATION, "0");
        let spec = object.field("spec");
        spec.set_default("revisionHistoryLimit", 10);
        set_template_defaults(spec.field("template"));
        let strategy = spec.field("updateStrategy");
        strategy.set_default("type", "RollingUpdate");
        let rolls = strategy["type"] == "RollingUpdate";
        if rolls || !strategy["rollingUpdate"].is_null() {
            for (bound, default) in [("maxUnavailable", i32::from(rolls)), ("maxSurge", 0)] {
                // `""` is a value here, and an invalid one.
                strategy.field("rollingUpdate").set_if_null(bound, default);
            }
        }
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        let asked = template_generation(object)?;
        let generation = match write.old {
            None => asked.max(1),
            Some(old) => {
                let is_changed = old["spec"]["template"] != object["spec"]["template"];
                template_generation(old)?.saturating_add(is_changed.into())
            }
        };
        object.field("metadata").field("annotations").set(TEMPLATE_GENERATION, generation.to_string());
        Ok(())
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            let status = object.at("status");
            COUNTS.iter().for_each(|count| status.at(count).non_negative());
            rolling::collision_count(status);
        } else {
            validate_spec(object.at("spec"), write);
        }
    }

    fn columns(&self) -> Vec<Column> {
        let own = [
            Column::integer("Desired", "status.desiredNumberScheduled"),
            Column::integer("Current", "status.currentNumberScheduled"),
            Column::integer("Ready", "status.numberReady"),
            Column::integer("Up-to-date", "status.updatedNumberScheduled"),
            Column::integer("Available", "status.numberAvailable"),
            Column::string("Node Selector", |set| workload::labels_cell(set.at("spec.template.spec.nodeSelector"))),
        ];
        workload::columns(own, workload::selector_cell)
    }
}

fn template_generation(set: &Value) -> Result<i64, Status> {
    let text = set["metadata"]["annotations"][TEMPLATE_GENERATION].as_str().unwrap_or("0");
    text.parse().map_err(|_| {
        Status::bad_request(format!(
            r#"DaemonSet in version "v1" cannot be handled as a DaemonSet: strconv.ParseInt: parsing {text:?}: invalid syntax"#
        ))
    })
}

fn validate_spec(spec: Field<'_>, write: &Write<'_>) {
    let (selector, template) = (spec.at("selector"), spec.at("template"));
    selector.immutable();
    selector.label_selector();
    if selector.is_object() && selector.is_blank() {
        selector.invalid("empty selector is invalid for daemonset");
    }
    // A selector that cannot be read has been reported, and is not held against the labels.
    let parsed = LabelSelector::from_object(selector.value).unwrap_or_default();
    workload::lasting_template(template, &parsed, "DaemonSet", write);
    spec.at("minReadySeconds").non_negative();
    spec.at("revisionHistoryLimit").non_negative();
    validate_strategy(spec.at("updateStrategy"));
}

fn validate_strategy(strategy: Field<'_>) {
    match strategy["type"].text() {
        "OnDelete" => {}
        "RollingUpdate" => {
            let [unavailable, surge] =
                ["rollingUpdate.maxUnavailable", "rollingUpdate.maxSurge"].map(|f| strategy.at(f));
            match (unavailable.count_or_share(), surge.count_or_share()) {
                (0, 0) => unavailable.missing("cannot be 0 when maxSurge is 0"),
                (0, _) | (_, 0) => {}
                _ => surge.invalid("may not be set when maxUnavailable is non-zero"),
            }
        }
        _ => strategy.report(
            Problem::Unsupported(rolling::quoted_strategy(strategy)),
            r#"supported values: "RollingUpdate", "OnDelete""#,
        ),
    }
}
