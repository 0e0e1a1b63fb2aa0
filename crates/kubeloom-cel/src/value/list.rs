//! Lists.

use std::collections::BTreeMap;
use std::sync::Arc;

use kubeloom_api::schema::Identity;
use kubeloom_api::value::Value as Json;

use super::map::Key;
use super::{Outcome, Value, depth_around};
use crate::meter::{Failure, Meter};
use crate::types::Type;

#[derive(Clone)]
pub struct List<'a> {
    items: Items<'a>,
    /// Its declared type, if it comes from JSON that has one.
    pub ty: Option<&'a Type>,
}

#[derive(Clone)]
enum Items<'a> {
    Json(&'a Vec<Json>),
    Built(Arc<Vec<Value<'a>>>, usize),
}

impl<'a> List<'a> {
    pub fn of_json(items: &'a Vec<Json>, ty: Option<&'a Type>) -> Self {
        Self { items: Items::Json(items), ty }
    }

    pub fn collect(items: impl IntoIterator<Item = Outcome<'a>>, meter: &Meter) -> Outcome<'a> {
        let paid = items.into_iter().map(|item| meter.build(size_of::<Value<'_>>()).and(item));
        Self::build(paid.collect::<Result<_, _>>()?, None)
    }

    pub fn of_texts<'t>(texts: impl IntoIterator<Item = &'t str>, meter: &Meter) -> Outcome<'a> {
        Self::collect(texts.into_iter().map(|text| Value::text(text, meter)), meter)
    }

    fn build(items: Vec<Value<'a>>, ty: Option<&'a Type>) -> Outcome<'a> {
        let depth = depth_around(&items)?;
        Ok(Value::List(Self { items: Items::Built(Arc::new(items), depth), ty }))
    }

    pub(super) fn depth(&self) -> usize {
        if let Items::Built(_, depth) = self.items { depth } else { 0 }
    }

    pub fn len(&self) -> usize {
        match &self.items {
            Items::Json(items) => items.len(),
            Items::Built(items, _) => items.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<Outcome<'a>> {
        match &self.items {
            Items::Json(items) => items.get(index).map(|item| Value::of_json(item, self.ty.and_then(Type::element))),
            Items::Built(items, _) => items.get(index).cloned().map(Ok),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    /// Where items cannot be compared, a declared list fails unless another item matches.
    pub fn contains(&self, wanted: &Value<'a>, meter: &Meter) -> Result<bool, Failure> {
        let mut verdict = Ok(false);
        for item in self.iter() {
            let is_equal = match self.ty {
                Some(_) => item.and_then(|item| item.equals(wanted, meter)),
                None => item.and_then(|item| wanted.matches(&item, meter)),
            };
            match is_equal {
                Ok(true) => return Ok(true),
                Err(failure) if failure.is_fatal() => return Err(failure),
                other => verdict = verdict.and(other),
            }
        }
        verdict
    }

    fn identity(&self) -> Option<&'a Identity> {
        self.ty?.identity.as_deref()
    }

    /// `+`. To a set, or a list that is a map, it adds only what is new, and replaces the rest in place.
    pub fn concat(&self, other: &Self, meter: &Meter) -> Outcome<'a> {
        if self.len() == 0 && self.ty.is_none() {
            return Ok(Value::List(other.clone()));
        }
        meter.build((self.len() + other.len()) * size_of::<Value<'_>>())?;
        let (mut items, mut places) = (Vec::new(), BTreeMap::new());
        for (index, item) in self.iter().chain(other.iter()).enumerate() {
            let item = item?;
            let key = self.identity().map(|identity| key_of(&item, identity, meter)).transpose()?;
            match key.map(|key| *places.entry(key).or_insert(items.len())).and_then(|place| items.get_mut(place)) {
                // Duplicates that the list already has are kept.
                Some(earlier) if index >= self.len() => *earlier = item,
                _ => items.push(item),
            }
        }
        Self::build(items, self.ty)
    }

    pub(super) fn equals(&self, other: &Self, meter: &Meter) -> Result<bool, Failure> {
        if self.len() != other.len() {
            return Ok(false);
        }
        let keyed = |identity| {
            self.iter().map(|item| item.and_then(|item| Ok((key_of(&item, identity, meter)?, item)))).collect()
        };
        let by_key: Option<(_, Result<BTreeMap<_, _>, _>)> =
            self.identity().map(|identity| (identity, keyed(identity)));
        for (own, theirs) in self.iter().zip(other.iter()) {
            let theirs = theirs?;
            let is_equal = match &by_key {
                Some((identity, items)) => {
                    match items.as_ref().map_err(Failure::clone)?.get(&key_of(&theirs, identity, meter)?) {
                        Some(own) => own.equals(&theirs, meter)?,
                        None => false,
                    }
                }
                None if self.ty.is_some() => own?.equals(&theirs, meter)?,
                None => !own?.differs(&theirs, meter)?,
            };
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// What tells `item` from the others of its list.
fn key_of<'a>(item: &Value<'a>, identity: &Identity, meter: &Meter) -> Result<Key<'a>, Failure> {
    // Upstream's rule always fails on such a set, so it must not pass here.
    let unhashable = |ty| Err(Failure::Error(format!("internal error: runtime error: hash of unhashable type {ty}")));
    match (identity, item) {
        (Identity::Set, Value::Map(_)) => unhashable("map[string]interface {}"),
        (Identity::Set, Value::List(_)) => unhashable("[]interface {}"),
        (Identity::Set, Value::Bytes(_)) => unhashable("[]uint8"),
        (Identity::Keys(names), Value::Map(fields)) => {
            let part = |name: &String| Key::of(&fields.field(name).unwrap_or(Ok(Value::Null))?, meter);
            names.iter().map(part).collect::<Result<_, _>>().map(Key::Several)
        }
        _ => Key::of(item, meter),
    }
}
