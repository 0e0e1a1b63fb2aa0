//! A stored object: its serialised bytes, and the little metadata that selectors and controllers need.

use std::borrow::Cow;
use std::sync::Arc;

use compact_str::{CompactString, ToCompactString};
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::key::Key;
use kubeloom_api::ownership::Managers;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::time::time_in;
use kubeloom_api::value::Value;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::body::Body;
use crate::term::{NAME, NAMESPACE, Term, UID};

const SEPARATOR: char = '\0';

/// One immutable version of an object.
///
/// The bytes leave out `apiVersion`, `kind` and `resourceVersion`. So one copy serves every API version and list
/// items too, and it can be serialised before the store is locked and the revision known. `managedFields` are kept
/// apart too, so that the many readers and writers who have no use for them never parse them.
#[derive(Clone)]
pub struct Record {
    /// The resource that it is stored under, such as `jobs.batch`.
    pub resource: Arc<str>,
    /// Its namespace and name.
    pub key: Key,
    /// The revision that wrote this version; 0 for a dry run's new object.
    pub revision: u64,
    /// Its `uid`.
    pub uid: CompactString,
    /// Its `generation`, or 0.
    pub generation: i64,
    /// Its `creationTimestamp`.
    pub created: Timestamp,
    /// Its `deletionTimestamp`.
    pub deleting: Option<Timestamp>,
    /// Its `labels`.
    pub labels: Box<[(CompactString, CompactString)]>,
    /// Its `ownerReferences`.
    pub owners: Box<[Owner]>,
    /// Its `finalizers`.
    pub finalizers: Box<[CompactString]>,
    /// Its `managedFields`.
    pub managers: Managers,
    /// The `apiVersion` that a custom object was stored in. A data folder may hold some that do not say.
    pub stored_version: Option<Arc<str>>,
    /// It is not what is stored, but a copy that has been converted for a reader.
    pub is_converted: bool,
    indexed: Box<[(&'static str, CompactString)]>,
    /// The paths of the fields that it knows without parsing, and their texts with [`SEPARATOR`] after each.
    selectable: Option<(Arc<[CompactString]>, Box<str>)>,
    body: Body,
}

/// An entry of `metadata.ownerReferences`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, reason = "the fields are the API's own")]
pub struct Owner {
    pub api_version: CompactString,
    pub kind: CompactString,
    pub name: CompactString,
    pub uid: CompactString,
    pub controller: bool,
    pub block_owner_deletion: bool,
}

impl Owner {
    fn of(reference: &Value) -> Self {
        let [api_version, kind, name, uid] =
            ["apiVersion", "kind", "name", "uid"].map(|it| reference[it].text().into());
        let [controller, block_owner_deletion] = ["controller", "blockOwnerDeletion"].map(|it| reference[it].flag());
        Self { api_version, kind, name, uid, controller, block_owner_deletion }
    }
}

impl Record {
    /// Freezes `value`, whose `managedFields` have been taken out.
    pub fn new(resource: Arc<str>, value: &Value) -> Self {
        let metadata = &value["metadata"];
        Self {
            resource,
            key: Key::new(metadata["namespace"].text(), metadata["name"].text()),
            revision: metadata["resourceVersion"].text().parse().unwrap_or(0),
            uid: metadata["uid"].text().into(),
            generation: metadata["generation"].int(),
            created: time_in(&metadata["creationTimestamp"]).unwrap_or_default(),
            deleting: time_in(&metadata["deletionTimestamp"]),
            labels: metadata["labels"].entries().map(|(key, value)| (key.into(), value.text().into())).collect(),
            owners: metadata["ownerReferences"].items().iter().map(Owner::of).collect(),
            finalizers: metadata["finalizers"].items().iter().map(|name| name.text().into()).collect(),
            managers: Managers::default(),
            stored_version: None,
            is_converted: false,
            indexed: Box::default(),
            selectable: None,
            body: Body::new(value),
        }
    }

    /// With these `managedFields`.
    pub fn managed_by(self, managers: Managers) -> Self {
        Self { managers, ..self }
    }

    /// With the `value` that it was made from at hand, so that it need not be parsed for as long as the store keeps that.
    pub fn keeping(self, value: &Value) -> Self {
        Self { body: self.body.keeping(value), ..self }
    }

    /// With this [`Self::stored_version`].
    pub fn stored_in(self, stored_version: Option<Arc<str>>) -> Self {
        Self { stored_version, ..self }
    }

    /// As the converted copy of `stored`.
    pub fn standing_for(self, stored: &Self) -> Self {
        let (managers, stored_version) = (stored.managers.clone(), stored.stored_version.clone());
        Self { revision: stored.revision, managers, stored_version, is_converted: true, ..self }
    }

    /// To be found by [`Term::Indexed`] under each of `entries`.
    pub fn indexed(self, entries: Vec<(&'static str, CompactString)>) -> Self {
        Self { indexed: entries.into(), ..self }
    }

    /// With the fields at `paths` copied out of the `value` that it was made from, so that [`Self::field`] has them at
    /// hand.
    pub fn selectable_by(self, paths: &Arc<[CompactString]>, value: &Value) -> Self {
        let mut texts = String::with_capacity(if paths.is_empty() { 0 } else { 256 });
        for path in paths.iter() {
            texts.push_str(&text_of(value.at(path)));
            texts.push(SEPARATOR);
        }
        let is_unambiguous = memchr::memchr_iter(SEPARATOR as u8, texts.as_bytes()).count() == paths.len();
        Self { selectable: is_unambiguous.then(|| (Arc::clone(paths), texts.as_str().into())), ..self }
    }

    /// With a further field, whose value is JSON already and of no use to an index.
    pub fn with_field(self, name: &str, json: &str) -> Self {
        Self { body: self.body.with_field(name, json), ..self }
    }

    /// Empty for a cluster-scoped object.
    #[inline]
    pub fn namespace(&self) -> &str {
        self.key.namespace()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.key.name()
    }

    /// The value of one label.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Whether `selector` takes its labels.
    pub fn matches(&self, selector: &LabelSelector) -> bool {
        selector.matches(|key| self.label(key))
    }

    /// The owner that manages it.
    pub fn controller(&self) -> Option<&Owner> {
        self.owners.iter().find(|owner| owner.controller)
    }

    /// Whether `name` is among its finalizers.
    pub fn has_finalizer(&self, name: &str) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == name)
    }

    /// The whole object, without `apiVersion`, `kind` and `managedFields`.
    pub fn to_value(&self) -> Value {
        let mut value = self.body.to_value();
        if self.revision != 0 {
            value.field("metadata").set("resourceVersion", self.revision.to_compact_string());
        }
        value
    }

    /// The value at a dotted path, or null, without building the rest.
    pub fn at(&self, path: &str) -> Value {
        self.body.at(path)
    }

    /// The text of the field at a dotted path, as a field selector sees it: empty if it is absent.
    pub fn field(&self, path: &str) -> Cow<'_, str> {
        let at_hand = || {
            let (paths, texts) = self.selectable.as_ref()?;
            texts.split(SEPARATOR).nth(paths.iter().position(|known| known == path)?)
        };
        match path {
            NAME => self.name().into(),
            NAMESPACE => self.namespace().into(),
            UID => self.uid.as_str().into(),
            _ => at_hand().map_or_else(|| text_of(&self.at(path)).into_owned().into(), Cow::from),
        }
    }

