//! How webhooks, policies and bindings say which requests they concern.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{path_segment, qualified_name};
use kubeloom_api::value::{Value, json};

use crate::Field;
use crate::expression::{Expression, Tolerated};

const RULE_LISTS: [&str; 3] = ["rules", "resourceRules", "excludeResourceRules"];
const SELECTORS: [&str; 2] = ["namespaceSelector", "objectSelector"];

/// `matcher` is a webhook, a policy's `matchConstraints` or a binding's `matchResources`.
pub fn set_defaults(matcher: &mut Value) {
    matcher.set_if_null("matchPolicy", "Equivalent");
    for selector in SELECTORS {
        matcher.set_if_null(selector, json!({}));
    }
    for list in RULE_LISTS {
        let rules = matcher.get_mut(list).into_iter().flat_map(Value::items_mut);
        rules.for_each(|rule| rule.set_if_null("scope", "*"));
    }
}

pub fn validate(matcher: Field<'_>) {
    matcher.at("matchPolicy").one_of(&["Equivalent", "Exact"]);
    for selector in SELECTORS {
        matcher.at(selector).label_selector();
    }
    for list in RULE_LISTS {
        matcher.at(list).each().for_each(rule);
    }
}

fn rule(rule: Field<'_>) {
    let (names, mut seen) = (rule.at("resourceNames"), HashSet::new());
    for name in names.each() {
        name.format(path_segment);
        name.unique(name.text(), &mut seen);
    }
    let [operations, groups, versions] = ["operations", "apiGroups", "apiVersions"].map(|list| rule.at(list));
    for (list, what) in [(operations, "operations"), (groups, "API groups"), (versions, "API versions")] {
        list.required();
        list.lone_wildcard(what);
    }
    operations.each().for_each(|operation| operation.one_of(&["*", "CONNECT", "CREATE", "DELETE", "UPDATE"]));
    versions.each().filter(|version| version.is_blank()).for_each(|version| version.missing(""));
    resources(rule.at("resources"));
    rule.at("scope").one_of(&["*", "Cluster", "Namespaced"]);
}

/// No entry may be covered by a wildcard beside it.
fn resources(resources: Field<'_>) {
    resources.required();
    let mut earlier = HashSet::new();
    for entry in resources.each().filter(|entry| entry.required()) {
        let Some((resource, part)) = entry.text().split_once('/') else { continue };
        for (resource, part) in [(resource, "*"), ("*", part)].into_iter().filter(|wide| earlier.contains(wide)) {
            entry.invalid(format_args!("if '{resource}/{part}' is present, must not specify {}", entry.text()));
        }
        earlier.insert((resource, part));
    }
    let entries = || resources.items().iter().map(Value::text);
    if earlier.contains(&("*", "*")) && entries().count() > 1 {
        resources.invalid("if '*/*' is present, must not specify other resources");
    }
    // Upstream looks only at the last entry that has no subresource.
    let last = entries().rfind(|entry| !entry.is_empty() && !entry.contains('/'));
    if entries().any(|entry| entry == "*") && last != Some("*") {
        resources.invalid("if '*' is present, must not specify other resources without subresources");
    }
}

pub fn conditions(conditions: Field<'_>, compiled: &[Expression], tolerated: &Tolerated) {
    conditions.max_items(64);
    let mut seen = HashSet::new();
    for (condition, expression) in conditions.each().zip(compiled) {
        match expression.source.trim() {
            "" => condition.at("expression").missing(""),
            trimmed => tolerated.check(condition.at("expression").holding(&trimmed.into()), expression),
        }
        let name = condition.at("name");
        if name.required() {
            name.format(qualified_name);
            name.unique(name.text().to_owned(), &mut seen);
        }
    }
}
