//! The delete verb: preconditions, grace periods and finalizers.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Status};
use serde::Deserialize;
use serde_json::Value;

use super::{Call, Write};
use crate::admission;
use crate::clock::{after, stamp};
use crate::store::{Object, Raced};

/// Keeps an owner until the garbage collector has released its dependents.
pub const ORPHAN_FINALIZER: &str = "orphan";
/// Keeps an owner until the garbage collector has deleted its dependents.
pub const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

/// What a delete does to the objects that the deleted one owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Propagation {
    Background,
    Foreground,
    Orphan,
}

#[derive(Clone, Debug, Default)]
pub struct DeleteOptions {
    pub propagation: Option<Propagation>,
    pub grace_period: Option<i64>,
    pub preconditions: Preconditions,
}

/// What must be true of an object for a delete to go on.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preconditions {
    pub uid: Option<String>,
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
    pub fn delete(&self, name: &str, options: &DeleteOptions) -> Result<Deleted, Status> {
        loop {
            let stored = self.get(name)?;
            // Upstream's delete encodes the object too, to compare it with what is stored.
            self.resource.custom.iter().try_for_each(|custom| custom.check_storable())?;
            let old = self.resource.load(&stored);
            let write = self.begin(Some(&old));
            self.check_preconditions(&stored, &options.preconditions)?;
            admission::check_delete(&old, &write)?;
            if let Some(why) = self.resource.rules.objection_to_deletion(&old) {
                return Err(Status::forbidden(self.resource.qualified(), name, why));
            }
            if stored.deleting.is_some() && self.resource.rules.outlives_deletion(&old) {
                return Ok(Deleted::Pending(stored));
            }

            let mut marked = old.clone();
            mark(&mut marked, &stored, options, &write);
            let outcome = if !self.is_held(&marked) {
                self.remove(&stored, &marked)?.map(Deleted::Gone)
            } else if marked == old {
                Ok(Deleted::Pending(stored))
            } else {
                self.store_marked(&stored, &marked)?.map(Deleted::Pending)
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
            || self.resource.rules.outlives_deletion(object)
    }

    fn store_marked(&self, stored: &Arc<Object>, marked: &Value) -> Result<Result<Arc<Object>, Raced>, Status> {
        let frozen = self.resource.freeze(marked)?.managed_by(stored.managers.clone());
        Ok(if self.dry_run { Ok(Arc::new(frozen)) } else { self.registry.store.put(Some(stored), frozen) })
    }

    fn remove(&self, stored: &Arc<Object>, marked: &Value) -> Result<Result<Arc<Object>, Raced>, Status> {
        // Watchers of a kind with a grace period see the mark before the removal, even when the period is 0.
        Ok(match self.resource.rules.grace_period(marked, Some(0)) {
            Some(_) if self.dry_run => self.store_marked(stored, marked)?,
            Some(_) => self.store_marked(stored, marked)?.inspect(|last| self.remove_marked(last)),
            None if self.dry_run => Ok(Arc::clone(stored)),
            None => self.registry.store.remove(stored).map(|_| Arc::clone(stored)),
        })
    }

    /// A node that sees the mark may change or remove the object first. Nothing can hold it any more, so the delete
    /// has succeeded either way.
    fn remove_marked(&self, marked: &Object) {
        while let Some(current) = self.get(marked.name()).ok().filter(|current| current.uid == marked.uid)
            && self.registry.store.remove(&current).is_err()
        {}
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
fn mark(object: &mut Value, stored: &Object, options: &DeleteOptions, write: &Write<'_>) {
    let rules = &write.resource.rules;
    // A negative period stands for the shortest that is not immediate.
    let requested = options.grace_period.map(|seconds| if seconds < 0 { 1 } else { seconds });
    let earlier = object["metadata"]["deletionGracePeriodSeconds"].int();
    let (began, grace) = match stored.deleting {
        None => (write.now, rules.grace_period(object, requested).unwrap_or(0)),
        // A later delete can only shorten the period.
        Some(deadline) => (after(deadline, -earlier), requested.unwrap_or(earlier).min(earlier)),
    };
    if stored.deleting.is_none() {
        rules.begin_deletion(object, write.now);
    }
    let has_period = !rules.outlives_deletion(object);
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
        None => [ORPHAN_FINALIZER, FOREGROUND_FINALIZER].into_iter().find(|name| stored.has_finalizer(name)).or((rules
            .traits()
            .propagation
            == Propagation::Orphan)
            .then_some(ORPHAN_FINALIZER)),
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
