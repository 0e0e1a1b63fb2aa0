//! The update verb, on which patches and subresources are built.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::{FieldError, Problem, Qualified, Status};
use kubeloom_api::value::Value;
use kubeloom_store::{Key, Object, Raced, Record};

use super::attempt::{Attempt, Existing};
use super::limits::check_size;
use super::{Call, Draft};
use crate::admission::Operation;

/// A change that has a say in who owns the fields.
#[async_trait]
pub trait Revision: Sync {
    /// Makes the next version of an object from the one that is there, and its field managers.
    async fn draft(&self, old: &Value, managers: &Managers) -> Result<Draft, Status>;
}

#[async_trait]
impl<F: Fn(&Value) -> Result<Value, Status> + Sync> Revision for F {
    async fn draft(&self, old: &Value, _: &Managers) -> Result<Draft, Status> {
        self(old).map(Draft::from)
    }
}

impl Call<'_> {
    /// Replaces the object `name` with the decoded one that `change` makes of it. If another write comes
    /// between, `change` is asked again.
    pub async fn update(
        &self,
        name: &str,
        change: impl Fn(&Value) -> Result<Value, Status> + Sync,
    ) -> Result<Arc<Object>, Status> {
        self.revise(name, &change).await
    }

    /// Changes this version of `object`, which is a conflict if that is no longer current.
    pub async fn edit(&self, object: &Record, change: &(dyn Fn(&mut Value) + Sync)) -> Result<Arc<Object>, Status> {
        let edited = |old: &Value| {
            if old["metadata"]["resourceVersion"].text().parse() != Ok(object.revision) {
                return Err(stale(self.resource.qualified(), object.name()));
            }
            let mut new = old.clone();
            change(&mut new);
            self.decode_after(old, &mut new, &self.resource.ty, &[]).map_err(Status::bad_request)?;
            Ok(new)
        };
        self.update(object.name(), edited).await
    }

    /// As [`Self::update`], for a verb that has a say in who owns the fields.
    pub async fn revise(&self, name: &str, change: &dyn Revision) -> Result<Arc<Object>, Status> {
        loop {
            let stored = self.get(name)?;
            let old = self.load(&stored).await?;
            let before = self.current_managers(&stored);
            let attempt = self.attempt(Operation::Update, name, Some(Existing { stored: &stored, value: &old }));
            let draft = change.draft(&old, &before).await?;
            let (new, managers) = self.successor(&attempt, &stored, &old, &before, draft).await?;
            if let Ok(object) = self.commit(&stored, &old, &new, managers).await? {
                attempt.finish().await;
                return Ok(object);
            }
        }
    }

    /// Takes `draft` through the stages, as the next version of `old`.
    async fn successor(
        &self,
        attempt: &Attempt<'_>,
        stored: &Object,
        old: &Value,
        before: &Managers,
        draft: Draft,
    ) -> Result<(Value, Managers), Status> {
        let Draft { object: mut new, managers, is_new_generation } = draft;
        let strategy = &self.resource.strategy;
        self.place(&mut new)?;
        self.check_identity(stored, &new["metadata"])?;
        // An apply that changes nothing does not bring in the defaults of its version, nor does a binding need any.
        if self.subresource != "binding" && (managers.is_none() || new != *old) {
            strategy.set_defaults_after(old, &mut new);
        }
        let mut managers = match managers {
            Some(settled) => settled,
            None => self.track_update(before, old, &mut new).await?,
        };
        self.forget_unconvertible(&mut managers);
        self.drop_empty_lists(&mut new, old)?;
        let mut managers = attempt.mutate(&mut new, managers).await?;

        let (metadata, earlier) = (new.field("metadata"), &old["metadata"]);
        for field in ["uid", "resourceVersion", "creationTimestamp", "generation", "selfLink"] {
            metadata.copy_field(field, earlier);
        }
        if stored.deleting.is_some() {
            metadata.copy_field("deletionTimestamp", earlier);
            if let Some(seconds) = earlier["deletionGracePeriodSeconds"].as_i64() {
                metadata.set_default("deletionGracePeriodSeconds", seconds);
            }
        }
        // A write that defaults and admission undo is no write, whatever it did to its manager's time.
        if managers.is_same_but_for_times(&stored.managers) && new == *old {
            managers.clone_from(&stored.managers);
        }
        self.keep_status_apart(old, &mut new);
        attempt.prepare(&mut new)?;
        if self.subresource != "status" && strategy.traits().generation {
            let write = attempt.write();
            let is_new_generation = is_new_generation || attempt.is_new_generation.load(Ordering::Relaxed);
            if is_new_generation { write.raise_generation(&mut new) } else { write.count_generation(&mut new) }
        }
        attempt.validate(&new)?;
        attempt.check(&new).await?;
        Ok((new, managers))
    }

    /// Stores `new` in place of `stored`, or removes that if nothing holds it any longer.
    async fn commit(
        &self,
        stored: &Arc<Object>,
        old: &Value,
        new: &Value,
        managers: Managers,
    ) -> Result<Result<Arc<Object>, Raced>, Status> {
        let is_unchanged = managers == stored.managers && new == old;
        if is_unchanged && (self.resource.custom.is_none() || self.resource.is_stored_form(stored)) {
            return Ok(Ok(Arc::clone(stored)));
        }
        let frozen = self.freeze(new, managers).await?;
        // Writing a custom object back as it was read is how it is migrated to a new storage version or schema.
        if is_unchanged && frozen.repeats(stored) {
            return Ok(Ok(Arc::clone(stored)));
        }
        check_size(&frozen, Some(stored))?;
        Ok(if self.dry_run {
            Ok(Arc::new(frozen.into()))
        } else if stored.deleting.is_some() && !self.is_held(new) {
            let removed = self.registry.store.remove(stored, self.author());
            if removed.is_ok() {
                self.after_removal(stored).await;
            }
            removed.map(|()| Arc::new(frozen.into()))
        } else {
            self.registry.store.put(Some(stored), frozen, self.author())
        })
    }

    /// Refuses `metadata` if it has another uid than the `stored` one, which is empty for an object that is gone.
    pub(crate) fn check_uid(&self, name: &str, stored: &str, metadata: &Value) -> Result<(), Status> {
        let (resource, uid) = (self.resource.qualified(), metadata["uid"].text());
        if uid.is_empty() || uid == stored {
            return Ok(());
        }
        let why = format!(
            "StorageError: invalid object, Code: 4, Key: /registry/{}/{}, ResourceVersion: 0, AdditionalErrorMsg: \
             Precondition failed: UID in precondition: {uid}, UID in object meta: {stored}",
            resource.name,
            Key::new(self.namespace, name)
        );
        Err(Status::conflict(resource, name, why))
    }

    /// Refuses a write that was meant for another object, or for another version of this one.
    fn check_identity(&self, stored: &Object, metadata: &Value) -> Result<(), Status> {
        let (resource, name) = (self.resource.qualified(), stored.name());
        self.check_name(name, metadata)?;
        self.check_uid(name, &stored.uid, metadata)?;
        let invalid = |value: String, detail: &str| {
            let error = FieldError::new("metadata.resourceVersion", Problem::Invalid(value), detail);
            Status::invalid(resource, name, &[error])
        };
        match metadata["resourceVersion"].text() {
            "" | "0" if self.resource.strategy.traits().unconditional_update => Ok(()),
            "" | "0" => Err(invalid("0".into(), "must be specified for an update")),
            version => match version.parse::<u64>() {
                Ok(revision) if revision == stored.revision => Ok(()),
                Ok(_) => Err(stale(resource, name)),
                Err(_) => Err(invalid(format!("{version:?}"), "must be a revision that the server gave")),
            },
        }
    }

    /// Refuses a body that names another object than the URL does.
    pub fn check_name(&self, name: &str, metadata: &Value) -> Result<(), Status> {
        match metadata["name"].text() {
            own if own == name => Ok(()),
            "" => Err(Status::bad_request(format!(
                "the name of the object ({name} based on URL) was undeterminable: name must be provided"
            ))),
            own => Err(Status::bad_request(format!(
                "the name of the object ({own}) does not match the name on the URL ({name})"
            ))),
        }
    }

    /// Where a kind has the `status` subresource, that writes only status and a built-in kind's metadata, and no
    /// other write changes status.
    fn keep_status_apart(&self, old: &Value, new: &mut Value) {
        match self.subresource {
            "status" => {
                let is_fixed = |key: &str| key != "status" && (key != "metadata" || self.resource.custom.is_some());
                if let Some(fields) = new.as_object_mut() {
                    fields.retain(|key, _| !is_fixed(key) || old.get(key).is_some());
                }
                for (key, value) in old.entries().filter(|(key, _)| is_fixed(key)) {
                    if new[key] != *value {
                        new.set(key, value.clone());
                    }
                }
            }
            // These two record their outcome in the status.
            "binding" | "approval" => {}
            _ if self.resource.subresource("status").is_some() => new.copy_field("status", old),
            _ => {}
        }
    }
}

/// The answer to a write that was based on an earlier version.
pub(super) fn stale(resource: Qualified<'_>, name: &str) -> Status {
    let why = "the object has been modified; please apply your changes to the latest version and try again";
    Status::conflict(resource, name, why)
}
