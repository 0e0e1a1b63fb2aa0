//! Job.

mod indexes;
mod policies;
mod spec;
mod status;

use jiff::Timestamp;
use kubeloom_api::age::human_duration;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::label_value;
use kubeloom_api::status::Status;
use kubeloom_api::time::time_in;
use kubeloom_api::value::Value;

pub use self::spec::validate_work;

use self::status::holds;
use crate::pod::set_template_defaults;
use crate::strategy::{Propagation, Write};
use crate::workload::{self, WORKLOAD};
use crate::{Column, Field, Strategy, Traits};

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
const PODS_STAY: &str = "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background \
    to remove them or set propagationPolicy=Orphan to suppress this warning";

pub struct Job;

impl Strategy for Job {
    fn traits(&self) -> Traits {
        Traits { propagation: Propagation::Orphan, propagation_warning: Some(PODS_STAY), ..WORKLOAD }
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        if spec["parallelism"].is_null() {
            spec.set("parallelism", 1);
            spec.set_default("completions", 1);
        }
        spec.set_default("backoffLimit", if spec["backoffLimitPerIndex"].is_null() { 6 } else { i32::MAX });
        spec.set_default("suspend", false);
        spec.set_default("manualSelector", false);
        let replacement = if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" };
        // `""` is a value here, and an invalid one.
        spec.set_if_null("completionMode", "NonIndexed");
        spec.set_if_null("podReplacementPolicy", replacement);
        set_inner_defaults(spec);
    }

    /// A Job with no labels shares those of its template, the generated ones included.
    fn with_late_defaults(&self, object: &Value) -> Option<Value> {
        object["metadata"]["labels"].is_blank().then(|| {
            let mut labelled = object.clone();
            workload::inherit_labels(&mut labelled);
            labelled
        })
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        if write.old.is_none() && !object["spec"]["manualSelector"].flag() {
            let generated = generated_labels(&object["metadata"]).map(|(key, value)| (key, value.clone()));
            let uid = object["metadata"]["uid"].clone();
            let spec = object.field("spec");
            spec.field("selector").field("matchLabels").set_default(UID_LABEL, uid);
            let labels = spec.field("template").field("metadata").field("labels");
            generated.into_iter().for_each(|(key, value)| labels.set_default(key, value));
        }
        // A name that is too long for a label is reported for the template alone.
        if object["spec"]["manualSelector"].flag() || label_value(object["metadata"]["name"].text()).is_empty() {
            workload::inherit_labels(object);
        }
        Ok(())
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let status = |status: Field<'_>| status::validate(status, &object["spec"]);
        workload::validate_parts(object, write, |_| spec::validate(object, write), status);
    }

    fn columns(&self) -> Vec<Column> {
        let own = [
            Column::string("Status", |job| phase(job).to_owned()),
            Column::string("Completions", completions),
            Column::timed("Duration", duration),
        ];
        workload::columns(own, workload::selector_cell)
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        vec![("status.successful", "status.succeeded")]
    }
}

/// The defaults below the top of a spec, which are all that a CronJob's template gets.
pub fn set_inner_defaults(spec: &mut Value) {
    let rules = spec.at_mut("podFailurePolicy.rules").map(Value::items_mut).unwrap_or_default();
    for patterns in rules.iter_mut().filter_map(|rule| rule.get_mut("onPodConditions")) {
        patterns.items_mut().iter_mut().for_each(|pattern| pattern.set_default("status", "True"));
    }
    set_template_defaults(spec.field("template"));
}

/// The labels that tie pods to a Job that has not chosen its own selector.
fn generated_labels(metadata: &Value) -> [(&'static str, &Value); 4] {
    let (uid, name) = (&metadata["uid"], &metadata["name"]);
    [("controller-uid", uid), ("job-name", name), (UID_LABEL, uid), ("batch.kubernetes.io/job-name", name)]
}

fn phase(job: &Value) -> &'static str {
    let first = |conditions: &[&'static str]| conditions.iter().copied().find(|kind| holds(&job["status"], kind));
    first(&["Complete", "Failed"])
        .or(job["metadata"].get("deletionTimestamp").map(|_| "Terminating"))
        .or(first(&["Suspended", "FailureTarget", "SuccessCriteriaMet"]))
        .unwrap_or("Running")
}

fn completions(job: &Value) -> String {
    let succeeded = job["status"]["succeeded"].int();
    match (job["spec"]["completions"].as_i64(), job["spec"]["parallelism"].int()) {
        (Some(completions), _) => format!("{succeeded}/{completions}"),
        (None, parallelism @ 2..) => format!("{succeeded}/1 of {parallelism}"),
        (None, _) => format!("{succeeded}/1"),
    }
}

fn duration(job: &Value, now: Timestamp) -> String {
    let end = time_in(&job["status"]["completionTime"]).unwrap_or(now);
    let start = time_in(&job["status"]["startTime"]);
    start.map(|start| human_duration(end.duration_since(start).as_secs())).unwrap_or_default()
}
