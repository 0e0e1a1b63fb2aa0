//! How long a run waits for what.

use std::time::Duration;

use super::activity::Pauses;

/// How much of the cluster's time is played before its state counts as the end. It is well clear of the ten minutes of a
/// Deployment's progress deadline.
pub const HORIZON: Duration = Duration::from_secs(15 * 60);
/// Longer than the first retries of client-go and controller-runtime, and short enough to sit through.
const QUIET: Duration = Duration::from_secs(5);
/// A watch is held for less than the minutes after which a controller rightly stops waiting for its own writes.
const LONGEST_HOLD: Duration = Duration::from_secs(30);
const LONGEST_QUIET: Duration = Duration::from_secs(365 * 24 * 3600);
const SHORTEST_QUIET: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Patience {
    /// Whether tokio's time is paused, so that waiting costs nothing and the cluster's timers play by themselves.
    pub is_paused: bool,
    /// The silence after which a program has nothing more to do.
    pub quiet: Duration,
    /// The same, once the state is as it should be.
    pub lull: Duration,
    /// The same, for a program that neither polls nor watches, and so may be asleep.
    pub sleep: Duration,
    /// How often it looks.
    pub tick: Duration,
}

impl Patience {
    pub fn new(is_paused: bool, quiet: Option<Duration>) -> Self {
        let quiet = quiet.unwrap_or(if is_paused { HORIZON } else { QUIET }).clamp(SHORTEST_QUIET, LONGEST_QUIET);
        let tick = (quiet / 100).min(if is_paused { LONGEST_HOLD / 3 } else { QUIET / 100 });
        let (lull, sleep) = if is_paused { (quiet, quiet) } else { (quiet / 5, quiet * 3) };
        Self { is_paused, quiet, lull, sleep, tick }
    }

    /// For a program that is known to make these pauses.
    pub fn allowing(self, Pauses { in_work, between_requests }: Pauses) -> Self {
        let quiet = self.quiet.max(in_work.max(between_requests) * 2);
        if self.is_paused { self } else { Self { quiet, lull: self.lull.max(in_work * 2), sleep: quiet, ..self } }
    }

    /// For the run that confirms a finding, which a slow retry or a busy machine must not cause.
    pub fn ample(self) -> Self {
        if self.is_paused { self } else { Self { quiet: self.quiet * 3, sleep: self.quiet * 7, ..self } }
    }

    /// How long a program may take over its first request. It may be compiling.
    pub fn start(self) -> Duration {
        self.quiet * 12
    }

    /// The silence that ends the hold of a watch. Before an expiry, the watch need only miss the work under way.
    pub fn hold(self, then_expires: bool) -> Duration {
        if then_expires { self.lull } else { (self.quiet / 2).max(self.lull) }.min(LONGEST_HOLD)
    }

    /// How long the program has to answer a change that the cluster has made by itself.
    pub fn reaction(self) -> Duration {
        self.lull.min(QUIET / 5)
    }

    pub fn before_restart(self, failures: u32) -> Duration {
        self.tick * (1 << failures.min(5))
    }
}
