//! A stored object: its serialised bytes, and the little metadata that selectors and controllers need.

use std::any::Any;
use std::collections::BTreeMap;
use std::io::Write as _;
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::{ValueExt, depth_beyond};
use kubeloom_api::ownership::Managers;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Key, Term};
use crate::clock::time_in;

/// How every stored document begins, so that an answer can put its own beginning there.
const OPENING: &[u8] = br#"{"metadata":{"#;

/// One immutable version of an object.
///
/// The bytes leave out `apiVersion`, `kind` and `resourceVersion`. So one copy serves every API version and list
/// items too, and it can be serialised before the store is locked and the revision known. `managedFields` are kept
/// apart too, so that the many readers and writers who have no use for them never parse them.
pub struct Object {
    /// The resource that it is stored under, such as `jobs.batch`.
    pub resource: Arc<str>,
    pub key: Key,
    /// The revision that wrote this version; 0 for a dry run's new object.
    pub revision: u64,
    pub uid: CompactString,
    pub generation: i64,
    pub created: Timestamp,
    /// Its `deletionTimestamp`.
    pub deleting: Option<Timestamp>,
    pub labels: Box<[(CompactString, CompactString)]>,
    pub owners: Box<[Owner]>,
    pub finalizers: Box<[CompactString]>,
    pub managers: Managers,
    /// The `apiVersion` that a custom object was stored in. A data folder may hold some that do not say.
    pub stored_version: Option<Arc<str>>,
    pub(super) terms: Box<[Term]>,
    json: Box<[u8]>,
    metadata_end: usize,
    view: OnceLock<Arc<dyn Any + Send + Sync>>,
}

/// An entry of `metadata.ownerReferences`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: CompactString,
    pub kind: CompactString,
    pub name: CompactString,
    pub uid: CompactString,
    pub controller: bool,
    pub block_owner_deletion: bool,
}

impl Object {
    /// Freezes `value`. `terms` are those that its kind adds to the ones that every object has.
    pub fn new(resource: Arc<str>, value: &Value, mut terms: Vec<Term>) -> Result<Self, Status> {
        let metadata = &value["metadata"];
        let key = Key::new(metadata["namespace"].text(), metadata["name"].text());
        let owners: Box<[Owner]> = metadata["ownerReferences"].items().iter().flat_map(Owner::deserialize).collect();
        terms.extend(owners.iter().map(|owner| Term::Owner(owner.uid.clone())));
        if !owners.iter().any(|owner| owner.controller) {
            terms.push(Term::Uncontrolled(key.namespace().into()));
        }
        let (json, metadata_end) = serialise(value).map_err(Status::internal)?;
        Ok(Self {
            resource,
            key,
            revision: metadata["resourceVersion"].text().parse().unwrap_or(0),
            uid: metadata["uid"].text().into(),
            generation: metadata["generation"].int(),
            created: time_in(&metadata["creationTimestamp"]).unwrap_or_default(),
            deleting: time_in(&metadata["deletionTimestamp"]),
            labels: metadata["labels"].entries().map(|(key, value)| (key.into(), value.text().into())).collect(),
            owners,
            finalizers: metadata["finalizers"].items().iter().map(|name| name.text().into()).collect(),
            managers: Managers::default(),
            stored_version: None,
            terms: terms.into(),
            json,
            metadata_end,
            view: OnceLock::new(),
        })
    }

    pub fn managed_by(self, managers: Managers) -> Self {
        Self { managers, ..self }
    }

    pub fn stored_in(self, stored_version: Option<Arc<str>>) -> Self {
        Self { stored_version, ..self }
    }

    /// With a further field, whose value is JSON already and of no use to an index.
    pub fn with_field(self, name: &str, json: &str) -> Self {
        let fields = self.json.strip_suffix(b"}").unwrap_or_default();
        Self { json: [fields, b",\"", name.as_bytes(), b"\":", json.as_bytes(), b"}"].concat().into(), ..self }
    }

    pub fn namespace(&self) -> &str {
        self.key.namespace()
    }

