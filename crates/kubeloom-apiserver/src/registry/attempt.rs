//! One pass of a call through the stages between its defaults and its commit. No stage calls back into an earlier one,
//! and none holds a lock: a write that loses a race makes a new attempt.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_kinds::{Cluster, Write};
use kubeloom_store::{Key, Object, Raced, Record};
use serde_json::Value;

use super::{Call, Registry};
use crate::admission::{Attributes, Effects, FollowUp, Operation, check_open};

/// The name that the API server's own changes are owned under.
pub const API_SERVER: &str = "kube-apiserver";

/// Dropping it releases the addresses and the quota that it has reserved, so it has to outlive its commit.
pub struct Attempt<'a> {
    call: &'a Call<'a>,
    operation: Operation,
    name: &'a str,
    old: Option<&'a Value>,
    pub now: Timestamp,
    effects: Effects,
}

impl Call<'_> {
    pub(super) fn attempt<'a>(&'a self, operation: Operation, name: &'a str, old: Option<&'a Value>) -> Attempt<'a> {
        Attempt { call: self, operation, name, old, now: self.registry.clock.now(), effects: Effects::default() }
    }

    /// Lets admission refuse a stream to the object `name`.
    pub async fn admit_connection(&self, name: &str) -> Result<(), Status> {
        self.attempt(Operation::Connect, name, None).admit().await
    }
}

impl Attempt<'_> {
    pub async fn mutate(&self, object: &mut Value) -> Result<(), Status> {
        self.call.registry.admission.mutate(object, &self.attributes()).await
    }

    pub fn prepare(&self, object: &mut Value) -> Result<(), Status> {
        kubeloom_kinds::prepare(object, &self.write())
    }

    pub fn validate(&self, object: &Value) -> Result<(), Status> {
        kubeloom_kinds::validate(object, &self.write())
    }

    pub async fn check(&self, object: &Value) -> Result<(), Status> {
        self.call.registry.admission.check(object, &self.attributes()).await?;
        kubeloom_kinds::warn_if_inert(object, &self.write());
        Ok(())
    }

    /// Both stages of admission, for a call that brings no object.
    pub async fn admit(&self) -> Result<(), Status> {
        let (admission, attributes) = (&self.call.registry.admission, self.attributes());
        admission.mutate(&mut Value::Null, &attributes).await?;
        admission.check(&Value::Null, &attributes).await
    }

    /// Stores the new object, of which `record` is the frozen form.
    pub fn commit_new(&self, object: &Value, record: Record) -> Result<Result<Arc<Object>, Raced>, Status> {
        let store = &self.call.registry.store;
        store.put_under(&self.effects.take_parents(), record).ok_or_else(|| {
            let name = object["metadata"]["name"].text();
            let replaced =
                || Status::conflict(self.call.resource.qualified(), name, "its namespace or CRD was replaced");
            check_open(object, &self.attributes()).err().unwrap_or_else(replaced)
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
            old: self.old,
            now: self.now,
            warnings,
            cluster: self,
        }
    }

    fn attributes(&self) -> Attributes<'_> {
        let Call { registry, resource, subresource, namespace, user, rights, dry_run, ref warnings, .. } = *self.call;
        Attributes {
            operation: self.operation,
            resource,
            subresource,
            namespace,
            name: self.name,
            user,
            dry_run,
            old: self.old,
            now: self.now,
            warnings,
            sent_empty_overhead: self.call.sent_empty_overhead.load(Ordering::Relaxed),
            store: &registry.store,
            random: &registry.random,
            rights,
            effects: &self.effects,
            ticket: &self.call.ticket,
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
            return allocator.is_free(store, address, self.old);
        }
        allocator.reserve(store, address, self.old).map(|reservation| self.effects.hold(reservation)).is_some()
    }

    fn random(&self, range: RangeInclusive<i64>) -> i64 {
        self.call.registry.random.within(range)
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
