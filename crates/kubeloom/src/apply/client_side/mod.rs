//! Client-side apply of one object: an annotation remembers the last manifest, so that the next can remove from it.

mod recreate;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::annotations_fit;
use kubeloom_api::patch::ThreeWay;
use serde_json::{Value, json};

use super::target::{Failure, Target, Written};
use super::{Change, LAST_APPLIED, Mode, Purpose, Warning, loss, server_side};
use crate::manifests::{Flaw, check_metadata};
use crate::{Error, ErrorKind, Object, Patch, Result, go_json};
pub(super) use recreate::{calls_for_recreation, recreate};

/// kubectl's own name, whose fields a later server-side apply knows to take over.
pub(super) const MANAGER: &str = "kubectl-client-side-apply";

pub(super) async fn apply(target: &Target<'_>) -> Result<Written, Failure> {
    let is_diff = target.applier.purpose == Purpose::Diff;
    let wanted = wanted(target)?;
    let Some(live) = target.handle.get().await? else {
        let object = target.send(target.resources.create(&creatable(without_nulls(wanted)))).await?;
        return Ok(Written { change: Change::Created, before: None, object });
    };
    let last = last_applied(&live)?;
    if last.is_null() && target.applier.mode == Mode::AnyMeans {
        // It was once too large for the annotation, so only the server knows which fields to remove.
        let target = Target { is_server_side: true, ..target.clone() };
        if server_side::has_applied(&target, &live) {
            return server_side::apply(&target).await;
        }
    }
    if last.is_null() && !is_diff {
        target.warnings.add(Warning::NotAppliedBefore);
    }
    let versions = ThreeWay { last: &last, wanted: &wanted, live: &live };
    let ty = target.manifest.builtin_type();
    let (mut body, patch): (_, fn(Value) -> Patch) = match &ty {
        Some(ty) => (versions.strategic(ty).map_err(|error| Error::new(ErrorKind::Invalid, error))?, Patch::strategic),
        None => (versions.merge(), Patch::merge),
    };
    let before = target.applier.looks_back().then(|| live.clone());
    if body.is_blank() {
        return Ok(Written { change: Change::Unchanged, before, object: live });
    }
    target.pin(&mut body, &live);
    let object = target.send(target.handle.patch(patch(body))).await?;
    for loss in ty.iter().flat_map(|ty| loss::find(versions, &object, ty)) {
        target.warnings.add(Warning::Lost(loss));
    }
    Ok(Written { change: Change::Configured, before, object })
}

fn wanted(target: &Target<'_>) -> Result<Value> {
    if target.applier.purpose == Purpose::Diff { Ok(unannotated(target.wanted())) } else { annotated(target.wanted()) }
}

/// A manifest that was saved from a cluster has a revision, which a new object may not.
fn creatable(mut wanted: Value) -> Object {
    wanted.field("metadata").unset("resourceVersion");
    wanted.into()
}

impl Object {
    /// With a copy of itself in kubectl's annotation, so that a later apply can remove its fields. It fails if
    /// the metadata has a value of the wrong type.
    pub fn with_last_applied(self) -> Result<Self> {
        check_metadata(&self).map_err(|fault| Error::new(ErrorKind::Invalid, Flaw::InvalidMetadata(fault)))?;
        annotated(self.into()).map(Self::from)
    }
}

pub(super) fn has_room_for_annotation(object: Value) -> bool {
    annotated(object).is_ok_and(|object| annotations_fit(object.at("metadata.annotations")))
}

/// In a patch a null removes a field, so a create leaves it out too.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, without_nulls(it))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        scalar => scalar,
    }
}

fn last_applied(live: &Value) -> Result<Value> {
    match live.at("metadata.annotations")[LAST_APPLIED].text() {
        "" => Ok(Value::Null),
        text => serde_json::from_str(text).map_err(|error| {
            Error::new(ErrorKind::Invalid, format!("the stored annotation {LAST_APPLIED} is not JSON: {error}"))
                .with_hint("remove it and apply again")
        }),
    }
}

/// The object without the annotation, but with a place for it, so that a patch never removes all annotations at once.
fn unannotated(mut object: Value) -> Value {
    let metadata = object.field("metadata");
    metadata.set_default("annotations", json!({}));
    metadata.field("annotations").unset(LAST_APPLIED);
    object
}

/// The object with a copy of itself in the annotation, byte for byte as kubectl writes it.
fn annotated(object: Value) -> Result<Value> {
    let mut object = unannotated(object);
    // kubectl reads the annotations as text to add its own, and so a null among them becomes empty.
    let annotations = object.field("metadata").field("annotations").as_object_mut().into_iter().flatten();
    annotations.filter(|(_, value)| value.is_null()).for_each(|(_, value)| *value = "".into());
    object.sort_all_objects();
    let copy = go_json::to_string(&object)? + "\n";
    object.field("metadata").field("annotations").set(LAST_APPLIED, copy);
    Ok(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_annotation_is_kubectls() {
        let metadata = json!({"namespace": "default", "name": "a"});
        let object = json!({"kind": "ConfigMap", "apiVersion": "v1", "metadata": metadata, "data": {"k": "<é>"}});
        let once = annotated(object).unwrap();
        let expected = r#"{"apiVersion":"v1","data":{"k":"\u003cé\u003e"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"a","namespace":"default"}}"#;
        assert_eq!(once.at("metadata.annotations")[LAST_APPLIED], format!("{expected}\n"));
        assert_eq!(annotated(once.clone()).unwrap(), once);
    }
}
