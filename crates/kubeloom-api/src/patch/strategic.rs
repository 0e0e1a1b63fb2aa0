//! Strategic merge of objects. Lists are merged in `list`, and `order` arranges their items.

use std::collections::HashSet;
use std::mem::take;

use super::PatchError;
use super::error::GO_LIST;
use super::list::Items;
use crate::json::ValueExt;
use crate::schema::Type;
use crate::value::{Map, Value};

pub(super) const DIRECTIVE: &str = "$patch";
pub(super) const RETAIN_KEYS: &str = "$retainKeys";
pub(super) const SET_ORDER: &str = "$setElementOrder";
pub(super) const DELETE_VALUES: &str = "$deleteFromPrimitiveList";

/// Applies a strategic merge patch to an object of type `ty`. After an error, `object` is fit only to be dropped.
///
/// Like upstream's, the result can hold nulls and directives from parts of the patch that had nothing to merge
/// with. Decoding it drops or reports them, as it does any unknown field.
pub fn strategic<V: ValueExt>(object: &mut V, patch: &V, ty: &Type) -> Result<(), PatchError> {
    object.edit_shared(|object| match (object, &*patch.shared()) {
        (_, Value::Null) => Ok(()),
        (Value::Object(object), Value::Object(patch)) => merge_object(object, patch, ty),
        _ => Err(PatchError::Malformed("invalid JSON document")),
    })
}

pub(super) fn merge_object(object: &mut Map, patch: &Map, ty: &Type) -> Result<(), PatchError> {
    if let Some(directive) = patch.get(DIRECTIVE) {
        *object = match directive.text() {
            "replace" => patch.clone().into_iter().filter(|(key, _)| key != DIRECTIVE).collect(),
            "delete" => Map::new(),
            _ => return Err(PatchError::unknown_directive(&patch.clone().into())),
        };
        return Ok(());
    }
    if let Some(retained) = patch.get(RETAIN_KEYS) {
        retain_keys(object, patch, retained)?;
    }
    let mut ordered = HashSet::new();
    for (key, order) in patch.iter().filter(|(key, _)| key.starts_with(SET_ORDER)) {
        let order = list(order)?;
        let field = target(key, SET_ORDER, "invalid patch format of setElementOrder list")?;
        merge_in_order(object, field, patch.get(field), order, ty)?;
        ordered.insert(field);
    }
    for (key, change) in patch {
        if !is_directive(key) && !ordered.contains(key.as_str()) {
            merge_field(object, key, change, ty)?;
        }
    }
    for (key, doomed) in patch.iter().filter(|(key, _)| key.starts_with(DELETE_VALUES)) {
        let field = target(key, DELETE_VALUES, "invalid patch format of primitive list")?;
        match (object.get_mut(field), doomed) {
            (Some(Value::Array(values)), Value::Array(doomed)) => Items::of(ty, field).delete(values, doomed)?,
            (_, Value::Null) => drop(object.remove(field)),
            _ => {}
        }
    }
    Ok(())
}

fn merge_field(object: &mut Map, key: &str, change: &Value, ty: &Type) -> Result<(), PatchError> {
    let replaces = ty.field(key).is_some_and(|field| field.strategy.replace);
    match (object.get_mut(key), change) {
        (Some(Value::Object(inner)), Value::Object(change)) if replaces => inner.clone_from(change),
        (Some(Value::Object(inner)), Value::Object(change)) => merge_object(inner, change, ty.child(key))?,
        (Some(Value::Array(items)), Value::Array(change)) => drop(Items::of(ty, key).merge(items, change)?),
        _ => match literal(change, false).filter(|value| !value.is_null()) {
            Some(value) => object.insert(key, value),
            None => drop(object.remove(key)),
        },
    }
    Ok(())
}

fn merge_in_order(
    object: &mut Map,
    field: &str,
    change: Option<&Value>,
    order: &[Value],
    ty: &Type,
) -> Result<(), PatchError> {
    let current = object.get(field).map(list).transpose()?;
    let change = change.map(list).transpose()?;
    if !matches!(ty.child(field), Type::List(_)) {
        return Err(PatchError::Unmergeable(format!("{SET_ORDER} names {field:?}, which is not a list")));
    }
    let items = Items::of(ty, field);
    items.check_order(change.unwrap_or_default(), order)?;
    if current.is_none() && change.is_none() {
        return Ok(());
    }
    let has_items = items.check_uniform(current.unwrap_or_default(), change.unwrap_or_default())?.is_some();
    let (merged, live) = match (object.get_mut(field).and_then(Value::as_array_mut), change) {
        (Some(current), Some(change)) => {
            let live = items.merge(current, change)?;
            (take(current), live)
        }
        (Some(current), None) => {
            let live = items.ranks(current.iter());
            (take(current), live)
        }
        (None, change) => {
            (change.into_iter().flatten().filter_map(|item| literal(item, true)).collect(), Default::default())
        }
    };
    if !has_items {
        return Err(PatchError::Unmergeable("no elements in any of the given slices".to_owned()));
    }
    object.insert(field, items.arrange(merged, order, &live)?.into());
    Ok(())
}

