//! Wiring the layers up into a running cluster.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use kubeloom_api::time::to_the_second;
use kubeloom_apiserver::admission::{self, MAX_PODS, Plugin};
use kubeloom_apiserver::auth::{Authorizer, Keys};
use kubeloom_apiserver::logs::Logs;
use kubeloom_apiserver::quota::Ledger;
use kubeloom_apiserver::server::Metrics;
use kubeloom_apiserver::{ApiServer, ApiServerOptions, Clock, Random, Reader, Registry};
use kubeloom_controllers::outcomes::{OutcomeAnnotations, PodRule, PodRules};
use kubeloom_controllers::{Controller, EndpointResolver, Fleet, Host, MAX_NODES, ReadyNodes, RunnerBuilder, Settings};
use kubeloom_store::Store;
use tokio::sync::watch;

use super::{Cluster, Parts};
use crate::bootstrap::{self, Plan, Snapshot};
use crate::control_plane::ControlPlane;
use crate::disk::{Disk, Opened};
use crate::error::Error;
use crate::host;
use crate::listener::Socket;
use crate::processes::Processes;
use crate::traffic::Traffic;
use crate::webhooks::{self, Route};

/// How a [`Cluster`] is to start.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    nodes: usize,
    controllers: BTreeSet<Controller>,
    options: ApiServerOptions,
    max_pods: usize,
    run_commands: bool,
    data_dir: Option<PathBuf>,
    manual_clock: Option<SystemTime>,
    seed: Option<u64>,
    pod_rules: Vec<PodRule>,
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
    /// of this program.** Whoever may forward a port reaches any on loopback. The cluster listens on a free port of loopback, for the processes to reach it. They are
    /// killed when it is dropped, or the program ends.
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

    /// Carries on with the cluster in `snapshot`, or begins a new one.
    pub(crate) async fn start_from(
        self,
        clock: Clock,
        snapshot: Option<Snapshot>,
        folder: Option<Opened>,
    ) -> Result<Cluster, Error> {
        let blueprint = self.clone();
        let (store, clock) = (Store::default(), Arc::new(clock));
        let random = Arc::new(self.seed.map_or_else(Random::default, Random::seeded));
        let ledger = Arc::new(Ledger::new(store.clone()));
        let pod_rules = Arc::new(PodRules::default());
        self.pod_rules.into_iter().for_each(|rule| pod_rules.add(rule));
        let endpoints = EndpointResolver {
            store: store.clone(),
            pod_rules: Arc::clone(&pod_rules),
            runs_commands: self.run_commands,
        };
        let (routes, webhooks) = self.webhooks.wire(endpoints);
        let runs = |controller| self.controllers.contains(&controller);
        let ready_nodes = Arc::new(ReadyNodes { includes_hand_made: runs(Controller::NodeLifecycle) });
        let admission = admission::Settings {
            max_pods: self.max_pods,
            ledger: runs(Controller::ResourceQuota).then(|| Arc::clone(&ledger)),
            makes_default_accounts: runs(Controller::ServiceAccount),
            webhooks: Arc::clone(&webhooks),
            further: [vec![ready_nodes as _], self.plugins].concat(),
        };
        let (options, admission) = (&self.options, admission::chain(admission, &self.options)?);
        let registry = Registry::new(store.clone(), Arc::clone(&clock), Arc::clone(&random), admission, webhooks);
        let registry = Arc::new(registry.with_service_ranges(options.service_ranges.clone()));
        let plan = Plan { nodes: self.nodes, aggregates_roles: runs(Controller::ClusterRoleAggregation), options };
        let origin = match snapshot {
            Some(snapshot) => snapshot.restore(&store, &clock, &random),
            None => bootstrap::populate(&registry, &store, &random, plan).await?,
        };
        let keys = Arc::new(Keys::new(origin.secrets.clone(), options).map_err(Error::keys)?);
        let disk = folder.map(|folder| Disk::follow(folder, &store, &clock, &origin)).transpose()?;
        if let Some(disk) = &disk {
            disk.migrate(&registry).await?;
        }

        let runner = RunnerBuilder::default();
        let socket = if self.run_commands { Some(Socket::bind(0).await?) } else { None };
        let processes = socket.as_ref().map(|socket| {
            Processes::new(Reader::new(Arc::clone(&registry)), Arc::clone(&keys), socket.url(), runner.handle())
        });
        let processes = processes.transpose().map_err(Error::Processes)?.map(Arc::new);
        let logs = Arc::new(Logs::new(Arc::clone(&clock)));
        let runtime = processes.clone().map(|processes| processes as _);
        let settings = Settings {
            chosen: self.controllers,
            keys: Arc::clone(&keys),
            authorizer: Authorizer::new(store.clone()),
            nodes: origin.nodes,
            untouched_until: origin.untouched_until,
            ledger,
            host: Host { logs: Arc::clone(&logs), pod_rules: Arc::clone(&pod_rules), runtime },
        };
        let (handle, controllers) = (runner.handle(), kubeloom_controllers::all(&registry, settings));
        let runner = runner.start(&store, Arc::clone(&clock), controllers).map_err(Error::Thread)?;

        let (traffic, (alive, is_alive)) = (Traffic::default(), watch::channel(()));
        let api = Arc::new(ApiServer {
            registry: Arc::clone(&registry),
            keys,
            rights: Arc::clone(&traffic.rights) as _,
            logs,
            executor: processes.clone().map(|processes| processes as _),
            durability: disk.as_ref().map(|disk| Arc::new(disk.progress()) as _),
            metrics: Metrics::default(),
            alive: is_alive,
        });
        let fleet = Fleet::new(registry);
        let plane = Arc::new(ControlPlane {
            store,
            clock,
            random,
            api,
            controllers: handle,
            fleet,
            pod_rules,
            routes,
            traffic,
        });
        let parts = Parts { faults: Arc::clone(&plane.traffic.faults), processes, _runner: runner, disk };
        let cluster = Cluster {
            plane,
            _alive: alive,
            listeners: Default::default(),
            first_nodes: origin.nodes,
            blueprint,
            parts,
        };
        cluster.plane.settle().await;
        socket.map(|socket| cluster.serve(socket)).transpose()?;
        Ok(cluster)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("nodes", &self.nodes).field("data_dir", &self.data_dir).finish_non_exhaustive()
    }
}
