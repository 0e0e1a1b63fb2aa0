//! What a test in Rust can do to its cluster. The same is offered to other languages over HTTP.

use kubeloom_api::status::Status;
use kubeloom_controllers::outcomes::PodRule;
use kubeloom_controllers::{NodeDescription, SimulatedNode};
use serde_json::Value;

use super::Cluster;
use crate::dump::Dump;
use crate::error::Error;
use crate::traffic::{Fault, InjectedFault, Pattern, RbacReport, RequestLog};
use crate::webhooks::{Route, SimulatedWebhook, Unreachable};

/// Nodes.
impl Cluster {
    /// Adds a node, and returns once the cluster has settled. It works on a cluster that started with none, too.
    ///
    /// # Errors
    ///
    /// When the name is taken, a name, label, taint or quantity is invalid, or there are 5,000 nodes already.
    pub async fn add_node(&self, node: SimulatedNode) -> Result<(), Error> {
        let node = NodeDescription::from(node);
        self.steered(&node.name, self.plane.fleet.add(&node).await).await
    }

    /// Deletes a node, and returns once the cluster has settled: its pods are gone, and workloads have replaced them.
    ///
    /// # Errors
    ///
    /// When there is no such node.
    pub async fn remove_node(&self, name: &str) -> Result<(), Error> {
        self.steered(name, self.plane.fleet.remove(name).await).await
    }

    /// Makes a node NotReady or Ready again, and returns once the cluster has settled.
    ///
    /// The pods of a NotReady node turn unready at once, and are evicted when their toleration runs out on the
    /// cluster's clock: after five minutes, by default. They then stay Terminating until the node is Ready or removed.
    ///
    /// # Errors
    ///
    /// When there is no such node.
    pub async fn set_node_ready(&self, name: &str, ready: bool) -> Result<(), Error> {
        self.steered(name, self.plane.fleet.set_ready(name, ready).await).await
    }

    async fn steered(&self, name: &str, outcome: Result<(), Status>) -> Result<(), Error> {
        let failed = |source| Error::Node { name: name.into(), source };
        outcome.map_err(failed)?;
        self.plane.settle().await;
        self.plane.api.durable().await.map_err(failed)
    }
}

/// Pods.
impl Cluster {
    /// Adds a rule after the others, and returns once the cluster has settled. It holds for running pods too.
    pub async fn add_pod_rule(&self, rule: PodRule) {
        self.plane.add_pod_rule(rule).await;
    }

    /// Removes every rule, and returns once the cluster has settled. A container in a backoff still waits it out.
    pub async fn clear_pod_rules(&self) {
        self.plane.clear_pod_rules().await;
    }
}

/// Webhooks.
impl Cluster {
    /// Adds a route, in the place of any other for its Service. A handler that needs a client can be given this way.
    pub fn add_route(&self, route: Route) {
        self.plane.routes.add(route);
    }

    /// Removes every route, so that each Service leads to its endpoints again.
    pub fn clear_routes(&self) {
        self.plane.routes.clear();
    }

    /// The webhooks that would not be called now, since their Services lead to simulated pods.
    pub fn simulated_webhooks(&self) -> Vec<SimulatedWebhook> {
        self.plane.routes.simulated()
    }

    /// Whether a webhook with this `clientConfig` could be reached now, stored or not. A simulated pod counts. A server
    /// gets a connection and no request, so its certificate is not checked.
    ///
    /// # Errors
    ///
    /// When a call would fail.
    pub async fn probe_webhook(&self, client_config: &Value) -> Result<(), Unreachable> {
        self.plane.routes.probe(client_config).await
    }
}

/// Requests.
impl Cluster {
    /// Makes matching requests go wrong from now on. Of several faults that match, the oldest fires.
    ///
    /// # Errors
    ///
    /// When the fault makes no sense or could never fire, such as one for the verb `post`.
    pub fn inject(&self, fault: Fault) -> Result<InjectedFault, Error> {
        self.plane.traffic.faults.inject(fault)
    }

    /// Ends every fault.
    pub fn clear_faults(&self) {
        self.plane.traffic.faults.clear();
    }

    /// The latest 10,000 requests, in the order in which they were answered.
    pub fn requests(&self) -> RequestLog {
        self.plane.traffic.log.read(&Pattern::default())
    }

    /// What a test that has failed wants to know: the objects that are not ready and why, the warning Events, and the
    /// requests that were refused.
    pub fn dump(&self) -> Dump {
        Dump::of(&self.plane)
    }

    /// Empties the [log](Self::requests), and begins each [report](Self::rbac_report) anew.
    pub fn clear_requests(&self) {
        self.plane.traffic.forget_requests();
    }

    /// The least roles that allow all that the user of this name has asked for, whether or not the log still shows it.
    pub fn rbac_report(&self, user: &str) -> RbacReport {
        self.plane.traffic.rights.report(&self.plane.store, user)
    }
}