    /// Calls `visit` with each of its terms, and with one for each of `fields`.
    pub(crate) fn visit_terms(&self, fields: &[CompactString], mut visit: impl FnMut(Term<'_>)) {
        for (key, value) in &self.labels {
            visit(Term::HasLabel(key));
            visit(Term::Label(key, value));
        }
        fields.iter().for_each(|path| visit(Term::Field(path, &self.field(path))));
        self.owners.iter().for_each(|owner| visit(Term::Owner(&owner.uid)));
        self.indexed.iter().for_each(|(index, value)| visit(Term::Indexed(index, value)));
    }

    /// Whether [`Self::visit_terms`] would give the same for both.
    pub(crate) fn has_terms_of(&self, other: &Self, fields: &[CompactString]) -> bool {
        (&self.labels, &self.owners, &self.indexed) == (&other.labels, &other.owners, &other.indexed)
            && fields.iter().all(|path| self.field(path) == other.field(path))
    }

    pub(crate) fn has(&self, term: Term<'_>) -> bool {
        match term {
            Term::Label(key, value) => self.label(key) == Some(value),
            Term::HasLabel(key) => self.label(key).is_some(),
            Term::Field(path, text) => self.field(path) == text,
            Term::Owner(uid) => self.owners.iter().any(|owner| owner.uid == uid),
            Term::Indexed(index, value) => self.indexed.iter().any(|own| own.0 == index && own.1 == value),
        }
    }

    pub(crate) fn read<V: DeserializeOwned>(&self) -> serde_json::Result<V> {
        self.body.read()
    }

    pub(crate) fn has_tree(&self) -> bool {
        self.body.tree().is_some()
    }

    pub(crate) fn drop_tree(&self) {
        self.body.drop_tree();
    }

    /// Shares what text it can with `model`, and says whether that was nearly all.
    pub(crate) fn share_with(&mut self, model: &Self) -> bool {
        self.body.share_with(&model.body) & self.managers.share_with(&model.managers)
    }

    /// About how much memory it takes.
    pub(crate) fn memory(&self) -> usize {
        let parts = size_of_val(&*self.labels) + size_of_val(&*self.owners) + size_of_val(&*self.indexed);
        size_of::<Self>() + self.size() + parts + self.selectable.as_ref().map_or(0, |(_, texts)| texts.len())
    }

    /// About how many bytes it is written as.
    pub fn size(&self) -> usize {
        self.body.size() + self.managers.size()
    }

    /// How many levels it is written with, if that is more than `limit`.
    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        self.body.depth_beyond(limit).max(self.managers.depth_beyond(limit))
    }

