//! The verbs, each written once for every kind. Nothing here knows of HTTP, so the controllers call the same code that
//! requests do.

mod allocator;
mod attempt;
mod binding;
mod call;
mod client;
mod conversion;
mod create;
mod delete;
mod eviction;
mod limits;
mod ownership;
mod pipeline;
mod reader;
mod review;
mod scale;
mod token_request;
mod update;
mod versions;

use std::sync::Arc;

use kubeloom_kinds::ServiceRanges;
use kubeloom_store::Store;
use parking_lot::RwLock;

use allocator::Allocator;
pub use attempt::API_SERVER;
pub(crate) use call::{Call, FieldValidation, WriteOptions};
pub use client::Client;
pub use create::Defaulted;
pub use delete::{DeleteOptions, Deleted, Preconditions};
pub(crate) use ownership::{Draft, MAX_MANAGER_LENGTH, manager_fault};
pub use reader::Reader;
pub(crate) use review::review;
pub use token_request::pod_token;
pub(crate) use token_request::request_token;
pub(crate) use update::Revision;

use crate::admission::Chain;
use crate::catalog::{Catalog, CatalogSnapshot, Resource, Served};
use crate::clock::Clock;
use crate::random::Random;
use crate::webhook::Webhooks;

/// The way to a cluster's objects: which resources there are, and what a write to one goes through.
pub struct Registry {
    pub(crate) store: Store,
    pub(crate) clock: Arc<Clock>,
    random: Arc<Random>,
    admission: Chain,
    webhooks: Arc<Webhooks>,
    served: RwLock<Served>,
    allocator: Arc<Allocator>,
    service_ranges: ServiceRanges,
}

impl Registry {
    /// One that serves the built-in resources, and those of the CRDs in `store`.
    pub fn new(
        store: Store,
        clock: Arc<Clock>,
        random: Arc<Random>,
        admission: Chain,
        webhooks: Arc<Webhooks>,
    ) -> Self {
        let served = RwLock::new(Served::new(&store, webhooks.presets.conversions.clone()));
        Self {
            served,
            store,
            clock,
            random,
            admission,
            webhooks,
            allocator: Arc::default(),
            service_ranges: ServiceRanges::default(),
        }
    }

    /// The same, with Services' addresses and ports from these ranges.
    #[must_use]
    pub fn with_service_ranges(self, service_ranges: ServiceRanges) -> Self {
        Self { service_ranges, ..self }
    }

    /// What is served now.
    pub fn catalog(&self) -> Arc<Catalog> {
        let fresh = self.served.read().fresh();
        fresh.unwrap_or_else(|| self.served.write().rebuild(&self.store))
    }

    /// What is served now, for a fork of the store that is made after this.
    pub fn snapshot_catalog(&self) -> CatalogSnapshot {
        self.served.write().snapshot(&self.store)
    }

    /// Takes over the CRDs that another registry has compiled, of whose store this one's is a fork.
    pub fn resume_catalog(&self, snapshot: &CatalogSnapshot) {
        self.served.write().resume(&self.store, snapshot);
    }

    /// Returns when the CRD of a custom resource changes or goes.
    pub(crate) async fn retired(&self, resource: &Arc<Resource>) {
        if resource.custom.is_none() {
            return std::future::pending().await;
        }
        let (mut replacements, info) = (self.served.read().replacements(), &resource.info);
        let is_it = |served: &Arc<Resource>| Arc::ptr_eq(served, resource);
        while self.catalog().route(&info.group, &info.version, &info.plural).is_some_and(is_it) {
            // The sender is in `self`, so the wait cannot fail.
            replacements.changed().await.ok();
        }
    }

    /// Returns once the calls that are now waiting for an admission plugin or a conversion have ended.
    pub async fn drained(&self) {
        self.admission.drained().await;
    }
}
