//! Values as the text of a table's cells.

use kubeloom_api::go;
use serde_json::Value;

/// A cell of the server's: nothing for null, and of several lines only the first.
pub fn first_line(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => {
            text.split_once(['\n', '\r', '\x0c']).map_or_else(|| text.clone(), |(first, _)| format!("{first}..."))
        }
        other => go::text(other),
    }
}

pub fn joined(values: &[String]) -> String {
    if values.is_empty() { "<none>".into() } else { values.join(",") }
}
