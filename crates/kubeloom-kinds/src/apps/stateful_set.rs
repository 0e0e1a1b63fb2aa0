//! StatefulSet.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_label;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Problem;
use kubeloom_api::value::{Value, json};

use super::rolling;
use crate::pod::{self, set_template_defaults, template_columns};
use crate::strategy::Write;
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

const RETENTION: &str = "persistentVolumeClaimRetentionPolicy";
const OCCASIONS: [&str; 2] = ["whenDeleted", "whenScaled"];
const FIXED: [&str; 4] = ["selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"];

pub struct StatefulSet;

impl Strategy for StatefulSet {
    fn traits(&self) -> Traits {
        Traits { name: dns_label, ..WORKLOAD }
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        spec.set_default("replicas", 1);
        spec.set_default("revisionHistoryLimit", 10);
        spec.set_default("podManagementPolicy", "OrderedReady");
        OCCASIONS.iter().for_each(|occasion| spec.field(RETENTION).set_default(occasion, "Retain"));
        set_template_defaults(spec.field("template"));
        for claim in spec.get_mut("volumeClaimTemplates").map(Value::items_mut).unwrap_or_default() {
            claim.set("apiVersion", "v1");
            claim.set("kind", "PersistentVolumeClaim");
            pod::defaults::claim_spec(claim.field("spec"));
            claim.field("status").set_default("phase", "Pending");
        }
        let strategy = spec.field("updateStrategy");
        // A set that names its type and leaves out `rollingUpdate` stays without one.
        if strategy["type"].is_blank() || !strategy["rollingUpdate"].is_null() {
            strategy.field("rollingUpdate").set_default("partition", 0);
        }
        strategy.set_default("type", "RollingUpdate");
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        workload::validate_parts(object, write, |spec| validate_spec(spec, write), validate_status);
    }

    fn columns(&self) -> Vec<Column> {
        let mut columns = vec![Column::name(), rolling::ready_column(), Column::age()];
        columns.extend(template_columns("spec.template"));
        columns
    }
}

fn validate_spec(spec: Field<'_>, write: &Write<'_>) {
    let policy = spec.at("podManagementPolicy");
    if !matches!(policy.text(), "OrderedReady" | "Parallel") {
        policy.invalid("must be 'OrderedReady' or 'Parallel'");
    }
    validate_strategy(spec.at("updateStrategy"));
    OCCASIONS.iter().for_each(|occasion| spec.at(RETENTION).at(occasion).one_of(&["Retain", "Delete"]));
    ["replicas", "minReadySeconds", "ordinals.start"].iter().for_each(|count| spec.at(count).non_negative());
    if write.old.is_none() {
        spec.at("serviceName").format_if_set(dns_label);
        spec.at("volumeClaimTemplates").each().for_each(|claim| pod::claim::validate_spec(claim.at("spec")));
    }
    validate_template(spec, write);
    if FIXED.iter().any(|field| spec.at(field).changed()) {
        spec.forbidden(
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', \
             'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
        );
    }
    warn(spec, write);
}

fn validate_strategy(strategy: Field<'_>) {
    let rolling = strategy.at("rollingUpdate");
    match strategy["type"].text() {
        "RollingUpdate" => rolling.at("partition").non_negative(),
        "OnDelete" if rolling.is_null() => {}
        "OnDelete" => rolling.report(
            Problem::Invalid(rolling.quoted_struct(&[("Partition", "0"), ("MaxUnavailable", "null")])),
            "only allowed for updateStrategy 'RollingUpdate'",
        ),
        _ => strategy
            .report(Problem::Invalid(rolling::quoted_strategy(strategy)), "must be 'RollingUpdate' or 'OnDelete'"),
    }
}

fn validate_template(spec: Field<'_>, write: &Write<'_>) {
    let (selector, template) = (spec.at("selector"), as_in_pods(&spec));
    workload::required_selector(selector, "statefulset");
    match LabelSelector::from_object(selector.value) {
        Ok(parsed) => workload::lasting_template(spec.at("template").holding(&template), &parsed, "StatefulSet", write),
        Err(_) => selector.invalid(""),
    }
}

/// The template as the controller completes it: it names the hosts itself, and each PVC is a volume, in place of
/// any other of its name.
fn as_in_pods(spec: &Value) -> Value {
    let mut template = spec["template"].clone();
    let pod = template.field("spec");
    pod.unset("hostname");
    pod.unset("subdomain");
    let mut claimed = HashSet::new();
    let names = spec["volumeClaimTemplates"].items().iter().map(|claim| claim["metadata"]["name"].text());
    let mut volumes: Vec<_> = names
        .filter(|name| claimed.insert(*name))
        .map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}))
        .collect();
    if !volumes.is_empty() {
        volumes.extend(pod["volumes"].items().iter().filter(|own| !claimed.contains(own["name"].text())).cloned());
        pod.set("volumes", volumes);
    }
    template
}

fn warn(spec: Field<'_>, write: &Write<'_>) {
    if spec["revisionHistoryLimit"].int() < 0 {
        write.warn(
            "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended",
        );
    }
    for claim in spec.at("volumeClaimTemplates").each() {
        for list in ["requests", "limits"] {
            let size = &claim["spec"]["resources"][list]["storage"];
            if Quantity::of(size).millis() % 1000 != 0 {
                write.warn(format!(
                    "{}.resources.{list}[storage]: fractional byte value {size} is invalid, must be an integer",
                    claim.path()
                ));
            }
        }
    }
}

fn validate_status(status: Field<'_>) {
    let subsets = ["readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"];
    let others = ["replicas", "observedGeneration", "collisionCount"];
    subsets.iter().chain(&others).for_each(|count| status.at(count).non_negative());
    let at_most = |count: &str, whole: &str| {
        if status[count].int() > status[whole].int() {
            status.at(count).invalid_as(status[count].int(), format_args!("cannot be greater than status.{whole}"));
        }
    };
    subsets.iter().for_each(|count| at_most(count, "replicas"));
    at_most("availableReplicas", "readyReplicas");
    rolling::collision_count(status);
}
