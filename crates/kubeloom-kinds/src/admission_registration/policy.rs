//! ValidatingAdmissionPolicy. Its expressions are checked but never run.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain, qualified_name};
use serde_json::Value;

use super::{FAILURE_POLICIES, REQUEST_VARIABLES, TRAITS, matching};
use crate::formats::c_identifier;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct Policy;

impl Strategy for Policy {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        spec.set_if_null("failurePolicy", "Fail");
        spec.get_mut("matchConstraints").into_iter().for_each(matching::set_defaults);
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let spec = object.at("spec");
        spec.at("failurePolicy").one_of(FAILURE_POLICIES);
        spec.given("paramKind").into_iter().for_each(param_kind);
        let constraints = spec.at("matchConstraints");
        if constraints.required() {
            matching::validate(constraints);
            constraints.at("resourceRules").required();
        }
        let mut scope = REQUEST_VARIABLES.to_vec();
        scope.extend(spec.given("paramKind").map(|_| "params"));
        matching::conditions(spec.at("matchConditions"), &scope);
        scope.push("variables");
        spec.at("variables").each().for_each(|item| variable(item, &scope));
        let checks = [spec.at("validations"), spec.at("auditAnnotations")];
        if checks.iter().all(|list| list.is_blank()) {
            for list in checks {
                list.missing("validations or auditAnnotations must contain at least one item");
            }
        }
        checks[0].each().for_each(|item| validation(item, &scope));
        audit_annotations(checks[1], object["metadata"]["name"].text(), &scope);
    }

    fn columns(&self) -> Vec<Column> {
        let validations = Column::typed("Validations", "integer", |policy| policy.at("spec.validations").items().len());
        let parameters = Column::string("ParamKind", |policy| match policy.at("spec.paramKind") {
            Value::Null => "<unset>".into(),
            kind => format!("{}/{}", kind["apiVersion"].text(), kind["kind"].text()),
        });
        vec![Column::name(), validations, parameters, Column::age()]
    }
}

fn param_kind(parameters: Field<'_>) {
    let api_version = parameters.at("apiVersion");
    if api_version.required() {
        let text = api_version.text();
        let (group, version) = text.split_once('/').unwrap_or(("", text));
        match version {
            "" => api_version.invalid("version must be specified"),
            _ if version.contains('/') => api_version.invalid(format_args!("unexpected GroupVersion string: {text}")),
            _ => {
                if !group.is_empty() {
                    api_version.format_of(group, dns_subdomain);
                }
                api_version.format_of(version, dns_1035_label);
            }
        }
    }
    parameters.at("kind").required_format(|kind| {
        let faults = dns_1035_label(&kind.to_lowercase());
        faults.iter().map(|why| format!("may have mixed case, but should otherwise match: {why}")).collect()
    });
}

/// Refuses a field that is empty or all white space, and says whether it is neither.
fn specified(parent: Field<'_>, name: &str) -> bool {
    let is_specified = !parent[name].text().trim().is_empty();
    if !is_specified {
        parent.at(name).missing(format_args!("{name} is not specified"));
    }
    is_specified
}

fn variable(variable: Field<'_>, scope: &[&str]) {
    if specified(variable, "name") && !c_identifier(variable["name"].text()).is_empty() {
        variable.at("name").invalid("must be a valid CEL identifier");
    }
    if specified(variable, "expression") {
        variable.at("expression").expression(scope);
    }
}

fn validation(validation: Field<'_>, scope: &[&str]) {
    if specified(validation, "expression") {
        validation.at("expression").expression_of("bool", scope);
    }
    if !validation["messageExpression"].text().trim().is_empty() {
        let scope: Vec<_> = scope.iter().copied().filter(|name| *name != "authorizer").collect();
        validation.at("messageExpression").expression_of("string", &scope);
    }
    for message in ["messageExpression", "message"].map(|field| validation.at(field)) {
        if !message.is_blank() && message.text().trim().is_empty() {
            message.invalid("must be non-empty if specified");
        }
    }
    if validation["message"].text().trim().contains(['\n', '\r']) {
        validation.at("message").invalid("must not contain line breaks");
    }
    validation.at("reason").one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
}

fn audit_annotations(annotations: Field<'_>, policy: &str, scope: &[&str]) {
    let mut seen = HashSet::new();
    for annotation in annotations.each() {
        let key = annotation.at("key");
        key.format_of(&format!("{policy}/{}", key.text()), qualified_name);
        key.unique(key.text().to_owned(), &mut seen);
        let value = annotation.at("valueExpression");
        if specified(annotation, "valueExpression")
            && let Some(other) = value.expression(scope).filter(|result| result != "string" && result != "null_type")
        {
            value.invalid(format_args!("must evaluate to one of [string null_type] but got {other}"));
        }
    }
}
