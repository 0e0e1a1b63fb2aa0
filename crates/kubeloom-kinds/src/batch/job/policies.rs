//! The rules for the policies by which a Job fails or succeeds early.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;

use super::indexes;
use crate::Field;

const MAX_RULES: usize = 20;
const MAX_PATTERNS: usize = 20;
const MAX_EXIT_CODES: usize = 255;
const MAX_INDEXES_BYTES: usize = 64 << 10;

/// Checks `podFailurePolicy`, and `podReplacementPolicy`, which depends on it.
pub fn failure(spec: Field<'_>) {
    let rules = spec.at("podFailurePolicy.rules");
    rules.max_items(MAX_RULES);
    rules.each().for_each(|rule| failure_rule(rule, &spec));
    let has_policy = !spec["podFailurePolicy"].is_null();
    spec.at("podReplacementPolicy").one_of(if has_policy { &["Failed"] } else { &["Failed", "TerminatingOrFailed"] });
}

fn failure_rule(rule: Field<'_>, spec: &Value) {
    let (action, patterns) = (rule.at("action"), rule.at("onPodConditions"));
    choice(action, &["Count", "FailIndex", "FailJob", "Ignore"]);
    if action.text() == "FailIndex" && spec["backoffLimitPerIndex"].is_null() {
        action.invalid("requires the backoffLimitPerIndex to be set");
    }
    if let Some(requirement) = rule.given("onExitCodes") {
        exit_codes(requirement, &spec["template"]["spec"]);
    }
    patterns.max_items(MAX_PATTERNS);
    for pattern in patterns.each() {
        pattern.at("type").format(qualified_name);
        choice(pattern.at("status"), &["False", "True", "Unknown"]);
    }
    let invalid = |why: &str| rule.report(Problem::Invalid(String::new()), why);
    match (rule["onExitCodes"].is_null(), patterns.is_blank()) {
        (false, false) => invalid("specifying both OnExitCodes and OnPodConditions is not supported"),
        (true, true) => invalid("specifying one of OnExitCodes and OnPodConditions is required"),
        _ => {}
    }
}

fn exit_codes(requirement: Field<'_>, pod: &Value) {
    choice(requirement.at("operator"), &["In", "NotIn"]);
    let mut containers = pod["containers"].items().iter().chain(pod["initContainers"].items());
    if let Some(name) = requirement.given("containerName")
        && !containers.any(|container| container["name"] == *name)
    {
        name.invalid("must be one of the container or initContainer names in the pod template");
    }
    let codes = requirement.at("values");
    if codes.is_blank() {
        codes.invalid_as(codes.value.clone(), "at least one value is required");
    }
    codes.max_items(MAX_EXIT_CODES);
    let mut seen = HashSet::new();
    for code in codes.each() {
        if requirement["operator"] == "In" && code.int() == 0 {
            code.invalid("must not be 0 for the In operator");
        }
        code.unique(code.int(), &mut seen);
    }
    if !codes.items().is_sorted_by_key(Value::int) {
        codes.invalid("must be ordered");
    }
}

/// A required field whose choices upstream lists even when it is missing.
fn choice(field: Field<'_>, supported: &[&str]) {
    if field.is_blank() {
        field.missing(format_args!(r#"valid values: ["{}"]"#, supported.join(r#"" ""#)));
    } else {
        field.one_of(supported);
    }
}

/// Checks the `successPolicy` of an indexed Job.
pub fn success(spec: Field<'_>) {
    let Some(policy) = spec.given("successPolicy") else { return };
    let rules = policy.at("rules");
    if rules.is_blank() {
        rules.missing("at least one rules must be specified when the successPolicy is specified");
    }
    rules.max_items(MAX_RULES);
    rules.each().for_each(|rule| success_rule(rule, spec["completions"].int()));
}

fn success_rule(rule: Field<'_>, completions: i64) {
    let (count, listed) = (rule.at("succeededCount"), rule.at("succeededIndexes"));
    if count.is_null() && listed.is_null() {
        return rule.missing("at least one of succeededCount or succeededIndexes must be specified");
    }
    listed.max_bytes(MAX_INDEXES_BYTES);
    let intervals = indexes::parse(listed.text(), completions).unwrap_or_else(|why| {
        listed.invalid(format_args!("error parsing succeededIndexes: {why}"));
        Vec::new()
    });
    count.non_negative();
    let at_most = |limit: i64, what: &str| {
        if count.as_i64().is_some_and(|count| count > limit) {
            count.invalid(format_args!("must be less than or equal to {limit} (the number of {what})"));
        }
    };
    at_most(completions, "specified completions");
    if !listed.is_null() {
        let total = intervals.iter().map(|interval| interval.end() - interval.start() + 1).sum();
        at_most(total, "indexes in the specified succeededIndexes field");
    }
}
