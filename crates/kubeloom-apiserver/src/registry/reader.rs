//! What a part of the control plane can see.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::user::User;
use kubeloom_store::{Key, Object, Selector, Term};

use super::Registry;
use crate::auth::rbac::{Access, decide};
use crate::catalog::Catalog;

/// Reads the store itself, so no cache lags behind a write.
///
/// A resource goes by the name that its objects are stored under, and an empty namespace stands for all. Objects come in
/// key order.
#[derive(Clone)]
pub struct Reader(pub(super) Arc<Registry>);

impl Reader {
    /// One for the objects of `registry`.
    pub fn new(registry: Arc<Registry>) -> Self {
        Self(registry)
    }

    /// The time on the cluster's clock.
    pub fn now(&self) -> Timestamp {
        self.0.clock.now()
    }

    /// The revision of the latest write.
    pub fn revision(&self) -> u64 {
        self.0.store.revision()
    }

    /// What is served now.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.0.catalog()
    }

    /// Whether RBAC gives `user` this right now.
    pub fn allows(&self, user: &User, access: &Access<'_>) -> bool {
        decide(&self.0.store, user, access).is_allowed()
    }

    /// How many objects `resource` has.
    pub fn count(&self, resource: &str) -> usize {
        self.0.store.count(resource)
    }

    /// One object.
    pub fn get(&self, resource: &str, key: &Key) -> Option<Arc<Object>> {
        self.0.store.get(resource, key)
    }

    /// The objects in `namespace`.
    pub fn list(&self, resource: &str, namespace: &str) -> Vec<Arc<Object>> {
        self.0.store.list(resource, namespace)
    }

    /// The objects that `selector` takes, through an index where one can serve it.
    pub fn select(&self, resource: &str, selector: &Selector) -> Vec<Arc<Object>> {
        self.0.store.select(resource, selector)
    }

    /// The objects in `namespace` that have `term`.
    pub fn find(&self, resource: &str, namespace: &str, term: Term<'_>) -> Vec<Arc<Object>> {
        self.0.store.find(resource, namespace, term)
    }

    /// The objects of any resource that name `uid` as an owner.
    pub fn dependents(&self, uid: &str) -> Vec<Arc<Object>> {
        self.0.store.dependents(uid)
    }

    /// The objects of any resource in `namespace`.
    pub fn contents(&self, namespace: &str) -> Vec<Arc<Object>> {
        self.0.store.contents(namespace)
    }
}
