//! One pass of a call through the stages between its defaults and its commit. No stage calls back into an earlier one,
//! and none holds a lock: a write that loses a race makes a new attempt.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::{Cluster, ServiceRanges, Write};
use kubeloom_store::{Key, Object, Raced, Record};
use parking_lot::Mutex;

use super::{Call, DeleteOptions, Registry};
use crate::admission::{Attributes, Effects, FollowUp, Operation, check_open};

/// The name that the API server's own changes are owned under.
pub const API_SERVER: &str = "kube-apiserver";

/// Dropping it releases the addresses and the quota that it has reserved, so it has to outlive its commit.
pub struct Attempt<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) operation: Operation,
    name: &'a str,
    pub(super) old: Option<Existing<'a>>,
    pub(super) deletion: Option<&'a DeleteOptions>,
    /// Those of the new object, which a webhook sees and may change.
    pub(super) managers: Mutex<Managers>,
    /// As a [`Draft`](super::Draft)'s, for the fields that a webhook has added.
    pub(super) is_new_generation: AtomicBool,
    pub now: Timestamp,
    effects: Effects,
}

/// The object that a call replaces or deletes.
#[derive(Clone, Copy)]
pub struct Existing<'a> {
    pub stored: &'a Arc<Object>,
    /// In the call's version.
    pub value: &'a Value,
}

impl Call<'_> {
    pub(super) fn attempt<'a>(&'a self, operation: Operation, name: &'a str, old: Option<Existing<'a>>) -> Attempt<'a> {
        let (now, (managers, is_new_generation, effects)) = (self.registry.clock.now(), Default::default());
        Attempt { call: self, operation, name, old, deletion: None, managers, is_new_generation, now, effects }
    }

    /// Takes through admission a `request` about the object `name` that is itself never stored: an Eviction, a review,
    /// or the options of a connect.
    pub async fn admit(&self, operation: Operation, name: &str, request: &mut Value) -> Result<(), Status> {
        self.attempt(operation, name, None).admit(request).await
    }
}

impl<'a> Attempt<'a> {
    pub fn deleting(self, options: &'a DeleteOptions) -> Self {
        Self { deletion: Some(options), ..self }
    }

    /// `managers` are those of `object`. It gives them back, as admission has left them.
    pub async fn mutate(&self, object: &mut Value, managers: Managers) -> Result<Managers, Status> {
        if self.call.is_admitted {
            return Ok(managers);
        }
        *self.managers.lock() = managers;
        let (admission, old) = (&self.call.registry.admission, self.old_as_seen());
        match self.as_seen(object) {
            Cow::Borrowed(_) => admission.mutate(object, &self.attributes(old.as_deref())).await?,
            Cow::Owned(mut scale) => {
                admission.mutate(&mut scale, &self.attributes(old.as_deref())).await?;
                *object = self.call.scaled(object, &scale)?;
            }
        }
        Ok(self.managers.lock().clone())
    }

    pub fn prepare(&self, object: &mut Value) -> Result<(), Status> {
        kubeloom_kinds::prepare(object, &self.write())
    }

    pub fn validate(&self, object: &Value) -> Result<(), Status> {
        kubeloom_kinds::validate(object, &self.write())
    }

    pub async fn check(&self, object: &Value) -> Result<(), Status> {
        if !self.call.is_admitted {
            let (seen, old) = (self.as_seen(object), self.old_as_seen());
            self.call.registry.admission.check(&seen, &self.attributes(old.as_deref())).await?;
        }
        kubeloom_kinds::warn_if_inert(object, &self.write());
        Ok(())
    }

    /// Both stages of admission, for a call that stores no `object`.
    pub async fn admit(&self, object: &mut Value) -> Result<(), Status> {
        if self.call.is_admitted {
            return Ok(());
        }
        let (admission, attributes) = (&self.call.registry.admission, self.attributes(self.old_value()));
        admission.mutate(object, &attributes).await?;
        admission.check(object, &attributes).await
    }

