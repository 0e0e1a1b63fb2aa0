//! The handle that owns a running cluster.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use tokio::sync::watch;

use crate::admission::MAX_PODS;
use crate::auth::User;
use crate::bootstrap::Founding;
use crate::clock::{Clock, to_the_second};
use crate::controllers::{self, Runner, Settings};
use crate::disk::Disk;
use crate::error::Error;
use crate::listener::{Endpoint, Socket};
use crate::outcomes::PodRule;
use crate::processes::Processes;
use crate::registry::Registry;
use crate::server::{Metrics, Server};
use crate::service::Service;
use crate::traffic::Traffic;

/// Upstream's own limit for one cluster.
pub(crate) const MAX_NODES: usize = 5_000;

/// A running control plane with simulated nodes. Dropping it ends its tasks, connections and watches.
pub struct Cluster {
    pub(crate) server: Arc<Server>,
    controllers: Runner,
    /// After the controllers, so that it is dropped after their last write.
    disk: Option<Disk>,
    _alive: watch::Sender<()>,
}

/// How a [`Cluster`] is to start.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    nodes: usize,
    max_pods: usize,
    run_commands: bool,
    data_dir: Option<PathBuf>,
    manual_clock: Option<SystemTime>,
    pub(crate) pod_rules: Vec<PodRule>,
}

impl Cluster {
    /// Starts a cluster with three nodes, and returns once it is usable.
    ///
    /// # Errors
    ///
    /// When the system refuses a thread or random numbers.
    pub async fn start() -> Result<Self, Error> {
        Self::builder().start().await
    }

    /// Begins a cluster that differs from the default.
    pub fn builder() -> Builder {
        Builder {
            nodes: 3,
            max_pods: MAX_PODS,
            run_commands: false,
            data_dir: None,
            manual_clock: None,
            pod_rules: Vec::new(),
        }
    }

    /// The API, for a user with every right.
    pub fn service(&self) -> Service {
        self.service_as(User::admin())
    }

    /// The API, for `user`, who has the rights that RBAC gives.
    pub fn service_as(&self, user: User) -> Service {
        Service::new(&self.server, user)
    }

    /// Serves the API over TLS on this port of loopback, or on any free one if it is 0.
    ///
    /// With a [data folder](Builder::data_dir), the first listener's port is kept, and 0 means that one after a restart.
    ///
    /// # Errors
    ///
    /// When the port cannot be had.
    pub async fn listen(&self, port: u16) -> Result<Endpoint, Error> {
        let socket = match &self.disk {
            Some(disk) => disk.bind(port).await?,
            None => Socket::bind(port).await?,
        };
        socket.serve(&self.server)
    }

    /// Returns only if a write to the [data folder](Builder::data_dir) fails. The cluster then answers every request
    /// with an error, and should be dropped.
    pub async fn failure(&self) -> Error {
        match &self.disk {
            Some(disk) => disk.failure().await,
            None => std::future::pending().await,
        }
    }

    /// Returns once the controllers have nothing left to do but wait for a change or a later time, and what they
    /// have done is in the [data folder](Builder::data_dir), if there is one.
    pub async fn settle(&self) {
        self.advance(Duration::ZERO).await;
    }

    /// The time on the cluster's clock.
    pub fn now(&self) -> SystemTime {
        self.server.registry.clock.now().into()
    }

    /// Moves the clock on without waiting, and returns once the cluster has settled at the new time. Cron runs,
    /// backoffs, deadlines and grace periods that fall on the way are all played, in order, so it takes as long as
    /// they do. Dropping the future stops the clock where it has got to.
    ///
    /// It works on a running clock too, which then stays ahead of the machine's.
    pub async fn advance(&self, by: Duration) {
        self.controllers.pace.advance(by).await;
        // `failure` reports a failed commit, and so does every later request.
        self.server.registry.durable().await.ok();
    }
}

impl Builder {
    /// How many simulated nodes it has. With none, nothing is scheduled and pods stay Pending.
    pub fn nodes(mut self, count: usize) -> Self {
        self.nodes = count;
        self
    }

    /// Keeps the cluster in `folder`, and carries on with the one that is there. A write is acknowledged only once it
    /// is durable.
    ///
    /// Objects, revisions, keys and the port are kept; logs, faults and pod rules are not. [`Self::nodes`] counts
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

    /// Runs each container's `command` and `args` as a process of this machine, and allows `exec`. It needs Unix.
    ///
    /// There is no image, volume or isolation: **whoever may create a pod, or exec in one, can run code as the user
    /// of this program.** The cluster listens on a free port of loopback, for the processes to reach it. They are
    /// killed when it is dropped, or the program ends.
    pub fn run_commands(mut self) -> Self {
        self.run_commands = true;
        self
    }

    /// Starts the cluster, and returns once it is usable.
    ///
    /// # Errors
    ///
    /// When there are more than 5,000 nodes, the data folder cannot be used, or the system
    /// refuses a thread or random numbers.
    pub async fn start(self) -> Result<Cluster, Error> {
        if self.nodes > MAX_NODES {
            return Err(Error::TooManyNodes(self.nodes));
        }
        let clock = match self.manual_clock {
            Some(time) => Clock::manual(time.try_into().map_err(|_| Error::TimeOutOfRange)?),
            None => Clock::default(),
        };
        let registry = Arc::new(Registry::new(clock).with_max_pods(self.max_pods));
        self.pod_rules.into_iter().for_each(|rule| registry.pod_rules.add(rule));
        let (disk, Founding { keys, nodes, untouched_until }) = match &self.data_dir {
            Some(path) => Disk::attach(path, &registry, self.nodes).map(|(disk, founding)| (Some(disk), founding))?,
            None => (None, Founding::new(&registry, self.nodes)?),
        };
        let keys = Arc::new(keys);
        let socket = if self.run_commands { Some(Socket::bind(0).await?) } else { None };
        let processes = socket.as_ref().map(|it| Processes::new(Arc::clone(&registry), Arc::clone(&keys), it.url()));
        let processes = processes.transpose().map_err(Error::Processes)?.map(Arc::new);
        let settings = Settings {
            processes: processes.clone(),
            root_certificate: keys.root_certificate().to_owned(),
            nodes,
            untouched_until,
        };
        let controllers =
            Runner::start(Arc::clone(&registry), controllers::all(&registry, &settings)).map_err(Error::Thread)?;
        processes.iter().for_each(|processes| processes.report_to(controllers.pace.clone()));
        controllers.pace.settle().await;
        let (_alive, alive) = watch::channel(());
        let server = Server {
            registry,
            keys,
            processes,
            pace: controllers.pace.clone(),
            traffic: Traffic::default(),
            metrics: Metrics::default(),
            alive,
        };
        let server = Arc::new(server);
        socket.map(|socket| socket.serve(&server)).transpose()?;
        Ok(Cluster { server, controllers, disk, _alive })
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.server.processes.iter().for_each(|processes| processes.shut_down());
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("revision", &self.server.registry.store.revision()).finish_non_exhaustive()
    }
}
