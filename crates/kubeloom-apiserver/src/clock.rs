//! The cluster's one source of time.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::{Mutex, RwLock};
use tokio::runtime::Handle;
use tokio::time::Instant;

/// Tells the time to the API server, the controllers and the nodes. By default it follows the machine's.
#[derive(Debug, Default)]
pub struct Clock {
    source: Source,
    skipped: RwLock<SignedDuration>,
}

#[derive(Debug, Default)]
enum Source {
    #[default]
    Machine,
    Manual(Timestamp),
    Runtime(Handle, Mutex<Stopwatch>),
}

/// Counts a runtime's time, except while it is held.
#[derive(Debug)]
struct Stopwatch {
    shown: Timestamp,
    since: Instant,
    holds: usize,
}

impl Clock {
    /// A clock that moves only when it is told to.
    pub fn manual(start: Timestamp) -> Self {
        Self { source: Source::Manual(start), ..Self::default() }
    }

    /// A clock that runs ahead of the machine's by `lead`.
    pub fn ahead_by(lead: SignedDuration) -> Self {
        Self { skipped: lead.into(), ..Self::default() }
    }

    /// A clock that moves with that of `runtime`, whose time is paused.
    pub fn following(runtime: Handle, start: Timestamp) -> Self {
        let stopwatch = Stopwatch { shown: start, since: now_in(&runtime), holds: 0 };
        Self { source: Source::Runtime(runtime, stopwatch.into()), ..Self::default() }
    }

    /// Whether it moves only when it is told to.
    pub fn is_manual(&self) -> bool {
        matches!(self.source, Source::Manual(_))
    }

    /// The runtime that it [follows](Self::following).
    pub fn runtime(&self) -> Option<&Handle> {
        match &self.source {
            Source::Runtime(runtime, _) => Some(runtime),
            Source::Machine | Source::Manual(_) => None,
        }
    }

    /// The time that it shows.
    pub fn now(&self) -> Timestamp {
        let unskipped = match &self.source {
            Source::Machine => Timestamp::now(),
            Source::Manual(time) => *time,
            Source::Runtime(runtime, stopwatch) => stopwatch.lock().read(now_in(runtime)),
        };
        unskipped.checked_add(*self.skipped.read()).unwrap_or(Timestamp::MAX)
    }

    /// How far it is ahead of the machine's, if at all.
    pub fn lead(&self) -> SignedDuration {
        match self.source {
            Source::Machine => *self.skipped.read(),
            _ => self.now().duration_since(Timestamp::now()).max(SignedDuration::ZERO),
        }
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

    /// Lets the runtime that it follows go on without it, until the guard is dropped.
    pub fn hold(&self) -> impl Drop + use<'_> {
        self.count_holds(|holds| holds + 1);
        Hold(self)
    }

    fn count_holds(&self, change: fn(usize) -> usize) {
        if let Source::Runtime(runtime, stopwatch) = &self.source {
            let (mut stopwatch, now) = (stopwatch.lock(), now_in(runtime));
            *stopwatch = Stopwatch { shown: stopwatch.read(now), since: now, holds: change(stopwatch.holds) };
        }
    }
}

impl Stopwatch {
    fn read(&self, now: Instant) -> Timestamp {
        let counted = if self.holds == 0 { now - self.since } else { Duration::ZERO };
        self.shown.checked_add(counted).unwrap_or(Timestamp::MAX)
    }
}

struct Hold<'a>(&'a Clock);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.count_holds(|holds| holds - 1);
    }
}

/// Tokio tells a thread the time of the runtime that it is in, and the clock is read from others too.
fn now_in(runtime: &Handle) -> Instant {
    let _entered = runtime.enter();
    Instant::now()
}
