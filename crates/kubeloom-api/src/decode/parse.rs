//! Parsing JSON while noting repeated keys, which a plain [`Value`] would lose.

use std::fmt;

use compact_str::CompactString;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::MAX_REPORTED;
use super::path::{Path, Step};
use crate::value::{Map, Value, visit_scalars};

/// Parses `json`, and also returns the paths of the keys that an object gave more than once. The last value wins.
///
/// # Errors
///
/// When `json` is not one JSON value, or is nested more than 128 deep.
pub fn parse_json(json: &[u8]) -> Result<(Value, Vec<String>), serde_json::Error> {
    let mut duplicates = Vec::new();
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let value = Parser { path: &Path::ROOT, duplicates: &mut duplicates }.deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok((value, duplicates))
}

struct Parser<'a> {
    path: &'a Path<'a>,
    duplicates: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for Parser<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Parser<'_> {
    type Value = Value;

    visit_scalars!();

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        loop {
            let path = &self.path.then(Step::Index(items.len()));
            match source.next_element_seed(Parser { path, duplicates: self.duplicates })? {
                Some(item) => items.push(item),
                None => return Ok(Value::Array(items.into())),
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut entries = Map::new();
        while let Some(key) = source.next_key::<CompactString>()? {
            let path = &self.path.then(Step::Key(&key));
            if entries.contains_key(&key) && self.duplicates.len() < MAX_REPORTED {
                let duplicate = path.to_string();
                if !self.duplicates.contains(&duplicate) {
                    self.duplicates.push(duplicate);
                }
            }
            let value = source.next_value_seed(Parser { path, duplicates: self.duplicates })?;
            entries.insert(key, value);
        }
        Ok(Value::Object(entries))
    }
}

#[cfg(test)]
mod tests {
    use crate::value::json;

    use super::*;

    #[test]
    fn each_repeated_key_is_reported_once() {
        let (value, duplicates) = parse_json(br#"{"a":1,"a":2,"a":-3.5,"b":[null,{"c":true,"c":"x"}]}"#).unwrap();
        assert_eq!(value, json!({"a": -3.5, "b": [null, {"c": "x"}]}));
        assert_eq!(duplicates, ["a", "b[1].c"]);
    }

    #[test]
    fn a_float_is_read_as_the_nearest_one() {
        for text in ["66020e201", "46020e200", "0.21291890726713458", "9.11111111111111e125"] {
            assert_eq!(parse_json(text.as_bytes()).unwrap().0.as_f64(), text.parse().ok(), "{text}");
        }
    }

    #[test]
    fn trailing_text_and_endless_nesting_are_refused() {
        assert!(parse_json(b"{} {}").is_err());
        assert!(parse_json(&[b'['; 100_000]).is_err());
    }
}
