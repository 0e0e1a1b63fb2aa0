//! What a YAML scalar means to kubectl: YAML 1.1 without sexagesimals or timestamps, then turned into JSON.

use std::borrow::Cow;
use std::fmt::{Display, LowerExp};

use serde_json::{Number, Value};

use super::syntax::Tag;
use super::timestamp::is_timestamp;
use crate::decode::base64;
use crate::go;

const BAD_KEY: &str = "a key must be text, a number or a boolean";

pub(super) enum Scalar {
    Null,
    Bool(bool),
    Int(Number),
    Float(f64),
    Text(String),
}

impl Scalar {
    pub(super) fn resolve(text: Cow<'_, str>, is_plain: bool, tag: Option<Tag>) -> Result<Self, String> {
        let typed = if is_plain || tag.is_some() { Self::typed(&text) } else { None };
        match (tag, typed) {
            (None, Some(typed))
            | (Some(Tag::Null), Some(typed @ Self::Null))
            | (Some(Tag::Bool), Some(typed @ Self::Bool(_)))
            | (Some(Tag::Int), Some(typed @ Self::Int(_)))
            | (Some(Tag::Float), Some(typed @ Self::Float(_))) => Ok(typed),
            (Some(Tag::Float), Some(Self::Int(whole))) => Ok(Self::Float(whole.as_f64().unwrap_or_default())),
            (Some(Tag::Timestamp), _) if is_timestamp(&text) => Ok(Self::Text(text.into_owned())),
            (Some(Tag::Binary), _) => match base64(&text) {
                Ok(bytes) => Ok(Self::Text(String::from_utf8_lossy(&bytes).into_owned())),
                Err(_) => Err("!!binary value contains invalid base64 data".into()),
            },
            (None | Some(Tag::Merge | Tag::Other), _) => Ok(Self::Text(text.into_owned())),
            _ => Err(format!("{text:?} is not of the type that its tag names")),
        }
    }

    /// What unquoted text stands for, unless it stands for itself.
    pub(super) fn typed(text: &str) -> Option<Self> {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Some(Self::Null),
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(Self::Bool(true)),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
                Some(Self::Bool(false))
            }
            ".nan" | ".NaN" | ".NAN" => Some(Self::Float(f64::NAN)),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Self::Float(f64::INFINITY)),
            "-.inf" | "-.Inf" | "-.INF" => Some(Self::Float(f64::NEG_INFINITY)),
            _ if text.starts_with('.') && !underscores_part_digits(text) => None,
            _ if text.starts_with(|sign| matches!(sign, '0'..='9' | '+' | '-' | '.')) => {
                let text = text.replace('_', "");
                let float = || text.parse().ok().filter(|float: &f64| float.is_finite());
                integer(&text).map(Self::Int).or_else(|| float().map(Self::Float))
            }
            _ => None,
        }
    }

    pub(super) fn into_value(self) -> Result<Value, String> {
        match self {
            Self::Null => Ok(Value::Null),
            Self::Bool(flag) => Ok(flag.into()),
            Self::Int(number) => Ok(number.into()),
            Self::Float(float) if float.is_finite() => Ok(with_whole_numbers(float.into())),
            Self::Float(float) => Err(format!("JSON has no number {float}: quote it if text is meant")),
            Self::Text(text) => Ok(text.into()),
        }
    }

    pub(super) fn into_key(self) -> Result<String, String> {
        match self {
            Self::Null => Err(BAD_KEY.into()),
            Self::Bool(flag) => Ok(flag.to_string()),
            Self::Int(number) => Ok(number.to_string()),
            Self::Float(float) => Ok(shortest(float as f32)),
            Self::Text(text) => Ok(text),
        }
    }
}

impl TryFrom<Value> for Scalar {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::Null => Ok(Self::Null),
            Value::Bool(flag) => Ok(Self::Bool(flag)),
            Value::Number(number) if number.is_f64() => Ok(Self::Float(number.as_f64().unwrap_or_default())),
            Value::Number(number) => Ok(Self::Int(number)),
            Value::String(text) => Ok(Self::Text(text)),
            Value::Array(_) | Value::Object(_) => Err(BAD_KEY.into()),
        }
    }
}

/// kubectl writes `1.0` as `1`, which is why the server takes it for an integer field.
pub(super) fn with_whole_numbers(mut value: Value) -> Value {
    let mut pending = vec![&mut value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => pending.extend(entries.values_mut()),
            Value::Number(number) if number.is_f64() => {
                if let Some(whole) = number.as_f64().and_then(|float| float.to_string().parse::<i64>().ok()) {
                    *number = whole.into();
                }
            }
            _ => {}
        }
    }
    value
}

/// Only after a leading dot does it matter where they stand.
fn underscores_part_digits(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    text.match_indices('_').all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
}

fn integer(text: &str) -> Option<Number> {
    // kubectl lets a binary number have its sign after the prefix.
    if let Some(Ok(number)) = text.strip_prefix("0b").map(|digits| i64::from_str_radix(digits, 2)) {
        return Some(number.into());
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Number::from_i128(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// A float in the fewest digits, with an exponent when it is far from 1.
pub(super) fn shortest(float: impl Display + LowerExp) -> String {
    go::float(float).replace("inf", ".inf").replace("NaN", ".nan")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::yaml::parse;

    #[test]
    fn scalars_follow_yaml_1_1() {
        let numbers = parse("[0750, 0o440, 0x1ed, -0b11, 0089, 1_000, 1.0, 64e6, .5, +1, 18446744073709551615]");
        assert_eq!(numbers.unwrap(), json!([488, 288, 493, -3, 89, 1000, 1, 64_000_000, 0.5, 1, u64::MAX]));
        assert_eq!(parse("[0b-11, .2_5]").unwrap(), json!([-3, 0.25]));
        let words = parse("[yes, NO, y, Off, ~, !!int '7', !!str no, !!binary aGk=, !custom 1]");
        assert_eq!(words.unwrap(), json!([true, false, true, false, null, 7, "no", "hi", "1"]));
        for text in ["yEs", "tRuE", "1:30", "2001-01-01", "1e999", "1.2.3", "0x", "+inf", "_1", "500m", "1é", ".5_"] {
            assert_eq!(parse(text).unwrap(), text);
        }
    }

    #[test]
    fn keys_are_resolved_too() {
        let keys = parse("{on: a, 0x10: b, 1.50: c, 1e6: d, .inf: e, 'no': f}").unwrap();
        assert_eq!(keys, json!({"true": "a", "16": "b", "1.5": "c", "1e+06": "d", ".inf": "e", "no": "f"}));
    }

    #[test]
    fn what_json_cannot_hold_is_refused() {
        for text in [".nan", "-.inf", "~: a", "!!int x", "!!timestamp x", "!!binary '?'"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
