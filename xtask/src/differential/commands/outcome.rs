//! What a program printed, and what it left.

use std::collections::{BTreeMap, BTreeSet};

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::differential::without_state;

/// Objects by their paths.
pub type Objects = BTreeMap<String, Value>;

pub struct Outcome {
    pub code: Option<i32>,
    /// The code that this command fails with. For `diff`, 1 means that there are differences.
    pub failure: i32,
    pub stdout: String,
    pub stderr: String,
    /// By path. An object that is as it was has none.
    pub fates: BTreeMap<String, Fate>,
}

#[derive(PartialEq)]
pub enum Fate {
    Deleted,
    Created(Value),
    Changed(Value),
    /// Deleted, and created with this content.
    Remade(Value),
    /// Deleted, and created as it was.
    Restored,
}

pub fn fates(before: &Objects, after: &Objects) -> BTreeMap<String, Fate> {
    let fate = |path| match (before.get(path), after.get(path)) {
        (_, None) => Some(Fate::Deleted),
        (None, Some(new)) => Some(Fate::Created(content(new))),
        (Some(old), Some(new)) => match (old.at("metadata.uid") == new.at("metadata.uid"), content(new)) {
            (true, new) => (new != content(old)).then_some(Fate::Changed(new)),
            (false, new) => Some(if new == content(old) { Fate::Restored } else { Fate::Remade(new) }),
        },
    };
    before.keys().chain(after.keys()).filter_map(|path| Some((path.clone(), fate(path)?))).collect()
}

/// The object without what a server picks.
fn content(object: &Value) -> Value {
    let mut object = without_state(object.clone());
    if let Some(time) = object.field("metadata").get_mut("deletionTimestamp") {
        *time = "set".into();
    }
    object
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.code != Some(0)
    }

    /// Whether it failed in good order, with no crash and no hang.
    pub fn is_failure(&self) -> bool {
        self.code == Some(self.failure)
    }

    /// Whether it failed and changed nothing.
    pub fn is_refusal(&self) -> bool {
        self.is_failure() && self.fates.is_empty()
    }

    pub fn destroyed(&self) -> bool {
        self.fates.values().any(|fate| matches!(fate, Fate::Deleted | Fate::Remade(_) | Fate::Restored))
    }

    pub fn overwrote(&self) -> bool {
        self.fates.values().any(|fate| matches!(fate, Fate::Changed(_)))
    }

    /// Stderr is each program's own.
    pub fn equals(&self, other: &Self) -> bool {
        (self.code, &self.stdout, &self.fates) == (other.code, &other.stdout, &other.fates)
    }

    /// The paths of the objects that the two left differently.
    pub fn disputed<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a String> {
        let paths = self.fates.keys().chain(other.fates.keys());
        paths.filter(|path| self.fates.get(*path) != other.fates.get(*path)).collect()
    }

    /// Describes kubectl's outcome, which this is, and ours.
    pub fn beside(&self, ours: &Self) -> String {
        let mut text = String::new();
        for (name, outcome) in [("kubectl", self), ("kubeloom", ours)] {
            let Self { code, stdout, stderr, fates, .. } = outcome;
            text += &format!("  {name}: exit {}, stdout {stdout:?}, stderr {stderr:?}\n", code.unwrap_or(-1));
            for path in self.disputed(ours) {
                text += &format!("    {path} {}\n", describe(fates.get(path)));
            }
        }
        text
    }
}

fn describe(fate: Option<&Fate>) -> String {
    match fate {
        None => "is as it was".into(),
        Some(Fate::Deleted) => "is deleted".into(),
        Some(Fate::Restored) => "is made anew, as it was".into(),
        Some(Fate::Created(content)) => format!("is created: {content}"),
        Some(Fate::Changed(content)) => format!("is changed: {content}"),
        Some(Fate::Remade(content)) => format!("is made anew: {content}"),
    }
}
