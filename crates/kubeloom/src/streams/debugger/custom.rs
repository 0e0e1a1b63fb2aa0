//! The part of a container that a user adds to a profile.

use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::pod_with;
use crate::generate::normalize;
use crate::{Error, ErrorKind, Object, Patch, Result};

/// The fields that `custom` sets, among which no zero value counts, and the paths of those that are unknown.
pub(super) fn read(custom: &Value) -> Result<(Value, Vec<String>)> {
    let mut custom = if custom.is_null() { json!({}) } else { custom.clone() };
    // kubectl reads YAML's `value: 1` as the text that the field needs.
    let variables = custom.get_mut("env").map_or(&mut [][..], ValueExt::items_mut);
    for value in
        variables.iter_mut().filter_map(|it| it.get_mut("value")).filter(|it| it.is_number() || it.is_boolean())
    {
        *value = go::text(value).into();
    }
    let mut pod = in_a_pod(custom);
    let unknown = normalize(&mut pod).map_err(|cause| refused(format!("is no container: {}", cause.message())))?;
    let fields = out_of(pod.into());
    let is_set = |field: &&str| !fields[field].is_blank() || fields[field].is_object();
    match ["name", "image", "command", "lifecycle", "volumeDevices"].into_iter().find(is_set) {
        Some(field) => Err(refused(format!("may not set {field}"))),
        None => Ok((fields, unknown.iter().map(|path| path.replacen("spec.containers[0].", "", 1)).collect())),
    }
}

/// Lists such as `env` are merged by their keys.
pub(super) fn merge(container: Value, custom: &Value) -> Result<Value> {
    let (mut fields, _) = read(custom)?;
    fields.copy_field("name", &container);
    Patch::strategic(in_a_pod(fields).into()).applied_to(in_a_pod(container).into()).map(out_of)
}

fn in_a_pod(container: Value) -> Object {
    pod_with(json!({}), json!({"containers": [container]}))
}

fn out_of(mut pod: Value) -> Value {
    pod.pointer_mut("/spec/containers/0").map(Value::take).unwrap_or_default()
}

fn refused(why: String) -> Error {
    Error::new(ErrorKind::Invalid, format!("the custom profile {why}"))
}
