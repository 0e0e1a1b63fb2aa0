//! A set of fields at rest.

use std::fmt;
use std::mem::replace;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::set::FieldSet;
use super::step::Step;
use crate::delta::Delta;
use crate::json;
use crate::value::write_string;

/// Each search reads the whole text, so for more steps than this one skim is quicker.
const MAX_SEARCHES: usize = 8;

/// A set that is not empty, as canonical FieldsV1 text. The versions of an object share it.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed(pub Delta);

impl Packed {
    /// None for a set with no fields.
    pub fn new(set: &FieldSet) -> Option<Self> {
        if set.children.is_empty() {
            return None;
        }
        let mut text = Vec::with_capacity(2048);
        write(&mut text, set);
        Some(Self(Delta::new(&text)))
    }

    pub fn unpack(&self) -> FieldSet {
        json::parse(&self.0.bytes()).unwrap_or_default()
    }

    /// Whether it has a path of `other`. This skims the text and builds nothing.
    pub fn overlaps(&self, other: &FieldSet) -> bool {
        let text = self.0.bytes();
        // A status and a spec mostly have different managers, which a search for a few bytes tells.
        let may_have = |(step, _): (&Step, _)| {
            let mut quoted = Vec::with_capacity(32);
            write_string(&mut quoted, step.as_str());
            memchr::memmem::find(&text, &quoted).is_some()
        };
        let has_many = other.children.iter().nth(MAX_SEARCHES).is_some();
        (has_many || other.children.iter().any(may_have))
            && Overlap(other).deserialize(&mut serde_json::Deserializer::from_slice(&text)).unwrap_or_default()
    }

    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        json::depth_beyond(&self.0.bytes(), limit)
    }
}

fn write(out: &mut Vec<u8>, set: &FieldSet) {
    if set.children.is_empty() {
        return out.extend_from_slice(b"{}");
    }
    let mut separator: &[u8] = if set.member { br#"{".":{},"# } else { b"{" };
    for (step, child) in set.children.iter() {
        out.extend_from_slice(replace(&mut separator, b","));
        write_string(out, step.as_str());
        out.push(b':');
        write(out, child);
    }
    out.push(b'}');
}

impl<'de> Deserialize<'de> for FieldSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Canonical)
    }
}

/// Reads the text that [`write`] wrote.
struct Canonical;

impl<'de> Visitor<'de> for Canonical {
    type Value = FieldSet;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a set of fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<FieldSet, A::Error> {
        let mut set = FieldSet::EMPTY;
        while let Some((step, child)) = map.next_entry::<Step, _>()? {
            if step.as_str() == Step::ITSELF { set.member = true } else { set.children.push(step, child) }
        }
        set.member |= set.children.is_empty();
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
