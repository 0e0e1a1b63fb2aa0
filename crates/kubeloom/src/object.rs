//! What a handle can hold: a Rust type for one kind, or an [`Object`] of any kind.

use std::ops::{Deref, DerefMut};

use kube::core::NamespaceResourceScope;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The type of a handle's objects: any [`kube::Resource`], or [`Object`].
pub trait Kind: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Tells an item of a list its type, which the server writes only on the list. By default it does nothing,
    /// since a Rust type for one kind knows its own.
    fn set_type(&mut self, _api_version: &str, _kind: &str) {}
}

impl<K: kube::Resource + Serialize + DeserializeOwned + Send + Sync + 'static> Kind for K {}

/// A [`Kind`] whose objects may live in namespaces.
#[diagnostic::on_unimplemented(message = "`{Self}` belongs to the whole cluster, not to a namespace")]
pub trait Namespaced: Kind {}

impl<K: Kind + kube::Resource<Scope = NamespaceResourceScope>> Namespaced for K {}

/// An object of any kind, with every field that the server sent. It dereferences to its JSON.
///
/// ```
/// # use serde_json::json;
/// let mut object = kubeloom::Object::from(json!({"kind": "ConfigMap", "metadata": {"name": "settings"}}));
/// object["data"] = json!({"mode": "fast"});
/// assert_eq!(object.name(), "settings");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Object(Value);

impl Object {
    /// Its `apiVersion`; empty if it has none.
    pub fn api_version(&self) -> &str {
        self.0["apiVersion"].as_str().unwrap_or_default()
    }

    /// Its `kind`; empty if it has none.
    pub fn kind(&self) -> &str {
        self.0["kind"].as_str().unwrap_or_default()
    }

    /// Its name; empty if it has none yet.
    pub fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// Its namespace, if it names one.
    pub fn namespace(&self) -> Option<&str> {
        self.0["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
    }
}

impl Kind for Object {
    fn set_type(&mut self, api_version: &str, kind: &str) {
        if let Value::Object(fields) = &mut self.0 {
            fields.entry("apiVersion").or_insert_with(|| api_version.into());
            fields.entry("kind").or_insert_with(|| kind.into());
        }
    }
}

impl Namespaced for Object {}

impl Deref for Object {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl DerefMut for Object {
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.0
    }
}

impl From<Value> for Object {
    fn from(json: Value) -> Self {
        Self(json)
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        object.0
    }
}
