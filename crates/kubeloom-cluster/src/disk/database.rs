//! Format 1 of the database, as `docs/persistence.md` lays it down. To store anything differently takes a new format.

use std::collections::BTreeMap;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_apiserver::Catalog;
use kubeloom_apiserver::auth::Secrets;
use kubeloom_store::{Change, Record};
use redb::backends::FileBackend;
use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::DataError;

/// The fields of [`Facts`], each as JSON.
const FACTS: TableDefinition<&str, &[u8]> = TableDefinition::new("cluster");
/// From `resource/namespace/name` to the object as JSON.
const OBJECTS: TableDefinition<&str, &[u8]> = TableDefinition::new("objects");

/// Requests are served from memory, so the cache needs to hold only the upper pages of the tree.
const CACHE_BYTES: usize = 8 << 20;

/// What is kept of a cluster besides its objects.
#[derive(Deserialize)]
pub struct Facts {
    pub keys: Secrets,
    /// How many simulated nodes it had at its first start.
    pub nodes: usize,
    pub port: Option<u16>,
    /// That of the latest write, which may have been a deletion.
    pub revision: u64,
    /// What its clock showed then.
    pub time: Timestamp,
    /// Whether its Jobs list the pods that they have yet to count.
    #[serde(default)]
    pub lists_uncounted_pods: bool,
}

/// What one transaction writes.
#[derive(Default)]
pub struct Batch {
    pub changes: Vec<Change>,
    /// Some of the fields of [`Facts`].
    pub facts: BTreeMap<&'static str, Value>,
}

pub struct Database(redb::Database);

impl Database {
    pub fn create(file: File) -> Result<Self, DataError> {
        guarded(|| Ok(Self(builder().create_with_backend(FileBackend::new(file))?)))
    }

    /// Verifies every page's checksum on the way.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        guarded(|| Ok(Self(builder().set_check_integrity_on_open(true).open(path)?)))
    }

    pub fn read(&self) -> Result<(Facts, Vec<Record>), DataError> {
        let unreadable = |what: &str| redb::Error::Corrupted(format!("the record of {what} is unreadable"));
        guarded(|| {
            let (transaction, catalog) = (self.0.begin_read()?, Catalog::builtin());
            let (mut facts, mut objects) = (Value::Null, Vec::<Record>::new());
            for row in transaction.open_table(FACTS)?.iter()? {
                let (name, json) = row?;
                let fact: Value = serde_json::from_slice(json.value()).map_err(|_| unreadable(name.value()))?;
                facts.set(name.value(), fact);
            }
            for row in transaction.open_table(OBJECTS)?.iter()? {
                let (key, json) = row?;
                let mut object = decode(catalog, key.value(), json.value()).ok_or_else(|| unreadable(key.value()))?;
                // Neighbours are mostly siblings, whose managers own the same fields.
                if let Some(previous) = objects.last() {
                    object.managers.share_with(&previous.managers);
                }
                objects.push(object);
            }
            Ok((Facts::deserialize(facts).map_err(|_| unreadable("the cluster"))?, objects))
        })
    }

    /// Returns once all of `batch` is durable. After an error or a crash, either all of it is there or none.
    pub fn write(&self, batch: &Batch) -> Result<(), DataError> {
        // Only an object's last change in the batch matters.
        let latest: BTreeMap<_, _> = batch.changes.iter().map(|it| (row_key(it.latest()), it.current())).collect();
        guarded(|| {
            let mut transaction = self.0.begin_write()?;
            // With one phase, damage to the last commit looks like a crash in it, and is rolled back in silence.
            transaction.set_two_phase_commit(true);
            {
                let (mut facts, mut objects) = (transaction.open_table(FACTS)?, transaction.open_table(OBJECTS)?);
                for (name, fact) in &batch.facts {
                    facts.insert(name, fact.to_string().as_bytes())?;
                }
                for (key, object) in &latest {
                    match object {
                        Some(object) => objects.insert(key.as_str(), encode(object).as_slice())?,
                        None => objects.remove(key.as_str())?,
                    };
                }
            }
            Ok(transaction.commit()?)
        })
    }
}

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

/// Sorts redb's errors, and its panics over a file that makes no sense, into ours.
fn guarded<T>(work: impl FnOnce() -> Result<T, redb::Error>) -> Result<T, DataError> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).map_err(|_| DataError::damaged("its pages make no sense"))?;
    outcome.map_err(|error| match error {
        redb::Error::DatabaseAlreadyOpen => DataError::InUse,
        redb::Error::Io(cause) => DataError::io(cause),
        redb::Error::Corrupted(what) => DataError::Damaged(what),
        other => DataError::damaged(other),
    })
}

pub fn row_key(object: &Record) -> String {
    format!("{}/{}/{}", object.resource, object.namespace(), object.name())
}

pub fn encode(object: &Record) -> Vec<u8> {
    let mut json = Vec::with_capacity(object.size());
    let version = object.stored_version.as_deref().map(|version| format!(r#""apiVersion":{},"#, Value::from(version)));
    object.write_json(&mut json, &version.unwrap_or_default(), object.revision);
    json
}

pub fn decode(builtin: &Catalog, key: &str, json: &[u8]) -> Option<Record> {
    let (resource, _) = key.split_once('/')?;
    let mut value = kubeloom_api::value::Value::from(parse(str::from_utf8(json).ok()?)?);
    let managers = match value.field("metadata").unset("managedFields") {
        Some(entries) => Managers::parse(&entries)?,
        None => Managers::default(),
    };
    let object = match builtin.stored_as(resource) {
        Some(resource) => resource.record(&value),
        // A custom resource has only the terms that every object has.
        None => Record::new(resource.into(), &value),
    };
    Some(object.managed_by(managers).stored_in(value["apiVersion"].as_str().map(Into::into)))
}

/// `managedFields` nest a little deeper than their object, and so may pass serde_json's limit. The outer levels are
/// then taken apart one by one.
fn parse(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok().or_else(|| match serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
        Ok(fields) => fields.into_iter().map(|(name, field)| Some((name, parse(field.get())?))).collect(),
        Err(_) => serde_json::from_str::<Vec<&RawValue>>(json).ok()?.iter().map(|item| parse(item.get())).collect(),
    })
}