    /// Whether storing this in the place of `stored` would change nothing but the field managers.
    pub fn repeats(&self, stored: &Self) -> bool {
        self.body == stored.body && (stored.stored_version.is_none() || self.stored_version == stored.stored_version)
    }

    /// Appends the object as JSON. `type_fields` is `"kind":...,"apiVersion":...,` or nothing.
    pub fn write_json(&self, out: &mut Vec<u8>, type_fields: &str, revision: u64) {
        self.write_metadata(out, type_fields, revision);
        self.body.rest.append_to(out);
    }

    /// As [`Self::write_json`], with no field but `metadata`.
    pub fn write_metadata_json(&self, out: &mut Vec<u8>, type_fields: &str, revision: u64) {
        self.write_metadata(out, type_fields, revision);
        out.push(b'}');
    }

    fn write_metadata(&self, out: &mut Vec<u8>, type_fields: &str, revision: u64) {
        out.push(b'{');
        out.extend_from_slice(type_fields.as_bytes());
        out.extend_from_slice(br#""metadata":{"#);
        if revision != 0 {
            out.extend_from_slice(br#""resourceVersion":""#);
            out.extend_from_slice(revision.to_compact_string().as_bytes());
            out.extend_from_slice(br#"","#);
        }
        self.body.metadata.append_to(out);
        if !self.managers.is_empty() {
            out.extend_from_slice(br#","managedFields":"#);
            self.managers.write_json(out);
        }
        out.push(b'}');
    }
}

fn text_of(field: &Value) -> Cow<'_, str> {
    match field {
        Value::Null => "".into(),
        Value::String(text) => text.as_str().into(),
        other => other.to_string().into(),
    }
}
