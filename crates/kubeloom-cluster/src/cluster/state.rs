//! What changes in a cluster as it runs, besides its controllers.

use std::sync::Arc;

use kubeloom_apiserver::logs::Logs;
use kubeloom_apiserver::quota::Ledger;
use kubeloom_apiserver::{Clock, Random};
use kubeloom_controllers::Host;
use kubeloom_controllers::outcomes::PodRules;
use kubeloom_controllers::runtime::Runtime;
use kubeloom_store::Store;

use super::Builder;
use crate::control_plane::ControlPlane;

pub struct State {
    pub store: Store,
    pub clock: Arc<Clock>,
    pub random: Arc<Random>,
    pub ledger: Arc<Ledger>,
    pub logs: Arc<Logs>,
    pub pod_rules: Arc<PodRules>,
}

impl State {
    /// With no objects.
    pub fn new(blueprint: &Builder, clock: Clock) -> Self {
        let (store, clock, pod_rules) = (Store::default(), Arc::new(clock), PodRules::default());
        blueprint.pod_rules.iter().for_each(|rule| pod_rules.add(rule.clone()));
        Self {
            random: Arc::new(blueprint.seed.map_or_else(Random::default, Random::seeded)),
            ledger: Arc::new(Ledger::new(store.clone())),
            logs: Arc::new(Logs::new(Arc::clone(&clock))),
            pod_rules: Arc::new(pod_rules),
            store,
            clock,
        }
    }

    /// Handles to that of a running cluster.
    pub fn of(plane: &ControlPlane) -> Self {
        Self {
            store: plane.store.clone(),
            clock: Arc::clone(&plane.clock),
            random: Arc::clone(&plane.random),
            ledger: Arc::clone(&plane.ledger),
            logs: Arc::clone(&plane.api.logs),
            pod_rules: Arc::clone(&plane.pod_rules),
        }
    }

    /// An independent copy, on `clock`.
    pub fn fork(&self, clock: Clock) -> Self {
        // The store comes first, so that the copy draws no uid again that it has stored.
        let (store, clock) = (self.store.fork(), Arc::new(clock));
        Self {
            random: Arc::new(self.random.fork()),
            ledger: Arc::new(self.ledger.fork(store.clone())),
            logs: Arc::new(self.logs.fork(Arc::clone(&clock))),
            pod_rules: Arc::new(self.pod_rules.fork()),
            store,
            clock,
        }
    }

    pub fn host(&self, runtime: Option<Arc<dyn Runtime>>) -> Host {
        let Self { ledger, logs, pod_rules, .. } = self;
        Host { ledger: Arc::clone(ledger), logs: Arc::clone(logs), pod_rules: Arc::clone(pod_rules), runtime }
    }
}