/// Drops the fields that `$retainKeys` does not list. It must list all that the patch sets.
fn retain_keys(object: &mut Map, patch: &Map, retained: &Value) -> Result<(), PatchError> {
    let names: HashSet<_> = retained.items().iter().filter_map(Value::as_str).collect();
    let listed = |key: &str| names.contains(key);
    if !retained.is_array() || patch.iter().any(|(key, value)| !value.is_null() && !is_directive(key) && !listed(key)) {
        return Err(PatchError::Malformed("invalid patch format of retainKeys"));
    }
    object.retain(|key, _| listed(key));
    Ok(())
}

/// A part of the patch that has nothing to merge with. Objects that carry `$patch` vanish from it.
fn literal(change: &Value, keep_nulls: bool) -> Option<Value> {
    match change {
        Value::Object(entries) if entries.contains_key(DIRECTIVE) => None,
        Value::Object(entries) => {
            let kept = entries.iter().filter(|(_, value)| keep_nulls || !value.is_null());
            Some(kept.filter_map(|(key, value)| Some((key.clone(), literal(value, keep_nulls)?))).collect())
        }
        Value::Array(items) => Some(items.iter().filter_map(|item| literal(item, keep_nulls)).collect()),
        scalar => Some(scalar.clone()),
    }
}

fn is_directive(key: &str) -> bool {
    key == RETAIN_KEYS || key.starts_with(SET_ORDER) || key.starts_with(DELETE_VALUES)
}

/// The field that a key such as `$setElementOrder/ports` is about.
fn target<'a>(key: &'a str, directive: &str, fault: &'static str) -> Result<&'a str, PatchError> {
    key.strip_prefix(directive).and_then(|rest| rest.strip_prefix('/')).ok_or(PatchError::Malformed(fault))
}

fn list(value: &Value) -> Result<&[Value], PatchError> {
    value.as_array().map(Vec::as_slice).ok_or_else(|| PatchError::expected(GO_LIST, value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse;

    const POD: &str = "
        metadata: {finalizers: [a.b/1, a.b/2]}
        spec:
          nodeSelector: {a: p, b: q}
          containers: [{name: a, args: [p, q]}, {name: b}]
          volumes: [{name: v, emptyDir: {}}]";

    /// The `field` of the pod's `part`, after that part is patched.
    fn patched(part: &str, patch: &str, field: &str) -> Result<serde_json::Value, PatchError> {
        let (mut pod, patch) = (parse(POD).unwrap(), parse(&format!("{part}: {{{patch}}}")).unwrap());
        strategic(&mut pod, &patch, &Type::of_kind("v1", "Pod").unwrap())?;
        Ok(pod[part][field].take())
    }

    #[test]
    fn lists_of_objects_merge_by_key_in_upstreams_order() {
        for (patch, expected) in [
            (
                "containers: [{name: c}, {name: b, image: i}]",
                "[{name: c}, {name: a, args: [p, q]}, {name: b, image: i}]",
            ),
            ("containers: [{name: a, args: [z]}]", "[{name: a, args: [z]}, {name: b}]"),
            ("containers: [{name: a, $patch: delete}]", "[{name: b}]"),
            ("containers: [{$patch: replace}, {name: c}]", "[{name: c}]"),
            ("$setElementOrder/containers: [{name: b}, {name: a}]", "[{name: b}, {name: a, args: [p, q]}]"),
        ] {
            assert_eq!(patched("spec", patch, "containers").unwrap(), parse(expected).unwrap(), "{patch}");
        }
    }

    #[test]
    fn maps_and_lists_of_values_follow_their_directives() {
        for (part, patch, field, expected) in [
            ("spec", "nodeSelector: {a: null, c: r}", "nodeSelector", "{b: q, c: r}"),
            ("spec", "nodeSelector: {$patch: replace, c: r}", "nodeSelector", "{c: r}"),
            (
                "spec",
                "volumes: [{name: v, $retainKeys: [name, secret], secret: {}}]",
                "volumes",
                "[{name: v, secret: {}}]",
            ),
            ("metadata", "finalizers: [a.b/3]", "finalizers", "[a.b/3, a.b/1, a.b/2]"),
            ("metadata", "$deleteFromPrimitiveList/finalizers: [a.b/1]", "finalizers", "[a.b/2]"),
        ] {
            assert_eq!(patched(part, patch, field).unwrap(), parse(expected).unwrap(), "{patch}");
        }
    }

    #[test]
    fn a_malformed_patch_is_refused_in_upstreams_words() {
        for (patch, message) in [
            ("containers: [{image: i}]", "map: map[image:i] does not contain declared merge key: name"),
            ("nodeSelector: {$patch: x}", "unknown patch type: x in map: map[$patch:x]"),
            ("volumes: [{name: v, $retainKeys: [name], secret: {}}]", "invalid patch format of retainKeys"),
        ] {
            assert_eq!(patched("spec", patch, "").unwrap_err().to_status().message, message);
        }
    }
}
