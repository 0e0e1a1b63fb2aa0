//! Finding the parameters that a binding names.

use std::sync::Arc;

use kubeloom_api::go::spell_kind;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_store::{Key, Selector};

use super::configuration::{NotFoundAction, ParamRef, Policy};
use crate::admission::Attributes;
use crate::catalog::Resource;

/// The resource that serves a `paramKind`.
pub fn resolve(kind: &Value, attributes: &Attributes<'_>) -> Option<Arc<Resource>> {
    attributes.pipeline.catalog().of_kind(kind["apiVersion"].text(), kind["kind"].text()).cloned()
}

/// The resource of the parameters of `policy`, if it takes any.
pub fn resource_of(policy: &Policy, attributes: &Attributes<'_>) -> Result<Option<Arc<Resource>>, String> {
    let Some(kind) = policy.spec.source.get("paramKind") else { return Ok(None) };
    let unknown = || format!("failed to find resource referenced by paramKind: '{}'", spell_kind(kind));
    resolve(kind, attributes).ok_or_else(unknown).map(Some)
}

/// The objects of `resource` that `reference` names, for a call in `namespace`.
pub async fn collect(
    resource: &Resource,
    reference: &ParamRef,
    namespace: &str,
    attributes: &Attributes<'_>,
) -> Result<Vec<Value>, String> {
    let namespace = match (resource.info.namespaced, reference.namespace.as_deref()) {
        (true, None) if namespace.is_empty() => {
            return Err("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources".into());
        }
        (true, named) => named.unwrap_or(namespace),
        (false, Some(_)) => {
            return Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`".into());
        }
        (false, None) => "",
    };
    let (store, stored_as) = (attributes.store, &resource.stored_as);
    let found = match &reference.name {
        Some(name) => Vec::from_iter(store.get(stored_as, &Key::new(namespace, name))),
        None => store.select(stored_as, &Selector::within(namespace).labelled(reference.selector.clone())),
    };
    if found.is_empty() && reference.parameter_not_found_action == NotFoundAction::Deny {
        return Err("no params found for policy binding with `Deny` parameterNotFoundAction".into());
    }
    let mut params = Vec::new();
    for stored in found {
        let mut object = attributes.pipeline.load(&stored, resource).await.map_err(|status| status.message)?;
        // Upstream's caches of the built-in kinds drop these.
        if resource.custom.is_some() {
            stored.managers.show_in(&mut object);
        }
        params.push(object);
    }
    Ok(params)
}
