//! One object's versions, as YAML and as the edits between them.

use std::collections::HashMap;

use itertools::Itertools;
use kubeloom_api::json::ValueExt;
use kubeloom_kinds::resources::SECRETS;
use kubeloom_store::Record;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::data::{Edit, Text};
use super::secrets::{MASK, conceal};
use super::texts::Texts;

/// How many changed fields a step names, how deep it looks for them, and the longest value that it quotes.
const MAX_FIELDS: usize = 4;
const MAX_DEPTH: usize = 3;
const MAX_VALUE: usize = 40;

#[derive(Clone, Default)]
pub struct Type {
    pub api_version: String,
    pub kind: String,
}

#[derive(Default)]
pub struct Versions {
    pub ty: Type,
    /// The YAML of the latest.
    pub lines: Vec<Text>,
    /// If it is a Secret, each value and how often it has changed. The count tells of a change and of nothing else.
    concealed: HashMap<String, (Value, usize)>,
}

impl Versions {
    pub fn of(ty: Type) -> Self {
        Self { ty, ..Self::default() }
    }

    /// The object with its type, and without what changes at every write.
    pub fn load(&self, version: &Record) -> Value {
        let mut object = Value::from(version.to_value());
        object.set("apiVersion", version.stored_version.as_deref().unwrap_or(&self.ty.api_version));
        object.set("kind", self.ty.kind.as_str());
        object.field("metadata").unset("resourceVersion");
        object
    }

    /// Moves on to `version`, and gives it as it may be shown, with the edits that lead there.
    pub fn advance(&mut self, version: &Record, texts: &mut Texts) -> (Value, Vec<Edit>) {
        let mut object = self.load(version);
        if &*version.resource == SECRETS {
            conceal(&mut object, |path, value| self.mask(path, value));
        }
        let lines = texts.add_yaml(&mut object);
        let (mut edits, mut at) = (Vec::new(), 0);
        for op in capture_diff_slices(Algorithm::Myers, &self.lines, &lines) {
            if op.tag() != DiffTag::Equal {
                edits.push(Edit(at, op.old_range().len(), lines.get(op.new_range()).unwrap_or_default().to_vec()));
            }
            at += op.old_range().len();
        }
        self.lines = lines;
        (object, edits)
    }

    fn mask(&mut self, path: String, value: Value) -> String {
        let (known, changes) = self.concealed.entry(path).or_insert_with(|| (value.clone(), 0));
        if *known != value {
            (*known, *changes) = (value, *changes + 1);
        }
        if *changes == 0 { MASK.into() } else { format!("<masked, change {changes}>") }
    }
}

/// The fields in which two versions differ, with the short values among those that are `shown`.
pub fn changed_fields(old: &Record, new: &Record, shown: &Value) -> String {
    let mut fields = Vec::new();
    gather(&mut Vec::new(), [&old.to_value().into(), &new.to_value().into(), shown], &mut fields);
    match fields.len().saturating_sub(MAX_FIELDS) {
        _ if fields.is_empty() => "only its resourceVersion or field managers".into(),
        0 => fields.join(", "),
        more => format!("{} and {more} more", fields.iter().take(MAX_FIELDS).join(", ")),
    }
}

fn gather<'a>(path: &mut Vec<&'a str>, [old, new, shown]: [&'a Value; 3], fields: &mut Vec<String>) {
    if old == new || matches!(path.as_slice(), ["metadata", "resourceVersion" | "generation"]) {
        return;
    }
    let keys: Vec<_> = old.entries().chain(new.entries()).map(|(key, _)| key).sorted().dedup().collect();
    if keys.is_empty() || path.len() == MAX_DEPTH {
        let value = match shown {
            Value::String(text) => Some(text.clone()).filter(|text| text.len() <= MAX_VALUE),
            Value::Bool(_) | Value::Number(_) => Some(shown.to_string()),
            _ => None,
        };
        let ending = value.map(|value| format!(": {value}")).or(new.is_null().then(|| " removed".into()));
        return fields.push(path.join(".") + &ending.unwrap_or_default());
    }
    for key in keys {
        path.push(key);
        gather(path, [&old[key], &new[key], &shown[key]], fields);
        path.pop();
    }
}
