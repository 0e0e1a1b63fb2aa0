//! PodDisruptionBudget.

use kubeloom_api::names::path_segment;
use kubeloom_api::value::Value;

use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, conditions};

pub struct DisruptionBudget;

impl Strategy for DisruptionBudget {
    fn traits(&self) -> Traits {
        Traits { name: path_segment, generation: true, ..Traits::RECENT }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        if write.subresource == "status" {
            validate_status(object.at("status"))
        } else {
            validate_spec(object.at("spec"))
        }
    }

    fn columns(&self) -> Vec<Column> {
        let bound = |name, field: &'static str| {
            Column::string(name, move |budget| match &budget["spec"][field] {
                Value::Null => "N/A".into(),
                Value::String(share) => share.to_string(),
                count => count.to_string(),
            })
        };
        vec![
            Column::name(),
            bound("Min Available", "minAvailable"),
            bound("Max Unavailable", "maxUnavailable"),
            Column::integer("Allowed Disruptions", "status.disruptionsAllowed"),
            Column::age(),
        ]
    }
}

fn validate_spec(spec: Field<'_>) {
    let bounds = [spec.at("minAvailable"), spec.at("maxUnavailable")];
    if bounds.iter().all(|bound| !bound.is_null()) {
        spec.invalid("minAvailable and maxUnavailable cannot be both set");
    }
    for bound in bounds {
        bound.count_or_share();
    }
    spec.at("selector").label_selector();
    spec.at("unhealthyPodEvictionPolicy").one_of(&["AlwaysAllow", "IfHealthyBudget"]);
}

fn validate_status(status: Field<'_>) {
    conditions::validate(status.at("conditions"));
    for count in ["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"] {
        status.at(count).non_negative();
    }
}
