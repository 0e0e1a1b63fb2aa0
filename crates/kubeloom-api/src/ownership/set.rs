//! Sets of paths into an object.

use super::children::Children;
use super::shape::Shape;
use super::step::Step;
use crate::json::ValueExt;
use crate::value::Value;

/// A set of paths, as a tree. A path can be in the set without its parent or its children.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSet {
    /// Whether the path that leads here is in the set.
    pub member: bool,
    pub children: Children,
}

impl FieldSet {
    pub const EMPTY: Self = Self { member: false, children: Children::NONE };
    pub const MEMBER: Self = Self { member: true, children: Children::NONE };

    /// The set of one dotted path of fields.
    pub fn at(path: &str) -> Self {
        path.rsplit('.').fold(Self::MEMBER, |child, name| Self {
            member: false,
            children: Children::from_iter([(Step::field(name), child)]),
        })
    }

    /// What applying `value` claims: its leaves, list items and map keys, but not the structs that only hold them.
    pub fn claimed_by(value: &Value, shape: Shape<'_>) -> Self {
        let mut set = Self::EMPTY;
        match (shape, value) {
            (Shape::Fields(_), Value::Object(entries)) if !entries.is_empty() => {
                for (key, value) in entries {
                    let mut child = Self::claimed_by(value, shape.child(key));
                    child.member |= !shape.declares(key);
                    set.children.push(Step::field(key), child);
                }
            }
            (Shape::Items(list), Value::Array(items)) => {
                let claim = |item| Self { member: true, ..Self::claimed_by(item, Shape::of(&list.item)) };
                set.children = items.iter().map(|item| (Step::item(item, list), claim(item))).collect();
            }
            _ => set.member = true,
        }
        set
    }

    pub fn has_keyless_item(&self) -> bool {
        self.children.iter().any(|(step, child)| step.is_keyless() || child.has_keyless_item())
    }

    /// Reads FieldsV1 as a client sent it.
    pub fn parse(fields: &Value) -> Option<Self> {
        let (mut member, mut children) = (fields.as_object()?.is_empty(), Vec::new());
        for (key, child) in fields.entries() {
            match key {
                Step::ITSELF => member = true,
                // A later version of the format may have more kinds of step.
                key if key.get(1..2) == Some(":") && !key.starts_with(['f', 'k', 'v', 'i']) => {}
                key => children.push((Step::parse(key)?, Self::parse(child)?)),
            }
        }
        Some(Self { member, children: children.into_iter().collect() })
    }

    pub fn is_empty(&self) -> bool {
        !self.member && self.children.is_empty()
    }

    /// Joins them by halves. Adding each in turn would pass over the growing set once for each.
    pub fn union(mut sets: Vec<Self>) -> Self {
        if sets.len() < 2 {
            return sets.pop().unwrap_or_default();
        }
        let later = Self::union(sets.split_off(sets.len() / 2));
        let mut all = Self::union(sets);
        all.add(later);
        all
    }

    pub fn add(&mut self, other: Self) {
        self.member |= other.member;
        self.children.add(other.children);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.member &= !other.member;
        if !other.children.is_empty() {
            self.children.edit(|step, child| other.children.get(step).into_iter().for_each(|it| child.subtract(it)));
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let shared = |(step, ours): (&Step, &Self)| Some((step.clone(), ours.intersection(other.children.get(step)?)));
        Self { member: self.member && other.member, children: self.children.iter().filter_map(shared).collect() }
    }

    /// Removes a dotted path of fields with all that is below it.
    pub fn cut(&mut self, path: &str) {
        let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
        self.children.edit(|step, child| match rest {
            _ if step.field_name() != Some(name) => {}
            Some(rest) => child.cut(rest),
            None => *child = Self::EMPTY,
        });
    }

    /// Each path as messages spell it, in their order: at every level, the members before what lies deeper.
    pub fn paths(&self) -> Vec<String> {
        let mut children: Vec<_> = self.children.iter().collect();
        children.sort_by(|(one, _), (other, _)| one.natural_order(other));
        let members = children.iter().filter(|(_, child)| child.member).map(|(step, _)| step.to_string());
        let deeper = children
            .iter()
            .flat_map(|(step, child)| child.paths().into_iter().map(move |rest| format!("{step}{rest}")));
        members.chain(deeper).collect()
    }
}
