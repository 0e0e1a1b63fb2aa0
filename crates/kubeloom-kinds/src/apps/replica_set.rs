//! ReplicaSet.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use crate::pod::set_template_defaults;
use crate::strategy::Write;
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

pub struct ReplicaSet;

impl Strategy for ReplicaSet {
    fn traits(&self) -> Traits {
        WORKLOAD
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        spec.set_default("replicas", 1);
        set_template_defaults(spec.field("template"));
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let spec = |spec: Field<'_>| {
            spec.at("replicas").non_negative();
            spec.at("minReadySeconds").non_negative();
            workload::selected_template(spec, write);
            spec.at("selector").immutable();
        };
        workload::validate_parts(object, write, spec, |status| {
            workload::replica_counts(status, "fullyLabeledReplicas")
        });
    }

    fn columns(&self) -> Vec<Column> {
        workload::columns(workload::replica_columns(), workload::selector_cell)
    }
}
