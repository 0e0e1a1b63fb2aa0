//! JSON Patch. The `json-patch` crate does each operation; upstream's limits and leniencies are added here.

use json_patch::{AddOperation, PatchOperation};
use serde::Deserialize;
use serde_json::Value;

use super::PatchError;
use crate::extent::{Extent, MAX_DEPTH};
use crate::json::ValueExt;

pub(super) const MAX_OPERATIONS: usize = 10_000;
const MAX_COPIED_MIB: usize = 3;

/// Applies a JSON Patch: all of its operations, or on an error none.
///
/// As on upstream's server, an absent field of an existing object can be replaced, and tests equal to null.
/// A patch may have 10,000 operations, copy 3 MiB, and nest values 120 levels deep.
///
/// The time is linear in the patch and the object, except that adding or removing a list's item shifts those after it.
pub fn json<V: ValueExt>(object: &mut V, operations: &V) -> Result<(), PatchError> {
    let operations = Value::from(&*operations.shared());
    if !(operations.is_array() || operations.is_null()) || !operations.items().iter().all(Value::is_object) {
        return Err(PatchError::Malformed("a JSON patch must be a list of operations, each an object"));
    }
    if operations.items().len() > MAX_OPERATIONS {
        return Err(PatchError::TooManyOperations(operations.items().len()));
    }
    let mut patched = Value::from(&*object.shared());
    let mut copied = 0;
    for (index, operation) in operations.items().iter().enumerate() {
        apply(&mut patched, operation, &mut copied).map_err(|cause| {
            let summary = format!("{} {}", operation["op"].text().escape_debug(), operation["path"]);
            PatchError::Operation { index, summary, cause }
        })?;
    }
    *object = V::from_shared(patched.into());
    Ok(())
}

fn apply(object: &mut Value, operation: &Value, copied: &mut usize) -> Result<(), String> {
    let operation = PatchOperation::deserialize(operation).map_err(|error| error.to_string())?;
    check_growth(object, &operation, copied)?;
    let absent_field = operation.path().split_back().is_some_and(|(parent, key)| {
        object.pointer(parent.as_str()).and_then(Value::as_object).is_some_and(|map| !map.contains_key(&*key.decoded()))
    });
    let operation = match operation {
        PatchOperation::Test(test) if absent_field && test.value.is_null() => return Ok(()),
        PatchOperation::Replace(replace) if absent_field => {
            PatchOperation::Add(AddOperation { path: replace.path, value: replace.value })
        }
        other => other,
    };
    json_patch::patch_unsafe(object, &[operation]).map_err(|error| error.kind.to_string())
}

fn check_growth(object: &Value, operation: &PatchOperation, copied: &mut usize) -> Result<(), String> {
    let (placed, is_copy) = match operation {
        PatchOperation::Add(add) => (Some(&add.value), false),
        PatchOperation::Replace(replace) => (Some(&replace.value), false),
        PatchOperation::Copy(copy) => (object.pointer(copy.from.as_str()), true),
        // A move downwards has to be measured, which costs as much as a copy.
        PatchOperation::Move(moved) if moved.path.count() > moved.from.count() => {
            (object.pointer(moved.from.as_str()), true)
        }
        PatchOperation::Move(_) | PatchOperation::Remove(_) | PatchOperation::Test(_) => (None, false),
    };
    let Some(extent) = placed.map(Extent::of) else { return Ok(()) };
    if is_copy {
        *copied += extent.bytes;
    }
    if *copied > MAX_COPIED_MIB << 20 {
        return Err(format!("the patch copies more than the limit of {MAX_COPIED_MIB} MiB"));
    }
    if operation.path().count() + extent.depth > MAX_DEPTH {
        return Err(format!("the result is nested deeper than the limit of {MAX_DEPTH} levels"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::value::json;

    #[test]
    fn a_failed_operation_undoes_the_others_and_is_named() {
        let mut object = json!({"a": 1});
        let patch = json!([{"op": "remove", "path": "/a"}, {"op": "test", "path": "/a", "value": 1}]);
        let error = super::json(&mut object, &patch).unwrap_err();
        assert_eq!(error.to_string(), r#"operation 1 (test "/a") failed: path is invalid"#);
        assert_eq!((error.to_status().code, object), (422, json!({"a": 1})));
    }

    #[test]
    fn an_absent_field_can_be_tested_and_replaced() {
        let mut object = json!({});
        let patch = json!([{"op": "test", "path": "/a", "value": null}, {"op": "replace", "path": "/a", "value": 1}]);
        super::json(&mut object, &patch).unwrap();
        assert_eq!(object, json!({"a": 1}));
        assert!(super::json(&mut object, &json!([{"op": "replace", "path": "/b/c", "value": 1}])).is_err());
    }

    #[test]
    fn limits_are_enforced() {
        for (operation, times, code, cause) in [
            (json!({"op": "test", "path": "/b", "value": null}), 10_001, 413, "is 10000, got 10001"),
            (json!({"op": "copy", "from": "/a", "path": "/a/-"}), 64, 422, "limit of 3 MiB"),
            (json!({"op": "copy", "from": "", "path": "/a"}), 200, 422, "limit of 120 levels"),
            (json!("remove"), 1, 400, "list of operations"),
        ] {
            let error = super::json(&mut json!({"a": []}), &vec![operation; times].into()).unwrap_err();
            assert_eq!(error.to_status().code, code);
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
