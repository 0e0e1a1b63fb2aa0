//! The rules for a Job's `status`. They are strict because any controller may manage a Job.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Problem;
use kubeloom_api::time::time_in;
use kubeloom_api::value::Value;

use super::indexes;
use crate::Field;

/// Whether the condition `kind` is true.
pub fn holds(status: &Value, kind: &str) -> bool {
    status["conditions"].items().iter().any(|condition| condition["type"] == kind && condition["status"] == "True")
}

pub fn validate(status: Field<'_>, spec: &Value) {
    ["active", "succeeded", "failed", "ready", "terminating"].iter().for_each(|count| status.at(count).non_negative());
    if status["ready"].int() > status["active"].int().max(0) {
        status.at("ready").invalid("cannot set more ready pods than active");
    }
    uncounted(status.at("uncountedTerminatedPods"));
    conditions(status);
    times(status);
    if holds(&status, "Complete") || holds(&status, "Failed") {
        finished(status, spec);
    }
    index_sets(status, spec);
    if let Some(old) = status.old() {
        progress(status, old, spec);
    }
}

fn uncounted(pods: Field<'_>) {
    let mut seen = HashSet::new();
    let lists = [pods.at("succeeded"), pods.at("failed")];
    for uid in lists.iter().flat_map(Field::each) {
        if uid.is_blank() { uid.invalid("must not be empty") } else { uid.unique(uid.text(), &mut seen) }
    }
}

fn refuse_conditions(status: Field<'_>, why: impl std::fmt::Display) {
    status.at("conditions").report(Problem::Invalid(String::new()), why);
}

fn conditions(status: Field<'_>) {
    for success in ["Complete", "SuccessCriteriaMet"].into_iter().filter(|kind| holds(&status, kind)) {
        for failure in ["Failed", "FailureTarget"].into_iter().filter(|kind| holds(&status, kind)) {
            refuse_conditions(status, format_args!("cannot set {success}=True and {failure}=true conditions"));
        }
    }
    for (end, herald) in [("Failed", "FailureTarget"), ("Complete", "SuccessCriteriaMet")] {
        if holds(&status, end) && !holds(&status, herald) {
            refuse_conditions(
                status,
                format_args!("cannot set {end}=True condition without the {herald}=true condition"),
            );
        }
    }
}

fn times(status: Field<'_>) {
    let end = status.at("completionTime");
    match (holds(&status, "Complete"), end.is_null()) {
        (true, true) => end.missing("completionTime is required for Complete jobs"),
        (false, false) => end.invalid("cannot set completionTime when there is no Complete=True condition"),
        _ => {}
    }
    if time_in(end.value).zip(time_in(&status["startTime"])).is_some_and(|(end, start)| end < start) {
        end.invalid("must be equal to or after `startTime`");
    }
}

fn finished(status: Field<'_>, spec: &Value) {
    for count in ["active", "terminating"].into_iter().filter(|count| status[count].int() > 0) {
        status.at(count).invalid(format_args!("{count}>0 is invalid for finished job"));
    }
    let had_nothing_to_start = spec["suspend"].flag() && spec["completions"] == 0;
    if status["startTime"].is_null() && !had_nothing_to_start {
        status.at("startTime").missing("startTime is required for finished job");
    }
    if !status["uncountedTerminatedPods"].is_blank() {
        status.at("uncountedTerminatedPods").invalid("must be empty for finished job");
    }
}

fn index_sets(status: Field<'_>, spec: &Value) {
    let (completed, failed) = (status.at("completedIndexes"), status.at("failedIndexes"));
    // Sets that were written before the Job was scaled down may stand.
    if !completed.changed() && !failed.changed() {
        return;
    }
    let is_indexed = spec["completionMode"] == "Indexed";
    if !completed.is_blank() && !is_indexed {
        completed.invalid("cannot set non-empty completedIndexes when non-indexed completion mode");
    }
    if !failed.is_null() && spec["backoffLimitPerIndex"].is_null() {
        failed.invalid("cannot set non-null failedIndexes when backoffLimitPerIndex is null");
    }
    if !is_indexed {
        return;
    }
    let [ours, theirs] = ["completedIndexes", "failedIndexes"].map(|name| {
        indexes::parse(status[name].text(), spec["completions"].int()).unwrap_or_else(|why| {
            status.at(name).invalid(format_args!("error parsing {name}: {why}"));
            Vec::new()
        })
    });
    if let Some(index) = indexes::first_shared(&ours, &theirs) {
        failed.invalid(format_args!("failedIndexes and completedIndexes overlap at index: {index}"));
    }
}

/// What has happened cannot be taken back.
fn progress(status: Field<'_>, old: &Value, spec: &Value) {
    let is_withdrawn = |kind: &str| holds(old, kind) && !holds(&status, kind);
    for kind in ["Failed", "Complete", "FailureTarget"].into_iter().filter(|kind| is_withdrawn(kind)) {
        refuse_conditions(status, format_args!("cannot disable the terminal {kind}=True condition"));
    }
    if is_withdrawn("SuccessCriteriaMet") {
        refuse_conditions(status, "cannot disable the SuccessCriteriaMet=True condition");
    }
    // Scaling an indexed Job down drops the successes of the indexes that it loses.
    let can_shrink = spec["completionMode"] == "Indexed" && spec["completions"] == spec["parallelism"];
    for &count in if can_shrink { &["failed"][..] } else { &["failed", "succeeded"] } {
        if status[count].int() < old[count].int() {
            status.at(count).invalid_as(status[count].int(), format_args!("cannot decrease the {count} counter"));
        }
    }
    if !old["completionTime"].is_null() {
        status.at("completionTime").immutable();
    }
    let may_restart = spec["suspend"].flag() || is_withdrawn("Suspended");
    if !old["startTime"].is_null() && status.at("startTime").changed() && !may_restart {
        status.at("startTime").missing("startTime cannot be removed for unsuspended job");
    }
}
