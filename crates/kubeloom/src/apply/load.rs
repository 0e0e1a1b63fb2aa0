//! What it takes to store the objects that cannot be applied as they are.

use kubeloom_api::json::ValueExt;
use kubeloom_api::token_secret;
use serde_json::Value;

use super::Change;
use super::target::{Target, Written};
use crate::Result;

/// Creates an object that has no name, which the server makes up or does without.
pub(super) async fn create(target: &Target<'_>) -> Result<Written> {
    let object = target.send(target.resources.create(&target.wanted().into())).await?;
    Ok(Written { change: Change::Created, before: None, object })
}

/// Removes what ties a saved copy to the object that it was saved from.
pub(super) fn forget_origin(object: &mut Value) {
    for field in ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"] {
        object.field("metadata").unset(field);
    }
    // Its claim gets a new uid too.
    if object["kind"] == "PersistentVolume"
        && let Some(claim) = object.pointer_mut("/spec/claimRef")
    {
        claim.unset("uid");
        claim.unset("resourceVersion");
    }
    // So does its account, and then only a new token is good.
    if object["type"] == token_secret::TYPE
        && let Some(annotations) = object.pointer_mut("/metadata/annotations")
        && annotations.unset(token_secret::ACCOUNT_UID).is_some()
        && let Some(data) = object.get_mut("data")
    {
        data.unset("token");
    }
}
