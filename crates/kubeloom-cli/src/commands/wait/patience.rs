//! The requests with which a command finds what to wait for. They outlast an outage, as the wait itself does.

use std::cell::Cell;
use std::time::Duration;

use kubeloom::ErrorKind;
use tokio::time::Instant;

use crate::error::{Error, Result};
use crate::flags::{Found, Target};
use crate::progress::warn_of_outage;
use crate::session::Session;

const PAUSE: Duration = Duration::from_secs(1);

pub struct Patience {
    started: Instant,
    timeout: Duration,
    has_warned: Cell<bool>,
}

impl Patience {
    pub fn new(started: Instant, timeout: Duration) -> Self {
        Self { started, timeout, has_warned: Cell::new(false) }
    }

    /// Repeats `attempt` while it meets an outage and there is time.
    pub async fn outlast<T>(&self, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            match attempt().await {
                Err(Error::Client(error)) if self.outlasts(&error) => {
                    if !self.has_warned.replace(true) {
                        warn_of_outage(&error);
                    }
                    tokio::time::sleep(PAUSE).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// With no timeout, a cluster that cannot be reached at all is an error at once, and not an endless wait.
    fn outlasts(&self, error: &kubeloom::Error) -> bool {
        let is_hopeless = self.timeout == Duration::MAX && error.kind() == ErrorKind::Connection;
        error.is_outage() && !is_hopeless && self.started.elapsed() + PAUSE < self.timeout
    }

    pub async fn fetch(&self, target: &Target, session: &Session) -> Result<Vec<Found>> {
        self.outlast(async || target.clone().fetch(session).await).await
    }
}
