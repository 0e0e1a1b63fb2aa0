//! From JSON to the interpreter's values.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube_cel::cel::Value as Cel;
use kubeloom_api::time::duration;
use serde_json::Value;

use crate::functions::FUNCTIONS;
use crate::tree::{call, text};
use crate::types::{Class, Format, Type};

/// `value` with the CEL types that `ty` gives it.
pub fn convert(value: &Value, ty: Option<&dyn Type>) -> Cel {
    match value {
        Value::Null => Cel::Null,
        Value::Bool(flag) => Cel::Bool(*flag),
        Value::Number(number) => match number.as_i64().filter(|_| ty.is_none_or(|own| own.class() != Class::Double)) {
            Some(whole) => Cel::Int(whole),
            None => Cel::Float(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => {
            ty.and_then(|own| formatted(text, own.format()?)).unwrap_or_else(|| text.as_str().into())
        }
        Value::Array(items) => {
            let ty = ty.and_then(Type::items);
            Cel::List(Arc::new(items.iter().map(|item| convert(item, ty)).collect()))
        }
        Value::Object(entries) => {
            let entry = |(key, value): (&String, _)| (key.clone(), convert(value, ty.and_then(|own| own.child(key))));
            // A field that is null counts as absent, but a map's entry does not.
            let is_present =
                |(key, value): &(&String, &Value)| !value.is_null() || ty.is_none_or(|own| own.field(key).is_none());
            entries.iter().filter(is_present).map(entry).collect::<HashMap<_, _>>().into()
        }
    }
}

fn formatted(source: &str, format: Format) -> Option<Cel> {
    let (function, argument) = match format {
        Format::Bytes => return STANDARD.decode(source).ok().map(Cel::from),
        Format::Date => ("timestamp", format!("{source}T00:00:00Z")),
        Format::DateTime => ("timestamp", source.to_owned()),
        Format::Duration => ("duration", format!("{}ns", duration(source)?.as_nanos())),
    };
    FUNCTIONS.resolve(&call(function, vec![text(&argument)])).ok()
}
