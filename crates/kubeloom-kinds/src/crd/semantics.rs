//! The checks that need a structural schema: its defaults fit it, and its rules compile against it
//! and are cheap enough.

use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Identity;
use kubeloom_api::status::{FieldError, Problem};
use kubeloom_api::value::Value;
use kubeloom_cel::{CompileError, Type};

use super::budget::Budget;
use crate::Field;
use crate::schema::{Declared, NO_FIELD, OLD_SELF, RULES, Schema, is_known_format};
use crate::strategy::Write;

const REASONS: [&str; 4] = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const UNTYPED: &str = "internal error: failed to construct type information for x-kubernetes-validations rules: \
    unable to convert structural schema to CEL declarations";
/// A rule as upstream quotes it.
const QUOTED: [(&str, &str); 6] = [
    ("Rule", r#""""#),
    ("Message", r#""""#),
    ("MessageExpression", r#""""#),
    ("Reason", "null"),
    ("FieldPath", r#""""#),
    ("OptionalOldSelf", "null"),
];

pub fn validate(root: Field<'_>, schema: &Schema, write: &Write<'_>) {
    let stored = write.old.map_or(&[][..], |old| old["spec"]["versions"].items());
    let is_new = stored.iter().all(|version| version["schema"]["openAPIV3Schema"] != *root.value);
    let mut budget = Budget::default();
    visit(root, schema, Ancestry { unkeyed: None, copies: Some(1), is_new }, &mut budget, write);
    budget.close(root);
}

/// What the lists and maps above a schema mean for its rules.
#[derive(Clone, Copy)]
struct Ancestry<'a> {
    /// The outermost list whose items have no earlier versions.
    unkeyed: Option<Field<'a>>,
    /// How many values of the schema one object can hold, if they all set limits.
    copies: Option<u64>,
    /// The version's schema is not as it was stored. Otherwise its rules and defaults stand, even those that an earlier
    /// version let through, so that the CRD can still be changed and deleted.
    is_new: bool,
}

fn visit(source: Field<'_>, schema: &Schema, above: Ancestry<'_>, budget: &mut Budget, write: &Write<'_>) {
    let (earlier, format) = (source.fault_count(), &schema.format);
    if schema.ty == "string" && !format.is_empty() && !is_known_format(format) {
        write.warn(format!("unrecognized format {format:?}"));
    }
    source.at(RULES).each().filter(|_| above.is_new).for_each(|rule| rule_text(rule, schema));
    if source.fault_count() == earlier && above.is_new && !schema.rules.is_empty() {
        match schema.declared() {
            Some(declared) => source.at(RULES).each().for_each(|rule| rule_programs(rule, declared, above, budget)),
            None => source.at(RULES).report(Problem::Internal, UNTYPED),
        }
    }
    for (name, property) in schema.properties.iter() {
        visit(source.at("properties").key(name), property, above, budget, write);
    }
    let copies = above.copies.zip(schema.most_children()).map(|(outer, own)| outer.saturating_mul(own));
    if let Some(values) = &schema.additional {
        visit(source.at("additionalProperties"), values, Ancestry { copies, ..above }, budget, write);
    }
    if let Some(items) = &schema.items {
        let own = (!matches!(schema.identity, Identity::Keys(_))).then_some(source);
        visit(source.at("items"), items, Ancestry { unkeyed: above.unkeyed.or(own), copies, ..above }, budget, write);
    }
    source.given("default").filter(|_| above.is_new).inspect(|given| default(*given, schema));
}

fn default(default: Field<'_>, schema: &Schema) {
    if !schema.prune(&mut default.value.clone()).is_ok_and(|unknown| unknown.is_empty()) {
        default.invalid("must not have unknown fields");
    }
    for fault in schema.default_faults(&default) {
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
    } else if message.text().trim().contains(['\n', '\r']) {
        message.invalid("must not contain line breaks");
    } else if rule["rule"].text().trim().contains(['\n', '\r']) && message.text().is_empty() {
        message.missing("message must be specified if rule contains line breaks");
    }
    if is_spaces(&rule["messageExpression"]) {
        rule.at("messageExpression").missing("messageExpression must be non-empty if specified");
    }
    rule.at("reason").one_of(&REASONS);
    if schema.follow(rule["fieldPath"].text()).is_none() {
        rule.at("fieldPath").invalid("must be a valid path");
    }
}

fn rule_programs(rule: Field<'_>, declared: &Declared, above: Ancestry<'_>, budget: &mut Budget) {
    let (source, optional_old) = (rule.at("rule"), rule.at("optionalOldSelf"));
    let compile = |source: Field<'_>, result: &Type, subject: &str, other_result: &str| {
        let why = match declared.compile(source.text(), optional_old.flag()) {
            Ok(program) if program.result_type() == result => return Some(program),
            Ok(_) => other_result.to_owned(),
            Err(why) if subject.is_empty() => why.to_string(),
            Err(CompileError::Invalid(why)) => format!("{subject} compilation failed: {why}"),
            Err(CompileError::Unrunnable(why)) => format!("{subject} instantiation failed: {why}"),
        };
        source.report(Problem::Invalid(go::escaped(&rule.quoted_struct(&QUOTED))), why);
        None
    };
    let program = compile(source, &Type::BOOL, "", "cel expression must evaluate to a bool");
    if let Some(program) = &program {
        let runs = above.copies.unwrap_or(declared.most_in_a_request);
        budget.charge(source, "rule", program.max_cost().saturating_mul(runs));
        if let Some(message) = rule.given("messageExpression").filter(|message| !message.text().is_empty())
            && let Some(program) =
                compile(message, &Type::STRING, "messageExpression", "messageExpression must evaluate to a string")
        {
            budget.charge(message, "messageExpression", program.max_cost());
        }
    }
    match (program.is_some_and(|program| program.reads(OLD_SELF)), above.unkeyed) {
        (true, Some(list)) => source.invalid(format_args!(
            "oldSelf cannot be used on the uncorrelatable portion of the schema within {}",
            list.path()
        )),
        (false, _) if !optional_old.is_null() => optional_old.invalid("may not be set if oldSelf is not used in rule"),
        _ => {}
    }
}
