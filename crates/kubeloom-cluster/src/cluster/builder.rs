//! What a cluster is to start with.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use kubeloom_api::time::to_the_second;
use kubeloom_apiserver::admission::{MAX_PODS, Plugin};
use kubeloom_apiserver::{ApiServerOptions, Clock};
use kubeloom_controllers::outcomes::{OutcomeAnnotations, PodRule};
use kubeloom_controllers::{Controller, MAX_NODES};

use super::Cluster;
use crate::disk::Opened;
use crate::error::Error;
use crate::host;
use crate::webhooks::{self, Route};

/// How a [`Cluster`] is to start.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    pub(super) nodes: usize,
    pub(super) controllers: BTreeSet<Controller>,
    pub(super) options: ApiServerOptions,
    pub(super) max_pods: usize,
    pub(super) run_commands: bool,
    data_dir: Option<PathBuf>,
    pub(super) manual_clock: Option<SystemTime>,
    pub(super) seed: Option<u64>,
    pub(super) namespace: Option<String>,
    pub(super) pod_rules: Vec<PodRule>,
    pub(crate) webhooks: webhooks::Settings,
    /// They come after the built-in ones.
    pub(crate) plugins: Vec<Arc<dyn Plugin>>,
}

impl Builder {
    pub(super) fn new() -> Self {
        Self {
            nodes: 3,
            controllers: Controller::ALL.iter().copied().collect(),
            options: ApiServerOptions::default(),
            max_pods: MAX_PODS,
            run_commands: false,
            data_dir: None,
            manual_clock: None,
            seed: None,
            namespace: None,
            pod_rules: Vec::new(),
            webhooks: webhooks::Settings::default(),
            plugins: vec![Arc::new(OutcomeAnnotations)],
        }
    }

    /// How many simulated nodes it has. With none, nothing is scheduled and pods stay Pending.
    pub fn nodes(mut self, count: usize) -> Self {
        self.nodes = count;
        self
    }

    /// Runs these controllers and no others, in place of all. With none and no [nodes](Self::nodes), the cluster is an
    /// API server alone, and a test writes each `status` itself.
    ///
    /// ```
    /// # use kubeloom_cluster::{Cluster, Controller};
    /// let builder = Cluster::builder().controllers([Controller::GarbageCollector, Controller::Namespace]);
    /// ```
    pub fn controllers(mut self, chosen: impl IntoIterator<Item = Controller>) -> Self {
        self.controllers = chosen.into_iter().collect();
        self
    }

    /// Sets what upstream's `kube-apiserver` takes as flags: keys, the Service range and admission plugins. A data folder
    /// keeps none of it.
    pub fn api_server(mut self, options: ApiServerOptions) -> Self {
        self.options = options;
        self
    }

    /// Keeps the cluster in `folder`, and carries on with the one that is there. A write is acknowledged only once it
    /// is durable.
    ///
    /// Objects, revisions, keys and the port are kept; logs, faults, routes and pod rules are not. [`Self::nodes`] counts
    /// only at the first start, and the clock never starts earlier than the last write.
    pub fn data_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.data_dir = Some(folder.into());
        self
    }

    /// How many pods it may hold, in place of 150,000. A further one is refused with a 403.
    pub fn max_pods(mut self, count: usize) -> Self {
        self.max_pods = count;
        self
    }

    /// Stops the clock at the present second. Only [`Cluster::advance`] moves it.
    pub fn manual_clock(self) -> Self {
        self.manual_clock_at(to_the_second(Timestamp::now()))
    }

    /// Stops the clock at `time`. Only [`Cluster::advance`] moves it.
    pub fn manual_clock_at(mut self, time: impl Into<SystemTime>) -> Self {
        self.manual_clock = Some(time.into());
        self
    }

    /// Runs each container's `command` and `args` as a process of this machine, and allows `exec`, `attach` and
    /// port-forward. It needs Unix.
    ///
    /// There is no image, volume or isolation: **whoever may create a pod, or exec in one, can run code as the user
    /// of this program.** Whoever may forward a port reaches any on loopback. The cluster listens on a free port
    /// of loopback, for the processes to reach it. They are killed when it is dropped, or the program ends.
    pub fn run_commands(mut self) -> Self {
        self.run_commands = true;
        self
    }

    /// Draws uids, generated names and Service addresses from `seed`. With a [manual clock](Self::manual_clock_at), the
    /// same requests then give the same ones, if the cluster is left to [settle](Cluster::settle) after each.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// The namespace that [kubeconfigs](crate::Endpoint::kubeconfig) name in place of `default`, its forks' too. A service
    /// account's names its own. It is not created.
    pub fn kubeconfig_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into());
        self
    }

    /// Adds a rule after the others. Of those that fit a container, the first holds.
    pub fn pod_rule(mut self, rule: PodRule) -> Self {
        self.pod_rules.push(rule);
        self
    }

    /// Calls the webhooks that name a Service where `route` says, and not at the Service's endpoints.
    pub fn route(mut self, route: Route) -> Self {
        self.webhooks.routes.push(route);
        self
    }

    /// Starts the cluster, and returns once it is usable. Its calls to webhooks run on the runtime that this runs on.
    ///
    /// If that runtime's time is paused, as by `#[tokio::test(start_paused = true)]`, the cluster keeps that time, and
    /// [`Self::manual_clock_at`] only says where it starts.
    ///
    /// # Errors
    ///
    /// When there are more than 5,000 nodes, the data folder or the [API server's options](Self::api_server) cannot
    /// be used, commands are to run in paused time, or the system refuses a thread or random numbers.
    pub async fn start(self) -> Result<Cluster, Error> {
        if self.nodes > MAX_NODES {
            return Err(Error::TooManyNodes(self.nodes));
        }
        let set_to = self.manual_clock.map(Timestamp::try_from).transpose().map_err(|_| Error::TimeOutOfRange)?;
        let clock = match (host::paused_runtime(), set_to) {
            (Some(_), _) if self.run_commands => return Err(Error::ProcessesInPausedTime),
            (Some(runtime), _) => Clock::following(runtime, set_to.unwrap_or_else(|| to_the_second(Timestamp::now()))),
            (None, Some(time)) => Clock::manual(time),
            (None, None) => Clock::default(),
        };
        let (folder, snapshot) = self.data_dir.as_deref().map(Opened::at).transpose()?.unzip();
        self.start_from(clock, snapshot.flatten(), folder).await
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("nodes", &self.nodes).field("data_dir", &self.data_dir).finish_non_exhaustive()
    }
}
