//! Event, in the form in which the events of both groups are stored.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{path_segment, qualified_name};
use kubeloom_api::value::Value;

use crate::strategy::{Write, at_own_paths};
use crate::table::{or, since};
use crate::{Column, Field, Strategy, Traits};

pub struct Event;

impl Strategy for Event {
    fn traits(&self) -> Traits {
        // Events come and go in great numbers, and little depends on an old one.
        Traits {
            heeds_propagation: false,
            name: path_segment,
            create_on_update: true,
            history_limit: Some(2 << 20),
            ..Traits::PLAIN
        }
    }

    fn validate(&self, event: Field<'_>, _: &Write<'_>) {
        let (home, subject) = (event["metadata"]["namespace"].text(), event.at("involvedObject.namespace"));
        // `eventTime` marks an event of the newer style, which has to say more.
        let is_new_style = !event["eventTime"].is_null();
        let is_at_home = match subject.text() {
            "" => home == "default" || is_new_style && home == "kube-system",
            namespace => is_new_style || namespace == home,
        };
        if !is_at_home {
            subject.invalid("does not match event.namespace");
        }
        if !is_new_style {
            return;
        }
        event.at("reportingComponent").required();
        event.at("reportingComponent").format(qualified_name);
        let at_most = |field: Field<'_>, limit: usize| {
            if field.text().len() > limit {
                field.invalid_as("", format_args!("can have at most {limit} characters"));
            }
        };
        for field in ["reportingInstance", "action", "reason"].map(|field| event.at(field)) {
            field.required();
            at_most(field, 128);
        }
        at_most(event.at("message"), 1024);
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::timed("Last Seen", last_seen),
            Column::text("Type", "type"),
            Column::text("Reason", "reason"),
            Column::string("Object", subject),
            Column::text("Subobject", "involvedObject.fieldPath").wide(),
            Column::string("Source", source).wide(),
            Column::string("Message", |event| event["message"].text().trim().to_owned()),
            Column::timed("First Seen", |event, now| first_time(event, &["firstTimestamp", "eventTime"], now)).wide(),
            Column::count("Count", |event| event["series"]["count"].as_i64().unwrap_or(event["count"].int().max(1)))
                .wide(),
            Column::name().wide(),
        ]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        let plain = at_own_paths(&[
            "reason",
            "reportingComponent",
            "type",
            "involvedObject.apiVersion",
            "involvedObject.fieldPath",
            "involvedObject.kind",
            "involvedObject.name",
            "involvedObject.namespace",
            "involvedObject.resourceVersion",
            "involvedObject.uid",
        ]);
        [plain, vec![("source", "source.component")]].concat()
    }
}

fn last_seen(event: &Value, now: Timestamp) -> String {
    first_time(event, &["series.lastObservedTime", "lastTimestamp", "firstTimestamp", "eventTime"], now)
}

/// The age of the first of these times that is set.
fn first_time(event: &Value, paths: &[&str], now: Timestamp) -> String {
    since(paths.iter().map(|path| event.at(path)).find(|time| !time.is_null()).unwrap_or(&Value::Null), now)
}

fn subject(event: &Value) -> String {
    let kind = event["involvedObject"]["kind"].text().to_lowercase();
    match event["involvedObject"]["name"].text() {
        "" => kind,
        name => format!("{kind}/{name}"),
    }
}

fn source(event: &Value) -> String {
    let component = or(event["source"]["component"].text(), event["reportingComponent"].text());
    match or(event["source"]["host"].text(), event["reportingInstance"].text()).as_str() {
        "" => component,
        instance => format!("{component}, {instance}"),
    }
}
