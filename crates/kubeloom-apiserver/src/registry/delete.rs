//! The delete verb: preconditions, grace periods and finalizers.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::{after, stamp};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{ENDPOINTS, SERVICES};
use kubeloom_kinds::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation, Strategy};
use kubeloom_store::{Object, Raced};
use serde::{Deserialize, Serialize};

use super::Call;
use super::attempt::Existing;
use crate::admission::Operation;

/// How to delete.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DeleteOptions {
    /// What becomes of its dependents, if not what its kind or its finalizers say.
    #[serde(rename = "propagationPolicy")]
    pub propagation: Option<Propagation>,
    /// In seconds.
    #[serde(rename = "gracePeriodSeconds")]
    pub grace_period: Option<i64>,
    /// Which object it has to be.
    #[serde(skip_serializing_if = "Preconditions::is_empty")]
    pub preconditions: Preconditions,
}

/// What must be true of an object for a delete to go on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preconditions {
    /// Its `uid`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// Its `resourceVersion`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
}

impl Preconditions {
    fn is_empty(&self) -> bool {
        self.uid.is_none() && self.resource_version.is_none()
    }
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
        self.delete_at(name, name, options).await
    }

    /// Deletes one object of a collection.
    pub async fn delete_member(&self, name: &str, options: &DeleteOptions) -> Result<Deleted, Status> {
        self.delete_at("", name, options).await
    }

    async fn delete_at(&self, name_in_url: &str, name: &str, options: &DeleteOptions) -> Result<Deleted, Status> {
        let mut doomed = None;
        loop {
            let stored = self.get(name)?;
            let old = self.load(&stored).await?;
            // Upstream's delete encodes the object too, so it fails where a conversion to the stored version does.
            if self.resource.converted_versions().is_some() {
                self.freeze(&old, stored.managers.clone()).await?;
            }
            let existing = Existing { stored: &stored, value: &old };
            self.check_preconditions(&stored, &options.preconditions)?;
            let grace_period = match old["metadata"]["deletionGracePeriodSeconds"].as_i64() {
                // Only a shorter period is news to an object that is within its own, and admission hears of no other.
                Some(earlier @ 1..) if requested_period(options).is_none_or(|seconds| seconds >= earlier) => {
                    return Ok(Deleted::Pending(stored));
                }
                Some(_) => options.grace_period,
                None => self.resource.strategy.grace_period(&old, requested_period(options)).or(options.grace_period),
            };
            let seen = DeleteOptions { grace_period, ..options.clone() };
            let attempt = self.attempt(Operation::Delete, name_in_url, Some(existing)).deleting(&seen);
            attempt.admit(&mut Value::Null).await?;
            let now = attempt.now;
            drop(attempt);
            if let Some(why) = self.resource.strategy.objection_to_deletion(&old) {
                return Err(Status::forbidden(self.resource.qualified(), name, why));
            }
            if stored.deleting.is_some() && self.resource.strategy.outlives_deletion(&old) {
                return Ok(Deleted::Pending(stored));
            }

            let mut marked = old.clone();
            mark(&mut marked, &stored, options, &*self.resource.strategy, now);
            let outcome = if doomed.as_ref() == Some(&stored.uid) || !self.is_held(&marked) {
                // Upstream looks for finalizers once, before admission, unless the kind has a grace period. So one that
                // a webhook adds meanwhile saves nothing.
                doomed = self.resource.strategy.grace_period(&marked, Some(0)).is_none().then(|| stored.uid.clone());
                self.remove(&stored, &marked).await?.map(Deleted::Gone)
            } else if marked == old {
                Ok(Deleted::Pending(stored))
            } else {
                self.keep(&stored, &marked).await?.map(Deleted::Pending)
            };
            match outcome {
                Ok(Deleted::Gone(gone)) => {
                    self.after_removal(&gone).await;
                    return Ok(Deleted::Gone(gone));
                }
                Ok(pending) => return Ok(pending),
                Err(Raced) => continue,
            }
        }
    }

    /// A Service's Endpoints have no owner. As upstream, the API server itself deletes them, and asks nobody.
    pub(super) async fn after_removal(&self, gone: &Object) {
        if *gone.resource == *SERVICES
            && !self.dry_run
            && let Some(endpoints) = self.registry.catalog().stored_as(ENDPOINTS)
        {
            let call = self.admitted_step(endpoints, "");
            // The Service is gone whatever comes of this, and most often there are none.
            drop(call.delete_boxed(gone.name()).await);
        }
    }

    fn delete_boxed<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Deleted, Status>> {
        Box::pin(async move { self.delete(name, &DeleteOptions::default()).await })
    }

    /// Whether an object that is marked for deletion has to stay.
    pub(super) fn is_held(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        !metadata["finalizers"].is_blank()
            || metadata["deletionGracePeriodSeconds"].int() > 0
            || self.resource.strategy.outlives_deletion(object)
    }

    /// Stores the mark, for an object that has to stay.
    async fn keep(&self, stored: &Arc<Object>, marked: &Value) -> Result<Result<Arc<Object>, Raced>, Status> {
        let frozen = self.freeze(marked, stored.managers.clone()).await?;
        Ok(if self.dry_run {
            Ok(Arc::new(frozen.into()))
        } else {
            self.registry.store.put(Some(stored), frozen, self.author())
        })
    }

    async fn remove(&self, stored: &Arc<Object>, marked: &Value) -> Result<Result<Arc<Object>, Raced>, Status> {
        let store = &self.registry.store;
        // Watchers of a kind with a grace period see the mark before the removal, even when the period is 0.
        Ok(match self.resource.strategy.grace_period(marked, Some(0)) {
            Some(_) if self.dry_run => self.keep(stored, marked).await?,
            Some(_) => store.remove_as(stored, self.freeze(marked, stored.managers.clone()).await?, self.author()),
            None if self.dry_run => Ok(Arc::clone(stored)),
            None => store.remove(stored, self.author()).map(|()| Arc::clone(stored)),
        })
    }

    fn check_preconditions(&self, stored: &Object, preconditions: &Preconditions) -> Result<(), Status> {
        let failed = |field: &str, wanted: &str, found: &str, hint: &str| {
            let why = format!(
                "the {field} in the precondition ({wanted}) does not match the {field} in record ({found}). \
                 The object might have been {hint}"
            );
            Err(Status::conflict(self.resource.qualified_kind(), stored.name(), why))
        };
        let version = stored.revision.to_string();
        match (&preconditions.uid, &preconditions.resource_version) {
            (Some(uid), _) if *uid != stored.uid => failed("UID", uid, &stored.uid, "deleted and then recreated"),
            (_, Some(wanted)) if *wanted != version => failed("ResourceVersion", wanted, &version, "modified"),
            _ => Ok(()),
        }
    }
}

/// A negative period stands for the shortest that is not immediate.
fn requested_period(options: &DeleteOptions) -> Option<i64> {
    options.grace_period.map(|seconds| if seconds < 0 { 1 } else { seconds })
}

/// Records in `object` that it is to be deleted: by when, and what should become of its dependents.
fn mark(object: &mut Value, stored: &Object, options: &DeleteOptions, strategy: &dyn Strategy, now: Timestamp) {
    let requested = requested_period(options);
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

    if !strategy.traits().heeds_propagation {
        return;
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
