//! An object in one line, for a wait that cannot know which part of it matters.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

const MAX_CHARS: usize = 400;

/// Its status. Other fields may be confidential, apart from a ConfigMap's data.
pub(super) fn of(object: &Value) -> String {
    let mut status = object["status"].clone();
    let conditions = status.as_object_mut().and_then(|fields| fields.remove("conditions")).unwrap_or_default();
    let conditions = conditions.items().iter().map(|it| format!("{}={}", it["type"].text(), it["status"].text()));
    let conditions = Vec::from_iter(conditions).join(", ");
    let is_config_map = object["apiVersion"] == "v1" && object["kind"] == "ConfigMap";
    let state = match (status.is_blank(), conditions.is_empty()) {
        (true, true) if is_config_map && !object["data"].is_blank() => format!("the data {}", excerpt(&object["data"])),
        (true, true) => "no status".to_owned(),
        (true, false) => conditions,
        (false, true) => format!("the status {}", excerpt(&status)),
        (false, false) => format!("{conditions} and the status {}", excerpt(&status)),
    };
    format!("it was last seen with {state}")
}

/// Plain fields come first, so that a long list does not push out a phase or a count.
fn excerpt(value: &Value) -> String {
    let mut fields: Vec<_> = value.entries().collect();
    fields.sort_by_key(|(_, value)| value.is_array() || value.is_object());
    let fields: Vec<_> = fields.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    let text = if value.is_object() { format!("{{{}}}", fields.join(", ")) } else { value.to_string() };
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
