//! The checks that need a structural schema: its defaults fit it, and its rules compile against it
//! and are cheap enough.

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Identity;
use kubeloom_api::status::FieldError;
use kubeloom_cel::Refusal;
use serde_json::Value;

use super::budget::Budget;
use crate::Field;
use crate::schema::{NO_FIELD, OLD_SELF, RULES, Schema, is_known_format};
use crate::strategy::Write;

const REASONS: [&str; 4] = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

pub fn validate(root: Field<'_>, schema: &Schema, write: &Write<'_>) {
    let mut budget = Budget::default();
    visit(root, schema, Ancestry { unkeyed: None, copies: Some(1) }, &mut budget, write);
    budget.close(root);
}

/// What the lists and maps above a schema mean for its rules.
#[derive(Clone, Copy)]
struct Ancestry<'a> {
    /// The outermost list whose items have no earlier versions.
    unkeyed: Option<Field<'a>>,
    /// How many values of the schema one object can hold, if they all set limits.
    copies: Option<u64>,
}

fn visit(source: Field<'_>, schema: &Schema, above: Ancestry<'_>, budget: &mut Budget, write: &Write<'_>) {
    let (earlier, format) = (source.fault_count(), &schema.limits.format);
    if schema.ty == "string" && !format.is_empty() && !is_known_format(format) {
        write.warn(format!("unrecognized format {format:?}"));
    }
    source.at(RULES).each().for_each(|rule| rule_text(rule, schema));
    if source.fault_count() == earlier {
        source.at(RULES).each().for_each(|rule| rule_programs(rule, schema, above, budget, write));
    }
    for (name, property) in &schema.properties {
        visit(source.at("properties").key(name), property, above, budget, write);
    }
    let copies = above.copies.zip(schema.most_children()).map(|(outer, own)| outer.saturating_mul(own));
    if let Some(values) = &schema.additional {
        visit(source.at("additionalProperties"), values, Ancestry { copies, ..above }, budget, write);
    }
    if let Some(items) = &schema.items {
        let own = (!matches!(schema.identity, Identity::Keys(_))).then_some(source);
        visit(source.at("items"), items, Ancestry { unkeyed: above.unkeyed.or(own), copies }, budget, write);
    }
    source.given("default").inspect(|given| default(*given, schema));
}

fn default(default: Field<'_>, schema: &Schema) {
    if !schema.prune(&mut default.value.clone()).is_ok_and(|unknown| unknown.is_empty()) {
        default.invalid("must not have unknown fields");
    }
    for fault in schema.judge(&default, None).faults {
        let below = if fault.path == NO_FIELD { "" } else { &fault.path };
        let dot = if below.is_empty() || below.starts_with('[') { "" } else { "." };
        default.record(FieldError { path: format!("{}{dot}{below}", default.path()), ..fault });
    }
}

fn rule_text(rule: Field<'_>, schema: &Schema) {
    let (message, is_spaces) = (rule.at("message"), |text: &Value| text.is_string() && text.text().trim().is_empty());
    if is_spaces(&rule["rule"]) {
        rule.at("rule").missing("rule is not specified");
    } else if is_spaces(&message) {
        message.invalid("must be non-empty if specified");
    } else if message.text().trim().contains('\n') {
        message.invalid("must not contain line breaks");
    }
    if is_spaces(&rule["messageExpression"]) {
        rule.at("messageExpression").missing("messageExpression must be non-empty if specified");
    }
    rule.at("reason").one_of(&REASONS);
    if schema.follow(rule["fieldPath"].text()).is_none() {
        rule.at("fieldPath").invalid("must be a valid path");
    }
}

fn rule_programs(rule: Field<'_>, schema: &Schema, above: Ancestry<'_>, budget: &mut Budget, write: &Write<'_>) {
    let optional_old = rule.at("optionalOldSelf");
    let compile = |source: Field<'_>, subject: &str, result: &str, other_result: &str| {
        match schema.compile(source.text(), optional_old.flag()) {
            Ok(program) if program.result_type().is_none_or(|found| found == result) => return Some(program),
            Ok(_) => source.invalid_as(rule.value.clone(), other_result),
            Err(Refusal::Invalid(why)) => {
                source.invalid_as(rule.value.clone(), format_args!("{subject} failed: {why}"))
            }
            Err(Refusal::Unsupported(why)) => {
                let outcome =
                    if result == "bool" { "refuses the writes that it applies to" } else { "uses the plain message" };
                write.warn(format!("{}: kubeloom cannot evaluate this, because {why}, and {outcome}", source.path()))
            }
        }
        None
    };
    if let Some(message) = rule.given("messageExpression")
        && let Some(program) =
            compile(message, "messageExpression compilation", "string", "messageExpression must evaluate to a string")
    {
        budget.charge(message, "messageExpression", program.cost());
    }
    let Some(program) = compile(rule.at("rule"), "compilation", "bool", "cel expression must evaluate to a bool")
    else {
        return;
    };
    let runs = above.copies.unwrap_or_else(|| schema.most_in_a_request());
    budget.charge(rule.at("rule"), "rule", program.cost().saturating_mul(runs));
    if !program.reads(OLD_SELF) && !optional_old.is_null() {
        optional_old.invalid("may not be set if oldSelf is not used in rule");
    }
    if let Some(list) = above.unkeyed.filter(|_| program.reads(OLD_SELF)) {
        rule.at("rule").invalid(format_args!(
            "oldSelf cannot be used on the uncorrelatable portion of the schema within {}",
            list.path()
        ));
    }
}
