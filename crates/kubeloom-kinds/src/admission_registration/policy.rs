//! ValidatingAdmissionPolicy.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain, qualified_name};
use kubeloom_api::value::{Value, json};
use kubeloom_cel::is_reserved;

use super::{FAILURE_POLICIES, TRAITS, matching};
use crate::expression::{Expression, PolicyExpressions, Tolerated, Validation};
use crate::formats::c_identifier;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

const MAX_ANNOTATIONS: usize = 20;
const MAX_VALUE_EXPRESSION: usize = 5 << 10;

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

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        // Compiling is dear, and a write to the status cannot change the spec.
        if write.subresource == "status" {
            return;
        }
        let spec = object.at("spec");
        spec.at("failurePolicy").one_of(FAILURE_POLICIES);
        spec.given("paramKind").into_iter().for_each(param_kind);
        let constraints = spec.at("matchConstraints");
        if constraints.required() {
            matching::validate(constraints);
            constraints.at("resourceRules").required();
        }
        let (compiled, stored) = (PolicyExpressions::of(&spec), spec.old().map(PolicyExpressions::of));
        let tolerated = &Tolerated::among(stored.iter().flat_map(PolicyExpressions::all));
        matching::conditions(spec.at("matchConditions"), &compiled.conditions, tolerated);
        spec.at("variables")
            .each()
            .zip(&compiled.variables)
            .for_each(|(item, (_, own))| variable(item, own, tolerated));
        let checks = [spec.at("validations"), spec.at("auditAnnotations")];
        if checks.iter().all(|list| list.is_blank()) {
            for list in checks {
                list.missing("validations or auditAnnotations must contain at least one item");
            }
        }
        checks[0].each().zip(&compiled.validations).for_each(|(item, own)| validation(item, own, tolerated));
        audit_annotations(checks[1], object["metadata"]["name"].text(), &compiled.annotations, tolerated);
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

fn variable(variable: Field<'_>, expression: &Expression, tolerated: &Tolerated) {
    let name = variable.at("name");
    if specified(variable, "name") && (is_reserved(name.text()) || !c_identifier(name.text()).is_empty()) {
        name.invalid("must be a valid CEL identifier");
    }
    if specified(variable, "expression") {
        tolerated.check(variable.at("expression"), expression);
    }
}

fn validation(validation: Field<'_>, compiled: &Validation, tolerated: &Tolerated) {
    if specified(validation, "expression") {
        tolerated.check(validation.at("expression"), &compiled.expression);
    }
    if let Some(message) = compiled.message.as_ref().filter(|message| !message.source.trim().is_empty()) {
        tolerated.check(validation.at("messageExpression"), message);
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

fn audit_annotations(annotations: Field<'_>, policy: &str, compiled: &[Expression], tolerated: &Tolerated) {
    if compiled.len() > MAX_ANNOTATIONS {
        let shown =
            annotations.items().iter().map(|it| json!({"Key": it["key"], "ValueExpression": it["valueExpression"]}));
        annotations.invalid_as(
            Value::from_iter(shown),
            format_args!("must not have more than {MAX_ANNOTATIONS} auditAnnotations"),
        );
    }
    let mut seen = HashSet::new();
    for (annotation, expression) in annotations.each().zip(compiled) {
        let key = annotation.at("key");
        key.format_of(&format!("{policy}/{}", key.text()), qualified_name);
        key.unique(key.text().to_owned(), &mut seen);
        let value = annotation.at("valueExpression");
        if value.text().trim().len() > MAX_VALUE_EXPRESSION {
            value.missing(format_args!("must not exceed {MAX_VALUE_EXPRESSION} bytes in length"));
        } else if specified(annotation, "valueExpression") {
            tolerated.check(value, expression);
        }
    }
}
