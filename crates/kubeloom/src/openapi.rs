//! The schemas that a server publishes for its kinds, custom ones too.
//!
//! ```no_run
//! # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
//! if let Some(document) = client.openapi_v3("apps/v1").await?
//!     && let Some(deployment) = document.schema_of("apps/v1", "Deployment")
//! {
//!     for (name, field) in deployment.properties() {
//!         println!("{name}: {}", field.description());
//!     }
//! }
//! # Ok(()) }
//! ```

use std::fmt;

use http::Method;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::discovery::split_api_version;
use crate::request::{JSON, version_path};
use crate::{Client, Error, ErrorKind, Result};

const KIND: &str = "x-kubernetes-group-version-kind";

/// The most references that one walk follows, which bounds its depth whatever the server sends.
const MAX_REFERENCES: usize = 32;

/// An OpenAPI document, of version 2 or 3.
pub struct Document(Value);

/// A place in a [`Document`]'s schemas. It knows the references that led to it, so that a walk ends even where a type
/// contains itself.
#[derive(Clone)]
pub struct Schema<'a> {
    document: &'a Value,
    value: &'a Value,
    followed: Vec<&'a str>,
}

impl Client {
    /// The OpenAPI v3 document of one `apiVersion`, or `None` if the server is too old to publish any.
    ///
    /// It fails as [`Unserved`](ErrorKind::Unserved) if the server has documents, but not this one.
    pub async fn openapi_v3(&self, api_version: &str) -> Result<Option<Document>> {
        let get = async |path: &str| match self.openapi(&format!("v3{path}")).await {
            Err(error) if error.kind() == ErrorKind::Unserved => Ok(None),
            outcome => outcome.map(Some),
        };
        let (group, version) = split_api_version(api_version);
        let document = get(&version_path(group, version)?).await?;
        if document.is_none() && get("").await?.is_some() {
            return Err(Error::new(ErrorKind::Unserved, format!("the server has no schemas for {api_version}")));
        }
        Ok(document)
    }

    /// The one OpenAPI v2 document, of all groups. It takes megabytes, and leaves out what v2 cannot say.
    pub async fn openapi_v2(&self) -> Result<Document> {
        self.openapi("v2").await
    }

    async fn openapi(&self, path: &str) -> Result<Document> {
        self.request(Method::GET, format!("/openapi/{path}")).accept(JSON).json().await.map(Document)
    }
}

impl Document {
    /// The kind of the resource with this plural.
    pub fn kind_of(&self, api_version: &str, plural: &str) -> Option<&str> {
        let (group, version) = split_api_version(api_version);
        let root = version_path(group, version).ok()?;
        let paths = ["", "/namespaces/{namespace}"]
            .into_iter()
            .flat_map(|scope| ["", "/{name}"].map(|name| format!("{root}{scope}/{plural}{name}")));
        paths.flat_map(|path| self.0["paths"][path].entries()).find_map(|(_, verb)| verb[KIND]["kind"].as_str())
    }

    /// The schema of a kind's objects.
    pub fn schema_of(&self, api_version: &str, kind: &str) -> Option<Schema<'_>> {
        let (group, version) = split_api_version(api_version);
        let wanted = json!({"group": group, "version": version, "kind": kind});
        let mut schemas = self.0.at("components.schemas").entries().chain(self.0["definitions"].entries());
        let (_, value) = schemas.find(|(_, schema)| schema[KIND].items().contains(&wanted))?;
        Some(Schema { document: &self.0, value, followed: vec![] })
    }
}

impl<'a> Schema<'a> {
    /// The schema as the server wrote it.
    pub fn json(&self) -> &'a Value {
        self.value
    }

    /// Its own description, which may be empty.
    pub fn description(&self) -> &'a str {
        self.value["description"].text()
    }

    /// Its `type`, if it states one.
    pub fn ty(&self) -> Option<&'a str> {
        self.value["type"].as_str()
    }

    /// Its `$ref`, if it stands for another schema.
    pub fn reference(&self) -> Option<&'a str> {
        self.value["$ref"].as_str()
    }

    /// The schema that it stands for, or else itself. `None` if that is missing, or was followed on the way here.
    pub fn resolved(&self) -> Option<Self> {
        let Some(reference) = self.reference() else { return Some(self.clone()) };
        if self.followed.contains(&reference) || self.followed.len() >= MAX_REFERENCES {
            return None;
        }
        let mut target = self.step(self.document.pointer(reference.strip_prefix('#')?)?);
        target.followed.push(reference);
        Some(target)
    }

    /// The same place as the start of a new walk.
    pub fn afresh(&self) -> Self {
        Self { followed: vec![], ..*self }
    }

    /// Its fields, by name.
    pub fn properties(&self) -> Vec<(&'a str, Self)> {
        let mut all = Vec::from_iter(self.value["properties"].entries().map(|(name, it)| (name, self.step(it))));
        // Another crate of the program may have serde_json keep the order of insertion.
        all.sort_by_key(|(name, _)| *name);
        all
    }

    /// One of its fields.
    pub fn property(&self, name: &str) -> Option<Self> {
        self.value["properties"].get(name).map(|value| self.step(value))
    }

    /// Whether an object must have this field.
    pub fn requires(&self, name: &str) -> bool {
        self.value["required"].items().iter().any(|required| required == name)
    }

    /// The schema of a list's items.
    pub fn items(&self) -> Option<Self> {
        self.inner("items")
    }

    /// The schema of a map's values.
    pub fn additional_properties(&self) -> Option<Self> {
        self.inner("additionalProperties")
    }

    /// The schemas that must all hold too. Version 3 wraps a reference in one, to give it a description.
    pub fn all_of(&self) -> Vec<Self> {
        self.value["allOf"].items().iter().map(|value| self.step(value)).collect()
    }

    fn inner(&self, key: &str) -> Option<Self> {
        self.value.get(key).filter(|value| value.is_object()).map(|value| self.step(value))
    }

    fn step(&self, value: &'a Value) -> Self {
        Self { value, ..self.clone() }
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("info", &self.0["info"]).finish_non_exhaustive()
    }
}

impl fmt::Debug for Schema<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(self.value).finish()
    }
}
