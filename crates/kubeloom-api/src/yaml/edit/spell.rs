//! Writes new values to suit the text that they go into.

use serde_json::Value;

use super::source::Source;
use crate::json::ValueExt;
use crate::yaml::style::{Style, is_break, is_printable};
use crate::yaml::write;

#[derive(Clone, Copy)]
pub(super) enum Spelling<'a> {
    Yaml,
    /// With one step of its indentation, which is empty if it has none.
    Json(&'a str),
}

impl<'a> Spelling<'a> {
    pub(super) fn of(source: Source<'a>) -> Self {
        match serde_json::from_str::<serde::de::IgnoredAny>(source.0) {
            Ok(_) => Self::Json(source.margin(source.next_line(source.next_sign(0)))),
            Err(_) => Self::Yaml,
        }
    }

    /// A value to go between brackets, on a line that is indented by `margin`.
    pub(super) fn flow(self, value: &Value, margin: &str) -> String {
        let (opening, closing) = match value {
            Value::Array(_) => ('[', ']'),
            Value::Object(_) => ('{', '}'),
            Value::String(text) => return self.flow_string(text),
            scalar => return scalar.to_string(),
        };
        match self {
            Self::Json(step) if !step.is_empty() && !value.is_blank() => {
                let inner = [margin, step].concat();
                let lines = self.flow_entries(value, &inner).join(&format!(",\n{inner}"));
                format!("{opening}\n{inner}{lines}\n{margin}{closing}")
            }
            _ => format!("{opening}{}{closing}", self.flow_entries(value, margin).join(", ")),
        }
    }

    /// The items of a list, or the entries of a mapping.
    pub(super) fn flow_entries(self, collection: &Value, margin: &str) -> Vec<String> {
        let entry = |(key, value)| format!("{}: {}", self.flow_string(key), self.flow(value, margin));
        collection.items().iter().map(|item| self.flow(item, margin)).chain(collection.entries().map(entry)).collect()
    }

    fn flow_string(self, text: &str) -> String {
        let may_be_plain = matches!(self, Self::Yaml) && !text.contains([',', '?', ':', '[', ']', '{', '}']);
        if may_be_plain { one_line(text) } else { quoted(text) }
    }
}

/// A scalar or an empty collection, outside brackets. It takes one line, so that a comment can stay behind it.
pub(super) fn inline(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), one_line)
}

/// The lines of a collection whose entries start at `column`.
pub(super) fn block(collection: &Value, column: usize) -> String {
    let indented = |line: &str| " ".repeat(if line == "\n" { 0 } else { column }) + line;
    write(collection).split_inclusive('\n').map(indented).collect()
}

fn one_line(text: &str) -> String {
    if Style::of(text) == Style::Plain && text != "<<" { text.into() } else { quoted(text) }
}

/// With the escapes that JSON and YAML share.
fn quoted(text: &str) -> String {
    let escaped = |character: char| match u16::try_from(character) {
        Ok(code) if is_break(character) || !is_printable(character) => format!("\\u{code:04x}"),
        _ => character.into(),
    };
    Value::from(text).to_string().chars().map(escaped).collect()
}
