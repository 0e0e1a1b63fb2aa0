//! Where a pod may go: affinity, tolerations, spread and gates.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain, label_value, qualified_name};

use crate::Field;

pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn affinity(affinity: Field<'_>) {
    if let Some(rules) = affinity.given("nodeAffinity") {
        if let Some(selector) = rules.given(REQUIRED) {
            node_selector(selector);
        }
        for preferred in rules.at(PREFERRED).each() {
            weight(preferred.at("weight"));
            node_term(preferred.at("preference"), false);
        }
    }
    for rules in ["podAffinity", "podAntiAffinity"].into_iter().filter_map(|kind| affinity.given(kind)) {
        rules.at(REQUIRED).each().for_each(pod_term);
        for preferred in rules.at(PREFERRED).each() {
            weight(preferred.at("weight"));
            pod_term(preferred.at("podAffinityTerm"));
        }
    }
}

fn weight(weight: Field<'_>) {
    if !(1..=100).contains(&weight.int()) {
        weight.invalid("must be in the range 1-100");
    }
}

pub fn node_selector(selector: Field<'_>) {
    let terms = selector.at("nodeSelectorTerms");
    if terms.is_blank() {
        terms.missing("must have at least one node selector term");
    }
    terms.each().for_each(|term| node_term(term, true));
}

/// A mere preference may name values that no label can have.
fn node_term(term: Field<'_>, is_required: bool) {
    for requirement in term.at("matchExpressions").each() {
        let (operator, values) = (requirement.at("operator"), requirement.at("values"));
        match (operator.text(), values.items().len()) {
            ("In" | "NotIn", 1..) | ("Exists" | "DoesNotExist", 0) | ("Gt" | "Lt", 1) => {}
            ("In" | "NotIn", _) => values.missing("must be specified when `operator` is 'In' or 'NotIn'"),
            ("Exists" | "DoesNotExist", _) => {
                values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
            }
            ("Gt" | "Lt", _) => values.missing("must be specified single value when `operator` is 'Lt' or 'Gt'"),
            _ => operator.invalid("not a valid selector operator"),
        }
        requirement.at("key").format(qualified_name);
        values.each().filter(|_| is_required).for_each(|value| value.format(label_value));
    }
    for requirement in term.at("matchFields").each() {
        let [key, operator, values] = ["key", "operator", "values"].map(|field| requirement.at(field));
        if !matches!(operator.text(), "In" | "NotIn") {
            operator.invalid("not a valid selector operator");
        } else if values.items().len() != 1 {
            values.missing("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
        }
        match key.text() {
            "metadata.name" => values.each().for_each(|name| name.format(dns_subdomain)),
            _ => key.invalid("not a valid field selector key"),
        }
    }
}

fn pod_term(term: Field<'_>) {
    term.at("labelSelector").label_selector();
    term.at("namespaceSelector").label_selector();
    term["namespaces"].items().iter().for_each(|name| term.at("namespace").format_of(name.text(), dns_label));
    label_keys(term);
    let topology = term.at("topologyKey");
    if topology.is_blank() {
        topology.missing("can not be empty");
    }
    topology.format(qualified_name);
}

/// `matchLabelKeys` and `mismatchLabelKeys`, which add the pod's own values to the selector beside them.
fn label_keys(term: Field<'_>) {
    let (selector, matched, mismatched) =
        (&term["labelSelector"], term.at("matchLabelKeys"), term.at("mismatchLabelKeys"));
    for keys in [matched, mismatched] {
        match selector.is_null() {
            true => keys.absent("must not be specified when labelSelector is not set"),
            false => keys.each().for_each(|key| key.format(qualified_name)),
        }
    }
    if matched.is_blank() {
        return;
    }
    // By now a pod's selector has one expression for each key, so only a further mention is the author's.
    let mut mentioned: HashSet<_> = selector["matchLabels"].entries().map(|(key, _)| key).collect();
    let expressions = selector["matchExpressions"].items().iter().map(|requirement| requirement["key"].text());
    let repeated: HashSet<_> = expressions.filter(|key| !mentioned.insert(key)).collect();
    let opposed: HashSet<_> = mismatched.each().map(Field::text).collect();
    for (index, key) in matched.each().enumerate() {
        if repeated.contains(key.text()) {
            term.item(index).invalid_as(key.text(), "exists in both matchLabelKeys and labelSelector");
        }
        if opposed.contains(key.text()) {
            key.invalid("exists in both matchLabelKeys and mismatchLabelKeys");
        }
    }
}

pub fn toleration(toleration: Field<'_>) {
    let [key, operator, effect] = ["key", "operator", "effect"].map(|field| toleration.at(field));
    key.format_if_set(qualified_name);
    if key.is_blank() && operator.text() != "Exists" {
        operator.invalid("operator must be Exists when `key` is empty, which means \"match all values and all keys\"");
    }
    if !toleration["tolerationSeconds"].is_null() && effect.text() != "NoExecute" {
        effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
    }
    // Upstream reports a bad value on the operator.
    let value = operator.holding(&toleration.value["value"]);
    match operator.text() {
        "" | "Equal" => {
            value.format(|text| Vec::from_iter(Some(label_value(text).join(";")).filter(|why| !why.is_empty())))
        }
        "Exists" if value.is_blank() => {}
        "Exists" => value.invalid("value must be empty when `operator` is 'Exists'"),
        _ => operator.unsupported(&["Equal", "Exists"]),
    }
    effect.one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
}

pub fn spread(constraints: Field<'_>) {
    let mut seen = HashSet::new();
    for constraint in constraints.each() {
        let [skew, topology, action] =
            ["maxSkew", "topologyKey", "whenUnsatisfiable"].map(|field| constraint.at(field));
        if skew.int() <= 0 {
            skew.invalid("must be greater than zero");
        }
        if topology.is_blank() {
            topology.missing("can not be empty");
        }
        action.one_of(&["DoNotSchedule", "ScheduleAnyway"]);
        let pair = format!("{{{}, {}}}", topology.text(), action.text());
        constraint.at("{topologyKey, whenUnsatisfiable}").holding(&pair.as_str().into()).unique(pair, &mut seen);
        if let Some(domains) = constraint.given("minDomains") {
            if domains.int() <= 0 {
                domains.invalid("must be greater than zero");
            }
            if action.text() != "DoNotSchedule" {
                domains.invalid(format_args!(
                    "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {}",
                    action.text()
                ));
            }
        }
        constraint.at("nodeAffinityPolicy").one_of(&["Honor", "Ignore"]);
        constraint.at("nodeTaintsPolicy").one_of(&["Honor", "Ignore"]);
        label_keys(constraint);
        constraint.at("labelSelector").label_selector();
    }
}

pub fn gates(gates: Field<'_>) {
    let mut names = HashSet::new();
    for name in gates.each().map(|gate| gate.holding(&gate.value["name"])) {
        name.format(qualified_name);
        name.unique(name.text(), &mut names);
    }
}
