//! What a plugin is told of a call, and what it can leave with it.

use std::any::Any;
use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::Warnings;
use kubeloom_store::{Key, Object, Store};
use parking_lot::Mutex;

use super::Ticket;
use super::webhooks::Reinvocation;
use crate::auth::{Access, RightsRecorder};
use crate::catalog::{Catalog, Resource};
use crate::random::Random;

/// What a call does, as admission tells calls apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// It stores a new object.
    Create,
    /// It replaces or patches one.
    Update,
    /// It deletes one.
    Delete,
    /// It opens a stream to one, as `exec` does.
    Connect,
}

impl Operation {
    /// As rules and reviews spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

/// A call that awaits admission.
pub struct Attributes<'a> {
    /// What it does.
    pub operation: Operation,
    /// The resource that it addresses.
    pub resource: &'a Resource,
    /// Empty for the object itself.
    pub subresource: &'a str,
    /// Empty for a cluster-scoped resource.
    pub namespace: &'a str,
    /// The name in its URL. So it is empty for most creates, and for a delete of many.
    pub name: &'a str,
    /// Who calls.
    pub user: &'a User,
    /// Nothing will be stored.
    pub dry_run: bool,
    /// The object that is being replaced or deleted.
    pub old: Option<&'a Value>,
    /// The time on the cluster's clock.
    pub now: Timestamp,
    /// What the caller will hear.
    pub warnings: &'a Warnings,
    /// Whether a pod came with `overhead: {}`. Decoding drops that, but upstream tells it from none.
    pub(crate) sent_empty_overhead: bool,
    pub(crate) store: &'a Store,
    pub(crate) random: &'a Random,
    pub(crate) rights: Option<&'a dyn RightsRecorder>,
    pub(crate) effects: &'a Effects,
    pub(crate) ticket: &'a OnceLock<Ticket>,
    pub(crate) pipeline: &'a dyn Pipeline,
}

/// What only a few plugins ask of the write that they are part of, and so no other write pays for.
#[async_trait]
pub(crate) trait Pipeline: Sync {
    fn catalog(&self) -> Arc<Catalog>;

    /// The call's CreateOptions, UpdateOptions or DeleteOptions. A connect has none.
    fn options(&self) -> Value;

    /// `object` and the old one, whole as a client of `version` would get them. Either may be null.
    async fn show(&self, object: &Value, version: &Resource) -> Result<[Value; 2], Status>;

    /// Takes back an object that was shown in `version` and then patched: decoded, defaulted and converted.
    async fn adopt(&self, object: Value, version: &Resource) -> Result<Value, Status>;

    /// Another object, in the version of `resource`.
    async fn load(&self, stored: &Object, resource: &Resource) -> Result<Value, Status>;

    /// Gives another object of its namespace this status, at once. It is a conflict if that has changed since.
    async fn replace_status(&self, stored: &Object, status: Value) -> Result<(), Status>;
}

impl Attributes<'_> {
    /// Whether it creates an object of the resource that is stored under this name.
    pub fn creates(&self, resource: &str) -> bool {
        self.operation == Operation::Create && self.writes(resource)
    }

    /// Whether it creates or updates one, through whatever subresource.
    pub fn writes(&self, resource: &str) -> bool {
        self.is_write() && *self.resource.stored_as == *resource
    }

    /// Whether it creates or updates an object of its resource, and not a request about one, such as an Eviction.
    pub fn is_write(&self) -> bool {
        match self.operation {
            Operation::Create => self.subresource.is_empty(),
            Operation::Update => self.subresource != "scale",
            Operation::Delete | Operation::Connect => false,
        }
    }

    /// The answer to an `object` that is not admitted, which may have no name yet.
    pub fn forbidden(&self, object: &Value, why: impl Display) -> Status {
        let metadata = &object["metadata"];
        let name = metadata["name"].as_str().or(metadata["generateName"].as_str()).unwrap_or("Unknown");
        Status::forbidden(self.resource.qualified(), name, why)
    }

    /// Notes a right that the call needs beyond that of its request.
    pub(crate) fn needs(&self, access: &Access<'_>) {
        self.rights.iter().for_each(|rights| rights.note(self.user, access));
    }
}

/// What an attempt at a write has gathered on its way. However the attempt ends, dropping this releases it all.
#[derive(Default)]
pub(crate) struct Effects {
    guards: Mutex<Vec<Box<dyn Any + Send>>>,
    parents: Mutex<Vec<Arc<Object>>>,
    follow_ups: Mutex<Vec<FollowUp>>,
    pub(super) reinvocation: Mutex<Reinvocation>,
}

/// A change to the status of another object in its namespace, to be written once the write that asked for it has been committed.
pub(crate) struct FollowUp {
    pub resource: &'static str,
    pub key: Key,
    /// Gives the status for the object as it then is.
    pub status: Box<StatusOf>,
}

type StatusOf = dyn Fn(&Value, &Catalog, Timestamp) -> Value + Send + Sync;

impl Effects {
    /// Keeps `guard` until the attempt has been committed, or has failed.
    pub fn hold(&self, guard: impl Any + Send) {
        self.guards.lock().push(Box::new(guard));
    }

    /// A create is to be committed only while `parent` is there and is not being deleted.
    pub fn depend_on(&self, parent: Arc<Object>) {
        self.parents.lock().push(parent);
    }

    pub fn take_parents(&self) -> Vec<Arc<Object>> {
        std::mem::take(&mut self.parents.lock())
    }

    pub fn afterwards(&self, follow_up: FollowUp) {
        self.follow_ups.lock().push(follow_up);
    }

    pub fn take_follow_ups(&self) -> Vec<FollowUp> {
        std::mem::take(&mut self.follow_ups.lock())
    }
}
