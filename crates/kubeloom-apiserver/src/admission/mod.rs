//! The rules that look beyond the object itself, as an ordered list of plugins.

mod attributes;
mod capacity;
mod certificates;
mod chain;
mod escalation;
mod evaluation;
mod ingress_class;
mod lifecycle;
mod limit_range;
mod matching;
mod node_taint;
mod optional;
mod owner_rights;
mod owners;
mod plugins;
mod pod_security;
mod policies;
mod priority;
mod quota;
mod request;
mod runtime_class;
mod service_account;
mod storage;
mod tolerations;
mod webhooks;

use std::cmp::Reverse;
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_store::{Object, Store};

pub use attributes::{Attributes, Operation};
pub(crate) use attributes::{Effects, FollowUp, Pipeline};
pub use capacity::MAX_PODS;
pub use chain::Chain;
pub(crate) use chain::Ticket;
pub(crate) use lifecycle::check_open;
pub use plugins::{PluginError, Settings, chain};
pub use pod_security::template_path;
pub use storage::{default_storage_class, protection_of};

/// One rule of admission. Either stage [may wait](Self::may_wait), and no lock is held while it does.
///
/// The object is of the kind that the path takes: a Scale, an Eviction, or the options of a connect. For a delete it is
/// null. A write that loses a race is admitted again, and after a webhook's change every plugin mutates once more.
#[async_trait]
pub trait Plugin: Send + Sync {
    /// Whether it has a say in this call. One that has none costs the call nothing more.
    fn handles(&self, attributes: &Attributes<'_>) -> bool;

    /// Whether it asks somebody outside the cluster. Each call that it handles is then in flight, for `settle` to await.
    fn may_wait(&self) -> bool {
        false
    }

    /// Changes the object or refuses it, after its defaults and before its kind's `prepare`.
    async fn mutate(&self, _object: &mut Value, _attributes: &Attributes<'_>) -> Result<(), Status> {
        Ok(())
    }

    /// Has the last word on a valid object.
    async fn check(&self, _object: &Value, _attributes: &Attributes<'_>) -> Result<(), Status> {
        Ok(())
    }
}

/// Whether a write may meet CEL on its way, which can compute for long.
pub(crate) fn runs_expressions(store: &Store) -> bool {
    policies::any(store) || webhooks::any_conditions(store)
}

/// The containers of a pod that can have resources.
fn sized_containers(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["containers"].items().iter().chain(spec["initContainers"].items())
}

/// Of several default classes the newest wins, and then the first by name.
fn newest<'a>(classes: impl Iterator<Item = &'a Arc<Object>>) -> Option<&'a Arc<Object>> {
    classes.max_by_key(|&class| (class.created, Reverse(class.name())))
}
