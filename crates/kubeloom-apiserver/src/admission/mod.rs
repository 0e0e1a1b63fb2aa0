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
mod owners;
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
use kubeloom_store::{Object, Store};
use serde_json::Value;

pub use attributes::{Attributes, Operation};
pub(crate) use attributes::{Effects, FollowUp, Pipeline};
pub use capacity::MAX_PODS;
pub use chain::Chain;
pub(crate) use chain::Ticket;
pub(crate) use lifecycle::check_open;
pub use storage::{default_storage_class, protection_of};

use crate::quota::Ledger;
use crate::webhook::Webhooks;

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

/// The built-in plugins, in order, with the `further` ones before the policies and the webhooks.
pub fn chain(max_pods: usize, ledger: Arc<Ledger>, webhooks: Arc<Webhooks>, further: Vec<Arc<dyn Plugin>>) -> Chain {
    let first: Vec<Arc<dyn Plugin>> = vec![
        Arc::new(lifecycle::NamespaceLifecycle),
        Arc::new(owners::DistinctOwners),
        Arc::new(storage::StorageObjectInUseProtection),
        Arc::new(storage::DefaultStorageClass),
        Arc::new(ingress_class::DefaultIngressClass),
        Arc::new(capacity::Capacity { max_pods }),
        Arc::new(limit_range::LimitRanger),
        Arc::new(service_account::ServiceAccount),
        Arc::new(pod_security::PodSecurity),
        Arc::new(priority::Priority),
        Arc::new(priority::OneDefaultClass),
        Arc::new(tolerations::DefaultTolerationSeconds),
        Arc::new(runtime_class::RuntimeClass),
        Arc::new(storage::PersistentVolumeClaimResize),
        Arc::new(certificates::Certificates),
        Arc::new(escalation::RbacEscalation),
        Arc::new(policies::ParamAccess),
    ];
    let last: Vec<Arc<dyn Plugin>> = vec![
        Arc::new(policies::ValidatingAdmissionPolicy),
        Arc::new(webhooks::AdmissionWebhooks::new(webhooks)),
        Arc::new(quota::ResourceQuota { ledger }),
    ];
    Chain::new([first, further, last].concat())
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
