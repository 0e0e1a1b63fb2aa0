//! Whether a cache can be trusted to be current.

use std::fmt;
use std::time::Duration;

use tokio::time::Instant;

use crate::handles::SOUND_CONNECTION;
use crate::{Error, ErrorKind};

/// Why a [`Cache`](super::Cache) may be behind the server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Staleness {
    /// How long its watch has not worked.
    pub duration: Duration,
    /// The latest failure.
    pub cause: Error,
}

#[derive(Default)]
pub(super) struct Freshness(Option<Lapse>);

struct Lapse {
    began: Instant,
    cause: Error,
    recovery: Recovery,
}

enum Recovery {
    /// The last watch opened and then said nothing, so another that opens proves nothing yet.
    Doubted {
        has_opened: bool,
    },
    Awaited,
    /// A watch has worked since. It gets a moment to replay what was missed, or to break again.
    Since(Instant),
    Never,
}

impl Freshness {
    pub fn staleness(&self) -> Option<Staleness> {
        self.lapse().map(|lapse| Staleness { duration: lapse.began.elapsed(), cause: lapse.cause.clone() })
    }

    pub fn fail(&mut self, cause: Error) {
        self.lapse_from(Instant::now(), cause, Recovery::Awaited);
    }

    pub fn fall_silent(&mut self, silence: Duration) {
        let cause = Error::new(ErrorKind::Timeout, format!("the watch has said nothing for {silence:?}"));
        let began = Instant::now().checked_sub(silence).unwrap_or_else(Instant::now);
        self.lapse_from(began, cause, Recovery::Doubted { has_opened: false });
    }

    pub fn end(&mut self, cause: Error) {
        self.lapse_from(Instant::now(), cause, Recovery::Never);
    }

    /// A list has come, and a new watch follows.
    pub fn begin_watch(&mut self) {
        if let Some(Lapse { recovery: Recovery::Doubted { has_opened }, .. }) = &mut self.0 {
            *has_opened = false;
        }
    }

    /// A watch has opened, or has said something.
    pub fn hear(&mut self) {
        let Some(Lapse { recovery, .. }) = &mut self.0 else { return };
        match recovery {
            Recovery::Doubted { has_opened: has_opened @ false } => *has_opened = true,
            Recovery::Doubted { .. } | Recovery::Awaited => *recovery = Recovery::Since(Instant::now()),
            Recovery::Since(_) | Recovery::Never => {}
        }
    }

    fn lapse(&self) -> Option<&Lapse> {
        let is_over = |lapse: &Lapse| matches!(lapse.recovery, Recovery::Since(it) if it.elapsed() >= SOUND_CONNECTION);
        self.0.as_ref().filter(|lapse| !is_over(lapse))
    }

    fn lapse_from(&mut self, time: Instant, cause: Error, recovery: Recovery) {
        let began = self.lapse().map(|lapse| lapse.began).unwrap_or_else(|| {
            tracing::warn!(%cause, "a cache is stale");
            time
        });
        self.0 = Some(Lapse { began, cause, recovery });
    }
}

impl fmt::Display for Staleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stale for {}s: {}", self.duration.as_secs(), self.cause)
    }
}
