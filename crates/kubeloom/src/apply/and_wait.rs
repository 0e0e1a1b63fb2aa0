//! An apply that is followed by a wait.

use std::time::Duration;

use futures_util::future::BoxFuture;

use super::{Apply, ApplyError, Prune, Report};
use crate::Result;
use crate::readiness::DEFAULT_TIMEOUT;

/// An [`Apply`] that goes on to wait until every object is ready or finished.
#[derive(Debug)]
#[must_use = "an apply is sent when it is awaited"]
pub struct ApplyAndWait {
    apply: Apply,
    timeout: Duration,
}

impl Apply {
    /// Goes on to [wait](Report::wait), unless an object was refused or this is a dry run.
    pub fn wait(self) -> ApplyAndWait {
        ApplyAndWait { apply: self, timeout: DEFAULT_TIMEOUT }
    }
}

impl ApplyAndWait {
    /// Bounds the wait; five minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// See [`Apply::prune`].
    pub fn prune(self, prune: impl Into<Prune>) -> Self {
        Self { apply: self.apply.prune(prune), ..self }
    }

    /// See [`Apply::or_roll_back`].
    pub fn or_roll_back(self) -> Self {
        Self { apply: self.apply.or_roll_back(), ..self }
    }
}

impl IntoFuture for ApplyAndWait {
    type Output = Result<Report, ApplyError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.apply.run(Some(self.timeout)))
    }
}
