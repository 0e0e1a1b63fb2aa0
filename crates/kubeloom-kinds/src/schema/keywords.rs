//! What a schema says of a value itself, and not of its parts. Most schemas of a CRD share theirs with many others.

use std::sync::OnceLock;

use compact_str::CompactString;
use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Identity;
use kubeloom_api::value::Value;
use kubeloom_cel::re2::{Pattern, PatternError};

use super::{INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE};

pub struct Keywords {
    /// Its OpenAPI type; empty if it may have several.
    pub ty: CompactString,
    pub format: CompactString,
    pub nullable: bool,
    pub default: Option<Value>,
    pub identity: Identity,
    pub atomic: bool,
    pub int_or_string: bool,
    pub preserves_unknown: bool,
    pub(super) r#enum: Box<[Value]>,
    pub(super) pattern: Option<Box<str>>,
    /// Parsed when a string first meets it.
    pub(super) compiled: OnceLock<Box<Result<Pattern, PatternError>>>,
    bounds: Option<Box<Bounds>>,
}

/// The limits on a number or a size.
#[derive(PartialEq)]
pub(super) struct Bounds {
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub multiple_of: Option<f64>,
    pub length: Size,
    pub items: Size,
    pub properties: Size,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub least: usize,
    pub most: Option<usize>,
}

const ANY_SIZE: Size = Size { least: 0, most: None };
const UNBOUNDED: Bounds = Bounds {
    minimum: None,
    maximum: None,
    exclusive_minimum: false,
    exclusive_maximum: false,
    multiple_of: None,
    length: ANY_SIZE,
    items: ANY_SIZE,
    properties: ANY_SIZE,
};

impl Keywords {
    pub(super) fn of(source: &Value) -> Self {
        Self {
            ty: source["type"].text().into(),
            format: source["format"].text().into(),
            nullable: source["nullable"].flag() || source.flag(),
            default: source.get("default").map(|default| go::reread(default).into_owned()),
            identity: match source[LIST_TYPE].text() {
                "set" => Identity::Set,
                "map" => Identity::Keys(source[LIST_KEYS].items().iter().map(|key| key.text().to_owned()).collect()),
                _ => Identity::Atomic,
            },
            atomic: source[MAP_TYPE] == "atomic",
            int_or_string: source[INT_OR_STRING].flag(),
            preserves_unknown: source[PRESERVE].flag(),
            r#enum: source["enum"].items().iter().map(|choice| go::reread(choice).into_owned()).collect(),
            pattern: source["pattern"].as_str().map(Into::into),
            compiled: OnceLock::new(),
            bounds: Some(Bounds::of(source)).filter(|bounds| *bounds != UNBOUNDED).map(Box::new),
        }
    }

    pub(super) fn bounds(&self) -> &Bounds {
        self.bounds.as_deref().unwrap_or(&UNBOUNDED)
    }
}

impl Bounds {
    fn of(source: &Value) -> Self {
        // Upstream takes a negative bound too.
        let count = |key: &str| source[key].as_i64().map(|count| usize::try_from(count).unwrap_or_default());
        let size = |least, most| Size { least: count(least).unwrap_or_default(), most: count(most) };
        Self {
            minimum: source["minimum"].as_f64(),
            maximum: source["maximum"].as_f64(),
            exclusive_minimum: source["exclusiveMinimum"].flag(),
            exclusive_maximum: source["exclusiveMaximum"].flag(),
            multiple_of: source["multipleOf"].as_f64(),
            length: size("minLength", "maxLength"),
            items: size("minItems", "maxItems"),
            properties: size("minProperties", "maxProperties"),
        }
    }
}
