//! Deployment.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Problem, Status};
use kubeloom_api::value::Value;

use super::rolling;
use crate::pod::set_template_defaults;
use crate::strategy::Write;
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

pub struct Deployment;

impl Strategy for Deployment {
    fn traits(&self) -> Traits {
        WORKLOAD
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        spec.set_default("replicas", 1);
        spec.set_default("revisionHistoryLimit", 10);
        spec.set_default("progressDeadlineSeconds", 600);
        set_template_defaults(spec.field("template"));
        let strategy = spec.field("strategy");
        strategy.set_default("type", "RollingUpdate");
        if strategy["type"] == "RollingUpdate" {
            for bound in ["maxUnavailable", "maxSurge"] {
                // `""` is a value here, and an invalid one.
                strategy.field("rollingUpdate").set_if_null(bound, "25%");
            }
        }
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        if let (Some(old), "status") = (write.old, write.subresource) {
            object.field("metadata").copy_field("labels", &old["metadata"]);
        }
        Ok(())
    }

    /// Annotations count, because the controller copies them to the ReplicaSets.
    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old["spec"] != new["spec"] || old["metadata"]["annotations"] != new["metadata"]["annotations"]
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        workload::validate_parts(object, write, |spec| validate_spec(spec, write), validate_status);
    }

    fn columns(&self) -> Vec<Column> {
        let own = [
            rolling::ready_column(),
            Column::count("Up-to-date", |object| object["status"]["updatedReplicas"].int()),
            Column::count("Available", |object| object["status"]["availableReplicas"].int()),
        ];
        workload::columns(own, workload::selector_cell)
    }
}

fn validate_spec(spec: Field<'_>, write: &Write<'_>) {
    spec.at("replicas").non_negative();
    workload::selected_template(spec, write);
    validate_strategy(spec.at("strategy"));
    spec.at("minReadySeconds").non_negative();
    spec.at("revisionHistoryLimit").non_negative();
    let deadline = spec.at("progressDeadlineSeconds");
    deadline.non_negative();
    if deadline.int() <= spec["minReadySeconds"].int() {
        deadline.invalid("must be greater than minReadySeconds");
    }
    spec.at("selector").immutable();
}

fn validate_strategy(strategy: Field<'_>) {
    let rolling = strategy.at("rollingUpdate");
    match strategy["type"].text() {
        "Recreate" => rolling.absent("may not be specified when strategy `type` is 'Recreate'"),
        "RollingUpdate" => {
            let unavailable = rolling.at("maxUnavailable");
            let amounts = [unavailable.count_or_share(), rolling.at("maxSurge").count_or_percentage()];
            if amounts == [0, 0] {
                unavailable.invalid("may not be 0 when `maxSurge` is 0");
            }
        }
        _ => strategy.report(
            Problem::Unsupported(rolling::quoted_strategy(strategy)),
            r#"supported values: "Recreate", "RollingUpdate""#,
        ),
    }
}

fn validate_status(status: Field<'_>) {
    workload::replica_counts(status, "updatedReplicas");
    rolling::collision_count(status);
}
