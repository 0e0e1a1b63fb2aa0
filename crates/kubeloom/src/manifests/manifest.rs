//! One object, and the place where it was written.

use std::fmt;
use std::mem::take;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml::Document;
use serde::Serialize;
use serde_json::Value;

use super::{Flaw, Location, ManifestError, check_metadata};
use crate::LabelSelector;
use crate::discovery::split_api_version;

const TYPE_FIELDS: [&str; 2] = ["apiVersion", "kind"];

/// An object that has an `apiVersion`, a `kind` and metadata of the right types. It displays as kubectl names it:
/// `deployment.apps/web`.
#[derive(Clone)]
pub struct Manifest {
    value: Value,
    /// The namespace that it was given before its kind was known to have namespaces.
    destination: Option<Arc<str>>,
    origin: Option<Arc<Origin>>,
}

#[derive(Clone)]
struct Origin {
    file: Arc<str>,
    document: Arc<Document>,
    /// The object's own path in the document, such as `items[2].`, when it is an item of a list.
    prefix: String,
}

impl Manifest {
    /// The manifest of a typed or untyped object.
    pub fn of(object: &impl Serialize) -> Result<Self, ManifestError> {
        let not_json =
            |cause| ManifestError::Flawed { location: None, object: None, flaw: Flaw::NotJson(cause).into() };
        Self { value: serde_json::to_value(object).map_err(not_json)?, destination: None, origin: None }.identified()
    }

    /// The object as it was written, with any labels and namespace that it has been given since.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The object as it is sent to a namespace, or with `None` as one of a kind that has no namespaces.
    pub fn value_in(&self, namespace: Option<&str>) -> Value {
        let mut object = self.value().clone();
        match namespace {
            Some(namespace) => object.field("metadata").set("namespace", namespace),
            None => drop(object.field("metadata").unset("namespace")),
        }
        object
    }

    /// Its `apiVersion`, such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        self.value["apiVersion"].text()
    }

    /// Its API group; empty for the core group.
    pub fn group(&self) -> &str {
        split_api_version(self.api_version()).0
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        self.value["kind"].text()
    }

    /// Its name; empty if it has none.
    pub fn name(&self) -> &str {
        self.value.at("metadata.name").text()
    }

    /// The namespace that it names, if any.
    pub fn namespace(&self) -> Option<&str> {
        self.value.at("metadata.namespace").as_str().filter(|namespace| !namespace.is_empty())
    }

    /// Whether `selector` selects it. As for the server, a label that is null is there, and empty.
    pub fn matches(&self, selector: &LabelSelector) -> bool {
        selector.matches(|key| self.value.at("metadata.labels").get(key).map(ValueExt::text))
    }

    /// Where the field at `path`, or else the nearest one around it, was written. The empty path is the object's.
    pub fn locate(&self, path: &str) -> Option<Location> {
        let Origin { file, document, prefix } = self.origin.as_deref()?;
        Some(Location { file: file.to_string(), line: document.line_of(&format!("{prefix}{path}")) })
    }

    /// The namespace that it goes to, if its kind has namespaces.
    pub(crate) fn namespace_or<'a>(&'a self, default: &'a str) -> &'a str {
        self.namespace().or(self.destination.as_deref()).unwrap_or(default)
    }

    pub(super) fn set_destination(&mut self, namespace: &str) {
        self.destination = Some(namespace.into());
    }

    pub(super) fn metadata_mut(&mut self) -> &mut Value {
        self.value.field("metadata")
    }

    pub(crate) fn flawed(&self, path: &str, flaw: Flaw) -> ManifestError {
        let object = (!self.kind().is_empty()).then(|| self.to_string());
        ManifestError::Flawed { location: self.locate(path), object, flaw: flaw.into() }
    }

    /// Adds each object of a document to `outcomes`, or what is wrong with it.
    pub(super) fn unpack(file: &str, mut document: Document, outcomes: &mut Vec<Result<Self, ManifestError>>) {
        let value = take(&mut document.value);
        let origin = Origin { file: file.into(), document: document.into(), prefix: String::new() };
        let mut list = match (Self { value, destination: None, origin: Some(origin.clone().into()) }).identified() {
            Ok(list) if list.is_list() => list,
            single => return outcomes.push(single),
        };
        let Value::Array(items) = take(list.value.field("items")) else {
            return outcomes.push(Err(list.flawed("items", Flaw::NoItems)));
        };
        for (index, mut value) in items.into_iter().enumerate() {
            // The items of a typed list, such as a PodList, need not repeat their type.
            if value.is_object() && TYPE_FIELDS.iter().all(|field| value[field].is_null() || value[field] == "") {
                value.set("kind", list.kind().strip_suffix("List"));
                value.copy_field("apiVersion", &list.value);
            }
            let origin = Origin { prefix: format!("items[{index}]."), ..origin.clone() };
            let item = Self { value, destination: None, origin: Some(origin.into()) };
            outcomes.push(if item.is_list() { Err(item.flawed("", Flaw::NestedList)) } else { item.identified() });
        }
    }

    fn is_list(&self) -> bool {
        self.kind().ends_with("List") && matches!(self.value.get("items"), Some(Value::Array(_) | Value::Null))
    }

    fn identified(self) -> Result<Self, ManifestError> {
        if !self.value.is_object() {
            return Err(self.flawed("", Flaw::NotAnObject));
        }
        if let Some(field) = TYPE_FIELDS.into_iter().find(|field| !self.value[field].is_string()) {
            return Err(self.flawed(field, Flaw::Missing(field)));
        }
        if let Some(field) = TYPE_FIELDS.into_iter().find(|field| self.value[field] == "") {
            return Err(self.flawed(field, Flaw::Empty(field)));
        }
        match check_metadata(&self.value) {
            Ok(()) => Ok(self),
            Err(fault) => Err(self.flawed(fault.path(), Flaw::InvalidMetadata(fault.clone()))),
        }
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind().to_lowercase())?;
        [('.', self.group()), ('/', self.name())]
            .into_iter()
            .filter(|(_, part)| !part.is_empty())
            .try_for_each(|(separator, part)| write!(f, "{separator}{part}"))
    }
}

/// Leaves out the content, which may be a Secret's.
impl fmt::Debug for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Manifest({self})")
    }
}
