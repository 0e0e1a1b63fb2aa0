//! JSON, read as the values that a type says it holds.

use kubeloom_api::decode::base64;
use kubeloom_api::time::duration;
use kubeloom_api::value::Value as Json;

use super::{Instant, List, Map, Outcome, Text, Value};
use crate::meter::Failure;
use crate::types::{Kind, Type};

impl<'a> Value<'a> {
    pub fn of_json(json: &'a Json, ty: Option<&'a Type>) -> Outcome<'a> {
        if json.is_f64() && ty.is_some_and(|ty| ty.kind == Kind::Dyn) {
            // A schema declares nothing else as `dyn`.
            return Err(Failure::new("invalid data, expected XIntOrString value to be either a string or integer"));
        }
        let ty = ty.filter(|ty| !ty.is_dyn());
        let value = match (json, ty.map(|ty| &ty.kind)) {
            (Json::Null, Some(Kind::Optional)) => Some(Self::Optional(None)),
            (_, Some(Kind::Optional)) => return Self::optional(Some(Self::of_json(json, ty.and_then(Type::held))?)),
            (Json::Null, _) => Some(Self::Null),
            (Json::Bool(flag), None | Some(Kind::Bool)) => Some(Self::Bool(*flag)),
            (Json::Number(number), None) => number.as_i64().map(Self::Int).or(number.as_f64().map(Self::Double)),
            (Json::Number(number), Some(Kind::Int)) => number.as_i64().map(Self::Int),
            (Json::Number(number), Some(Kind::Uint)) => number.as_u64().map(Self::Uint),
            (Json::Number(number), Some(Kind::Double)) => number.as_f64().map(Self::Double),
            (Json::String(text), None | Some(Kind::String)) => Some(Self::String(Text::Borrowed(text))),
            (Json::String(text), Some(Kind::Bytes)) => return bytes(text),
            (Json::String(text), Some(Kind::Duration)) => {
                duration(text).and_then(|length| length.as_nanos().try_into().ok()).map(Self::Duration)
            }
            (Json::String(text), Some(Kind::Timestamp)) if ty.is_some_and(|ty| ty.is_date) => {
                Instant::parse(&format!("{text}T00:00:00Z")).map(Self::Timestamp)
            }
            (Json::String(text), Some(Kind::Timestamp)) => date_time(text).map(Self::Timestamp),
            (Json::Array(items), None | Some(Kind::List)) => Some(Self::List(List::of_json(items, ty))),
            (Json::Object(entries), None | Some(Kind::Map | Kind::Object(_))) => {
                Some(Self::Map(Map::of_json(entries, ty)))
            }
            _ => None,
        };
        value.ok_or_else(|| misfit(json, ty.unwrap_or(&Type::DYN)))
    }

    /// A list or a map without its declared type.
    pub fn untyped(mut self) -> Self {
        match &mut self {
            Self::List(list) => list.ty = None,
            Self::Map(map) => map.ty = None,
            _ => {}
        }
        self
    }
}

/// One from before the schema had its format may have no zone, or be empty.
fn date_time(text: &str) -> Option<Instant> {
    match text {
        "" => Some(Instant::at(0)),
        _ => Instant::parse(text).or_else(|| Instant::parse(&format!("{text}Z"))),
    }
}

/// Upstream reads the URL alphabet here, although the format asks for the standard one.
fn bytes<'a>(text: &str) -> Outcome<'a> {
    let standard = text.replace(['+', '/'], "!").replace('-', "+").replace('_', "/");
    base64(&standard).map(|bytes| Value::Bytes(bytes.into())).map_err(|offset| {
        Failure::Error(format!("Invalid byte formatted string {text}: illegal base64 data at input byte {offset}"))
    })
}

/// An object that was stored before its schema changed may hold anything.
fn misfit(json: &Json, ty: &Type) -> Failure {
    let found = match json {
        Json::Null => "<nil>",
        Json::Bool(_) => "bool",
        Json::Number(number) if number.is_i64() => "int64",
        Json::Number(_) => "float64",
        Json::String(_) => "string",
        Json::Array(_) => "[]interface {}",
        Json::Object(_) => "map[string]interface {}",
    };
    Failure::Error(match (&ty.kind, json) {
        (Kind::List, _) => "invalid data, expected an array for the provided schema with type=array".into(),
        (Kind::Map | Kind::Object(_), _) => {
            "invalid data, expected a map for the provided schema with type=object".into()
        }
        (Kind::Duration, Json::String(text)) => format!("Invalid duration {text}: unable to parse {text} as duration"),
        (Kind::Timestamp, Json::String(text)) if ty.is_date => format!("Invalid date formatted string {text}"),
        (Kind::Timestamp, Json::String(text)) => format!("Invalid date-time formatted string {text}"),
        (Kind::Bytes | Kind::Duration | Kind::Timestamp, _) => format!("invalid data, expected string, got {found}"),
        (Kind::Double, _) => format!("invalid data, expected float, got {found}"),
        _ => format!("invalid data, expected {ty}, got {found}"),
    })
}
