//! A write in progress, as a strategy sees it.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::key::Key;
use kubeloom_api::schema::{ResourceInfo, Type};
use kubeloom_api::status::Qualified;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use parking_lot::Mutex;

use super::Strategy;
use crate::ranges::ServiceRanges;

/// All that a strategy can ask of the cluster around it.
pub trait Cluster {
    /// Another object, as it is stored.
    fn get(&self, resource: &str, key: &Key) -> Option<Value>;

    /// Keeps a value of the index [`ALLOCATED`](crate::index::ALLOCATED) for this write, and says whether it was free. It is
    /// free again if the write fails. A write that asks twice for the same may be told so twice.
    fn reserve(&self, address: &str) -> bool;

    /// A random number in `range`, which is not empty.
    fn random(&self, range: RangeInclusive<i64>) -> i64;

    /// Where Services' addresses and ports come from.
    fn service_ranges(&self) -> &ServiceRanges;
}

/// A create or an update.
pub struct Write<'a> {
    /// The resource that it addresses.
    pub info: &'a ResourceInfo,
    /// The type of that resource's objects.
    pub ty: &'a Type,
    /// Their strategy.
    pub strategy: &'a dyn Strategy,
    /// Whether a CRD defines them.
    pub is_custom: bool,
    /// Empty for the object itself.
    pub subresource: &'a str,
    /// Empty for a cluster-scoped resource.
    pub namespace: &'a str,
    /// Who writes.
    pub user: &'a User,
    /// Nothing will be stored.
    pub dry_run: bool,
    /// The object that is being replaced; none for a create.
    pub old: Option<&'a Value>,
    /// The time on the cluster's clock.
    pub now: Timestamp,
    /// What the writer will hear.
    pub warnings: &'a Warnings,
    /// The rest of the cluster.
    pub cluster: &'a dyn Cluster,
}

impl Write<'_> {
    /// The kind as validation errors name it.
    pub fn qualified_kind(&self) -> Qualified<'_> {
        Qualified { name: &self.info.kind, group: &self.info.group }
    }

    /// Sends the writer a `Warning` header.
    pub fn warn(&self, text: impl Into<String>) {
        self.warnings.add(text);
    }

    /// Raises the generation if `object` is a new one as it stands. A strategy calls this itself if a field that it
    /// goes on to drop counts too.
    pub fn count_generation(&self, object: &mut Value) {
        if self.old.is_some_and(|old| self.strategy.is_new_generation(old, object)) {
            self.raise_generation(object);
        }
    }

    /// Gives `object` the generation after that of the old one.
    pub fn raise_generation(&self, object: &mut Value) {
        if let Some(old) = self.old {
            object.field("metadata").set("generation", old["metadata"]["generation"].int().saturating_add(1));
        }
    }
}

/// What a caller should hear, whether or not its call succeeds.
#[derive(Default)]
pub struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    /// Adds `text`, unless it is there.
    pub fn add(&self, text: impl Into<String>) {
        let (text, mut all) = (text.into(), self.0.lock());
        if !all.contains(&text) {
            all.push(text);
        }
    }

    /// Takes them all, in order.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }

    pub(crate) fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub(crate) fn truncate(&self, count: usize) {
        self.0.lock().truncate(count);
    }
}
