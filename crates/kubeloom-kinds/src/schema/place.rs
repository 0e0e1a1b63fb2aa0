//! A position in an object under validation, with what was there before.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Identity;
use kubeloom_api::value::Value;

use super::Schema;

/// A value with its schema. It prints as its path, where `{:#}` puts a map's keys in brackets.
pub struct Place<'a> {
    pub schema: &'a Schema,
    pub value: &'a Value,
    /// The value that this one replaces, where the two can be paired: not inside a list without keys.
    pub old: Option<&'a Value>,
    step: Option<(&'a Place<'a>, Step<'a>)>,
    /// Every item of a list may ask this of the list.
    is_unchanged: OnceCell<bool>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Property(&'a str),
    Key(&'a str),
    Index(usize),
}

impl<'a> Place<'a> {
    pub fn root(schema: &'a Schema, value: &'a Value, old: Option<&'a Value>) -> Self {
        Self { schema, value, old, step: None, is_unchanged: OnceCell::new() }
    }

    pub fn is_root(&self) -> bool {
        self.step.is_none()
    }

    /// The same value under another schema, as a whole.
    pub fn under(&self, schema: &'a Schema) -> Self {
        Self { schema, old: None, is_unchanged: false.into(), ..*self }
    }

    /// Whether an update leaves this value, or the list that holds it, as it was.
    pub fn is_unchanged(&self) -> bool {
        *self.is_unchanged.get_or_init(|| match self.old {
            Some(_) => self.repeats_old(),
            None => self.step.is_some_and(|(parent, _)| parent.is_unchanged()),
        })
    }

    /// Upstream compares an object, or a list that is a map, through the parts that it can pair. So the order of such a
    /// list does not count, and a field without a schema is a change, as those of a resource's `metadata` always are.
    fn repeats_old(&self) -> bool {
        let parts = match (self.value, self.old) {
            (Value::Object(new), Some(Value::Object(old))) => [new.len(), old.len()],
            (Value::Array(new), Some(Value::Array(old))) if self.is_keyed() => [new.len(), old.len()],
            (new, old) => return Some(new) == old,
        };
        parts[0] == parts[1]
            && self.children().take_while(|child| !child.schema.is_anything && child.repeats_old()).count() == parts[0]
    }

    pub fn is_keyed(&self) -> bool {
        matches!(self.schema.identity, Identity::Keys(_))
    }

    /// Its fields or items, as far as they have schemas.
    pub fn children(&'a self) -> impl Iterator<Item = Self> {
        let child = move |schema, value, old, step| Self { step: Some((self, step)), ..Self::root(schema, value, old) };
        let fields = self.value.entries().filter_map(move |(key, value)| {
            let step = if self.schema.properties.contains_key(key) { Step::Property(key) } else { Step::Key(key) };
            Some(child(self.schema.child(key)?, value, self.old.and_then(|old| old.get(key)), step))
        });
        // Of old items with the same keys, the first counts.
        let earlier = self.old.map_or(&[][..], Value::items).iter().rev().filter(|item| self.has_keys(item));
        let earlier: HashMap<_, _> = earlier.map(|item| (self.identity_of(item), item)).collect();
        let items = self.value.items().iter().enumerate().filter_map(move |(index, item)| {
            let old = if earlier.is_empty() { None } else { earlier.get(&self.identity_of(item)).copied() };
            Some(child(self.schema.items.as_deref()?, item, old, Step::Index(index)))
        });
        fields.chain(items)
    }

    /// Whether this list is a map, and `item` has a scalar for each of its keys.
    fn has_keys(&self, item: &Value) -> bool {
        let is_scalar = |key: &String| matches!(item[key], Value::Bool(_) | Value::Number(_) | Value::String(_));
        matches!(&self.schema.identity, Identity::Keys(keys) if keys.iter().all(is_scalar))
    }

    /// What tells `item` from the others of this list, as JSON.
    pub fn identity_of(&self, item: &Value) -> String {
        match &self.schema.identity {
            Identity::Keys(keys) => {
                keys.iter().filter_map(|key| Some((key, item.get(key)?.clone()))).collect::<Value>().to_string()
            }
            _ => item.to_string(),
        }
    }

    /// The path of the field `name` below this.
    pub fn path_of(&self, name: &str) -> String {
        if self.is_root() { name.to_owned() } else { format!("{self}.{name}") }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((parent, step)) = self.step else { return Ok(()) };
        fmt::Display::fmt(parent, f)?;
        match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) if f.alternate() => write!(f, "[{key}]"),
            Step::Key(name) | Step::Property(name) => write!(f, "{}{name}", if parent.is_root() { "" } else { "." }),
        }
    }
}
