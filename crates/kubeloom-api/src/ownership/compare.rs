//! What a write changed.

use super::set::FieldSet;
use super::shape::Shape;
use super::step::Step;
use crate::go::reread;
use crate::json::ValueExt;
use crate::schema::List;
use crate::value::Value;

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
        let mut compare = |key: &str, before, after| {
            if before != after {
                self.push(Step::field(key), Self::between(before, after, shape.child(key)));
            }
        };
        let mut earlier = old.entries().peekable();
        for (key, value) in new.entries() {
            let mut before = None;
            while let Some((own, was)) = earlier.next_if(|(own, _)| before.is_none() && *own <= key) {
                if own == key { before = Some(was) } else { compare(own, Some(was), None) }
            }
            compare(key, before, Some(value));
        }
        earlier.for_each(|(key, was)| compare(key, Some(was), None));
    }

    fn compare_items(&mut self, old: &Value, new: &Value, list: &List) {
        let sides = [(false, old), (true, new)].into_iter();
        let items =
            sides.flat_map(|(is_new, all)| all.items().iter().map(move |it| (Step::item(it, list), is_new, it)));
        let mut items: Vec<_> = items.collect();
        items.sort_by(|one, other| one.0.cmp(&other.0));
        for namesakes in items.chunk_by(|one, other| one.0 == other.0) {
            let (old, new) = namesakes.split_at(namesakes.partition_point(|(_, is_new, _)| !is_new));
            if old.iter().map(|it| it.2).eq(new.iter().map(|it| it.2)) {
                continue;
            }
            // Items that share their keys, which only an update can make, are owned together as one atom.
            let [before, after] = [old, new].map(|items| items.first().map(|it| it.2).filter(|_| items.len() == 1));
            let mut changes = Self::between(before, after, Shape::of(&list.item));
            changes.written.member |= new.len() > 1;
            changes.removed.member |= old.len() > 1 && new.len() <= 1;
            self.push(namesakes[0].0.clone(), changes);
        }
    }

    fn push(&mut self, step: Step, changes: Self) {
        if !changes.removed.is_empty() {
            self.removed.children.push(step.clone(), changes.removed);
        }
        self.written.children.push(step, changes.written);
    }
}
