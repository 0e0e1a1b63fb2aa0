//! The events that end a description.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::sheet::Sheet;
use super::subject::Subject;
use super::words::{age, or};
use crate::print;

pub async fn events(out: &mut Sheet, subject: &Subject<'_>) {
    let (object, events) = (subject.object, subject.nearby("v1", "events"));
    let events = if object.namespace().is_some() { events.all() } else { events.everywhere() };
    let about =
        events.with_field("involvedObject.name", object.name()).with_field("involvedObject.kind", object.kind());
    let mut events = subject.list(about).await.unwrap_or_else(|error| {
        print::warning(format_args!("the events of {} are left out: {}", object.name(), error.message()));
        Vec::new()
    });
    // A kubelet gives its node's name for a UID, and knows a static pod by another UID than the server's.
    let alias = match object.kind() {
        "Node" => object.at("metadata.name"),
        _ => &object.at("metadata.annotations")["kubernetes.io/config.mirror"],
    };
    let uid = object.at("metadata.uid");
    let is_own = |named: &Value| uid.is_null() || named == uid || named == alias && !alias.is_null();
    events.retain(|event| is_own(event.at("involvedObject.uid")));
    events.sort_by(|one, other| one["lastTimestamp"].text().cmp(other["lastTimestamp"].text()));

    out.section("Events", events.is_empty());
    if !events.is_empty() {
        out.line("  Type\tReason\tAge\tFrom\tMessage\n  ----\t------\t----\t----\t-------");
    }
    for event in &events {
        let [kind, reason, message] = ["type", "reason", "message"].map(|field| event[field].text());
        let source = or(event.at("source.component").text(), event["reportingComponent"].text());
        out.line(format_args!("  {kind}\t{reason}\t{}\t{source}\t{}", when(event), message.trim()));
    }
}

/// How long ago an event was last seen, and how often: `2m (x3 over 1h)`.
pub fn when(event: &Value) -> String {
    let first = age(&event[if event["eventTime"].is_null() { "firstTimestamp" } else { "eventTime" }]);
    let (last, count) = match &event["series"] {
        Value::Null if event["count"].int() <= 1 => return first,
        Value::Null => (&event["lastTimestamp"], &event["count"]),
        series => (&series["lastObservedTime"], &series["count"]),
    };
    format!("{} (x{count} over {first})", age(last))
}
