//! A set of fields at rest.

use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::set::FieldSet;
use super::step::Step;
use crate::json::depth_beyond;

/// A set that is not empty, as canonical FieldsV1 text. The versions of an object share it.
#[derive(Clone, Debug)]
pub struct Packed(Arc<RawValue>);

impl Packed {
    /// None for a set with no fields.
    pub fn new(set: &FieldSet) -> Option<Self> {
        let text = (!set.children.is_empty()).then(|| to_raw_value(set))?;
        Some(Self(text.ok()?.into()))
    }

    pub fn unpack(&self) -> FieldSet {
        serde_json::from_str(self.0.get()).unwrap_or_default()
    }

    /// Whether it has a path of `other`. This skims the text and builds nothing.
    pub fn overlaps(&self, other: &FieldSet) -> bool {
        let mut text = serde_json::Deserializer::from_str(self.0.get());
        !other.is_empty() && Overlap(other).deserialize(&mut text).unwrap_or_default()
    }

    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        depth_beyond(self.0.get().as_bytes(), limit)
    }

    pub fn size(&self) -> usize {
        self.0.get().len()
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.get() == other.0.get()
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl Serialize for FieldSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if self.member && !self.children.is_empty() {
            map.serialize_entry(Step::ITSELF, &Self::MEMBER)?;
        }
        self.children.iter().try_for_each(|(step, child)| map.serialize_entry(step, child))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for FieldSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut set = Self { member: false, children: Deserialize::deserialize(deserializer)? };
        set.member = set.children.is_empty() || set.children.remove(Step::ITSELF).is_some();
        Ok(set)
    }
}

/// Reads FieldsV1 only to learn whether it shares a path with this set.
struct Overlap<'a>(&'a FieldSet);

impl<'de> DeserializeSeed<'de> for Overlap<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Overlap<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a set of fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<bool, A::Error> {
        let (mut is_leaf, mut is_marked, mut below) = (true, false, false);
        while let Some(step) = map.next_key::<Step>()? {
            is_leaf = false;
            is_marked |= step.as_str() == Step::ITSELF;
            match self.0.children.get(&step) {
                Some(child) if !below => below = map.next_value_seed(Overlap(child))?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(below || (self.0.member && (is_leaf || is_marked)))
    }
}
