//! The parts of a stored object.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

pub(super) fn uid(object: &Value) -> &str {
    object.at("metadata.uid").text()
}

/// The object without what the server and its controllers keep up.
pub(super) fn content(object: &Value) -> Value {
    let mut content = object.clone();
    content.unset("status");
    for field in ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"] {
        content.field("metadata").unset(field);
    }
    content
}
