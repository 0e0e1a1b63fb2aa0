//! One step of a path into an object.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use compact_str::{CompactString, format_compact};
use serde::Deserialize;

use crate::go::reread;
use crate::json::ValueExt;
use crate::schema::{Identity, List};
use crate::value::{Value, write_string};

/// A step as FieldsV1 spells it: `f:name` for a field, `k:{"name":"web"}` for a list's item by its keys, `v:"a"` for
/// one by its value, `i:0` for one by its position. The JSON is canonical, so equal steps have equal text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct Step(CompactString);

impl Step {
    /// In FieldsV1, this key marks a path that is in the set although it has children.
    pub const ITSELF: &str = ".";

    pub fn field(name: &str) -> Self {
        let mut text = CompactString::const_new("f:");
        text.push_str(name);
        Self(text)
    }

    /// The step to `item`. A key that it leaves out counts with its default, or else not at all.
    pub fn item(item: &Value, list: &List) -> Self {
        let Identity::Keys(keys) = &list.identity else { return Self(format_compact!("v:{}", reread(item))) };
        let value_of = |key: &str| item.get(key).or_else(|| list.item.field(key)?.default.as_ref());
        let mut present: Vec<_> = keys.iter().filter_map(|key| Some((key, value_of(key)?))).collect();
        present.sort_unstable_by_key(|(key, _)| *key);
        present.dedup_by_key(|(key, _)| *key);
        let mut text = Vec::with_capacity(64);
        text.extend_from_slice(b"k:{");
        for (position, (key, value)) in present.into_iter().enumerate() {
            text.extend_from_slice(if position == 0 { b"" } else { b"," });
            write_string(&mut text, key);
            text.push(b':');
            reread(value).write_json(&mut text);
        }
        text.push(b'}');
        Self(CompactString::from_utf8(text).unwrap_or_default())
    }

    /// Reads a step that a client wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, rest) = text.split_once(':')?;
        let json = || serde_json::from_str::<Value>(rest).ok();
        let value = match kind {
            "f" => return Some(Self(text.into())),
            "k" => json().filter(Value::is_object)?,
            "v" => json()?,
            "i" => json().filter(Value::is_i64)?,
            _ => return None,
        };
        Some(Self(format_compact!("{kind}:{value}")))
    }

    /// Whether it leads to a list's item that has none of its keys.
    pub fn is_keyless(&self) -> bool {
        self.0 == "k:{}"
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn field_name(&self) -> Option<&str> {
        self.0.strip_prefix("f:")
    }

    /// The order of messages, in which port 80 comes before port 443.
    pub fn natural_order(&self, other: &Self) -> Ordering {
        fn rank(value: &Value) -> (Option<i64>, &str) {
            (value.as_i64(), value.text())
        }
        let (ours, theirs) = (self.selector(), other.selector());
        let by_keys = || {
            let [ours, theirs] = [&ours, &theirs].map(|keys| keys.entries().map(|(key, value)| (key, rank(value))));
            ours.cmp(theirs)
        };
        rank(&ours).cmp(&rank(&theirs)).then_with(by_keys).then_with(|| self.cmp(other))
    }

    /// What picks the item; null for a field.
    fn selector(&self) -> Value {
        let json = self.0.split_once(':').filter(|(kind, _)| *kind != "f");
        json.and_then(|(_, json)| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

/// As messages spell it: `.name`, `[name="web"]`, `[="a"]` or `[0]`.
impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.split_once(':').unwrap_or_default() {
            ("f", name) => write!(f, ".{name}"),
            ("v", value) => write!(f, "[={value}]"),
            ("k", _) => {
                let keys: Vec<_> = self.selector().entries().map(|(key, value)| format!("{key}={value}")).collect();
                write!(f, "[{}]", keys.join(","))
            }
            (_, position) => write!(f, "[{position}]"),
        }
    }
}
