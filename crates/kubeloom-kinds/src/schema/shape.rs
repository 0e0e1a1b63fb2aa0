//! Bringing a value into the shape of its schema: pruning and defaults. Neither refuses a value of the wrong type,
//! which is left for validation to report.

use std::fmt::{Display, Write as _};
use std::ops::Range;

use kubeloom_api::go;
use kubeloom_api::status::{FieldError, Problem};
use kubeloom_api::value::{Map, Value};

use super::{Schema, decode_metadata, is_resource_field};

impl Schema {
    /// Removes the fields that the schema does not have, and gives their paths. It fails on a resource, the object
    /// itself or an embedded one, whose common fields cannot be decoded.
    pub fn prune(&self, value: &mut Value) -> Result<Vec<String>, String> {
        let mut pruner = Pruner::default();
        pruner.value(value, Some(self), false);
        let Pruner { in_metadata, unknown, in_embedded, error, .. } = pruner;
        error.map_or_else(|| Ok([in_metadata, unknown, in_embedded].concat()), Err)
    }

    /// Removes the fields that are null where the schema allows no null and has no default.
    pub fn drop_nulls(&self, value: &mut Value) {
        match (value, &self.items) {
            (Value::Object(entries), _) => entries.retain(|key, value| {
                self.child(key).is_none_or(|schema| {
                    schema.drop_nulls(value);
                    !value.is_null() || schema.nullable || schema.default.is_some()
                })
            }),
            (Value::Array(items), Some(schema)) => items.iter_mut().for_each(|item| schema.drop_nulls(item)),
            _ => {}
        }
    }

    /// Fills in defaults. A null where the schema allows none counts as absent.
    pub fn set_defaults(&self, value: &mut Value) {
        if let (Value::Null, false, Some(default)) = (&*value, self.nullable, &self.default) {
            *value = default.clone();
        }
        match (value, &self.items) {
            (Value::Object(entries), _) => {
                for (key, property) in self.properties.iter() {
                    if let Some(default) = property.default.as_ref().filter(|_| !entries.contains_key(key)) {
                        entries.insert(key, default.clone());
                    }
                }
                for (key, value) in entries.iter_mut() {
                    if let Some(schema) = self.child(key) {
                        schema.set_defaults(value);
                    }
                }
            }
            (Value::Array(items), Some(schema)) => items.iter_mut().for_each(|item| schema.set_defaults(item)),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Pruner {
    /// Where the walk is, with a dot before each key.
    path: String,
    /// Where in `path` the keys of maps are, with their dots.
    keys: Vec<Range<usize>>,
    // The unknown fields, in the order in which upstream looks for them.
    in_metadata: Vec<String>,
    unknown: Vec<String>,
    in_embedded: Vec<String>,
    error: Option<String>,
}

impl Pruner {
    /// `preserve` comes from a list, whose wish to keep unknown fields is about its items.
    fn value(&mut self, value: &mut Value, schema: Option<&Schema>, preserve: bool) {
        let preserve = preserve || schema.is_some_and(|schema| schema.preserves_unknown);
        match value {
            Value::Object(entries) => self.fields(entries, schema, preserve),
            Value::Array(items) => {
                let parent = self.path.len();
                for (index, item) in items.iter_mut().enumerate() {
                    // Writing to a String cannot fail.
                    let _ = write!(self.path, "[{index}]");
                    self.value(item, schema.and_then(|schema| schema.items.as_deref()), preserve);
                    self.path.truncate(parent);
                }
            }
            _ => {}
        }
    }

    fn fields(&mut self, entries: &mut Map, schema: Option<&Schema>, preserve: bool) {
        let (parent, is_resource) = (self.path.len(), schema.is_some_and(|schema| schema.is_resource));
        let is_map = schema.is_some_and(|schema| schema.properties.is_empty());
        entries.retain(|key, value| {
            self.path.extend([".", key]);
            let child = schema.and_then(|schema| schema.child(key));
            let is_common = is_resource && is_resource_field(key);
            let is_kept = is_common || preserve || child.is_some();
            match child {
                _ if is_common && parent > 0 => self.embedded_field(key, value),
                _ if is_common && key == "metadata" => self.metadata(value),
                Some(_) if !is_common => {
                    let outer = self.keys.len();
                    self.keys.extend(is_map.then_some(parent..self.path.len()));
                    self.value(value, child, false);
                    self.keys.truncate(outer);
                }
                _ if is_kept => {}
                _ => self.unknown.push(self.path[1..].to_owned()),
            }
            self.path.truncate(parent);
            is_kept
        });
    }

    fn metadata(&mut self, metadata: &mut Value) {
        match decode_metadata(metadata) {
            Ok(unknown) => self.in_metadata.extend(unknown.iter().map(|field| format!("metadata.{field}"))),
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    /// The `apiVersion`, `kind` or `metadata` of an embedded resource.
    fn embedded_field(&mut self, key: &str, value: &mut Value) {
        if key == "metadata" {
            let (sent, path) = (value.clone(), self.bracketed_path());
            match decode_metadata(value) {
                Ok(unknown) => self.in_embedded.extend(unknown.iter().map(|field| format!("{path}.{field}"))),
                Err(error) => self.refuse(&sent, error),
            }
        } else if !value.is_string() {
            self.refuse(value, "must be a string");
        }
    }

    fn refuse(&mut self, value: &Value, why: impl Display) {
        if self.error.is_none() {
            self.error =
                Some(FieldError::new(self.bracketed_path(), Problem::Invalid(go::json(value)), why).to_string());
        }
    }

    /// The path as upstream spells it for embedded resources: `parts[a].metadata`.
    fn bracketed_path(&self) -> String {
        let mut path = self.path.clone();
        for key in self.keys.iter().rev() {
            path.replace_range(key.clone(), &format!("[{}]", &self.path[key.start + 1..key.end]));
        }
        path.trim_start_matches('.').to_owned()
    }
}
