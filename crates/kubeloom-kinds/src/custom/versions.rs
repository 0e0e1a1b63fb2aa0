//! The versions of one CustomResourceDefinition, and which conversions between them can be made.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};

use super::Stored;
use crate::schema::{PRESERVE, Schema};

/// One version, served or not. Cheap to clone.
#[derive(Clone)]
pub struct Version {
    /// Such as `example.com/v1`.
    pub api_version: Arc<str>,
    /// The type of its objects.
    pub ty: Type,
    /// The same allocation as the storage version's, if the two say the same.
    pub(super) schema: Arc<Schema>,
}

impl Version {
    fn new(api_version: Arc<str>, schema: &Value) -> Self {
        let schema = Arc::new(Schema::of_root(schema));
        Self { api_version, ty: schema.to_type(), schema }
    }

    /// Drops from `object` what this version has no place for.
    pub fn prune(&self, object: &mut Value) {
        // Its metadata was decoded when it was written, so nothing can fail.
        drop(self.schema.prune(object));
        self.schema.drop_nulls(object);
    }

    /// Prunes and defaults `object`, as the storage does to what it holds in this version.
    pub fn fit(&self, object: &mut Value) {
        self.prune(object);
        self.schema.set_defaults(object);
    }
}

/// All the versions of a CRD.
pub struct Versions {
    /// In the order of `spec.versions`.
    pub(super) all: Vec<Version>,
    /// The one that objects are stored in when they are written.
    pub storage: Version,
    /// The CRD's `spec.conversion.webhook`, if that is its strategy.
    pub webhook: Option<Value>,
}

impl Versions {
    /// Those of a CRD's `spec`; none if it has no storage version.
    pub(super) fn of(spec: &Value) -> Option<Self> {
        let versions = spec["versions"].items();
        let stored = versions.iter().find(|version| version["storage"].flag())?;
        let name = |version: &Value| format!("{}/{}", spec["group"].text(), version["name"].text()).into();
        let read = |version: &Value| Version::new(name(version), &version["schema"]["openAPIV3Schema"]);
        let storage = read(stored);
        let version = |version: &Value| match version["schema"] == stored["schema"] {
            true => Version { api_version: name(version), ..storage.clone() },
            false => read(version),
        };
        Some(Self {
            all: versions.iter().map(version).collect(),
            webhook: (spec["conversion"]["strategy"] == "Webhook").then(|| spec["conversion"]["webhook"].clone()),
            storage,
        })
    }

    /// As if the version that `object` is stored in were the only one. If that has been removed, it allows any field.
    pub(super) fn narrowed_to(&self, object: Stored<'_>) -> Self {
        let stored = self.holding(object);
        let only = self.find(stored).cloned().unwrap_or_else(|| Version::new(stored.into(), &json!({PRESERVE: true})));
        Self { all: vec![only.clone()], storage: only, webhook: None }
    }

    /// The one with this `apiVersion`.
    pub fn find(&self, api_version: &str) -> Option<&Version> {
        self.all.iter().find(|version| *version.api_version == *api_version)
    }

    /// The `apiVersion` that `object` is stored in.
    pub fn holding<'a>(&'a self, object: Stored<'a>) -> &'a str {
        object.api_version.unwrap_or(&self.storage.api_version)
    }

    /// The version `to`, if an object can be brought there `from` another.
    pub fn conversion(&self, from: &str, to: &str) -> Result<&Version, Status> {
        let why = match (self.find(from), self.find(to)) {
            (_, None) => format!("request to convert CR to an invalid group/version: {to}"),
            (None, _) => format!("request to convert CR from an invalid group/version: {from}"),
            (_, Some(version)) => return Ok(version),
        };
        Err(Status::new(Reason::Unknown, why))
    }
}
