//! What a template computes with.

use std::borrow::Cow;

use kubeloom_api::go;
use serde_json::{Map, Value as Json};

#[derive(Clone)]
pub enum Value<'a> {
    /// What an absent key gives. Its fields are missing too.
    Missing,
    /// JSON's null, which has no fields. It is missing once it has been through a pipeline.
    Null,
    Bool(bool),
    /// With the name of its type in Go, which `printf` can show.
    Integer(i64, &'static str),
    Float(f64),
    String(Cow<'a, [u8]>),
    List(&'a [Json]),
    Map(&'a Map<String, Json>),
}

impl Value<'_> {
    pub fn int(number: impl TryInto<i64>) -> Self {
        Self::Integer(number.try_into().unwrap_or(i64::MAX), "int")
    }

    pub fn string(bytes: impl Into<Vec<u8>>) -> Self {
        Self::String(Cow::Owned(bytes.into()))
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Null)
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Bool(truth) => *truth,
            Self::Integer(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            other => other.length().is_some_and(|length| length > 0),
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::String(bytes) => Some(bytes.len()),
            Self::List(items) => Some(items.len()),
            Self::Map(entries) => Some(entries.len()),
            _ => None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Null => "<nil>",
            Self::Bool(_) => "bool",
            Self::Integer(_, name) => name,
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::List(_) => "[]interface {}",
            Self::Map(_) => "map[string]interface {}",
        }
    }

    /// The value as an action prints it.
    pub fn printable(self) -> Self {
        if self.is_nil() { Self::from("<no value>") } else { self }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes().into())
    }
}

impl<'a> From<&'a Json> for Value<'a> {
    fn from(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => match go::whole(json) {
                Some(whole) => Self::Integer(whole, "int64"),
                None => Self::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(items),
            Json::Object(entries) => Self::Map(entries),
        }
    }
}
