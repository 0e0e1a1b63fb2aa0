//! What a kubelet knows of a container beyond its status. For an uneventful one that is nothing, and is not kept.

use jiff::Timestamp;
use kubeloom_api::time::after;

use crate::brake::backoff_seconds;

/// A run this long clears a container's record of crashes, in seconds.
const HEALTHY_RUN: i64 = 600;

#[derive(Clone, Default, PartialEq)]
pub struct Memory {
    /// When a run with an outcome began. A status has only the second.
    pub started: Option<Timestamp>,
    /// Whether its run is a real process.
    pub is_process: bool,
    /// When a run that takes its time to end was asked to.
    pub stopping_since: Option<Timestamp>,
    pub backoff: Option<Backoff>,
    pub failed_pulls: u32,
    crashes: u32,
}

/// A pause before a container's next attempt.
#[derive(Clone, PartialEq)]
pub struct Backoff {
    pub cause: Setback,
    pub seconds: i64,
    pub until: Timestamp,
    /// Another image is tried at once.
    pub image: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setback {
    Crash,
    Pull,
}

impl Memory {
    /// The first restart is immediate.
    pub fn note_crash(&mut self, image: &str, since: Timestamp, now: Timestamp) {
        if after(since, HEALTHY_RUN) < now {
            self.crashes = 0;
        }
        self.backoff = Backoff::nth(self.crashes, Setback::Crash, image, now);
        self.crashes = self.crashes.saturating_add(1);
    }

    pub fn note_failed_pull(&mut self, image: &str, now: Timestamp) {
        self.failed_pulls = self.failed_pulls.saturating_add(1);
        self.backoff = Backoff::nth(self.failed_pulls, Setback::Pull, image, now);
    }
}

impl Backoff {
    /// Counting from one.
    fn nth(n: u32, cause: Setback, image: &str, now: Timestamp) -> Option<Self> {
        let seconds = backoff_seconds(n.checked_sub(1)?);
        Some(Self { cause, seconds, until: after(now, seconds), image: image.into() })
    }

    /// Its length, as Go prints a duration.
    pub fn length(&self) -> String {
        match (self.seconds / 60, self.seconds % 60) {
            (0, seconds) => format!("{seconds}s"),
            (minutes, seconds) => format!("{minutes}m{seconds}s"),
        }
    }
}
