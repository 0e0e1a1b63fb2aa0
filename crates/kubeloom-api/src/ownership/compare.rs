//! What a write changed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::set::FieldSet;
use super::shape::Shape;
use super::step::Step;
use crate::go::reread;
use crate::json::ValueExt;
use crate::schema::List;

/// The paths at which two values differ.
#[derive(Default)]
pub struct Changes {
    /// Those that are new or have another value.
    pub written: FieldSet,
    pub removed: FieldSet,
}

impl Changes {
    /// Looks only into the parts that differ.
    pub fn between(old: Option<&Value>, new: Option<&Value>, shape: Shape<'_>) -> Self {
        let mut changes = Self::default();
        if old == new {
            return changes;
        }
        let (before, after) = (old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null));
        let is_replaced = match shape {
            Shape::Atom => true,
            _ if before.is_blank() && after.is_blank() => true,
            Shape::Fields(_) => {
                changes.compare_fields(before, after, shape);
                [before, after].iter().any(|side| !side.is_object() && !side.is_null())
            }
            Shape::Items(list) => {
                changes.compare_items(before, after, list);
                false
            }
        };
        changes.written.member = new.is_some() && (old.is_none() || (is_replaced && reread(before) != reread(after)));
        changes.removed.member = new.is_none();
        changes
    }

    fn compare_fields(&mut self, old: &Value, new: &Value, shape: Shape<'_>) {
        for (key, value) in new.entries() {
            let before = old.get(key);
            if before != Some(value) {
                self.put(Step::field(key), Self::between(before, Some(value), shape.child(key)));
            }
        }
        for (key, value) in old.entries().filter(|(key, _)| new.get(key).is_none()) {
            self.put(Step::field(key), Self::between(Some(value), None, shape.child(key)));
        }
    }

    fn compare_items(&mut self, old: &Value, new: &Value, list: &List) {
        let mut by_step = BTreeMap::<Step, [Vec<&Value>; 2]>::new();
        for (side, items) in [old, new].into_iter().enumerate() {
            for item in items.items() {
                by_step.entry(Step::item(item, list)).or_default()[side].push(item);
            }
        }
        for (step, [old, new]) in by_step.into_iter().filter(|(_, [old, new])| old != new) {
            // Items that share their keys, which only an update can make, are owned together as one atom.
            let [before, after] = [&old, &new].map(|items| items.first().copied().filter(|_| items.len() == 1));
            let mut changes = Self::between(before, after, Shape::of(&list.item));
            changes.written.member |= new.len() > 1;
            changes.removed.member |= old.len() > 1 && new.len() <= 1;
            self.put(step, changes);
        }
    }

    fn put(&mut self, step: Step, changes: Self) {
        if !changes.removed.is_empty() {
            self.removed.put(step.clone(), changes.removed);
        }
        self.written.put(step, changes.written);
    }
}
