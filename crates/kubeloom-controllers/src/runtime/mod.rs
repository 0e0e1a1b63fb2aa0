//! What the kubelet asks of whoever really runs containers, and what both work out from a container's spec.

mod environment;
mod expand;

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::logs::LogWriter;
use kubeloom_store::Key;

pub use environment::declared;
pub(crate) use expand::expand_with;
pub use expand::{check_length, expand};

/// How many commands may run at once, those of `exec` included.
pub const MAX_PROCESSES: usize = 256;

/// Runs containers. None of its calls waits: it has the runner [revisit](crate::Handle::revisit) a pod when a container
/// of it has ended, or has room to start. Pods are named by uid, so that none inherits from a namesake.
pub trait Runtime: Send + Sync {
    /// Starts a container in place of its previous run. Both of its streams go to `output`.
    fn start(self: Arc<Self>, launch: &Launch<'_>, output: LogWriter) -> Result<(), StartError>;

    /// How the container's latest run ended, if it has. A signal gives 128 plus its number.
    fn exit_code(&self, pod_uid: &str, container: &str) -> Option<i64>;

    /// Asks a container to end with SIGTERM, and kills it if called again once `grace` seconds are over. Gives the
    /// time for that call, if one is needed. A later call can shorten the grace period, but not lengthen it.
    fn stop(&self, pod_uid: &str, container: &str, grace: i64, now: Timestamp) -> Option<Timestamp>;

    /// Kills what is left of a pod that is gone, and removes its files.
    fn forget(&self, pod_uid: &str);
}

/// A container of a pod. The addresses come apart, since its status may not have them yet.
pub struct Launch<'a> {
    /// The whole pod.
    pub pod: &'a Value,
    /// The container's spec.
    pub container: &'a Value,
    /// The address of its node.
    pub host_ip: &'a str,
    /// Its own.
    pub pod_ip: &'a str,
}

/// Why a command did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// No fault of the pod's: it is woken when there is room.
    #[error("the cluster already runs its limit of {MAX_PROCESSES} processes")]
    Full,
    /// What a kubelet reports with the reason `StartError` and the exit code 128.
    #[error("{0}")]
    Failed(String),
}

/// Whether a container names a program. One that leaves that to its image stays simulated.
///
/// `args` alone are taken as an image with no entrypoint takes them, unless they begin with an option.
pub(crate) fn has_command(container: &Value) -> bool {
    !container["command"].is_blank() || container["args"].items().first().is_some_and(|it| !it.text().starts_with('-'))
}

impl Launch<'_> {
    /// The pod's key.
    pub fn key(&self) -> Key {
        Key::new(self.namespace(), self.pod["metadata"]["name"].text())
    }

    /// The pod's namespace.
    pub fn namespace(&self) -> &str {
        self.pod["metadata"]["namespace"].text()
    }

    /// The pod's uid.
    pub fn uid(&self) -> &str {
        self.pod["metadata"]["uid"].text()
    }

    /// The container's name.
    pub fn name(&self) -> &str {
        self.container["name"].text()
    }
}

impl From<io::Error> for StartError {
    fn from(cause: io::Error) -> Self {
        Self::Failed(cause.to_string())
    }
}
