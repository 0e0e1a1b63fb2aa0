//! Which failures a watch or a wait goes on after, and at what pace.

use std::time::Duration;

use tokio::time::Instant;

use crate::request::backoff;
use crate::{Error, ErrorKind};

/// How long credentials that have worked may take to be renewed. A token file may be read only once a minute.
const RENEWAL: Duration = Duration::from_secs(120);
/// How long a refusal is doubted where it is more likely to be meant.
const DOUBT: Duration = Duration::from_secs(10);
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// The failures since the server last answered.
#[derive(Default)]
pub(crate) struct Outage {
    has_been_answered: bool,
    began: Option<Instant>,
    refused_since: Option<Instant>,
    failures: u32,
    retry_after: Duration,
}

impl Outage {
    pub fn end(&mut self) {
        *self = Self { has_been_answered: true, ..Self::default() };
    }

    /// Counts a failure, and tells whether to try again.
    pub fn outlasts(&mut self, error: &Error) -> bool {
        if !self.may_pass(error) {
            return false;
        }
        self.began.get_or_insert_with(Instant::now);
        self.failures = self.failures.saturating_add(1);
        let retry_after = error.status().and_then(|status| status.details.as_ref()?.retry_after_seconds);
        self.retry_after = Duration::from_secs(retry_after.unwrap_or(0).into());
        true
    }

    fn may_pass(&mut self, error: &Error) -> bool {
        let patience = match error.kind() {
            _ if error.misfit().is_some() => return false,
            _ if error.is_outage() => {
                self.refused_since = None;
                return true;
            }
            // A credential plugin that cannot reach its issuer fails as `Config`.
            ErrorKind::Unauthorized | ErrorKind::Config if self.has_been_answered => RENEWAL,
            // A balancer may show a certificate of its own while the server is away.
            _ if error.is_untrusted() && self.has_been_answered => RENEWAL,
            ErrorKind::Unauthorized => DOUBT,
            // A server that has just started answers before it has loaded its roles and CRDs.
            ErrorKind::Forbidden | ErrorKind::Unserved if self.began.is_some() => DOUBT,
            _ => return false,
        };
        self.refused_since.get_or_insert_with(Instant::now).elapsed() < patience
    }

    pub fn duration(&self) -> Duration {
        self.began.map(|began| began.elapsed()).unwrap_or_default()
    }

    /// How long to leave the server alone before the next attempt.
    pub fn pause(&self) -> Duration {
        self.failures.checked_sub(1).map(backoff).unwrap_or_default().max(self.retry_after.min(MAX_PAUSE))
    }
}
