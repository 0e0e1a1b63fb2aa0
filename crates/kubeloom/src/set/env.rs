//! A change to a container's variables.

use std::collections::{HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::unsupported;
use crate::debug::debug_by;
use crate::{Error, ErrorKind, Object, Result};

/// Variables to set and to remove, for [`Object::set_env`].
///
/// One that exists keeps its place, since later ones may refer to it, and new ones come last. Of two values for a name
/// the first counts, and a removal beats both.
#[derive(Clone, Default)]
#[must_use]
pub struct Env {
    variables: Vec<Value>,
    removed: HashSet<String>,
    keeps_existing: bool,
}

debug_by!(Env { removed, keeps_existing });

impl Env {
    /// Sets a variable.
    pub fn set(mut self, name: &str, value: &str) -> Self {
        // The server stores no empty value.
        self.variables.push(if value.is_empty() {
            json!({"name": name})
        } else {
            json!({"name": name, "value": value})
        });
        self
    }

    /// Sets a variable to a reference to a key of a ConfigMap or a Secret. The value is not copied.
    pub fn refer(mut self, name: &str, source: &Object, key: &str) -> Result<Self> {
        let kind = reference_kind(source)?;
        self.variables.push(json!({"name": name, "valueFrom": {kind: {"name": source.name(), "key": key}}}));
        Ok(self)
    }

    /// Removes a variable, if the container has it.
    pub fn remove(mut self, name: &str) -> Self {
        self.removed.insert(name.into());
        self
    }

    /// Makes it an error to give an existing variable another value or reference.
    pub fn keep_existing(mut self) -> Self {
        self.keeps_existing = true;
        self
    }

    /// The keys of a ConfigMap or a Secret that variables can refer to, which those of `binaryData` are not.
    pub fn keys_of(source: &Object) -> Result<impl Iterator<Item = &str>> {
        reference_kind(source).map(|_| source["data"].entries().map(|(key, _)| key))
    }

    /// The name that kubectl gives the variable for a key: `DB_HOST` for `db.host`.
    pub fn name_for(key: &str) -> String {
        key.chars()
            .map(|letter| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' })
            .collect()
    }

    pub(super) fn check(&self, container: &Value) -> Result<()> {
        let existing = first_by_name(container["env"].items());
        let differs = |old: &Value, new: &Value| {
            old["value"].text() != new["value"].text() || old["valueFrom"] != new["valueFrom"]
        };
        let replaces = |new: &&Value| existing.get(new["name"].text()).is_some_and(|old| differs(old, new));
        match self.variables.iter().filter(|_| self.keeps_existing).find(replaces) {
            Some(new) => {
                let message = format!("the container {} has another value for {}", container["name"], new["name"]);
                Err(Error::new(ErrorKind::Invalid, message).with_hint("allow overwriting to replace it"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn apply_to(&self, container: &mut Value) {
        let (wanted, mut placed) = (first_by_name(&self.variables), HashSet::new());
        let all = container["env"].items().iter().chain(&self.variables);
        let kept = all.filter_map(|variable| match variable["name"].text() {
            name if self.removed.contains(name) => None,
            name => wanted.get(name).map_or(Some(variable), |&new| placed.insert(name).then_some(new)),
        });
        match kept.cloned().collect::<Vec<_>>() {
            variables if variables.is_empty() => drop(container.unset("env")),
            variables => container.set("env", variables),
        }
    }
}

fn reference_kind(source: &Object) -> Result<&'static str> {
    match (source.api_version(), source.kind()) {
        ("v1", "ConfigMap") => Ok("configMapKeyRef"),
        ("v1", "Secret") => Ok("secretKeyRef"),
        _ => Err(unsupported(source, "is no ConfigMap or Secret, so variables cannot refer to it")),
    }
}

fn first_by_name(variables: &[Value]) -> HashMap<&str, &Value> {
    variables.iter().rev().map(|variable| (variable["name"].text(), variable)).collect()
}
