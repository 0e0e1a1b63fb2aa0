//! Client-side apply of one object: an annotation remembers the last manifest, so that the next can remove from it.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::annotations_fit;
use kubeloom_api::patch::ThreeWay;
use serde_json::{Value, json};

use super::target::{Target, Written};
use super::{Change, LAST_APPLIED, Mode, Purpose, Warning, loss, server_side};
use crate::{Error, ErrorKind, Object, Patch, Result, go_json};

/// kubectl's own name, whose fields a later server-side apply knows to take over.
pub(super) const MANAGER: &str = "kubectl-client-side-apply";

pub(super) async fn apply(target: &Target<'_>) -> Result<Written> {
    let is_diff = target.applier.purpose == Purpose::Diff;
    let wanted = if is_diff { unannotated(target.wanted()) } else { annotated(target.wanted())? };
    let Some(live) = target.handle.get().await? else {
        let object = target.send(target.resources.create(&without_nulls(wanted).into())).await?;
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
    let (body, patch): (_, fn(Value) -> Patch) = match &ty {
        Some(ty) => (versions.strategic(ty).map_err(|error| Error::new(ErrorKind::Invalid, error))?, Patch::strategic),
        None => (versions.merge(), Patch::merge),
    };
    if body.is_blank() {
        return Ok(Written { change: Change::Unchanged, before: is_diff.then(|| live.clone()), object: live });
    }
    let object = match target.send(target.handle.patch(patch(body))).await {
        Err(error) if target.applier.recreates && error.kind() == ErrorKind::Invalid => {
            return recreate(target, live, without_nulls(wanted).into()).await;
        }
        outcome => outcome?,
    };
    for loss in ty.iter().flat_map(|ty| loss::find(versions, &object, ty)) {
        target.warnings.add(Warning::Lost(loss));
    }
    Ok(Written { change: Change::Configured, before: is_diff.then_some(live), object })
}

async fn recreate(target: &Target<'_>, live: Object, wanted: Object) -> Result<Written> {
    // The server validates before it looks whether the name is taken.
    match target.send(target.resources.create(&wanted).dry_run()).await {
        Err(error) if !error.is_already_exists() => return Err(error),
        _ if target.applier.purpose != Purpose::Store => {
            return Ok(Written { change: Change::Configured, before: None, object: wanted });
        }
        _ => target.handle.delete().if_uid(live.at("metadata.uid").text()).if_exists().wait().await?,
    }
    let object = target.send(target.resources.create(&wanted)).await?;
    Ok(Written { change: Change::Configured, before: None, object })
}

impl Object {
    /// With a copy of itself in kubectl's annotation, so that a later apply can remove its fields.
    pub fn with_last_applied(self) -> Result<Self> {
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
    object.sort_all_objects();
    let copy = go_json::to_string(&object)? + "\n";
    // Annotations that are not a map are left for the server to refuse.
    if let Value::Object(annotations) = object.field("metadata").field("annotations") {
        annotations.insert(LAST_APPLIED.to_owned(), copy.into());
    }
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
