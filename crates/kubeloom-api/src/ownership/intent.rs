//! Whether an applied object fits its type. This is stricter than decoding: no field may be unknown, and each item
//! of a list must be one of a kind.

use std::collections::HashSet;

use super::step::Step;
use crate::go;
use crate::json::ValueExt;
use crate::schema::{Identity, List, Type};
use crate::value::Value;

/// The places where an intent does not fit its type, in upstream's words.
#[derive(Debug, thiserror::Error)]
#[error("{}{}", if .0.len() > 1 { "errors:\n  " } else { "" }, .0.join("\n  "))]
pub struct IntentError(Vec<String>);

/// Checks an object that is to be applied.
///
/// # Errors
///
/// When it has an unknown field, a value of the wrong type, or a list item whose keys are missing or repeated.
pub fn check_intent(intent: &Value, ty: &Type) -> Result<(), IntentError> {
    check(intent, ty, Repeats::Refused)
}

/// Checks a stored object, which may have been written under another schema than `ty`.
///
/// # Errors
///
/// As [`check_intent`], except that list items may repeat.
pub fn check_live(object: &Value, ty: &Type) -> Result<(), IntentError> {
    check(object, ty, Repeats::Allowed)
}

#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    Allowed,
    Refused,
}

fn check(value: &Value, ty: &Type, repeats: Repeats) -> Result<(), IntentError> {
    let faults = faults_in(value, ty, repeats);
    if faults.is_empty() { Ok(()) } else { Err(IntentError(faults)) }
}

/// Each fault, after its path from `value`.
fn faults_in(value: &Value, ty: &Type, repeats: Repeats) -> Vec<String> {
    let expected = |what: &str, found: String| vec![format!(": expected {what}, got {found}")];
    match (ty, value) {
        (Type::Any | Type::SchemaOr(_) | Type::IntOrString, _) | (_, Value::Null) => Vec::new(),
        (Type::Struct(_) | Type::Map(_), Value::Object(_)) => faults_in_fields(value, ty, repeats),
        (Type::Struct(_) | Type::Map(_), _) => expected("map", format!("&{{{}}}", go::text(value))),
        (Type::List(list), Value::Array(items)) => faults_in_items(items, list, repeats),
        (Type::List(_), _) => expected("list", format!("&{{{}}}", go::text(value))),
        (Type::Bool, Value::Bool(_)) | (Type::Int32 | Type::Int64 | Type::Float, Value::Number(_)) => Vec::new(),
        (Type::Bool, _) => expected("boolean", format!("&{{{}}}", go::text(value))),
        (Type::Int32 | Type::Int64 | Type::Float, _) => expected("numeric (int or float)", go_type(value).into()),
        (Type::String | Type::Bytes, Value::String(_)) => Vec::new(),
        (Type::String | Type::Bytes, _) => {
            expected("string", format!("&value.valueUnstructured{{Value:{}}}", go_literal(value)))
        }
        (_, Value::Array(_) | Value::Object(_)) => expected("any scalar", format!("&{{{}}}", go::text(value))),
        _ => Vec::new(),
    }
}

fn faults_in_fields(object: &Value, ty: &Type, repeats: Repeats) -> Vec<String> {
    let mut faults = Vec::new();
    for (key, value) in object.entries() {
        if matches!(ty, Type::Struct(known) if !known.open && known.field(key).is_none()) {
            faults.push(format!(".{key}: field not declared in schema"));
            break;
        }
        faults.extend(faults_in(value, ty.child(key), repeats).iter().map(|fault| format!(".{key}{fault}")));
    }
    faults
}

fn faults_in_items(items: &[Value], list: &List, repeats: Repeats) -> Vec<String> {
    let (mut faults, mut seen) = (Vec::new(), HashSet::new());
    for (position, item) in items.iter().enumerate() {
        if let Some(why) = lacks_identity(item, list) {
            faults.push(format!(": element {position}: {why}"));
            break;
        }
        let step = (list.identity != Identity::Atomic).then(|| Step::item(item, list));
        if let Some(step) = step.as_ref().filter(|step| repeats == Repeats::Refused && !seen.insert(Step::clone(step)))
        {
            faults.push(format!(": duplicate entries for key {step}"));
        }
        faults.extend(faults_in(item, &list.item, repeats).iter().map(|fault| match &step {
            Some(step) => format!("{step}{fault}"),
            None => format!("[{position}]{fault}"),
        }));
    }
    faults
}

fn lacks_identity(item: &Value, list: &List) -> Option<String> {
    let has = |key: &String| item.get(key).is_some() || list.item.field(key).is_some_and(|key| key.default.is_some());
    let why = match (&list.identity, item) {
        (Identity::Keys(keys), Value::Object(_)) if keys.iter().any(has) => return None,
        (Identity::Keys(keys), Value::Object(_)) => {
            let keys: Vec<_> = keys.iter().map(|key| format!("{key:?}")).collect();
            &format!(
                "with keys has an element that omits all key fields [{}] (and doesn't have default values for any key \
                 fields)",
                keys.join(" ")
            )
        }
        (Identity::Keys(_), Value::Null) => "with keys may not have a null element",
        (Identity::Keys(_), _) => "with keys may not have non-map elements",
        (Identity::Set, Value::Null) => "without keys has an element that's an explicit null",
        (Identity::Set, Value::Object(_)) => "without keys has an element that's a map type",
        _ => return None,
    };
    Some(format!("associative list {why}"))
}

fn go_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "interface {}",
        Value::Bool(_) => "bool",
        Value::Number(_) => "float64",
        Value::String(_) => "string",
        Value::Array(_) => "[]interface {}",
        Value::Object(_) => "map[string]interface {}",
    }
}

/// `value` as Go source.
fn go_literal(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Null => return "interface {}(nil)".into(),
        Value::Array(items) => items.iter().map(go_literal).collect(),
        Value::Object(entries) => entries.iter().map(|(key, value)| format!("{key:?}:{}", go_literal(value))).collect(),
        scalar => return scalar.to_string(),
    };
    format!("{}{{{}}}", go_type(value), parts.join(", "))
}
