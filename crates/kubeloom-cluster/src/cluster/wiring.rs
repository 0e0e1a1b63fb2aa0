//! Wiring the layers up into a running cluster.

use std::sync::Arc;

use kubeloom_apiserver::auth::Keys;
use kubeloom_apiserver::server::Metrics;
use kubeloom_apiserver::{ApiServer, Clock, Reader, Registry, admission};
use kubeloom_controllers::{Controller, EndpointResolver, Fleet, ReadyNodes, Runner, RunnerBuilder, Settings};
use tokio::sync::watch;

use super::family::{Family, Member};
use super::state::State;
use super::{Builder, Cluster, Parts};
use crate::bootstrap::{self, Plan, Snapshot};
use crate::control_plane::ControlPlane;
use crate::disk::{Disk, Opened};
use crate::error::Error;
use crate::listener::Socket;
use crate::processes::Processes;
use crate::traffic::Traffic;
use crate::webhooks::Routes;

/// A cluster that can be written to, but has no controllers yet and answers no request.
pub struct Wiring {
    blueprint: Builder,
    pub state: State,
    pub registry: Arc<Registry>,
    routes: Arc<Routes>,
    processes: Option<Arc<Processes>>,
    disk: Option<Disk>,
}

impl Builder {
    /// Carries on with the cluster in `snapshot`, or begins a new one.
    pub(crate) async fn start_from(
        self,
        clock: Clock,
        snapshot: Option<Snapshot>,
        folder: Option<Opened>,
    ) -> Result<Cluster, Error> {
        let state = State::new(&self, clock);
        let mut wiring = Wiring::new(self, state)?;
        let Wiring { blueprint, state, registry, processes, disk, .. } = &mut wiring;
        let State { store, clock, random, .. } = &*state;
        let aggregates_roles = blueprint.controllers.contains(&Controller::ClusterRoleAggregation);
        let plan = Plan { nodes: blueprint.nodes, aggregates_roles, options: &blueprint.options };
        let origin = match snapshot {
            Some(snapshot) => snapshot.restore(store, clock, random),
            None => bootstrap::populate(registry, store, random, plan).await?,
        };
        blueprint.nodes = origin.nodes;
        let keys = Keys::new(origin.secrets.clone(), &blueprint.options).map_err(Error::keys)?;
        let keys = Arc::new(keys.with_namespace(blueprint.namespace.clone()));
        *disk = folder.map(|folder| Disk::follow(folder, store, clock, &origin)).transpose()?;
        if let Some(disk) = disk {
            disk.migrate(registry).await?;
        }

        let runner = RunnerBuilder::default();
        let socket = if blueprint.run_commands { Some(Socket::bind(0).await?) } else { None };
        let started = socket.as_ref().map(|socket| {
            Processes::new(Reader::new(Arc::clone(registry)), Arc::clone(&keys), socket.url(), runner.handle())
        });
        *processes = started.transpose().map_err(Error::Processes)?.map(Arc::new);
        let settings = Settings {
            chosen: blueprint.controllers.clone(),
            keys: Arc::clone(&keys),
            nodes: origin.nodes,
            untouched_until: origin.untouched_until,
            host: state.host(processes.clone().map(|processes| processes as _)),
        };
        let controllers = kubeloom_controllers::all(registry, settings);
        let runner = runner.start(store, Arc::clone(clock), controllers).map_err(Error::Thread)?;

        let cluster = wiring.finish(keys, runner, None);
        cluster.plane.settle().await;
        socket.map(|socket| cluster.serve(socket)).transpose()?;
        Ok(cluster)
    }
}

impl Wiring {
    /// Calls to webhooks will run on the runtime that this is called in.
    pub fn new(blueprint: Builder, state: State) -> Result<Self, Error> {
        let State { store, clock, random, ledger, pod_rules, .. } = &state;
        let endpoints = EndpointResolver {
            store: store.clone(),
            pod_rules: Arc::clone(pod_rules),
            runs_commands: blueprint.run_commands,
        };
        let (routes, webhooks) = blueprint.webhooks.clone().wire(endpoints);
        let runs = |controller| blueprint.controllers.contains(&controller);
        let ready_nodes = Arc::new(ReadyNodes { includes_hand_made: runs(Controller::NodeLifecycle) });
        let admission = admission::Settings {
            max_pods: blueprint.max_pods,
            ledger: runs(Controller::ResourceQuota).then(|| Arc::clone(ledger)),
            makes_default_accounts: runs(Controller::ServiceAccount),
            webhooks: Arc::clone(&webhooks),
            further: [vec![ready_nodes as _], blueprint.plugins.clone()].concat(),
        };
        let admission = admission::chain(admission, &blueprint.options)?;
        let registry = Registry::new(store.clone(), Arc::clone(clock), Arc::clone(random), admission, webhooks);
        let registry = Arc::new(registry.with_service_ranges(blueprint.options.service_ranges.clone()));
        Ok(Self { blueprint, state, registry, routes, processes: None, disk: None })
    }

    /// Puts the API server in front. Unless the cluster is a `member` of another's family, it heads one.
    pub fn finish(self, keys: Arc<Keys>, runner: Runner, member: Option<Member>) -> Cluster {
        let Self { blueprint, state, registry, routes, processes, disk } = self;
        let State { store, clock, random, ledger, logs, pod_rules } = state;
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
        let family = Arc::new(Family::new(blueprint));
        let plane = Arc::new(ControlPlane {
            store,
            clock,
            random,
            ledger,
            api,
            controllers: runner.handle(),
            fleet: Fleet::new(registry),
            pod_rules,
            routes,
            traffic,
            forks: Box::new(member.unwrap_or_else(|| Member::head_of(&family))),
        });
        let parts = Parts { faults: Arc::clone(&plane.traffic.faults), processes, _runner: runner, disk };
        Cluster { plane, _alive: alive, listeners: Default::default(), family, parts }
    }
}
