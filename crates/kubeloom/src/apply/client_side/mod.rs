//! Client-side apply of one object: an annotation remembers the last manifest, so that the next can remove from it.

mod annotation;
mod overwrite;
mod recreate;

use kubeloom_api::json::{ValueExt, without_nulls};
use kubeloom_api::patch::ThreeWay;
use serde_json::Value;

use super::target::{Failure, Target, Written};
use super::{Change, Mode, Purpose, Warning, loss, server_side};
use crate::{Error, ErrorKind, Object, Patch, Result};
pub(super) use annotation::has_room_for_annotation;
use annotation::{annotated, unannotated};
pub(super) use recreate::{calls_for_recreation, recreate};

/// kubectl's own name, whose fields a later server-side apply knows to take over.
pub(super) const MANAGER: &str = "kubectl-client-side-apply";

pub(super) async fn apply(target: &Target<'_>) -> Result<Written, Failure> {
    let is_diff = target.applier.purpose == Purpose::Diff;
    let wanted = wanted(target)?;
    let Some(live) = target.handle.get().await? else {
        // In a patch a null removes a field, so a create leaves it out too.
        let object = target.send(target.resources.create(&creatable(without_nulls(wanted)))).await?;
        return Ok(Written { change: Change::Created, before: None, object });
    };
    let last = live.last_applied()?.map_or(Value::Null, Value::from);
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
    if !target.applier.overwrites {
        overwrite::refuse(&body, &last, &live, ty.is_some())?;
    }
    // A saved manifest is compared to learn what has changed since. But a recreation that it would cause must show.
    if is_diff
        && target.applier.recreation.is_none()
        && let Some(metadata) = body.get_mut("metadata")
    {
        metadata.unset("resourceVersion");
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
