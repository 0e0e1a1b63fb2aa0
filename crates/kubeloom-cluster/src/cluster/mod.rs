//! The handle that owns a running cluster.

mod builder;
#[cfg(feature = "kube")]
mod closures;
mod family;
mod fork;
mod recording;
mod state;
mod steering;
mod wiring;

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kubeloom_api::user::User;
use kubeloom_controllers::Runner;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};

pub use builder::Builder;
use family::Family;
pub use fork::Snapshot;

use crate::control_plane::ControlPlane;
use crate::disk::{self, Disk};
use crate::error::Error;
use crate::listener::{Endpoint, Socket};
use crate::processes::Processes;
use crate::service::Service;
use crate::traffic::{Injector, hot_loop};

/// A running control plane with simulated nodes.
///
/// Dropping it ends its tasks, connections and watches, and blocks the thread for as long as its processes and its data
/// folder take to close. [`Self::shutdown`] does the same without blocking.
pub struct Cluster {
    pub(crate) plane: Arc<ControlPlane>,
    /// Dropping it tells every listener, request and stream to end.
    _alive: watch::Sender<()>,
    listeners: Mutex<Vec<JoinHandle<()>>>,
    family: Arc<Family>,
    parts: Parts,
}

/// What takes time to end, in the order in which it has to: the disk comes after the controllers' last write.
struct Parts {
    faults: Arc<Injector>,
    processes: Option<Arc<Processes>>,
    _runner: Runner,
    disk: Option<Disk>,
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
        Builder::new()
    }

    /// The API, for a user with every right.
    pub fn service(&self) -> Service {
        self.service_as(User::admin())
    }

    /// The API, for `user`, who has the rights that RBAC gives.
    pub fn service_as(&self, user: User) -> Service {
        Service::new(&self.plane, user)
    }

    /// Serves the API over TLS on this port of loopback, or on any free one if it is 0.
    ///
    /// With a [data folder](Builder::data_dir), the first listener's port is kept, and 0 means that one after a restart.
    ///
    /// # Errors
    ///
    /// When the port cannot be had.
    pub async fn listen(&self, port: u16) -> Result<Endpoint, Error> {
        let socket = match &self.parts.disk {
            Some(disk) => disk.bind(port).await?,
            None => Socket::bind(port).await?,
        };
        self.serve(socket)
    }

    /// The same on any address of loopback, such as `[::1]:6443`. A data folder does not keep this port.
    ///
    /// # Errors
    ///
    /// When the address is not on loopback, or the port cannot be had.
    pub async fn listen_on(&self, address: SocketAddr) -> Result<Endpoint, Error> {
        self.serve(Socket::bind_to(address).await?)
    }

    /// Returns only if a write to the [data folder](Builder::data_dir) fails. The cluster then answers every request
    /// with an error, and should be dropped.
    pub async fn failure(&self) -> Error {
        match &self.parts.disk {
            Some(disk) => disk.failure().await,
            None => std::future::pending().await,
        }
    }

    /// Returns once the controllers have nothing left to do but wait for a change or a later time, the writes
    /// that were waiting for admission have ended, and it is all in the [data folder](Builder::data_dir), if there is one.
    pub async fn settle(&self) {
        self.advance(Duration::ZERO).await;
    }

    /// [Settles](Self::settle), and waits for your own controllers as well: it returns once no task of this runtime
    /// has anything left to do but wait for a change or a later time.
    ///
    /// A task that sleeps, or waits for another program, counts as idle. So does one that waits for a blocking thread,
    /// unless tokio's time is paused.
    ///
    /// # Errors
    ///
    /// When a client keeps repeating the same requests, as a controller does that is woken by its own writes.
    pub async fn quiesce(&self) -> Result<(), Error> {
        tokio::select! {
            (request, count) = hot_loop(&self.plane.traffic.log) => {
                return Err(Error::HotLoop { user: request.user().into(), request: request.to_string(), count });
            }
            () = self.plane.quiesce() => {}
        }
        self.plane.api.durable().await.ok();
        Ok(())
    }

    /// The time on the cluster's clock.
    pub fn now(&self) -> SystemTime {
        self.plane.clock.now().into()
    }

    /// A way to read that clock which can outlive the cluster.
    pub fn clock(&self) -> impl Fn() -> SystemTime + Clone + Send + Sync + use<> {
        let clock = Arc::clone(&self.plane.clock);
        move || clock.now().into()
    }

    /// Moves the clock on without waiting, and returns once the cluster has settled at the new time. Cron runs,
    /// backoffs, deadlines and grace periods that fall on the way are all played, in order, so it takes as long as
    /// they do. Dropping the future stops the clock where it has got to.
    ///
    /// It works on a running clock too, which then stays ahead of the machine's.
    ///
    /// If tokio's time is paused, it moves too: your requeues, timeouts and leases are played among the cluster's timers,
    /// and your tasks have [finished](Self::quiesce) what was due when this returns.
    pub async fn advance(&self, by: Duration) {
        self.plane.advance(by).await;
        // `failure` reports a failed commit, and so does every later request.
        self.plane.api.durable().await.ok();
    }

    /// Ends the cluster. When this returns its ports are free, its processes are gone, and its data folder is closed
    /// and can be opened again.
    pub async fn shutdown(self) {
        let Self { _alive, listeners, family, parts, .. } = self;
        drop(_alive);
        // Either wait fails only if the runtime is ending, which drops the same things.
        for listener in listeners.into_inner() {
            listener.await.ok();
        }
        family.shutdown().await;
        spawn_blocking(|| drop(parts)).await.ok();
    }

    /// Ends the cluster, and leaves it in `folder` for [`Builder::data_dir`] to start from. Every write that was
    /// acknowledged is there, and none has had to wait for a disk.
    ///
    /// # Errors
    ///
    /// When the folder holds a cluster already, or cannot be written.
    pub async fn shutdown_into(self, folder: impl Into<PathBuf>) -> Result<(), Error> {
        let (plane, folder, nodes) = (Arc::clone(&self.plane), folder.into(), self.family.blueprint.nodes);
        self.shutdown().await;
        let save = move || disk::save(&folder, &plane.store, &plane.clock, plane.api.keys.secrets(), nodes);
        spawn_blocking(save).await.map_err(|_| Error::Stopped)?
    }

    fn serve(&self, socket: Socket) -> Result<Endpoint, Error> {
        let (endpoint, listener) = socket.serve(&self.plane)?;
        self.listeners.lock().push(listener);
        Ok(endpoint)
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        // A watch that is held would not hear of the end.
        self.faults.clear();
        self.processes.iter().for_each(|processes| processes.shut_down());
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("revision", &self.plane.store.revision()).finish_non_exhaustive()
    }
}
