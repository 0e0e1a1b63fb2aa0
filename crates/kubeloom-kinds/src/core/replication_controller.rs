//! ReplicationController.

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::value::Value;

use crate::pod::set_template_defaults;
use crate::strategy::{Propagation, Write, at_own_paths};
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

pub struct ReplicationController;

impl Strategy for ReplicationController {
    fn traits(&self) -> Traits {
        Traits { propagation: Propagation::Orphan, ..WORKLOAD }
    }

    fn set_defaults(&self, object: &mut Value) {
        workload::inherit_labels(object);
        let spec = object.field("spec");
        spec.set_default("replicas", 1);
        let labels = spec.at("template.metadata.labels");
        if spec["selector"].is_blank() && !labels.is_blank() {
            spec.set("selector", labels.clone());
        }
        if let Some(template) = spec.get_mut("template") {
            set_template_defaults(template);
        }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let spec = |spec: Field<'_>| {
            spec.at("minReadySeconds").non_negative();
            spec.at("selector").required();
            spec.at("replicas").non_negative();
            if spec.at("template").required() {
                let selector = LabelSelector::from_labels(&spec["selector"]);
                workload::lasting_template(spec.at("template"), &selector, "ReplicationController", write);
            }
        };
        workload::validate_parts(object, write, spec, |status| {
            workload::replica_counts(status, "fullyLabeledReplicas")
        });
    }

    fn columns(&self) -> Vec<Column> {
        workload::columns(workload::replica_columns(), workload::labels_cell)
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["status.replicas"])
    }
}
