//! The three patches: strategic merge, JSON Merge Patch (RFC 7386) and JSON Patch (RFC 6902).

mod carry_over;
mod error;
mod list;
mod operations;
mod order;
mod strategic;
mod three_way;

use crate::json::ValueExt;
use crate::value::{Map, Value};

pub use carry_over::carry_over;
pub use error::PatchError;
pub use operations::json;
pub use strategic::strategic;
pub use three_way::ThreeWay;

/// Applies a JSON Merge Patch: objects merge, null deletes, and anything else replaces.
pub fn merge<V: ValueExt>(object: &mut V, patch: &V) {
    object.edit_shared(|object| merge_shared(object, &patch.shared()));
}

fn merge_shared(object: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return object.clone_from(patch) };
    if !object.is_object() {
        *object = Map::new().into();
    }
    for (key, change) in changes {
        if change.is_null() { drop(object.unset(key)) } else { merge_shared(object.field(key), change) }
    }
}
