//! ValidatingAdmissionPolicyBinding.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_subdomain, path_segment};
use kubeloom_api::value::Value;

use super::{TRAITS, matching};
use crate::strategy::Write;
use crate::table::or;
use crate::{Column, Field, Strategy, Traits};

pub struct PolicyBinding;

impl Strategy for PolicyBinding {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, object: &mut Value) {
        object.field("spec").get_mut("matchResources").into_iter().for_each(matching::set_defaults);
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let spec = object.at("spec");
        spec.at("policyName").required_format(dns_subdomain);
        spec.given("paramRef").into_iter().for_each(parameters);
        matching::validate(spec.at("matchResources"));
        actions(spec.at("validationActions"));
    }

    fn columns(&self) -> Vec<Column> {
        let parameters = Column::string("ParamRef", |binding| match binding.at("spec.paramRef") {
            Value::Null => "<unset>".into(),
            reference if reference["name"].is_blank() => reference["selector"].to_string(),
            reference => format!("{}/{}", or(reference["namespace"].text(), "*"), reference["name"].text()),
        });
        vec![Column::name(), Column::text("PolicyName", "spec.policyName"), parameters, Column::age()]
    }
}

fn parameters(reference: Field<'_>) {
    let (name, selector) = (reference.at("name"), reference.at("selector"));
    name.format_if_set(path_segment);
    selector.label_selector();
    match (name.is_blank(), selector.is_null()) {
        (true, true) => reference.missing("one of name or selector must be specified"),
        (false, false) => {
            [name, selector].iter().for_each(|field| field.forbidden("name and selector are mutually exclusive"));
        }
        _ => {}
    }
    reference.at("parameterNotFoundAction").required_one_of(&["Deny", "Allow"]);
}

fn actions(actions: Field<'_>) {
    let mut seen = HashSet::new();
    for action in actions.each() {
        action.one_of(&["Audit", "Deny", "Warn"]);
        action.unique(action.text(), &mut seen);
    }
    if seen.is_empty() {
        actions.missing("at least one validation action is required");
    } else if seen.contains("Deny") && seen.contains("Warn") {
        actions.invalid(
            "must not contain both Deny and Warn (repeating the same validation failure information in the API \
             response and headers serves no purpose)",
        );
    }
}
