//! Maps, and objects, which are maps when an expression runs.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use kubeloom_api::value as json;

use super::{Instant, Outcome, Text, Value, depth_around};
use crate::meter::{Failure, Meter};
use crate::names::{escape, unescape};
use crate::types::{Kind, Object, Type};

type Built<'a> = BTreeMap<Key<'a>, (Value<'a>, Value<'a>)>;

#[derive(Clone)]
pub struct Map<'a> {
    entries: Entries<'a>,
    /// Its declared type, if it comes from JSON that has one.
    pub ty: Option<&'a Type>,
}

#[derive(Clone)]
enum Entries<'a> {
    Json(&'a json::Map),
    Built(Arc<Built<'a>>, usize),
}

/// A value in a form that can be ordered. Numbers of different types have the same key if they are equal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key<'a> {
    Text(Text<'a>),
    Whole(i128),
    Fraction(u64),
    Bytes(Arc<[u8]>),
    Timestamp(Instant),
    Several(Vec<Key<'a>>),
    /// A type's name, and how the value prints.
    Other(String, String),
}

impl<'a> Key<'a> {
    pub(super) fn of(value: &Value<'a>, meter: &Meter) -> Result<Self, Failure> {
        meter.step(1)?;
        Ok(match value {
            Value::String(text) => meter.scan(text.len()).map(|()| Self::Text(text.clone()))?,
            Value::Bytes(bytes) => meter.scan(bytes.len()).map(|()| Self::Bytes(bytes.clone()))?,
            Value::Int(number) => Self::Whole((*number).into()),
            Value::Uint(number) => Self::Whole((*number).into()),
            Value::Double(number) if number.fract() == 0.0 && number.abs() < 1e20 => Self::Whole(*number as i128),
            Value::Double(number) => Self::Fraction(number.to_bits()),
            Value::Timestamp(instant) => Self::Timestamp(instant.in_utc()),
            Value::List(list) => Self::several(list.iter(), meter)?,
            Value::Map(map) => Self::several(map.iter().flat_map(|(key, value)| [Ok(key), value]), meter)?,
            Value::Optional(held) => Self::several(held.as_deref().cloned().map(Ok).into_iter(), meter)?,
            other => Self::Other(other.type_name(), other.to_string()),
        })
    }

    fn several(values: impl Iterator<Item = Outcome<'a>>, meter: &Meter) -> Result<Self, Failure> {
        let part = |value: Outcome<'a>| meter.build(size_of::<Self>()).and_then(|()| Self::of(&value?, meter));
        values.map(part).collect::<Result<_, _>>().map(Self::Several)
    }
}

impl PartialEq for Text<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text<'_> {}

impl PartialOrd for Text<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

/// A map that is being built.
#[derive(Default)]
pub struct MapBuilder<'a>(Built<'a>);

impl<'a> MapBuilder<'a> {
    /// Sets the value under `key`, or removes it, and says whether the key was new.
    pub fn set(&mut self, key: Value<'a>, value: Option<Value<'a>>, meter: &Meter) -> Result<bool, Failure> {
        meter.build(3 * size_of::<Value<'_>>())?;
        let place = Key::of(&key, meter)?;
        Ok(match value {
            Some(value) => self.0.insert(place, (key, value)).is_none(),
            None => self.0.remove(&place).is_none(),
        })
    }

    pub fn finish(self) -> Result<Map<'a>, Failure> {
        let depth = depth_around(self.0.values().flat_map(|(key, value)| [key, value]))?;
        Ok(Map { entries: Entries::Built(Arc::new(self.0), depth), ty: None })
    }
}

impl<'a> Map<'a> {
    pub fn of_json(entries: &'a json::Map, ty: Option<&'a Type>) -> Self {
        Self { entries: Entries::Json(entries), ty }
    }

    pub(super) fn depth(&self) -> usize {
        if let Entries::Built(_, depth) = self.entries { depth } else { 0 }
    }

    pub fn len(&self) -> usize {
        match &self.entries {
            Entries::Json(entries) => entries.len(),
            Entries::Built(entries, _) => entries.len(),
        }
    }

    fn object(&self) -> Option<&'a Object> {
        if let Kind::Object(object) = &self.ty?.kind { Some(object) } else { None }
    }

    pub fn get(&self, key: &Value<'a>, meter: &Meter) -> Result<Option<Value<'a>>, Failure> {
        match (&self.entries, key) {
            (Entries::Built(entries, _), _) => Ok(entries.get(&Key::of(key, meter)?).map(|(_, value)| value.clone())),
            (_, Value::String(identifier)) => meter.scan(identifier.len()).and(self.select(identifier).transpose()),
            _ if self.ty.is_some() => Err(Failure::no_overload()),
            _ => Ok(None),
        }
    }

    /// The value under a string. An object's field is named by its identifier, and is absent if it is null.
    pub fn select(&self, identifier: &str) -> Option<Outcome<'a>> {
        match (&self.entries, self.object()) {
            (Entries::Built(entries, _), _) => {
                entries.get(&Key::Text(Text::Shared(identifier.into()))).map(|(_, value)| Ok(value.clone()))
            }
            (Entries::Json(entries), None) => {
                Some(Value::of_json(entries.get(identifier)?, self.ty.and_then(Type::element)))
            }
            (Entries::Json(entries), Some(object)) => {
                let value = entries.get(&unescape(identifier)).filter(|value| !value.is_null())?;
                Some(Value::of_json(value, Some(object.field(identifier)?)))
            }
        }
    }

    /// The value under a key as JSON spells it.
    pub(super) fn field(&self, name: &str) -> Option<Outcome<'a>> {
        if self.object().is_some() { self.select(&escape(name)?) } else { self.select(name) }
    }

    pub fn iter(&self) -> Box<dyn Iterator<Item = (Value<'a>, Outcome<'a>)> + '_> {
        match &self.entries {
            Entries::Built(entries, _) => {
                Box::new(entries.values().map(|(key, value)| (key.clone(), Ok(value.clone()))))
            }
            Entries::Json(entries) => Box::new(entries.iter().filter_map(|(name, value)| match self.object() {
                None => {
                    Some((Value::String(Text::Borrowed(name)), Value::of_json(value, self.ty.and_then(Type::element))))
                }
                Some(_) => Some((escape(name)?.into_owned().into(), self.field(name)?)),
            })),
        }
    }

    pub(super) fn equals(&self, other: &Self, meter: &Meter) -> Result<bool, Failure> {
        if self.len() != other.len() {
            return Ok(false);
        }
        if let (Some(object), Entries::Json(own), Entries::Json(theirs)) =
            (self.object(), &self.entries, &other.entries)
        {
            // What expressions cannot select is compared as plain JSON. Upstream lets the other object lack such a
            // field if it is null or undeclared.
            for (name, value) in *own {
                let is_selectable = !value.is_null() && escape(name).is_some_and(|name| object.field(&name).is_some());
                let differs = match theirs.get(name) {
                    _ if is_selectable => false,
                    Some(theirs) => Value::of_json(value, None)?.differs(&Value::of_json(theirs, None)?, meter)?,
                    None => !value.is_null() && object.hidden().contains(name.as_str()),
                };
                if differs {
                    return Ok(false);
                }
            }
        }
        for (key, own) in self.iter() {
            let is_equal = match other.get(&key, meter) {
                Ok(Some(theirs)) if self.ty.is_some() => own?.equals(&theirs, meter)?,
                Ok(Some(theirs)) => !own?.differs(&theirs, meter)?,
                Ok(None) => false,
                Err(failure) => return Err(failure),
            };
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
