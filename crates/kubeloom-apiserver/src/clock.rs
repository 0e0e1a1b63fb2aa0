//! The cluster's one source of time.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::RwLock;

/// Tells the time to the API server, the controllers and the nodes. By default it follows the machine's.
#[derive(Debug, Default)]
pub struct Clock {
    /// Where a manual clock was set.
    stopped_at: Option<Timestamp>,
    skipped: RwLock<SignedDuration>,
}

impl Clock {
    /// A clock that moves only when it is told to.
    pub fn manual(start: Timestamp) -> Self {
        Self { stopped_at: Some(start), ..Self::default() }
    }

    /// Whether it moves only when it is told to.
    pub fn is_manual(&self) -> bool {
        self.stopped_at.is_some()
    }

    /// The time that it shows.
    pub fn now(&self) -> Timestamp {
        self.stopped_at.unwrap_or_else(Timestamp::now).checked_add(*self.skipped.read()).unwrap_or(Timestamp::MAX)
    }

    /// Jumps to `time`, unless that has passed.
    pub fn skip_to(&self, time: Timestamp) {
        let ahead = time.duration_since(self.now()).max(SignedDuration::ZERO);
        *self.skipped.write() += ahead;
    }

    /// How long it takes to reach `time` unaided, which a manual clock never does.
    pub fn wait_for(&self, time: Timestamp) -> Duration {
        match time.duration_since(self.now()).try_into() {
            Ok(_) if self.is_manual() => Duration::MAX,
            wait => wait.unwrap_or_default(),
        }
    }
}
