//! What a test can ask of a simulated container.

use std::time::Duration;

/// What a simulated container does. A [`PodRule`](super::PodRule) or the annotation `kubeloom.dev/outcome` gives it to
/// pods.
///
/// By default a container is ready at once and prints nothing. It succeeds at once if it is an init container or its
/// pod's `restartPolicy` is not `Always`, and otherwise runs until it is stopped.
///
/// ```
/// use std::time::Duration;
/// # use kubeloom_controllers::outcomes::Outcome;
///
/// let outcome = Outcome::new().run_for(Duration::from_secs(30)).exit(3).log("disk full");
/// assert_eq!("run=30s exit=3 log='disk full'".parse(), Ok(outcome));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Outcome {
    pub(super) run: Option<Duration>,
    pub(crate) ending: Option<Ending>,
    pub(crate) ready_after: Duration,
    pub(crate) stop_after: Duration,
    pub(crate) pull_error: bool,
    pub(crate) log: Vec<String>,
    pub(crate) denial: Option<String>,
    pub(super) times: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exit(u8),
    OutOfMemory,
}

impl Outcome {
    /// The default behaviour, to build on.
    pub fn new() -> Self {
        Self::default()
    }

    /// It runs for this long on the cluster's clock, and then ends: with success, unless told otherwise.
    pub fn run_for(self, time: Duration) -> Self {
        Self { run: Some(time), ..self }
    }

    /// It runs until it is stopped, even in a Job.
    pub fn run_forever(self) -> Self {
        self.run_for(Duration::MAX)
    }

    /// It exits with `code`. Where its restart policy brings it back, it crash-loops.
    pub fn exit(self, code: u8) -> Self {
        Self { ending: Some(Ending::Exit(code)), ..self }
    }

    /// It ends with code 137 and the reason `OOMKilled`.
    pub fn oom(self) -> Self {
        Self { ending: Some(Ending::OutOfMemory), ..self }
    }

    /// Its image cannot be pulled, so it does not start.
    pub fn pull_error(self) -> Self {
        Self { pull_error: true, ..self }
    }

    /// It is ready only once it has run for this long.
    pub fn ready_after(self, time: Duration) -> Self {
        Self { ready_after: time, ..self }
    }

    /// It is never ready.
    pub fn never_ready(self) -> Self {
        self.ready_after(Duration::MAX)
    }

    /// Once it is asked to stop, it takes this long. If its grace period ends first, it is killed, with code 137.
    pub fn stop_after(self, time: Duration) -> Self {
        Self { stop_after: time, ..self }
    }

    /// It ignores the request to stop, and so lasts until it is killed.
    pub fn never_stop(self) -> Self {
        self.stop_after(Duration::MAX)
    }

    /// It prints this line as it starts, after those given before.
    pub fn log(mut self, line: impl Into<String>) -> Self {
        self.log.push(line.into());
        self
    }

    /// As the pod behind an admission webhook's Service, it denies every request with `message`. Otherwise it admits.
    pub fn deny(self, message: impl Into<String>) -> Self {
        Self { denial: Some(message.into()), ..self }
    }

    /// Limits all this to each container's first `count` attempts, which are its runs and its failed pulls.
    pub fn times(self, count: u32) -> Self {
        Self { times: Some(count), ..self }
    }

    /// How long a run lasts, if that is not left to the default.
    pub(crate) fn lifetime(&self) -> Option<Duration> {
        self.run.or(self.ending.map(|_| Duration::ZERO))
    }
}
