//! Containers that really run, as local processes. A cluster has none of this unless it was asked to run commands.

mod attach;
mod exec;
mod executor;
mod groups;
mod launch;
mod output;
mod stdio;
mod strays;
mod system;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_apiserver::Reader;
use kubeloom_apiserver::auth::Keys;
use kubeloom_apiserver::logs::LogWriter;
use kubeloom_controllers::Handle;
use kubeloom_controllers::runtime::{Launch, Runtime, StartError};
use kubeloom_store::Key;
use parking_lot::Mutex;

use attach::Console;
pub use groups::{Group, Groups};
use launch::Context;
pub use output::copy;

/// The processes of one cluster's pods.
pub struct Processes {
    reader: Reader,
    keys: Arc<Keys>,
    /// Where the processes reach the cluster.
    url: String,
    groups: Arc<Groups>,
    controllers: Handle,
    pods: Mutex<HashMap<String, HashMap<String, Run>>>,
    /// The pods that were refused for want of room.
    waiting: Mutex<BTreeSet<Key>>,
}

/// The latest run of a container.
struct Run {
    context: Context,
    /// None for a simulated container, which is here because something was executed in it.
    main: Option<Main>,
    /// What `exec` has started in it.
    guests: Vec<exec::Guest>,
    exit_code: Arc<OnceLock<i64>>,
    kill_at: Option<Timestamp>,
}

/// A container's own process.
struct Main {
    group: Group,
    console: Console,
}

impl Processes {
    pub fn new(reader: Reader, keys: Arc<Keys>, url: String, controllers: Handle) -> io::Result<Self> {
        let (pods, waiting) = Default::default();
        Ok(Self { reader, keys, url, groups: Arc::new(Groups::new()?), controllers, pods, waiting })
    }

    fn spawn(self: &Arc<Self>, launch: &Launch<'_>, output: LogWriter) -> Result<(), StartError> {
        let context = self.prepare(launch)?;
        let mut command = context.command(&context.arguments)?;
        let (console, terminal, recording) = Console::connect(&mut command, launch.container, output)?;
        let exit_code = Arc::new(OnceLock::new());
        let (processes, published, pod) = (Arc::downgrade(self), Arc::clone(&exit_code), launch.key());
        let group = self.groups.spawn(command, terminal, move |code| {
            // Whoever sees the exit must find the whole log.
            recording.finish();
            let _ = published.set(code);
            processes.upgrade().inspect(|processes| processes.wake(Some(pod)));
        })?;
        let run = Run::new(context, Some(Main { group, console }), exit_code);
        self.pods.lock().entry(launch.uid().into()).or_default().insert(launch.name().into(), run);
        Ok(())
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
        let mut waiting = self.waiting.lock();
        let admitted = std::iter::from_fn(|| waiting.pop_first()).take(self.groups.room());
        pod.into_iter().chain(admitted).for_each(|pod| self.controllers.revisit(pod));
    }
}

impl Runtime for Processes {
    fn start(self: Arc<Self>, launch: &Launch<'_>, output: LogWriter) -> Result<(), StartError> {
        // Held throughout, so that room which is made in the meantime does not go unnoticed.
        let mut waiting = self.waiting.lock();
        let outcome = if self.groups.room() == 0 { Err(StartError::Full) } else { self.spawn(launch, output) };
        if matches!(outcome, Err(StartError::Full)) {
            waiting.insert(launch.key());
        }
        outcome
    }

    fn exit_code(&self, pod_uid: &str, container: &str) -> Option<i64> {
        let mut pods = self.pods.lock();
        let run = pods.get_mut(pod_uid)?.get_mut(container)?;
        let code = *run.exit_code.get()?;
        run.guests.clear();
        Some(code)
    }

    fn stop(&self, pod_uid: &str, container: &str, grace: i64, now: Timestamp) -> Option<Timestamp> {
        let mut pods = self.pods.lock();
        let run = pods.get_mut(pod_uid)?.get_mut(container)?;
        let main = &run.main.as_ref().filter(|_| run.exit_code.get().is_none())?.group;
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

    fn forget(&self, pod_uid: &str) {
        self.pods.lock().remove(pod_uid);
        let _ = std::fs::remove_dir_all(self.folder_of(pod_uid));
        self.wake(None);
    }
}

impl Run {
    fn new(context: Context, main: Option<Main>, exit_code: Arc<OnceLock<i64>>) -> Self {
        Self { context, main, guests: Vec::new(), exit_code, kill_at: None }
    }
}
