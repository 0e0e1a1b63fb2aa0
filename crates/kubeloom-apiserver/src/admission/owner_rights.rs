//! To give an object an owner is to have it deleted one day, and to block the owner's deletion is to hold a finalizer on
//! that. So each takes the right to do so outright.

use std::collections::HashSet;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::{Attributes, Plugin};
use crate::auth::{Access, rbac};

pub struct OwnerReferencesPermissionEnforcement;

#[async_trait]
impl Plugin for OwnerReferencesPermissionEnforcement {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.is_write()
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let (new, old) = (owners_of(object), attributes.old.map_or(&[][..], owners_of));
        if new == old {
            return Ok(());
        }
        let forbidden = |why| attributes.forbidden(object, why);
        if attributes.old.is_some() {
            let (info, name) = (&attributes.resource.info, attributes.name);
            let access =
                Access { verb: "delete", group: &info.group, resource: &info.plural, name, ..in_namespace(attributes) };
            require(attributes, &access, "cannot set an ownerRef on a resource you can't delete").map_err(forbidden)?;
        }
        let blocks = |owner: &&Value| owner["blockOwnerDeletion"].flag();
        let blocked: HashSet<_> = old.iter().filter(blocks).map(|owner| &owner["uid"]).collect();
        let is_new = |owner: &&Value| !blocked.contains(&owner["uid"]);
        new.iter().filter(blocks).filter(is_new).try_for_each(|owner| may_block(owner, attributes)).map_err(forbidden)
    }
}

fn may_block(owner: &Value, attributes: &Attributes<'_>) -> Result<(), String> {
    let finalizers = Access { verb: "update", subresource: "finalizers", ..in_namespace(attributes) };
    let of_everything = Access { group: "*", resource: "*", namespace: "", ..finalizers };
    let [api_version, kind, name] = ["apiVersion", "kind", "name"].map(|field| owner[field].text());
    let catalog = attributes.pipeline.catalog();
    let Some(resource) = catalog.of_kind(api_version, kind) else {
        let is_allowed = rbac::decide(attributes.store, attributes.user, &of_everything).is_allowed();
        return is_allowed.then_some(()).ok_or_else(|| {
            format!(
                "cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion {api_version} \
                 Kind {kind}: no matches for kind {kind:?} in version {api_version:?}"
            )
        });
    };
    let namespace = if resource.info.namespaced { attributes.namespace } else { "" };
    let access = Access { group: &resource.info.group, resource: &resource.info.plural, namespace, name, ..finalizers };
    let why = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on";
    require(attributes, &access, why)
}

fn require(attributes: &Attributes<'_>, access: &Access<'_>, why: &str) -> Result<(), String> {
    attributes.needs(access);
    let decision = rbac::decide(attributes.store, attributes.user, access);
    let refusal = || format!("{why}: {}, <nil>", decision.reason(attributes.user).unwrap_or_default());
    decision.is_allowed().then_some(()).ok_or_else(refusal)
}

fn in_namespace<'a>(attributes: &Attributes<'a>) -> Access<'a> {
    Access { namespace: attributes.namespace, subresource: attributes.subresource, ..Access::default() }
}

fn owners_of(object: &Value) -> &[Value] {
    object["metadata"]["ownerReferences"].items()
}
