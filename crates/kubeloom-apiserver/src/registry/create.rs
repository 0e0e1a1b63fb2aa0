//! The create verb.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};
use kubeloom_store::{Object, Raced};

use super::limits::check_size;
use super::{Call, Draft};
use crate::admission::Operation;

/// A generated name fits a DNS label: this much of the prefix, then the suffix.
const MAX_NAME_PREFIX: usize = 58;

/// A new object with its defaults and owners. Copies that differ only in their generated names can share one.
#[derive(Clone)]
pub struct Defaulted {
    object: Value,
    managers: Managers,
}

impl Defaulted {
    /// A copy that is created `now`. `refill` may give its fields other values, as decoding would leave them, but adds,
    /// removes and empties none: so its defaults and owners are the same.
    #[must_use]
    pub fn refilled(&self, now: Timestamp, refill: impl FnOnce(&mut Value)) -> Self {
        let mut copy = self.clone();
        refill(&mut copy.object);
        copy.managers.renew(now);
        copy
    }

    pub(super) fn namespace(&self) -> &str {
        self.object["metadata"]["namespace"].text()
    }
}

impl Call<'_> {
    /// Stores a new object, which has been decoded.
    pub async fn create(&self, draft: impl Into<Draft>) -> Result<Arc<Object>, Status> {
        self.create_from(self.defaulted(draft.into())?).await
    }

    /// The steps of a create that depend on the object alone.
    pub(super) fn defaulted(&self, Draft { mut object, managers, .. }: Draft) -> Result<Defaulted, Status> {
        self.place(&mut object)?;
        for field in ["uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"] {
            object.field("metadata").unset(field);
        }
        self.resource.strategy.set_defaults(&mut object);
        let managers = managers.map_or_else(|| self.track_creation(&mut object), Ok)?;
        self.drop_empty_lists(&mut object, &Value::Null)?;
        Ok(Defaulted { object, managers })
    }

    pub(super) async fn create_from(
        &self,
        Defaulted { mut object, managers }: Defaulted,
    ) -> Result<Arc<Object>, Status> {
        let (resource, strategy) = (self.resource, &self.resource.strategy);
        let attempt = self.attempt(Operation::Create, "", None);
        let managers = attempt.mutate(&mut object, managers).await?;

        let metadata = object.field("metadata");
        // Upstream's storage makes this check, so a dry run passes it, and so does a version that is not a number.
        let is_revision = |version: Value| version.text().parse::<u64>().is_ok_and(|revision| revision > 0);
        if !self.dry_run && metadata.unset("resourceVersion").is_some_and(is_revision) {
            return Err(Status::new(Reason::Unknown, "resourceVersion should not be set on objects to be created"));
        }
        metadata.set("uid", self.registry.random.uid());
        metadata.set("creationTimestamp", stamp(attempt.now));
        if metadata["name"].is_blank() && !metadata["generateName"].is_blank() {
            metadata.set("name", self.free_name(metadata["generateName"].text()));
        }
        if strategy.traits().generation {
            metadata.set("generation", 1);
        }
        if resource.subresource("status").is_some() && !strategy.traits().status_on_create {
            self.clear_status(&mut object)?;
        }
        attempt.prepare(&mut object)?;
        attempt.validate(&object)?;
        attempt.check(&object).await?;

        let new = self.freeze(&object, managers).await?;
        check_size(&new, None)?;
        let created = match self.dry_run {
            true if self.find(new.name()).is_some() => Err(Raced),
            true => Ok(Arc::new(new.into())),
            false => attempt.commit_new(&object, new)?,
        };
        let created = created.map_err(|Raced| self.name_taken(&object["metadata"]))?;
        attempt.finish().await;
        Ok(created)
    }

    /// Clients tell by these words whether trying again can help.
    fn name_taken(&self, metadata: &Value) -> Status {
        let name = metadata["name"].text();
        let mut status = Status::already_exists(self.resource.qualified(), name);
        if self.get(name).is_ok_and(|holder| holder.deleting.is_some()) {
            status.message.insert_str(0, "object is being deleted: ");
        }
        if !metadata["generateName"].is_blank() {
            status.message.push_str(", the server was not able to generate a unique name for the object");
            status.details.get_or_insert_default().retry_after_seconds = Some(1);
        }
        status
    }

    fn free_name(&self, prefix: &str) -> String {
        let prefix = &prefix[..prefix.floor_char_boundary(MAX_NAME_PREFIX)];
        loop {
            let name = format!("{prefix}{}", self.registry.random.suffix());
            if self.find(&name).is_none() {
                return name;
            }
        }
    }

    /// Leaves the status that the type has when nothing is set, which is not always `{}`.
    fn clear_status(&self, object: &mut Value) -> Result<(), Status> {
        let mut empty = json!({});
        decode(&mut empty, self.resource.ty.child("status")).map_err(Status::internal)?;
        object.set("status", empty);
        Ok(())
    }
}
