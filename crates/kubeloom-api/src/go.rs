//! Values as Go prints and reads them, for the texts that clients see or compare.

use std::borrow::Cow;
use std::fmt::{Display, LowerExp};

use crate::json::ValueExt;
use crate::value::Value;

/// A boolean in any of Go's spellings, and no other.
pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// A float in the fewest digits: with a signed, two-digit exponent when it is large or small.
pub fn float(number: impl Display + LowerExp) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

/// The integer that a number is once Go has written it, which it does without a fraction if it is whole.
pub fn whole(number: &impl ValueExt) -> Option<i64> {
    let number = (!number.is_collection()).then(|| number.shared())?;
    let float = || number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < i64::MAX as f64);
    number.as_i64().or_else(|| float().map(|float| float as i64))
}

/// `value` once Go has written it and read it back: each `2.0` has become `2`.
pub fn reread(value: &Value) -> Cow<'_, Value> {
    fn changes(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(changes),
            Value::Object(entries) => entries.values().any(changes),
            _ => value.is_f64() && whole(value).is_some(),
        }
    }
    fn copy(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(copy).collect(),
            Value::Object(entries) => entries.iter().map(|(key, value)| (key.clone(), copy(value))).collect(),
            _ => whole(value).map_or_else(|| value.clone(), Value::from),
        }
    }
    if changes(value) { Cow::Owned(copy(value)) } else { Cow::Borrowed(value) }
}

/// A value as `%v` shows it: `map[args:[a b]]`.
pub fn text(value: &impl ValueExt) -> String {
    match &*value.shared() {
        Value::Null => "<nil>".into(),
        Value::String(text) => text.to_string(),
        Value::Number(number) if number.is_f64() => float(number.as_f64().unwrap_or_default()),
        Value::Array(items) => list(items),
        Value::Object(entries) => {
            let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}:{}", text(value))).collect();
            format!("map[{}]", entries.join(" "))
        }
        scalar => scalar.to_string(),
    }
}

/// A list as `%v` shows it: `[a b]`.
pub(crate) fn list(items: &[Value]) -> String {
    format!("[{}]", items.iter().map(text).collect::<Vec<_>>().join(" "))
}

/// Errors as upstream gathers them into one: a single one as it is, and several as `[a, b]`.
pub fn aggregate(errors: &[impl Display]) -> String {
    match errors {
        [only] => only.to_string(),
        many => format!("[{}]", many.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
    }
}

/// A value as JSON, [`escaped`].
pub fn json(value: &impl Display) -> String {
    escaped(&value.to_string())
}

/// JSON with the escapes that make it safe in HTML. These characters occur only within its strings.
pub fn escaped(json: &str) -> String {
    let (mut text, mut copied) = (String::with_capacity(json.len()), 0);
    for (at, letter) in json.char_indices().filter(|(_, it)| matches!(it, '<' | '>' | '&' | '\u{2028}' | '\u{2029}')) {
        text += &format!("{}\\u{:04x}", &json[copied..at], u32::from(letter));
        copied = at + letter.len_utf8();
    }
    text + &json[copied..]
}

/// The type of `object` as upstream's errors write it: `apps/v1, Kind=Deployment`. The core group keeps its slash.
pub fn spell_kind(object: &Value) -> String {
    let [api_version, kind] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap_or_default());
    format!("{}{api_version}, Kind={kind}", if api_version.contains('/') { "" } else { "/" })
}
