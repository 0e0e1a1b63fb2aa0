//! What the controllers work with, outside the store.

use std::sync::Arc;

use kubeloom_apiserver::logs::Logs;
use kubeloom_apiserver::quota::Ledger;

use crate::outcomes::PodRules;
use crate::runtime::Runtime;

/// The parts of one cluster that some controllers change in place. A fork has its own.
#[derive(Clone)]
pub struct Host {
    /// The totals that admission holds quotas to.
    pub ledger: Arc<Ledger>,
    /// Where containers print.
    pub logs: Arc<Logs>,
    /// What simulated containers do.
    pub pod_rules: Arc<PodRules>,
    /// None unless the cluster runs commands.
    pub runtime: Option<Arc<dyn Runtime>>,
}