    /// Admission sees a write to `scale` as one of the Scale.
    fn as_seen<'o>(&self, object: &'o Value) -> Cow<'o, Value> {
        if self.call.subresource == "scale" { Cow::Owned(self.call.scale_of(object)) } else { Cow::Borrowed(object) }
    }

    pub(super) fn old_as_seen(&self) -> Option<Cow<'a, Value>> {
        self.old_value().map(|old| self.as_seen(old))
    }

    fn old_value(&self) -> Option<&'a Value> {
        self.old.map(|old| old.value)
    }

    /// Stores the new object, of which `record` is the frozen form.
    pub fn commit_new(&self, object: &Value, record: Record) -> Result<Result<Arc<Object>, Raced>, Status> {
        let store = &self.call.registry.store;
        store.put_under(&self.effects.take_parents(), record, self.call.author()).ok_or_else(|| {
            let name = object["metadata"]["name"].text();
            let replaced =
                || Status::conflict(self.call.resource.qualified(), name, "its namespace or CRD was replaced");
            check_open(object, &self.attributes(None)).err().unwrap_or_else(replaced)
        })
    }

    /// Ends an attempt that has been committed. What admission has left to do afterwards are writes of their own.
    pub async fn finish(self) {
        for follow_up in self.effects.take_follow_ups() {
            // The commit stands whatever becomes of these, and a controller makes up for one that fails.
            drop(self.call.follow_up(follow_up).await);
        }
    }

    pub fn write(&self) -> Write<'_> {
        let Call { resource, subresource, namespace, user, dry_run, ref warnings, .. } = *self.call;
        Write {
            info: &resource.info,
            ty: &resource.ty,
            strategy: &*resource.strategy,
            is_custom: resource.custom.is_some(),
            subresource,
            namespace,
            user,
            dry_run,
            old: self.old_value(),
            now: self.now,
            warnings,
            cluster: self,
        }
    }

    fn attributes<'s>(&'s self, old: Option<&'s Value>) -> Attributes<'s> {
        let Call { registry, resource, subresource, namespace, user, rights, dry_run, ref warnings, .. } = *self.call;
        Attributes {
            operation: self.operation,
            resource,
            subresource,
            namespace,
            name: self.name,
            user,
            dry_run,
            old,
            now: self.now,
            warnings,
            sent_empty_overhead: self.call.sent_empty_overhead.load(Ordering::Relaxed),
            store: &registry.store,
            random: &registry.random,
            rights,
            effects: &self.effects,
            ticket: &self.call.ticket,
            pipeline: self,
        }
    }
}

impl Cluster for Attempt<'_> {
    fn get(&self, resource: &str, key: &Key) -> Option<Value> {
        Some(self.call.registry.store.get(resource, key)?.to_value())
    }

    fn reserve(&self, address: &str) -> bool {
        let Registry { allocator, store, .. } = self.call.registry;
        if self.call.dry_run {
            return allocator.is_free(store, address, self.old_value());
        }
        allocator.reserve(store, address, self.old_value()).map(|reservation| self.effects.hold(reservation)).is_some()
    }

    fn random(&self, range: RangeInclusive<i64>) -> i64 {
        self.call.registry.random.within(range)
    }

    fn service_ranges(&self) -> &ServiceRanges {
        &self.call.registry.service_ranges
    }
}

impl Call<'_> {
    fn follow_up(&self, FollowUp { resource, key, status }: FollowUp) -> BoxFuture<'_, Result<(), Status>> {
        Box::pin(async move {
            let (catalog, user) = (self.registry.catalog(), User::api_server());
            let call = self.subcall(catalog.require(resource)?, &user);
            let with_status = |old: &Value| {
                let mut new = old.clone();
                new.set("status", status(old, &catalog, self.registry.clock.now()));
                Ok(new)
            };
            Call { subresource: "status", manager: API_SERVER, ..call }.update(key.name(), with_status).await.map(drop)
        })
    }
}
