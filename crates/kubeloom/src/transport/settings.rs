//! What the layers are told about a request.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use super::Request;

/// A client's settings, which each request carries and may vary.
#[derive(Clone)]
pub(crate) struct Settings {
    pub timeout: Duration,
    pub retries: u32,
    /// How many repeats the server may ask for with `Retry-After`.
    pub invited_retries: u32,
    /// `None` in process, where there is no connection to lose.
    pub keep_alive: Option<KeepAlive>,
    pub on_warning: Arc<dyn Fn(&str) + Send + Sync>,
    pub clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
}

/// How a quiet connection is probed.
#[derive(Clone, Copy)]
pub(crate) struct KeepAlive {
    pub interval: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            retries: 3,
            invited_retries: 10,
            keep_alive: Some(KeepAlive::default()),
            on_warning: Arc::new(|warning| tracing::warn!(warning, "the API server warns")),
            clock: Arc::new(SystemTime::now),
        }
    }
}

impl Settings {
    pub fn set_retries(&mut self, retries: u32) {
        (self.retries, self.invited_retries) = (retries, retries);
    }

    pub(super) fn of(request: &Request) -> &Self {
        request.extensions().get().unwrap_or(Self::inert())
    }

    /// For a request whose maker, such as another stack, does its own waiting, repeating and warning.
    pub fn inert() -> &'static Self {
        static INERT: LazyLock<Settings> = LazyLock::new(|| Settings {
            timeout: Duration::MAX,
            retries: 0,
            invited_retries: 0,
            keep_alive: None,
            on_warning: Arc::new(|_| {}),
            ..Settings::default()
        });
        &INERT
    }
}

impl Default for KeepAlive {
    fn default() -> Self {
        Self { interval: Duration::from_secs(5) }
    }
}

impl KeepAlive {
    /// How many probes in a row may go unanswered.
    pub const PROBES: u32 = 6;

    /// How long after the first unanswered probe the peer counts as dead.
    pub fn patience(self) -> Duration {
        self.interval.saturating_mul(Self::PROBES)
    }
}
