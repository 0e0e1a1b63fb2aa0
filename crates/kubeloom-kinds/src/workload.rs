//! What the kinds that run pods from a template share.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_label;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::value::Value;

use super::pod::{template_columns, validate_template};
use super::table::or;
use super::{Column, Field, Traits};
use crate::strategy::Write;

pub const WORKLOAD: Traits = Traits { generation: true, ..Traits::BUILT_IN };

/// Checks `spec` and `status`, each only if this write sets it, so that a controller's report of progress does not pay
/// for the template.
pub fn validate_parts(
    object: Field<'_>,
    write: &Write<'_>,
    spec: impl FnOnce(Field<'_>),
    status: impl FnOnce(Field<'_>),
) {
    if write.subresource == "status" {
        return status(object.at("status"));
    }
    let doubts = dns_label(object["metadata"]["name"].text());
    if write.old.is_none() && !doubts.is_empty() {
        write.warn(format!(
            "metadata.name: this is used in Pod names and hostnames, which can result in surprising behavior; a DNS \
             label is recommended: [{}]",
            doubts.join(" ")
        ));
    }
    if write.old.is_none() || object.at("spec").changed() {
        spec(object.at("spec"));
    }
}

/// Checks the selector and the template of a ReplicaSet or a Deployment.
pub fn selected_template(spec: Field<'_>, write: &Write<'_>) {
    let selector = spec.at("selector");
    required_selector(selector, "deployment");
    match LabelSelector::from_object(selector.value) {
        Ok(parsed) => lasting_template(spec.at("template"), &parsed, "ReplicaSet", write),
        Err(_) => selector.invalid("invalid label selector"),
    }
}

/// Checks a selector that must ask for something. `kind` is what upstream's message calls its owner.
pub fn required_selector(selector: Field<'_>, kind: &str) {
    if selector.is_null() {
        selector.missing("");
    } else if selector.is_blank() {
        selector.invalid(format_args!("empty selector is invalid for {kind}"));
    }
    selector.label_selector();
}

/// Checks a template whose pods run until they are deleted. `kind` is what upstream's message calls their owner.
pub fn lasting_template(template: Field<'_>, selector: &LabelSelector, kind: &str, write: &Write<'_>) {
    matches_template(template, selector);
    validate_template(template, write);
    template.at("spec.restartPolicy").one_of(&["Always"]);
    template.at("spec.activeDeadlineSeconds").absent(format_args!("activeDeadlineSeconds in {kind} is not Supported"));
}

/// A workload whose selector missed its own pods would create them without end.
pub fn matches_template(template: Field<'_>, selector: &LabelSelector) {
    let labels = template.at("metadata.labels");
    if !selector.matches_labels(labels.value) {
        labels.invalid_as(labels.value.clone(), "`selector` does not match template `labels`");
    }
}

/// Checks a status's counts of replicas. `subset` names the count that is particular to the kind.
pub fn replica_counts(status: Field<'_>, subset: &str) {
    let subsets = [subset, "readyReplicas", "availableReplicas"];
    let others = ["observedGeneration", "unavailableReplicas", "collisionCount"];
    ["replicas"].iter().chain(&subsets).chain(&others).for_each(|count| status.at(count).non_negative());
    for count in subsets.map(|count| status.at(count)) {
        if count.int() > status["replicas"].int() {
            count.invalid_as(count.int(), "cannot be greater than status.replicas");
        }
    }
    let available = status.at("availableReplicas");
    if available.int() > status["readyReplicas"].int() {
        available.invalid_as(available.int(), "cannot be greater than readyReplicas");
    }
}

/// Gives a workload that has no labels those of its template.
pub fn inherit_labels(object: &mut Value) {
    let labels = object.at("spec.template.metadata.labels");
    if object["metadata"]["labels"].is_blank() && !labels.is_blank() {
        let labels = labels.clone();
        object.field("metadata").set("labels", labels);
    }
}

/// A workload's table: its name, the kind's `own` columns, its age, and in wide output what it runs and selects.
pub fn columns(own: impl IntoIterator<Item = Column>, selector: fn(&Value) -> String) -> Vec<Column> {
    let mut columns = vec![Column::name()];
    columns.extend(own);
    columns.push(Column::age());
    columns.extend(template_columns("spec.template"));
    columns.push(Column::string("Selector", move |object| selector(&object["spec"]["selector"])).wide());
    columns
}

/// The columns of a ReplicationController or a ReplicaSet.
pub fn replica_columns() -> [Column; 3] {
    [("Desired", "spec.replicas"), ("Current", "status.replicas"), ("Ready", "status.readyReplicas")]
        .map(|(name, path)| Column::integer(name, path))
}

/// A selector with `matchLabels` and `matchExpressions`, as a cell.
pub fn selector_cell(selector: &Value) -> String {
    LabelSelector::from_object(selector).map_or_else(|_| "<error>".into(), |parsed| or(&parsed.to_string(), "<none>"))
}

/// A selector that is a plain map, as a cell.
pub fn labels_cell(labels: &Value) -> String {
    or(&LabelSelector::from_labels(labels).to_string(), "<none>")
}
