//! Moving between kubectl's client-side apply, which keeps its intent in an annotation, and server-side apply.

use super::compare::Changes;
use super::intent::check_intent;
use super::set::FieldSet;
use super::shape::Shape;
use super::writer::Writer;
use crate::go;
use crate::json::ValueExt;
use crate::names::annotations_fit;
use crate::value::Value;

/// The annotation in which client-side apply remembers the last manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The one manager that the annotation is taken to speak for.
const KUBECTL: &str = "kubectl";

fn annotation<'a>(writer: &Writer<'_>, object: &'a Value) -> Option<&'a str> {
    object["metadata"]["annotations"][LAST_APPLIED]
        .as_str()
        .filter(|text| writer.manager == KUBECTL && !text.is_empty())
}

/// The fields that `writer` applied from the client's side and that no one has changed since. They are its own,
/// whoever is on record for them.
pub fn inherited(writer: &Writer<'_>, live: &Value) -> FieldSet {
    let applied = annotation(writer, live).and_then(|text| serde_json::from_str::<Value>(text).ok());
    let is_usable =
        |applied: &Value| applied["apiVersion"] == writer.api_version && check_intent(applied, writer.ty).is_ok();
    let Some(applied) = applied.filter(is_usable) else { return FieldSet::EMPTY };
    let shape = Shape::of(writer.ty);
    let (mut fields, since) =
        (FieldSet::claimed_by(&applied, shape), Changes::between(Some(&applied), Some(live), shape));
    fields.subtract(&since.written);
    fields.subtract(&since.removed);
    fields
}

/// Keeps the annotation true in an object that has it, so that a later client-side apply removes the right fields.
pub fn refresh(writer: &Writer<'_>, object: &mut Value, intent: &Value) {
    if annotation(writer, object).is_none() {
        return;
    }
    let mut intent = intent.clone();
    if let Some(annotations) = intent.at_mut("metadata.annotations") {
        annotations.unset(LAST_APPLIED);
    }
    // Byte for byte what kubectl writes, or it would see a change.
    let text = go::json(&intent) + "\n";
    let annotations = object.field("metadata").field("annotations");
    annotations.set(LAST_APPLIED, text);
    if !annotations_fit(annotations) {
        annotations.unset(LAST_APPLIED);
    }
}
