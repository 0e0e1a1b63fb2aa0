//! Finding the bugs that take a crash, a lost reply or a stale watch.
//!
//! A program is run undisturbed a few times, each on a [copy](crate::Cluster::fork) of the cluster, to learn its writes,
//! its end state and what varies anyway. It is then run again for each write and each disturbance, and has to end as it
//! did. All of that is done to its requests, so the program may be in any language.

mod activity;
mod error;
mod journal;
mod outcome;
mod patience;
mod program;
mod quiet;
mod round;
mod run;
mod saboteur;
mod search;
mod settings;
mod state;
mod supervisor;
mod threads;
mod token;
mod trace;
mod writes;

use std::ffi::OsString;
use std::fmt;
use std::future::pending;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use kubeloom_api::user::User;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

pub use error::Error;
pub use outcome::{Exploration, Finding};
use program::Program;
pub use settings::Progress;
use settings::Settings;
pub use state::{Difference, Ignored, IgnoredError};
pub use token::{Token, TokenError};

use crate::cluster::Cluster;
use crate::service::Service;

/// An exploration that begins when it is awaited. It leaves its cluster as it is.
///
/// `C` is the client that its closures are given, or [`Commands`].
#[must_use = "an exploration does nothing until it is awaited"]
pub struct Explore<'a, C> {
    cluster: &'a Cluster,
    settings: Settings,
    stop: BoxFuture<'a, ()>,
    client: PhantomData<fn() -> C>,
}

/// A client that a closure can be given.
pub trait Connect: 'static {
    /// One whose requests go to `service`.
    fn connect(service: Service) -> Self;
}

/// Marks the exploration of a program in another process.
#[derive(Debug)]
pub enum Commands {}

/// What a closure gives. An error or a panic is a failure.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

impl<'a, C: Connect> Explore<'a, C> {
    /// Explores `program`, which is called anew for each run and each restart.
    ///
    /// Each run has a thread and a runtime of its own, whose time is paused. To kill the program is to drop its future,
    /// and to leave the tasks that it has spawned with no answer to their requests.
    pub fn closure(cluster: &'a Cluster, program: impl AsyncFn(C) -> Outcome + Send + Sync + 'static) -> Self {
        Self::new(cluster, closure(program))
    }

    /// Adds a step, which does what the program's user would, and is never disturbed. It is taken when the program has
    /// gone quiet; a program that has returned is called again after it.
    pub fn then(mut self, step: impl AsyncFn(C) -> Outcome + Send + Sync + 'static) -> Self {
        self.settings.steps.push(closure(step));
        self
    }

    /// Has `check` judge the end of each run too.
    pub fn check(mut self, check: impl AsyncFn(C) -> Outcome + Send + Sync + 'static) -> Self {
        self.settings.check = Some(closure(check));
        self
    }

    /// Leaves tokio's time running, for a program that waits for a socket or a thread. Paused time would jump past that.
    pub fn real_time(mut self) -> Self {
        self.settings.is_paused = false;
        self
    }
}

impl<'a> Explore<'a, Commands> {
    /// Explores a program that reads `KUBECONFIG`. It needs Unix.
    pub fn command(
        cluster: &'a Cluster,
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self::new(cluster, Program::Command(program.into(), arguments.into_iter().map(Into::into).collect()))
    }

    /// Adds a step, as a line for `sh`. It is taken when the program has gone quiet, and is never disturbed; a program
    /// that has exited is run again after it.
    pub fn then(mut self, step: impl Into<OsString>) -> Self {
        self.settings.steps.push(Program::Shell(step.into()));
        self
    }

    /// Has a line for `sh` judge the end of each run too, by its exit code.
    pub fn check(mut self, check: impl Into<OsString>) -> Self {
        self.settings.check = Some(Program::Shell(check.into()));
        self
    }
}

impl<'a, C> Explore<'a, C> {
    fn new(cluster: &'a Cluster, program: Program) -> Self {
        Self { cluster, settings: Settings::new(program), stop: Box::pin(pending()), client: PhantomData }
    }

    /// Runs the program as `user`, in place of the administrator. Steps and the check keep every right.
    pub fn user(mut self, user: User) -> Self {
        self.settings.user = user;
        self
    }

    /// Leaves objects or fields out of the comparison.
    pub fn ignore(mut self, ignored: Ignored) -> Self {
        self.settings.ignored.push(ignored);
        self
    }

    /// How many disturbances a run may have, in place of 1. With 2, each that the program bears is followed by each of
    /// the writes that it then makes.
    pub fn depth(mut self, depth: usize) -> Self {
        self.settings.depth = depth;
        self
    }

    /// Tries only the run that `token` names.
    pub fn replay(mut self, token: Token) -> Self {
        self.settings.replay = Some(token);
        self
    }

    /// How often the program is restarted after a failure in one run, in place of 5.
    pub fn restarts(mut self, count: u32) -> Self {
        self.settings.restarts = count;
        self
    }

    /// How many runs go side by side, in place of one for each core, or in real time four, up to 32.
    pub fn jobs(mut self, count: NonZeroUsize) -> Self {
        self.settings.jobs = Some(count);
        self
    }

    /// How long a program has to do nothing new to count as quiet, in place of 15 minutes of paused time, or 5 seconds
    /// of real time.
    pub fn quiet_for(mut self, silence: Duration) -> Self {
        self.settings.quiet = Some(silence);
        self
    }

    /// Ends with what it has found after this much real time, in place of 10 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Ends with what it has found when `stop` is ready.
    pub fn until(self, stop: impl Future<Output = ()> + Send + 'a) -> Self {
        Self { stop: Box::pin(stop), ..self }
    }

    /// Calls `observer` once the undisturbed runs have ended, and after each disturbance.
    pub fn on_progress(mut self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.settings.observer = Some(Arc::new(observer));
        self
    }
}

impl<'a, C> IntoFuture for Explore<'a, C> {
    type Output = Result<Exploration, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { cluster, settings, stop, .. } = self;
        Box::pin(async move {
            let (snapshot, (searching, stopped)) = (cluster.snapshot().await?, watch::channel(()));
            let mut search = spawn_blocking(move || search::search(settings, snapshot, stopped));
            let outcome = tokio::select! {
                outcome = &mut search => outcome,
                () = stop => {
                    drop(searching);
                    search.await
                }
            };
            outcome.map_err(|_| crate::error::Error::Stopped)?
        })
    }
}

impl<C> fmt::Debug for Explore<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explore").field("program", &self.settings.program.to_string()).finish_non_exhaustive()
    }
}

impl Connect for Service {
    fn connect(service: Service) -> Self {
        service
    }
}

fn closure<C: Connect>(work: impl AsyncFn(C) -> Outcome + Send + Sync + 'static) -> Program {
    let work = Arc::new(work);
    Program::Closure(Arc::new(move |service| {
        let work = Arc::clone(&work);
        Box::pin(async move { work(C::connect(service)).await.map_err(|error| error.to_string()) })
    }))
}
