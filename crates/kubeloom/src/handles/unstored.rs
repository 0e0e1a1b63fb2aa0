//! The changes that a server accepts and does not store. It says nothing of them, so an edit has to find out.

use std::collections::{BTreeMap, BTreeSet};

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::discovery::split_api_version;
use crate::{Error, ErrorKind, Result};

/// An edit may leave these out, as one that builds the metadata anew does. The server puts them back.
const ASSIGNED: [&str; 4] = ["creationTimestamp", "generation", "selfLink", "uid"];
const DELETION: [&str; 2] = ["deletionGracePeriodSeconds", "deletionTimestamp"];

/// An object as it is, and as an edit wants it.
pub(super) struct Edit<'a> {
    pub stored: &'a Value,
    pub wanted: &'a Value,
    pub subresource: Option<&'a str>,
}

impl Edit<'_> {
    /// Refuses a change to the metadata that only the server writes.
    pub fn check_metadata(&self) -> Result<()> {
        let (old, new) = (&self.stored["metadata"], &self.wanted["metadata"]);
        let assigned = ASSIGNED.into_iter().filter(|field| !new[field].is_null());
        match assigned.chain(DELETION).find(|field| old[field] != new[field]) {
            Some(field) => Err(refusal(&format!("metadata.{field}")).with_hint("only the server sets it")),
            None => Ok(()),
        }
    }

    /// Whether it changes a part that this path may not write. That depends on the kind, and on a CRD's subresources,
    /// so only a dry run can tell.
    pub fn is_doubtful(&self) -> bool {
        !self.doubtful_parts().is_empty()
    }

    /// Refuses the edit if a dry run has left a doubtful part as it was.
    pub fn check_rehearsal(&self, answer: &Value) -> Result<()> {
        let Some(part) = self.doubtful_parts().into_iter().find(|part| alike(answer.at(part), self.stored.at(part)))
        else {
            return Ok(());
        };
        Err(refusal(&part).with_hint(match (self.subresource, part.as_str()) {
            (None, "status") => "write it through the status subresource, as with `status().edit(..)`".into(),
            (None, _) => "the server keeps it as it is, unless a subresource writes it".into(),
            (Some(name), _) => format!("the {name} subresource does not write it; edit the object itself"),
        }))
    }

    /// Fails if the server has dropped a field that the edit set, as it does one whose feature gate is off.
    pub fn check_answer(&self, answer: &Value) -> Result<()> {
        match dropped(self.stored, self.wanted, answer) {
            // A Secret's `stringData` is stored as `data`.
            Some(path) if !(self.stored["kind"] == "Secret" && path == ".stringData") => {
                let field = path.strip_prefix('.').unwrap_or("the object");
                let message = format!("the server dropped {field}, and took the rest of the edit");
                Err(Error::new(ErrorKind::Invalid, message)
                    .with_hint("check that its feature gate is on, and that no mutating webhook removes it"))
            }
            _ => Ok(()),
        }
    }

    fn doubtful_parts(&self) -> Vec<String> {
        let mut parts = Vec::new();
        for key in changed_keys(self.stored, self.wanted) {
            let within = || changed_keys(&self.stored[key], &self.wanted[key]).map(move |it| format!("{key}.{it}"));
            match (self.subresource, key) {
                (None, "status") => parts.push(key.to_owned()),
                (None, "spec") if has_fixed_spec(self.stored) => parts.push(key.to_owned()),
                (None, _) | (Some("status"), "status") => {}
                (Some(_), "metadata" | "spec") => parts.extend(within()),
                (Some(_), _) => parts.push(key.to_owned()),
            }
        }
        let is_bookkeeping =
            |field: &str| ASSIGNED.contains(&field) || matches!(field, "managedFields" | "resourceVersion");
        parts.retain(|part| !part.strip_prefix("metadata.").is_some_and(is_bookkeeping));
        parts.retain(|part| !(self.subresource == Some("scale") && part == "spec.replicas"));
        parts
    }
}

fn refusal(part: &str) -> Error {
    Error::new(ErrorKind::Invalid, format!("the server would ignore the change to {part}, so nothing was written"))
}

/// The kinds whose `spec` an update resets, where others refuse a change to what is immutable.
fn has_fixed_spec(object: &Value) -> bool {
    let (group, _) = split_api_version(object["apiVersion"].text());
    matches!((group, object["kind"].text()), ("", "Namespace") | ("certificates.k8s.io", "CertificateSigningRequest"))
}

fn changed_keys<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = &'a str> {
    let keys: BTreeSet<_> = old.entries().chain(new.entries()).map(|(key, _)| key).collect();
    keys.into_iter().filter(|key| !alike(&old[key], &new[key]))
}

/// Whether they are equal, if an empty list or map counts as an absent one.
fn alike(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => changed_keys(one, other).next().is_none(),
        (Value::Array(items), Value::Null) | (Value::Null, Value::Array(items)) => items.is_empty(),
        _ => one == other,
    }
}

/// The path of a new value that the answer lacks altogether. One that differs may have been put in canonical form.
fn dropped(stored: &Value, wanted: &Value, answer: &Value) -> Option<String> {
    match (wanted, answer) {
        _ if stored == wanted => None,
        (_, Value::Null) => (!is_zero(wanted)).then(String::new),
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            // The server rewrites these with each change.
            .filter(|(key, _)| *key != "managedFields")
            .find_map(|(key, new)| dropped(&stored[key], new, &answer[key]).map(|rest| format!(".{key}{rest}"))),
        (Value::Array(items), Value::Array(kept)) if items.len() == kept.len() => {
            let pairs = items.iter().zip(kept).enumerate().filter(|(_, (new, kept))| new["name"] == kept["name"]);
            let named: BTreeMap<_, _> =
                stored.items().iter().filter_map(|it| Some((it["name"].as_str()?, it))).collect();
            let old = |index: usize, new: &Value| named.get(new["name"].text()).copied().unwrap_or(&stored[index]);
            let mut lost = pairs.map(|(index, (new, kept))| (index, dropped(old(index, new), new, kept)));
            lost.find_map(|(index, rest)| Some(format!("[{index}]{}", rest?)))
        }
        _ => None,
    }
}

/// The server leaves out most values that are false, zero or empty.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_zero),
        _ => value.is_blank() || *value == false || value.as_f64() == Some(0.0),
    }
}
