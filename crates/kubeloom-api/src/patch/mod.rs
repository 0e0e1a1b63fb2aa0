//! The three patches: strategic merge, JSON Merge Patch (RFC 7386) and JSON Patch (RFC 6902).

mod carry_over;
mod error;
mod list;
mod operations;
mod order;
mod strategic;
mod three_way;

use serde_json::Value;

pub use carry_over::carry_over;
pub use error::PatchError;
pub use operations::json;
pub use strategic::strategic;
pub use three_way::ThreeWay;

/// Applies a JSON Merge Patch: objects merge, null deletes, and anything else replaces.
pub fn merge(object: &mut Value, patch: &Value) {
    json_patch::merge(object, patch);
}
