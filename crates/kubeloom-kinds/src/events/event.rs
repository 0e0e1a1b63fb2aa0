//! Event: the core group's objects under other field names, with stricter rules.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::schema::Type;
use kubeloom_api::value::Value;

use crate::resources::EVENTS;
use crate::strategy::{Conversion, Write};
use crate::{Column, Field, Strategy, Traits, check, core};

/// Each field's name here, and in the core group.
const RENAMED: [(&str, &str); 7] = [
    ("regarding", "involvedObject"),
    ("note", "message"),
    ("reportingController", "reportingComponent"),
    ("deprecatedSource", "source"),
    ("deprecatedFirstTimestamp", "firstTimestamp"),
    ("deprecatedLastTimestamp", "lastTimestamp"),
    ("deprecatedCount", "count"),
];

pub struct Event;

impl Strategy for Event {
    fn traits(&self) -> Traits {
        let conversion = Some(Conversion { stored_as: EVENTS, to_stored, from_stored });
        Traits { name: dns_subdomain, qualified_finalizers: true, conversion, ..core::Event.traits() }
    }

    /// Upstream reports most faults under the core group's names.
    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let (stored, old) = (stored(&object), write.old.map(stored));
        let faults = check::faults(&stored, &Type::Any, old.as_ref(), |event| {
            core::Event.validate(event, write);
            if old.is_none() || event.at("series").changed() {
                series(event.at("series"));
            }
            if old.is_none() { create(event) } else { update(event) }
        });
        faults.into_iter().for_each(|fault| object.at(&fault.path).report(fault.problem, fault.detail));
        object.at("reportingController").immutable();
    }

    fn columns(&self) -> Vec<Column> {
        core::Event.columns().into_iter().map(|column| column.converted(to_stored)).collect()
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        vec![
            ("reason", "reason"),
            ("type", "type"),
            ("reportingController", "reportingComponent"),
            ("regarding.apiVersion", "involvedObject.apiVersion"),
            ("regarding.fieldPath", "involvedObject.fieldPath"),
            ("regarding.kind", "involvedObject.kind"),
            ("regarding.name", "involvedObject.name"),
            ("regarding.namespace", "involvedObject.namespace"),
            ("regarding.resourceVersion", "involvedObject.resourceVersion"),
            ("regarding.uid", "involvedObject.uid"),
        ]
    }
}

fn stored(event: &Value) -> Value {
    let mut stored = event.clone();
    to_stored(&mut stored);
    stored
}

fn to_stored(event: &mut Value) {
    RENAMED.iter().for_each(|(ours, theirs)| rename(event, ours, theirs));
    // The core group shows these even when they are empty.
    event.set_default("reportingComponent", "");
    event.set_default("reportingInstance", "");
}

fn from_stored(event: &mut Value) {
    for field in ["reportingComponent", "reportingInstance"] {
        if event[field].is_blank() {
            event.unset(field);
        }
    }
    RENAMED.iter().for_each(|(ours, theirs)| rename(event, theirs, ours));
}

fn rename(event: &mut Value, from: &str, to: &str) {
    if let Some(value) = event.unset(from) {
        event.set(to, value);
    }
}

fn series(series: Field<'_>) {
    if series.is_null() {
        return;
    }
    if series["count"].int() < 2 {
        series.at("count").invalid_as("", "should be at least 2");
    }
    series.at("lastObservedTime").required();
}

fn create(event: Field<'_>) {
    event.at("eventTime").required();
    let severity = event.at("type");
    if !matches!(severity.text(), "Normal" | "Warning") {
        severity.invalid_as("", format_args!("has invalid value: {}", severity.text()));
    }
    for field in ["firstTimestamp", "lastTimestamp", "count", "source"].map(|field| event.at(field)) {
        if !field.is_blank() {
            field.invalid_as("", "needs to be unset");
        }
    }
}

/// Only the series goes on.
fn update(event: Field<'_>) {
    let what = ["involvedObject", "related", "action", "reason", "message", "type"];
    let when_and_who = ["eventTime", "firstTimestamp", "lastTimestamp", "count", "source", "reportingInstance"];
    what.iter().chain(&when_and_who).for_each(|field| event.at(field).immutable());
}