    pub fn name(&self) -> &str {
        self.key.name()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn matches(&self, selector: &LabelSelector) -> bool {
        selector.matches(|key| self.label(key))
    }

    /// The owner that manages it.
    pub fn controller(&self) -> Option<&Owner> {
        self.owners.iter().find(|owner| owner.controller)
    }

    pub fn has_finalizer(&self, name: &str) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == name)
    }

    /// The whole object, parsed anew, without `apiVersion`, `kind` and `managedFields`.
    pub fn to_value(&self) -> Value {
        let mut value: Value = serde_json::from_slice(&self.json).unwrap_or_default();
        if self.revision != 0 {
            value.field("metadata").set("resourceVersion", self.revision.to_string());
        }
        value
    }

    /// The value at a dotted path, or null, without building the rest.
    pub fn at(&self, path: &str) -> Value {
        fn child<'a>(json: &'a [u8], key: &str) -> Option<&'a [u8]> {
            let fields: BTreeMap<CompactString, &RawValue> = serde_json::from_slice(json).ok()?;
            Some(fields.get(key)?.get().as_bytes())
        }
        let found = path.split('.').try_fold(&*self.json, child);
        found.and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default()
    }

    /// The object as a small typed view. The first type asked for is parsed once and kept, so a kind should have
    /// one view, shared by all its readers.
    pub fn view<V: DeserializeOwned + Default + Send + Sync + 'static>(&self) -> Arc<V> {
        let parse = || {
            Arc::new(serde_json::from_slice::<V>(&self.json).unwrap_or_else(|error| {
                tracing::error!(resource = &*self.resource, key = %self.key, %error, "object does not fit its view");
                V::default()
            }))
        };
        Arc::clone(self.view.get_or_init(|| parse())).downcast().unwrap_or_else(|_| parse())
    }

    /// About how many bytes it is written as.
    pub fn size(&self) -> usize {
        self.json.len() + self.managers.size()
    }

    /// How many levels it is written with, if that is more than `limit`.
    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        depth_beyond(&self.json, limit).max(self.managers.depth_beyond(limit))
    }

    /// Whether storing this in the place of `stored` would change nothing but the field managers.
    pub fn repeats(&self, stored: &Self) -> bool {
        self.json == stored.json && (stored.stored_version.is_none() || self.stored_version == stored.stored_version)
    }

    /// Appends the object as JSON. `type_fields` is `"kind":...,"apiVersion":...,` or nothing.
    pub fn write_json(&self, out: &mut Vec<u8>, type_fields: &str, revision: u64) {
        self.write_metadata(out, type_fields, revision);
        out.extend_from_slice(&self.json[self.metadata_end..]);
    }

    /// As [`Self::write_json`], with no field but `metadata`.
    pub fn write_metadata_json(&self, out: &mut Vec<u8>, type_fields: &str, revision: u64) {
        self.write_metadata(out, type_fields, revision);
        out.push(b'}');
    }

    fn write_metadata(&self, out: &mut Vec<u8>, type_fields: &str, revision: u64) {
        out.push(b'{');
        out.extend_from_slice(type_fields.as_bytes());
        out.extend_from_slice(&OPENING[1..]);
        if revision != 0 {
            // Writing to a Vec cannot fail.
            let _ = write!(out, r#""resourceVersion":"{revision}","#);
        }
        out.extend_from_slice(&self.json[OPENING.len()..self.metadata_end]);
        if !self.managers.is_empty() {
            out.pop();
            out.extend_from_slice(br#","managedFields":"#);
            let _ = serde_json::to_writer(&mut *out, &self.managers);
            out.push(b'}');
        }
    }
}

/// The stored form of `value`, and where its metadata ends.
fn serialise(value: &Value) -> serde_json::Result<(Box<[u8]>, usize)> {
    let mut json = Vec::with_capacity(4096);
    json.extend_from_slice(br#"{"metadata":"#);
    let metadata = value["metadata"].entries().filter(|(key, _)| *key != "resourceVersion");
    serde_json::Serializer::new(&mut json).collect_map(metadata)?;
    let metadata_end = json.len();
    for (key, field) in value.entries().filter(|(key, _)| !matches!(*key, "apiVersion" | "kind" | "metadata")) {
        json.push(b',');
        serde_json::to_writer(&mut json, key)?;
        json.push(b':');
        serde_json::to_writer(&mut json, field)?;
    }
    json.push(b'}');
    Ok((json.as_slice().into(), metadata_end))
}
