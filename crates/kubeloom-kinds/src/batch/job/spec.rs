//! The rules for a Job's `spec`.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_label;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::value::Value;

use super::{generated_labels, policies};
use crate::Field;
use crate::pod::validate_template;
use crate::strategy::Write;
use crate::workload::matches_template;

/// The most indexes whose fate a status is sure to have room for.
const MAX_TRACKED: i64 = 100_000;
/// The bound on running and on failed indexes in a Job that has more.
const MAX_TRACKED_IN_LARGE_JOB: i64 = 10_000;

pub fn validate(job: Field<'_>, write: &Write<'_>) {
    let spec = job.at("spec");
    if write.old.is_none() && !spec["manualSelector"].flag() {
        generated_selector(spec, &job["metadata"]);
    }
    validate_work(spec, write);
    selector(spec);
    match spec.old() {
        None => last_hostname(job.at("metadata.name"), &spec),
        Some(old) => update(job, old),
    }
}

/// What holds for a Job and for a CronJob's template of one alike.
pub fn validate_work(spec: Field<'_>, write: &Write<'_>) {
    let counts = ["parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished"];
    counts.iter().chain(&["backoffLimitPerIndex", "maxFailedIndexes"]).for_each(|count| spec.at(count).non_negative());
    if !spec["maxFailedIndexes"].is_null() && spec["backoffLimitPerIndex"].is_null() {
        spec.at("backoffLimitPerIndex").missing("when maxFailedIndexes is specified");
    }
    if let Some(manager) = spec.given("managedBy") {
        manager.domain_prefixed_path();
        manager.max_bytes(63);
    }
    spec.at("completionMode").one_of(&["NonIndexed", "Indexed"]);
    if spec["completionMode"] == "Indexed" {
        indexed(spec, write);
        policies::success(spec);
    } else {
        let for_indexes = ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"];
        for field in for_indexes.into_iter().filter_map(|field| spec.given(field)) {
            field.invalid("requires indexed completion mode");
        }
    }
    policies::failure(spec);
    template(spec, write);
}

fn selector(spec: Field<'_>) {
    let (template, selector) = (spec.at("template"), spec.at("selector"));
    if selector.is_null() {
        selector.missing("");
    }
    selector.label_selector();
    if let Ok(selector) = LabelSelector::from_object(selector.value) {
        matches_template(template, &selector);
    }
}

fn generated_selector(spec: Field<'_>, metadata: &Value) {
    let (labels, generated) = (spec.at("template.metadata.labels"), generated_labels(metadata));
    for (key, expected) in generated.into_iter().filter(|(key, expected)| labels[key] != **expected) {
        labels.key(key).invalid_as(labels.value.clone(), format_args!("must be '{}'", expected.text()));
    }
    let label = |key: &str| generated.iter().find(|(own, _)| *own == key).map(|(_, value)| value.text());
    if LabelSelector::from_object(&spec["selector"]).is_ok_and(|selector| !selector.matches(label)) {
        spec.at("selector").invalid("`selector` not auto-generated");
    }
}

fn indexed(spec: Field<'_>, write: &Write<'_>) {
    let [completions, parallelism, max_failed] = ["completions", "parallelism", "maxFailedIndexes"].map(|f| spec.at(f));
    let at_most = |field: Field<'_>, limit: i64, when: &str| {
        if field.int() > limit {
            field.invalid(format_args!("must be less than or equal to {limit}{when}"));
        }
    };
    if completions.is_null() {
        completions.missing("when completion mode is Indexed");
    } else if !max_failed.is_null() && max_failed.int() > completions.int() {
        max_failed.invalid("must be less than or equal to completions");
    }
    at_most(parallelism, MAX_TRACKED, " when completion mode is Indexed");
    at_most(max_failed, MAX_TRACKED, "");
    if completions.int() <= MAX_TRACKED {
        return;
    }
    if !spec["backoffLimitPerIndex"].is_null() {
        if max_failed.is_null() {
            max_failed.missing(format_args!("must be specified when completions is above {MAX_TRACKED}"));
        }
        let when = format!(" when completions are above {MAX_TRACKED} and used with backoff limit per index");
        at_most(parallelism, MAX_TRACKED_IN_LARGE_JOB, &when);
        at_most(max_failed, MAX_TRACKED_IN_LARGE_JOB, &when);
    } else if parallelism.int() > MAX_TRACKED_IN_LARGE_JOB {
        write.warn(format!(
            "{}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, \
             Kubernetes might not be able to track completedIndexes when a big number of indexes fail",
            spec.path()
        ));
    }
}

fn template(spec: Field<'_>, write: &Write<'_>) {
    let template = spec.at("template");
    validate_template(template, write);
    let restart = template.at("spec.restartPolicy");
    match restart.text() {
        // The default, which most likely was not chosen.
        "Always" => restart.missing(r#"valid values: "OnFailure", "Never""#),
        "OnFailure" if !spec["podFailurePolicy"].is_null() => {
            restart.invalid(r#"only "Never" is supported when podFailurePolicy is specified"#);
        }
        _ => restart.one_of(&["OnFailure", "Never"]),
    }
}

/// The pods of an indexed Job have hostnames made of its name and their index.
fn last_hostname(name: Field<'_>, spec: &Value) {
    if spec["completionMode"] == "Indexed" && spec["completions"].int() > 0 {
        let hostname = format!("{}-{}", name.text(), spec["completions"].int() - 1);
        if !dns_label(&hostname).is_empty() {
            name.invalid(format_args!("will not able to create pod with invalid DNS label: {hostname}"));
        }
    }
}

fn update(job: Field<'_>, old: &Value) {
    let spec = job.at("spec");
    let (completions, template) = (spec.at("completions"), spec.at("template"));
    if spec["completionMode"] != "Indexed" {
        completions.immutable();
    } else if completions.changed() && !completions.is_null() && *completions != spec["parallelism"] {
        completions.invalid("can only be modified in tandem with spec.parallelism");
    }
    spec.at("selector").immutable();
    let has_never_run = old["suspend"].flag() && job["status"]["startTime"].is_null();
    if !has_never_run || without_placement(&template) != without_placement(&old["template"]) {
        template.immutable();
    }
    for field in ["completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"] {
        spec.at(field).immutable();
    }
}

/// A template without what a queue may still change in order to place the pods.
fn without_placement(template: &Value) -> Value {
    let mut rest = template.clone();
    for field in ["labels", "annotations"] {
        rest.field("metadata").unset(field);
    }
    for field in ["nodeSelector", "tolerations", "schedulingGates"] {
        rest.field("spec").unset(field);
    }
    rest.field("spec").field("affinity").set("nodeAffinity", Value::Null);
    rest
}
