//! The annotation in which an object keeps the manifest that was last applied.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::annotations_fit;
use serde_json::{Value, json};

use crate::apply::LAST_APPLIED;
use crate::manifests::{Flaw, check_metadata};
use crate::{Error, ErrorKind, Object, Patch, Result, go_json};

impl Object {
    /// The manifest that client-side apply last recorded in it.
    pub fn last_applied(&self) -> Result<Option<Self>> {
        let Some(text) = self.at("metadata.annotations")[LAST_APPLIED].as_str().filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        serde_json::from_str::<Value>(text).map(|last| Some(last.into())).map_err(|error| {
            Error::new(ErrorKind::Invalid, format!("the stored annotation {LAST_APPLIED} is not JSON: {error}"))
                .with_hint("remove it and apply again")
        })
    }

    /// With a copy of itself in kubectl's annotation, so that a later apply can remove its fields. It fails if
    /// the metadata has a value of the wrong type.
    pub fn with_last_applied(self) -> Result<Self> {
        check_metadata(&self).map_err(|fault| Error::new(ErrorKind::Invalid, Flaw::InvalidMetadata(fault)))?;
        annotated(self.into()).map(Self::from)
    }
}

impl Patch {
    /// Records `manifest` as the one that was last applied, and changes nothing else. The next client-side apply
    /// removes the fields that it has and the new manifest lacks.
    pub fn last_applied(manifest: &Value) -> Result<Self> {
        Ok(Self::merge(json!({"metadata": {"annotations": {LAST_APPLIED: copy_of(manifest.clone())?}}})))
    }
}

pub(in crate::apply) fn has_room_for_annotation(object: Value) -> bool {
    annotated(object).is_ok_and(|object| annotations_fit(object.at("metadata.annotations")))
}

/// The object without the annotation, but with a place for it, so that a patch never removes all annotations at once.
pub(super) fn unannotated(mut object: Value) -> Value {
    let metadata = object.field("metadata");
    metadata.set_default("annotations", json!({}));
    metadata.field("annotations").unset(LAST_APPLIED);
    object
}

/// The object with a copy of itself in the annotation, byte for byte as kubectl writes it.
pub(super) fn annotated(object: Value) -> Result<Value> {
    let mut object = unannotated(object);
    // kubectl reads the annotations as text to add its own, and so a null among them becomes empty.
    let annotations = object.field("metadata").field("annotations").as_object_mut().into_iter().flatten();
    annotations.filter(|(_, value)| value.is_null()).for_each(|(_, value)| *value = "".into());
    object.sort_all_objects();
    let copy = copy_of(object.clone())?;
    object.field("metadata").field("annotations").set(LAST_APPLIED, copy);
    Ok(object)
}

fn copy_of(mut manifest: Value) -> Result<String> {
    manifest.sort_all_objects();
    Ok(go_json::to_string(&manifest)? + "\n")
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
