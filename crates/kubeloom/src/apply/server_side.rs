//! Server-side apply of one object, and the move to it from client-side apply.
//!
//! The server removes a field only when its last owner leaves it out. Client-side apply never will, so its fields are
//! handed to the applying manager, and the manifest is applied once more.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::target::{Failure, Target, Trace, Written};
use super::{Change, LAST_APPLIED, Mode, Purpose, Warning};
use crate::request::retry_on_conflict;
use crate::{Error, Object, Patch, Result};

/// kubectl's own name. For it alone the server keeps the annotation current, and waives conflicts with what that holds.
pub(super) const MANAGER: &str = "kubectl";
/// Owns the annotation after the move, so that it survives and client-side apply can be used again.
const ANNOTATION_KEEPER: &str = "kubectl-last-applied";

pub(super) async fn apply(target: &Target<'_>) -> Result<Written, Failure> {
    let before = if target.applier.looks_back() { target.handle.get().await? } else { None };
    let mut intent = target.wanted();
    // The server would copy the revision into the annotation, where it breaks the next client-side apply.
    if let Some(live) = before.as_ref().filter(|live| !keeps_annotation(target, live)) {
        target.pin(&mut intent, live);
    }
    let written = Written { change: Change::ServerSideApplied, before, object: send(target, &intent).await? };
    if target.applier.purpose != Purpose::Store || !owners(&written.object).iter().any(is_client_side) {
        return Ok(written);
    }
    match take_over(target, written.object.clone()).await {
        Ok(taken) => match send(target, &target.wanted()).await {
            Ok(object) => Ok(Written { object, ..written }),
            Err(error) => {
                let stored = target.record(Written { object: taken, ..written });
                Err(Failure { error, trace: Some(Trace::Stored(stored.into())) })
            }
        },
        Err(error) => {
            target.warnings.add(Warning::NotTakenOver(error.message().to_owned()));
            Ok(written)
        }
    }
}

async fn send(target: &Target<'_>, intent: &Value) -> Result<Object> {
    let write = target.handle.apply(intent);
    let outcome =
        target.send(if target.applier.mode == Mode::ServerSide { write } else { write.force_conflicts() }).await;
    outcome.map_err(|error| match is_about_fields(&error) {
        true => error.with_hint("leave these fields out, give them the values that they have, or force the conflicts"),
        false => error,
    })
}

/// Whether it is a conflict with other field managers, and not with a newer revision.
pub(super) fn is_about_fields(error: &Error) -> bool {
    error.is_conflict() && error.status().is_some_and(|status| !status.causes().is_empty())
}

fn keeps_annotation(target: &Target<'_>, live: &Value) -> bool {
    target.manager() == MANAGER && live.at("metadata.annotations").get(LAST_APPLIED).is_some()
}

async fn take_over(target: &Target<'_>, mut object: Object) -> Result<Object> {
    let is_kept = owners(&object).iter().any(|owner| owner["operation"] == "Apply" && owns_annotation(owner));
    // The server drops the annotation of an object that has outgrown it.
    let annotation = object.at("metadata.annotations").get(LAST_APPLIED);
    if let Some(annotation) = annotation.filter(|_| target.manager() == MANAGER && !is_kept) {
        let intent = json!({"metadata": {"annotations": {LAST_APPLIED: annotation}}});
        object = target.handle.apply(&intent).field_manager(ANNOTATION_KEEPER).await?;
    }
    let mut first = Some(object);
    retry_on_conflict(|| rewrite_owners(target, first.take())).await
}

/// Reads the object unless it is `known`.
async fn rewrite_owners(target: &Target<'_>, known: Option<Object>) -> Result<Object> {
    let object = match known {
        Some(object) => object,
        None => target.handle.require().await?,
    };
    let owners = handed_over(owners(&object), target.manager());
    let operations = json!([
        {"op": "replace", "path": "/metadata/managedFields", "value": owners},
        // Unlike a failed `test`, a stale revision gives a conflict.
        {"op": "replace", "path": "/metadata/resourceVersion", "value": object.at("metadata.resourceVersion")},
    ]);
    target.send(target.handle.patch(Patch::json(operations))).await
}

/// The entries of `managedFields`, with client-side apply's merged into the one of `manager`.
fn handed_over(owners: &[Value], manager: &str) -> Vec<Value> {
    let (former, mut owners): (Vec<_>, Vec<_>) = owners.iter().cloned().partition(is_client_side);
    for mut entry in former {
        match owners.iter_mut().find(|owner| is_applier(owner, manager)) {
            Some(heir) if heir["apiVersion"] == entry["apiVersion"] => {
                unite(heir.field("fieldsV1"), &entry["fieldsV1"])
            }
            // The paths of another version may mean other fields.
            Some(_) => {}
            None => {
                entry.set("manager", manager);
                entry.set("operation", "Apply");
                owners.push(entry);
            }
        }
    }
    owners
}

/// Adds one set of fields to another. A member is written `{}`, or with the key `.` if it has members beneath it.
fn unite(fields: &mut Value, more: &Value) {
    for (name, theirs) in more.entries() {
        match fields.get_mut(name) {
            None => fields.set(name, theirs.clone()),
            Some(ours) => {
                if ours.is_blank() != theirs.is_blank() {
                    ours.set(".", json!({}));
                }
                unite(ours, theirs);
            }
        }
    }
}

pub(super) fn owners(object: &Value) -> &[Value] {
    object.at("metadata.managedFields").items()
}

/// Whether `target` has written `live` by server-side apply before.
pub(super) fn has_applied(target: &Target<'_>, live: &Value) -> bool {
    owners(live).iter().any(|owner| is_applier(owner, target.manager()))
}

pub(super) fn is_applier(owner: &Value, manager: &str) -> bool {
    owner["manager"] == manager && owner["operation"] == "Apply" && owner["subresource"].is_blank()
}

/// Client-side apply may have used any manager's name, so it is known by the annotation.
fn is_client_side(owner: &Value) -> bool {
    owner["operation"] == "Update" && owner["subresource"].is_blank() && owns_annotation(owner)
}

fn owns_annotation(owner: &Value) -> bool {
    owner.at("fieldsV1.f:metadata.f:annotations").get(format!("f:{LAST_APPLIED}")).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_keeps_members_that_gain_members() {
        let mut fields = json!({"f:a": {}, "f:b": {"f:x": {}}, "f:c": {}});
        unite(&mut fields, &json!({"f:a": {"f:x": {}}, "f:b": {}, "f:c": {}, "f:d": {}}));
        let both = json!({".": {}, "f:x": {}});
        assert_eq!(fields, json!({"f:a": both, "f:b": both, "f:c": {}, "f:d": {}}));
    }
}
