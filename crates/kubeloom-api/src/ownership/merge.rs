//! Laying an intent over an object, and taking away what it no longer asks for.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::set::FieldSet;
use super::shape::Shape;
use super::step::Step;
use crate::json::ValueExt;
use crate::schema::{List, Type};
use crate::value::Value;

/// Writes `intent` into `live`. Nothing is removed except by replacing an atom.
pub fn merge(live: &mut Value, intent: &Value, shape: Shape<'_>) {
    match (shape, &mut *live, intent) {
        (Shape::Fields(_), Value::Object(_), Value::Object(entries)) => {
            for (key, value) in entries {
                merge(live.field(key), value, shape.child(key));
            }
        }
        (Shape::Items(list), Value::Array(items), Value::Array(wanted)) => {
            **items = merge_items(take(items), wanted, list);
        }
        (Shape::Fields(Type::Any), ..) => *live = intent.clone(),
        (Shape::Fields(_) | Shape::Items(_), kept, Value::Null) if !kept.is_blank() => {}
        _ => *live = intent.clone(),
    }
}

/// The intent's items come in its order. Each other item stays ahead of the shared one that it was ahead of, as far
/// as that order allows.
fn merge_items(live: Vec<Value>, intent: &[Value], list: &List) -> Vec<Value> {
    let steps: Vec<_> = intent.iter().map(|item| Step::item(item, list)).collect();
    let wanted: HashSet<_> = steps.iter().collect();
    let (mut shared, mut others) = (HashMap::new(), Vec::new());
    for (position, item) in live.into_iter().enumerate() {
        match wanted.get(&Step::item(&item, list)) {
            // Items that share their keys are replaced, not merged.
            Some(step) => {
                shared.entry(*step).and_modify(|(_, kept)| *kept = Value::Null).or_insert((position, item));
            }
            None => others.push((position, item)),
        }
    }

    let positions: Vec<_> = steps.iter().filter_map(|step| Some(shared.get(step)?.0)).collect();
    let (mut positions, mut others) = (positions.into_iter().peekable(), others.into_iter().peekable());
    let (mut merged, mut reached) = (Vec::new(), 0);
    for (step, wanted) in steps.iter().zip(intent) {
        reached = positions.peek().copied().filter(|next| *next >= reached).unwrap_or(usize::MAX);
        while let Some((_, other)) = others.next_if(|(position, _)| *position < reached) {
            merged.push(other);
        }
        let mut item = Value::Null;
        if let Some((_, kept)) = shared.remove(step) {
            item = kept;
            positions.next();
        }
        merge(&mut item, wanted, Shape::of(&list.item));
        merged.push(item);
    }
    merged.extend(others.map(|(_, other)| other));
    merged
}

/// Removes from `value` what was `applied` before and is no longer `owned` by anyone. A struct's field counts as
/// owned by whoever owns something in it; a list's item or a map's key does not.
pub fn prune(value: &mut Value, applied: &FieldSet, owned: &FieldSet, shape: Shape<'_>) {
    let is_abandoned = |applied: &FieldSet, owned: &FieldSet, is_declared| {
        let holds = |set: &FieldSet| set.member || (is_declared && !set.is_empty());
        holds(applied) && !holds(owned)
    };
    sweep(value, applied, owned, shape, is_abandoned);
}

/// Removes from `value` exactly the members of `unwanted` in which nothing is `owned`.
pub fn remove(value: &mut Value, unwanted: &FieldSet, owned: &FieldSet, shape: Shape<'_>) {
    sweep(value, unwanted, owned, shape, |unwanted, owned, _| unwanted.member && owned.is_empty());
}

/// `goes` is asked with each part of `suspect`, the same part of `owned`, and whether that is a struct's field.
fn sweep(
    value: &mut Value,
    suspect: &FieldSet,
    owned: &FieldSet,
    shape: Shape<'_>,
    goes: fn(&FieldSet, &FieldSet, bool) -> bool,
) {
    let keep = |step: Step, is_declared: bool, value: &mut Value, shape: Shape<'_>| {
        let Some(suspect) = suspect.children.get(&step) else { return true };
        let nothing = FieldSet::EMPTY;
        let owned = owned.children.get(&step).unwrap_or(&nothing);
        if goes(suspect, owned, is_declared) {
            return false;
        }
        sweep(value, suspect, owned, shape, goes);
        true
    };
    match (shape, &mut *value) {
        (Shape::Fields(_), Value::Object(entries)) if !entries.is_empty() => {
            entries.retain(|key, value| keep(Step::field(key), shape.declares(key), value, shape.child(key)));
        }
        (Shape::Items(list), Value::Array(items)) if !items.is_empty() => {
            items.retain_mut(|item| keep(Step::item(item, list), false, item, Shape::of(&list.item)));
        }
        _ => return,
    }
    if value.is_blank() {
        *value = Value::Null;
    }
}
