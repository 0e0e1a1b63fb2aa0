//! Annotations, finalizers and owner references, as the controllers read and change them.

use std::collections::BTreeMap;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_store::{Object, Term};
use serde::Deserialize;

use crate::controller::unless_gone;

/// Labels or annotations.
pub type Strings = BTreeMap<String, String>;

/// The `metadata` of a view that needs its annotations.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Annotated {
    pub annotations: Strings,
}

/// For a reader that has no other use for the object's fields.
pub fn annotations_of(object: &Object) -> Result<Strings, Unfit> {
    #[derive(Deserialize)]
    struct View {
        metadata: Annotated,
    }
    Ok(object.parse::<View>()?.metadata.annotations)
}

/// Filters a list in `parent`, if it has that list.
pub fn retain(parent: &mut Value, list: &str, keep: impl Fn(&Value) -> bool) {
    if let Some(items) = parent.get_mut(list).and_then(Value::as_array_mut) {
        items.retain(keep);
    }
}

/// Takes `finalizer` off `object`, unless that has gone.
pub async fn lift_finalizer(client: &Client, object: &Object, finalizer: &str) -> Result<(), Status> {
    let lift = |object: &mut Value| retain(object.field("metadata"), "finalizers", |name| name != finalizer);
    unless_gone(client.edit(object, lift).await)
}

/// Removes the references to `owner` from a dependent's `metadata`.
pub fn disown(metadata: &mut Value, owner: &Object) {
    retain(metadata, "ownerReferences", |reference| reference["uid"].text() != owner.uid);
}

/// The entry of `ownerReferences` that makes `owner` the controller.
pub fn controller_reference(api_version: &str, kind: &str, owner: &Object) -> Value {
    json!({
        "apiVersion": api_version, "kind": kind, "name": owner.name(), "uid": owner.uid,
        "controller": true, "blockOwnerDeletion": true,
    })
}

/// A reference from another namespace does not count.
pub fn controls(owner: &Object, dependent: &Object) -> bool {
    dependent.namespace() == owner.namespace() && dependent.controller().is_some_and(|it| it.uid == owner.uid)
}

/// The objects of `resource` that `owner` controls, in key order.
pub fn controlled_by(reader: &Reader, owner: &Object, resource: &str) -> Vec<Arc<Object>> {
    let mut dependents = reader.find(resource, "", Term::Owner(&owner.uid));
    dependents.retain(|dependent| controls(owner, dependent));
    dependents
}
