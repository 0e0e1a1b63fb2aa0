//! The controllers, the scheduler and the simulated nodes.
//!
//! They share one thread and read the store itself. With no cache to lag behind, what a controller reads always
//! includes its own writes, so it never has to count the pods that it is still waiting to see.

mod aggregation;
mod api_service;
mod binder;
mod blocked;
mod brake;
pub mod budget;
mod condition;
mod cron_job;
mod daemon_set;
mod definitions;
mod deployment;
mod endpoints;
mod events;
mod garbage;
mod job;
mod load_balancer;
mod metadata;
mod namespace;
mod nodes;
mod protection;
mod queue;
mod quota;
mod replicas;
mod retention;
mod runner;
mod scheduler;
mod selections;
mod stateful_set;
mod views;
mod workload;

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::status::{Reason, Status};

pub use condition::{mark_disrupted, set_condition};
pub use nodes::{NodeView, named_node, node, node_address};
pub use queue::Wake;
pub use runner::{Pace, Runner};
pub use views::{Phase, PodView};

use crate::processes::Processes;
use crate::registry::{Agent, Registry};
use crate::store::{Change, Key};

const API_SERVER: &str = "kube-apiserver";
const CONTROLLER_MANAGER: &str = "kube-controller-manager";
const SCHEDULER: &str = "kube-scheduler";
pub const KUBELET: &str = "kubelet";

/// Drives one aspect of the cluster towards what its objects ask for.
pub trait Controller: Send {
    /// Says which objects `change` gives it reason to look at. Called for every change, in order.
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>);

    /// Hears that a process of `pod` has ended, or that there is room for one that it waits to start.
    fn observe_process(&mut self, _pod: &Key, _wake: &mut Wake<'_>) {}

    /// Looks afresh at an object, which may be gone, and acts. After an error it is called again, with backoff.
    fn reconcile(&mut self, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status>;
}

/// When to look at an object again, if no change comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    OnChange,
    /// At this time; in its turn if that has passed.
    At(Timestamp),
}

/// What the controllers need to know of their cluster.
pub struct Settings {
    /// The PEM certificate that `kube-root-ca.crt` publishes.
    pub root_certificate: String,
    /// How many simulated nodes to register.
    pub nodes: usize,
    /// The objects up to this revision are the defaults, as they were installed.
    pub untouched_until: u64,
    /// None unless the cluster runs commands.
    pub processes: Option<Arc<Processes>>,
}

/// Every controller of a cluster.
pub fn all(registry: &Arc<Registry>, settings: &Settings) -> Vec<Box<dyn Controller>> {
    let agent = |manager| Agent::new(Arc::clone(registry), manager);
    let mut controllers: Vec<Box<dyn Controller>> = vec![
        Box::new(garbage::GarbageCollector::new(agent(CONTROLLER_MANAGER))),
        Box::new(replicas::Replicator::of_replica_sets(agent(CONTROLLER_MANAGER))),
        Box::new(replicas::Replicator::of_replication_controllers(agent(CONTROLLER_MANAGER))),
        Box::new(deployment::Deployer::new(agent(CONTROLLER_MANAGER))),
        Box::new(cron_job::CronJobController::new(agent(CONTROLLER_MANAGER))),
        Box::new(stateful_set::StatefulSetController::new(agent(CONTROLLER_MANAGER))),
        Box::new(daemon_set::DaemonSetController::new(agent(CONTROLLER_MANAGER))),
        Box::new(job::JobController::new(agent(CONTROLLER_MANAGER))),
        Box::new(job::TtlAfterFinished(agent(CONTROLLER_MANAGER))),
        Box::new(namespace::Furnisher::new(agent(CONTROLLER_MANAGER), &settings.root_certificate)),
        Box::new(namespace::Teardown::new(agent(CONTROLLER_MANAGER))),
        Box::new(protection::StorageProtector::new(agent(CONTROLLER_MANAGER))),
        Box::new(binder::Binder::new(agent(CONTROLLER_MANAGER))),
        Box::new(endpoints::Publisher::new(agent(CONTROLLER_MANAGER))),
        Box::new(endpoints::Mirror(agent(CONTROLLER_MANAGER))),
        Box::new(budget::BudgetKeeper::new(agent(CONTROLLER_MANAGER))),
        Box::new(nodes::Evictor::new(agent(CONTROLLER_MANAGER))),
        Box::new(quota::Accountant::new(Arc::clone(registry))),
        Box::new(retention::EventExpiry::new(registry)),
        Box::new(retention::EventLimit::new(registry)),
        Box::new(nodes::Registrar::new(agent(CONTROLLER_MANAGER))),
        Box::new(definitions::Establisher::new(agent(API_SERVER))),
        Box::new(api_service::AvailabilityController::new(agent(API_SERVER))),
        Box::new(aggregation::RoleAggregator::new(
            agent("clusterrole-aggregation-controller"),
            settings.untouched_until,
        )),
    ];
    let of_nodes: [Box<dyn Controller>; _] = [
        Box::new(load_balancer::LoadBalancerController(agent("cloud-controller-manager"))),
        Box::new(nodes::Tainter(agent(CONTROLLER_MANAGER))),
        Box::new(scheduler::Scheduler::new(agent(SCHEDULER))),
        Box::new(nodes::Kubelet::new(agent(KUBELET), settings.processes.clone())),
    ];
    controllers.extend(of_nodes.map(|controller| match settings.nodes {
        0 => Box::new(nodes::Confined::new(controller, Arc::clone(registry))),
        _ => controller,
    }));
    controllers
}

/// The outcome of a write that is not needed if its object has gone in the meantime.
fn unless_gone<T>(outcome: Result<T, Status>) -> Result<(), Status> {
    match outcome {
        Err(status) if status.reason != Reason::NotFound => Err(status),
        _ => Ok(()),
    }
}
