//! Changing an object through a Rust type that knows only some of its fields.

use std::collections::VecDeque;

use serde_json::Value;

use crate::schema::{Identity, Type};

/// Makes in `stored` the change that leads from `before`, which is the part of it that the Rust type sees, to `after`.
pub fn carry_over(stored: &Value, before: &Value, after: &Value, ty: &Type) -> Value {
    match (stored, before, after) {
        _ if before == after => stored.clone(),
        (Value::Object(stored), Value::Object(before), Value::Object(after)) => {
            let mut fields = stored.clone();
            fields.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
            for (key, new) in after.iter().filter(|&(key, new)| before.get(key) != Some(new)) {
                let known = stored.get(key).zip(before.get(key));
                let value = known.map_or_else(|| new.clone(), |(kept, old)| carry_over(kept, old, new, ty.child(key)));
                fields.insert(key.clone(), value);
            }
            fields.into()
        }
        (Value::Array(stored), Value::Array(before), Value::Array(after)) if stored.len() == before.len() => {
            let items = after.iter().zip(origins(before, after, ty));
            let carried = |new, from: usize| carry_over(&stored[from], &before[from], new, ty.item());
            items.map(|(new, origin)| origin.map_or_else(|| new.clone(), |from| carried(new, from))).collect()
        }
        _ => after.clone(),
    }
}

/// For each item of `after`, the item of `before` that it came from: an equal one, or else one with the same key, or
/// else, in a list that has no keys and kept its length, the one in the same place.
fn origins(before: &[Value], after: &[Value], list: &Type) -> Vec<Option<usize>> {
    let keys: Vec<&str> = match list {
        Type::List(list) if let Identity::Keys(keys) = &list.identity => keys.iter().map(String::as_str).collect(),
        _ if before.iter().all(|item| item["name"].is_string()) => vec!["name"],
        _ => vec![],
    };
    let equal = |old: usize, new: usize| before[old] == after[new];
    let same_key = |old: usize, new: usize| match keys.is_empty() {
        true => old == new && before.len() == after.len(),
        false => keys.iter().all(|key| before[old][key] == after[new][key]),
    };
    let mut origins = vec![None; after.len()];
    let mut unclaimed: VecDeque<usize> = (0..before.len()).collect();
    for related in [&equal as &dyn Fn(usize, usize) -> bool, &same_key] {
        for (new, origin) in origins.iter_mut().enumerate().filter(|(_, origin)| origin.is_none()) {
            *origin = unclaimed.iter().position(|&old| related(old, new)).and_then(|found| unclaimed.remove(found));
        }
    }
    origins
}
