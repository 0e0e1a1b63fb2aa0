//! What can go wrong in running a cluster, as opposed to a request to it.

mod data;

use std::io;
use std::net::IpAddr;
use std::path::PathBuf;

use kubeloom_api::status::Status;
use kubeloom_apiserver::admission::PluginError;

pub use data::DataError;

/// How many forks a cluster serves at once. Each has a thread and a port, and macOS gives a program 256 descriptors.
pub const MAX_FORKS: usize = 100;

/// Why a cluster could not start, listen or be reached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The port is taken, or not ours to take.
    #[error("cannot listen on port {port} of loopback: {source}; choose another port, or 0 for any that is free")]
    Listen {
        /// The port that was asked for.
        port: u16,
        /// What the system said.
        source: io::Error,
    },
    /// The address to listen on could be reached from other machines.
    #[error("cannot listen on {0}: the cluster listens on loopback only; use 127.0.0.1 or ::1")]
    NotLoopback(IpAddr),
    /// The port that a cluster with a data folder had before is taken.
    #[error("cannot listen on 127.0.0.1:{port}, where the cluster was before: {source}; free it, or name another port")]
    KeptPort {
        /// The port that its kubeconfigs name.
        port: u16,
        /// What the system said.
        source: io::Error,
    },
    /// The data folder could not be opened or written.
    #[error("cannot keep the cluster in {}: {source}", .path.display())]
    Data {
        /// The folder.
        path: PathBuf,
        /// What is wrong with it.
        source: DataError,
    },
    /// More nodes were asked for than a cluster may have.
    #[error("cannot start {0} nodes: the limit is {limit}", limit = kubeloom_controllers::MAX_NODES)]
    TooManyNodes(usize),
    /// A node could not be added, removed or changed.
    #[error("cannot steer node {name:?}: {source}")]
    Node {
        /// The node's name.
        name: String,
        /// What the API server said.
        source: Status,
    },
    /// The manual clock was set to a time that no object can hold.
    #[error("cannot set the clock: choose a time before the year 10000")]
    TimeOutOfRange,
    /// A key or certificate could not be made, or one that the cluster was given cannot be used.
    #[error(transparent)]
    Keys(Box<dyn std::error::Error + Send + Sync>),
    /// The lists of admission plugins cannot be honoured.
    #[error(transparent)]
    AdmissionPlugins(#[from] PluginError),
    /// The system would not give the cluster a thread.
    #[error("cannot start a thread: {0}")]
    Thread(#[source] io::Error),
    /// The system would not give what running commands takes: a temporary folder and `/bin/sh`.
    #[error("cannot prepare to run commands: {0}")]
    Processes(#[source] io::Error),
    /// Commands were to run on a runtime whose time is paused.
    #[error("cannot run commands while tokio's time is paused, as processes run in real time; drop `start_paused`")]
    ProcessesInPausedTime,
    /// A cluster that runs commands was to be copied.
    #[error(
        "cannot copy a cluster that runs commands, as its processes cannot be copied; start it without `run_commands` \
         or --run-commands, and give its pods outcomes"
    )]
    ForkWithProcesses,
    /// A client has asked for more forks than a cluster serves at once.
    #[error("cannot serve more than {MAX_FORKS} forks at once; drop one with DELETE /kubeloom/v1/forks/ID")]
    TooManyForks,
    /// A client goes on making one request, so the cluster cannot [come to rest](crate::Cluster::quiesce).
    #[error(
        "the cluster does not come to rest: {user} has repeated `{request}` {count} times; a controller that writes \
         something new at each reconcile, such as the time, wakes itself for ever"
    )]
    HotLoop {
        /// Who makes it.
        user: String,
        /// The request, as the log shows it.
        request: String,
        /// How often it was made during the wait.
        count: usize,
    },
    /// The cluster refused one of its own first objects, which is a bug.
    #[error("cannot create the cluster's first objects: {0}")]
    Bootstrap(#[source] Status),
    /// A fault makes no sense, or could never fire.
    #[error("cannot inject the fault: {0}")]
    InvalidFault(String),
    /// A [fault](crate::Fault) has refused a connection, lost a reply or broken a stream.
    #[error("an injected fault has broken the connection")]
    Disconnected,
    /// The code that streams an answer panicked, which is a bug. The cluster carries on.
    #[error("the answer broke off because its handler panicked")]
    Panicked,
    /// A request was sent to a cluster that no longer exists.
    #[error("the embedded cluster has been dropped; keep the `Cluster` for as long as its clients are used")]
    Stopped,
}

impl Error {
    pub(crate) fn keys(cause: kubeloom_apiserver::auth::KeyError) -> Self {
        Self::Keys(cause.into())
    }
}
