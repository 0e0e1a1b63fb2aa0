//! What a kuberc holds, in either version of its API.

use std::collections::HashSet;

use kubeloom_api::yaml::{self, YamlError};
use serde_json::{Map, Value};

use super::Fault;

const ALPHA: &str = "kubectl.config.k8s.io/v1alpha1";
const BETA: &str = "kubectl.config.k8s.io/v1beta1";

#[derive(Default)]
pub struct Preference {
    pub defaults: Vec<Defaults>,
    pub aliases: Vec<Alias>,
}

pub struct Defaults {
    pub command: String,
    pub options: Vec<Setting>,
}

pub struct Alias {
    pub name: String,
    pub command: String,
    pub options: Vec<Setting>,
    pub prepend_args: Vec<String>,
    pub append_args: Vec<String>,
}

/// A flag's long name, and its value.
pub struct Setting {
    pub name: String,
    pub default: String,
}

/// Why a document is no preference.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("line {line}: {}", .cause.message)]
    Syntax { line: usize, cause: YamlError },
    #[error("line {0}: only a comment may follow ---")]
    Separator(usize),
    #[error("it needs `apiVersion: {BETA}` and `kind: Preference`")]
    OtherKind,
    #[error("{path} must be {expected}")]
    WrongType { path: String, expected: &'static str },
}

impl Preference {
    /// The first document that is a preference, with the paths of its unknown fields. Faulty ones before it are skipped,
    /// which is why the text is cut here and not by the reader of manifests.
    pub fn parse(text: &str) -> Result<(Self, Vec<String>), Unusable> {
        let (mut lines, mut fault) = (text.lines().zip(1..).peekable(), None);
        while let Some(&(_, first)) = lines.peek() {
            let own = std::iter::from_fn(|| lines.next_if(|(line, _)| !line.starts_with("---")));
            let document: String = own.flat_map(|(line, _)| [line, "\n"]).collect();
            if let Some((separator, line)) = lines.next()
                && separator[3..].trim().starts_with(|first| first != '#')
            {
                return Err(Unusable::Separator(line));
            }
            match yaml::parse_first(&document).map(Self::decode) {
                Ok(Ok(found)) => return Ok(found),
                // A comment above the first `---` must not hide what is wrong below it.
                Ok(Err(Unusable::OtherKind)) if fault.is_some() => {}
                Ok(Err(other)) => fault = Some(other),
                Err(cause) => fault = Some(Unusable::Syntax { line: first + cause.line - 1, cause }),
            }
        }
        fault.filter(|_| !text.trim().is_empty()).map_or_else(|| Ok(Default::default()), Err)
    }

    fn decode(document: Value) -> Result<(Self, Vec<String>), Unusable> {
        let Value::Object(mut entries) = document else { return Err(Unusable::OtherKind) };
        // These two alone may be written in any case.
        let mut identity = |name| {
            let key = entries.keys().rfind(|key| key.eq_ignore_ascii_case(name))?.clone();
            entries.remove(&key)?.as_str().map(str::to_owned)
        };
        let (defaults, options) = match (identity("apiVersion").as_deref(), identity("kind").as_deref()) {
            (Some(ALPHA), Some("Preference")) => ("overrides", "flags"),
            (Some(BETA), Some("Preference")) => ("defaults", "options"),
            _ => return Err(Unusable::OtherKind),
        };
        let mut fields = Fields { entries, prefix: String::new(), unknown: Vec::new() };
        let settings = |entry: &mut Fields| {
            entry.maps(options, |option| Ok(Setting { name: option.text("name")?, default: option.text("default")? }))
        };
        let defaults = fields
            .maps(defaults, |entry| Ok(Defaults { command: entry.text("command")?, options: settings(entry)? }))?;
        let aliases = fields.maps("aliases", |entry| {
            Ok(Alias {
                name: entry.text("name")?,
                command: entry.text("command")?,
                options: settings(entry)?,
                prepend_args: entry.texts("prependArgs")?,
                append_args: entry.texts("appendArgs")?,
            })
        })?;
        Ok((Self { defaults, aliases }, fields.into_unknown()))
    }

    /// These faults stop every command, and not only those that they concern.
    pub fn validate(&self) -> Result<(), Fault> {
        let mut names = HashSet::new();
        for Alias { name, .. } in &self.aliases {
            if name.is_empty() || !name.bytes().all(|letter| letter.is_ascii_alphabetic()) {
                return Err(Fault::AliasName(name.clone()));
            } else if !names.insert(name) {
                return Err(Fault::RepeatedAlias(name.clone()));
            }
        }
        let lists = self.aliases.iter().map(|alias| &alias.options).chain(self.defaults.iter().map(|it| &it.options));
        let dashed = lists.flatten().find(|option| option.name.starts_with('-'));
        dashed.map_or(Ok(()), |option| Err(Fault::DashedOption(option.name.clone())))
    }
}

/// A map whose fields are taken one by one. As in Go, null is the empty value of any type.
struct Fields {
    entries: Map<String, Value>,
    /// What goes before a field's name to make its path.
    prefix: String,
    /// The paths of what was left in the maps within it.
    unknown: Vec<String>,
}

impl Fields {
    fn take(&mut self, name: &str) -> (String, Value) {
        (format!("{}{name}", self.prefix), self.entries.remove(name).unwrap_or_default())
    }

    fn text(&mut self, name: &str) -> Result<String, Unusable> {
        text(self.take(name))
    }

    fn texts(&mut self, name: &str) -> Result<Vec<String>, Unusable> {
        items(self.take(name))?.into_iter().map(text).collect()
    }

    fn maps<T>(&mut self, name: &str, read: impl Fn(&mut Self) -> Result<T, Unusable>) -> Result<Vec<T>, Unusable> {
        let mut all = Vec::new();
        for (path, item) in items(self.take(name))? {
            let entries = match item {
                Value::Null => Map::new(),
                Value::Object(entries) => entries,
                _ => return Err(Unusable::WrongType { path, expected: "a map" }),
            };
            let mut inner = Self { entries, prefix: format!("{path}."), unknown: Vec::new() };
            all.push(read(&mut inner)?);
            self.unknown.extend(inner.into_unknown());
        }
        Ok(all)
    }

    fn into_unknown(self) -> Vec<String> {
        self.entries.keys().map(|name| format!("{}{name}", self.prefix)).chain(self.unknown).collect()
    }
}

fn text((path, value): (String, Value)) -> Result<String, Unusable> {
    match value {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text),
        _ => Err(Unusable::WrongType { path, expected: "text, in quotes" }),
    }
}

fn items((path, value): (String, Value)) -> Result<Vec<(String, Value)>, Unusable> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => Ok((0..).map(|index| format!("{path}[{index}]")).zip(items).collect()),
        _ => Err(Unusable::WrongType { path, expected: "a list" }),
    }
}
