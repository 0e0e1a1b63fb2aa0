//! Containers that really run, as local processes. A cluster has none of this unless it was asked to run commands.

mod environment;
mod exec;
mod expand;
mod groups;
mod launch;
mod output;
mod system;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use parking_lot::Mutex;
use serde_json::Value;

pub use environment::declared;
pub use exec::{Event, Input, Session};
pub use expand::expand_with;
use groups::{Group, Groups};
use launch::Context;
pub use launch::{Launch, has_command};

use crate::auth::Keys;
use crate::clock::after;
use crate::controllers::Pace;
use crate::registry::Registry;
use crate::store::Key;

/// How many commands may run at once, those of `exec` included.
pub const MAX_PROCESSES: usize = 256;

/// The processes of one cluster's pods. Pods are named by uid, so that none inherits those of a namesake.
pub struct Processes {
    registry: Arc<Registry>,
    keys: Arc<Keys>,
    /// Where the processes reach the cluster.
    url: String,
    groups: Arc<Groups>,
    pace: OnceLock<Pace>,
    pods: Mutex<HashMap<String, HashMap<String, Run>>>,
    /// The pods that were refused for want of room.
    waiting: Mutex<BTreeSet<Key>>,
}

/// The latest run of a container.
struct Run {
    context: Context,
    /// None for a simulated container, which is here because something was executed in it.
    main: Option<Group>,
    /// What `exec` has started in it.
    guests: Vec<exec::Guest>,
    exit_code: Arc<OnceLock<i64>>,
    kill_at: Option<Timestamp>,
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

impl Processes {
    pub fn new(registry: Arc<Registry>, keys: Arc<Keys>, url: String) -> io::Result<Self> {
        let (pace, pods, waiting) = Default::default();
        Ok(Self { registry, keys, url, groups: Arc::new(Groups::new()?), pace, pods, waiting })
    }

    /// From now on each exit reaches the controllers, as a call of `Controller::observe_process`.
    pub fn report_to(&self, pace: Pace) {
        let _ = self.pace.set(pace);
    }

    /// Starts a container in place of its previous run. Both of its streams go to `output`, in the order of writing.
    pub fn start(self: &Arc<Self>, launch: &Launch<'_>, output: impl Write + Send + 'static) -> Result<(), StartError> {
        // Held throughout, so that room which is made in the meantime does not go unnoticed.
        let mut waiting = self.waiting.lock();
        let outcome = if self.groups.room() == 0 { Err(StartError::Full) } else { self.spawn(launch, output) };
        if matches!(outcome, Err(StartError::Full)) {
            waiting.insert(launch.key());
        }
        outcome
    }

    fn spawn(self: &Arc<Self>, launch: &Launch<'_>, output: impl Write + Send + 'static) -> Result<(), StartError> {
        let context = self.prepare(launch)?;
        let mut command = context.command(&context.arguments)?;
        let (pipe, writer) = io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        let copying = output::copy(pipe, output)?;
        let exit_code = Arc::new(OnceLock::new());
        let (processes, published, pod) = (Arc::downgrade(self), Arc::clone(&exit_code), launch.key());
        let main = self.groups.spawn(command, move |code| {
            // Whoever sees the exit must find the whole log.
            copying.finish();
            let _ = published.set(code);
            processes.upgrade().inspect(|processes| processes.wake(Some(pod)));
        })?;
        let run = Run::new(context, Some(main), exit_code);
        self.pods.lock().entry(launch.uid().into()).or_default().insert(launch.name().into(), run);
        Ok(())
    }

    /// How the container's latest run ended, if it has. A signal gives 128 plus its number.
    pub fn exit_code(&self, pod_uid: &str, container: &str) -> Option<i64> {
        let mut pods = self.pods.lock();
        let run = pods.get_mut(pod_uid)?.get_mut(container)?;
        let code = *run.exit_code.get()?;
        run.guests.clear();
        Some(code)
    }

    /// Asks a container to end with SIGTERM, and kills it if called again once `grace` seconds are over. Gives the
    /// time for that call, if one is needed. A later call can shorten the grace period, but not lengthen it.
    pub fn stop(&self, pod_uid: &str, container: &str, grace: i64, now: Timestamp) -> Option<Timestamp> {
        let mut pods = self.pods.lock();
        let run = pods.get_mut(pod_uid)?.get_mut(container)?;
        let main = run.main.as_ref().filter(|_| run.exit_code.get().is_none())?;
        if run.kill_at.is_none() {
            main.terminate();
        }
        let kill_at = after(now, grace).min(run.kill_at.unwrap_or(Timestamp::MAX));
        run.kill_at = Some(kill_at);
        if kill_at <= now {
            main.kill();
        }
        (now < kill_at).then_some(kill_at)
    }

    /// Kills what is left of a pod that is gone, and removes its files.
    pub fn forget(&self, pod_uid: &str) {
        self.pods.lock().remove(pod_uid);
        let _ = std::fs::remove_dir_all(self.folder_of(pod_uid));
        self.wake(None);
    }

    /// Kills every process and removes every file, and returns when they are gone. Nothing starts afterwards.
    pub fn shut_down(&self) {
        self.groups.close();
    }

    /// The server chooses a uid, so it is safe as a file name.
    fn folder_of(&self, pod_uid: &str) -> PathBuf {
        self.groups.folder().join(pod_uid)
    }

    /// Has the kubelet look at `pod`, and at as many of the waiting ones as now have room.
    fn wake(&self, pod: Option<Key>) {
        let Some(pace) = self.pace.get() else { return };
        let mut waiting = self.waiting.lock();
        let admitted = std::iter::from_fn(|| waiting.pop_first()).take(self.groups.room());
        pod.into_iter().chain(admitted).for_each(|pod| pace.report_process(pod));
    }
}

impl Run {
    fn new(context: Context, main: Option<Group>, exit_code: Arc<OnceLock<i64>>) -> Self {
        Self { context, main, guests: Vec::new(), exit_code, kill_at: None }
    }
}

impl From<io::Error> for StartError {
    fn from(cause: io::Error) -> Self {
        Self::Failed(cause.to_string())
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.items().iter().map(ValueExt::text)
}
