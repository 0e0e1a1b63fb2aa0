//! The delete verb: preconditions, grace periods and finalizers.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::time::{after, stamp};
use kubeloom_kinds::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation, Strategy};
use kubeloom_store::{Object, Raced};
use serde::Deserialize;
use serde_json::Value;

use super::Call;
use crate::admission::Operation;

/// How to delete.
#[derive(Clone, Debug, Default)]
pub struct DeleteOptions {
    /// What becomes of its dependents, if not what its kind or its finalizers say.
    pub propagation: Option<Propagation>,
    /// In seconds.
    pub grace_period: Option<i64>,
    /// Which object it has to be.
    pub preconditions: Preconditions,
}

/// What must be true of an object for a delete to go on.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preconditions {
    /// Its `uid`.
    pub uid: Option<String>,
    /// Its `resourceVersion`.
    pub resource_version: Option<String>,
}

/// The outcome of a delete.
pub enum Deleted {
    /// The object has left the store; this is how it last was.
    Gone(Arc<Object>),
    /// It is marked, and stays for its grace period or its finalizers.
    Pending(Arc<Object>),
}

impl Call<'_> {
    pub async fn delete(&self, name: &str, options: &DeleteOptions) -> Result<Deleted, Status> {
        loop {
            let stored = self.get(name)?;
            // Upstream's delete encodes the object too, to compare it with what is stored.
            self.resource.custom.iter().try_for_each(|custom| custom.check_storable())?;
            let old = self.resource.load(&stored);
            let attempt = self.attempt(Operation::Delete, name, Some(&old));
            self.check_preconditions(&stored, &options.preconditions)?;
            attempt.admit().await?;
            if let Some(why) = self.resource.strategy.objection_to_deletion(&old) {
                return Err(Status::forbidden(self.resource.qualified(), name, why));
            }
            if stored.deleting.is_some() && self.resource.strategy.outlives_deletion(&old) {
                return Ok(Deleted::Pending(stored));
            }

            let mut marked = old.clone();
            mark(&mut marked, &stored, options, &*self.resource.strategy, attempt.now);
            let outcome = if !self.is_held(&marked) {
                self.remove(&stored, &marked)?.map(Deleted::Gone)
            } else if marked == old {
                Ok(Deleted::Pending(stored))
            } else {
                self.keep(&stored, &marked)?.map(Deleted::Pending)
            };
            match outcome {
                Ok(deleted) => return Ok(deleted),
                Err(Raced) => continue,
            }
        }
    }

    /// Whether an object that is marked for deletion has to stay.
    pub(super) fn is_held(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        !metadata["finalizers"].is_blank()
            || metadata["deletionGracePeriodSeconds"].int() > 0
            || self.resource.strategy.outlives_deletion(object)
    }

    /// Stores the mark, for an object that has to stay.
    fn keep(&self, stored: &Arc<Object>, marked: &Value) -> Result<Result<Arc<Object>, Raced>, Status> {
        let frozen = self.resource.freeze(marked)?.managed_by(stored.managers.clone());
        Ok(if self.dry_run { Ok(Arc::new(frozen.into())) } else { self.registry.store.put(Some(stored), frozen) })
    }

    fn remove(&self, stored: &Arc<Object>, marked: &Value) -> Result<Result<Arc<Object>, Raced>, Status> {
        let store = &self.registry.store;
        // Watchers of a kind with a grace period see the mark before the removal, even when the period is 0.
        Ok(match self.resource.strategy.grace_period(marked, Some(0)) {
            Some(_) if self.dry_run => self.keep(stored, marked)?,
            Some(_) => store.remove_as(stored, self.resource.freeze(marked)?.managed_by(stored.managers.clone())),
            None if self.dry_run => Ok(Arc::clone(stored)),
            None => store.remove(stored).map(|()| Arc::clone(stored)),
        })
    }

    fn check_preconditions(&self, stored: &Object, preconditions: &Preconditions) -> Result<(), Status> {
        let failed = |field: &str, wanted: &str, found: &str, hint: &str| {
            let why = format!(
                "the {field} in the precondition ({wanted}) does not match the {field} in record ({found}). \
                 The object might have been {hint}"
            );
            let kind = Qualified { name: &self.resource.info.kind, group: &self.resource.info.group };
            Err(Status::conflict(kind, stored.name(), why))
        };
        let version = stored.revision.to_string();
        match (&preconditions.uid, &preconditions.resource_version) {
            (Some(uid), _) if *uid != stored.uid => failed("UID", uid, &stored.uid, "deleted and then recreated"),
            (_, Some(wanted)) if *wanted != version => failed("ResourceVersion", wanted, &version, "modified"),
            _ => Ok(()),
        }
    }
}

/// Records in `object` that it is to be deleted: by when, and what should become of its dependents.
fn mark(object: &mut Value, stored: &Object, options: &DeleteOptions, strategy: &dyn Strategy, now: Timestamp) {
    // A negative period stands for the shortest that is not immediate.
    let requested = options.grace_period.map(|seconds| if seconds < 0 { 1 } else { seconds });
    let earlier = object["metadata"]["deletionGracePeriodSeconds"].int();
    let (began, grace) = match stored.deleting {
        None => (now, strategy.grace_period(object, requested).unwrap_or(0)),
        // A later delete can only shorten the period.
        Some(deadline) => (after(deadline, -earlier), requested.unwrap_or(earlier).min(earlier)),
    };
    if stored.deleting.is_none() {
        strategy.begin_deletion(object, now);
    }
    let has_period = !strategy.outlives_deletion(object);
    let metadata = object.field("metadata");
    metadata.set("deletionTimestamp", stamp(after(began, grace)));
    if has_period {
        metadata.set("deletionGracePeriodSeconds", grace);
    }
    if stored.deleting.is_none() && stored.generation > 0 {
        metadata.set("generation", stored.generation.saturating_add(1));
    }

    let wanted = match options.propagation {
        Some(Propagation::Orphan) => Some(ORPHAN_FINALIZER),
        Some(Propagation::Foreground) => Some(FOREGROUND_FINALIZER),
        Some(Propagation::Background) => None,
        None => [ORPHAN_FINALIZER, FOREGROUND_FINALIZER]
            .into_iter()
            .find(|name| stored.has_finalizer(name))
            .or((strategy.traits().propagation == Propagation::Orphan).then_some(ORPHAN_FINALIZER)),
    };
    let is_unwanted = |name: &str| matches!(name, ORPHAN_FINALIZER | FOREGROUND_FINALIZER) && Some(name) != wanted;
    let mut finalizers: Vec<_> = metadata["finalizers"].items().to_vec();
    finalizers.retain(|name| !is_unwanted(name.text()));
    finalizers.extend(wanted.filter(|name| !stored.has_finalizer(name)).map(Value::from));
    if finalizers.is_empty() {
        metadata.unset("finalizers");
    } else {
        metadata.set("finalizers", finalizers);
    }
}
