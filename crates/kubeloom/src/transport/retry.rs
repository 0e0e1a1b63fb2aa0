//! When a request may be repeated, and how soon.

use std::time::Duration;

use http::{HeaderMap, Method, header};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

use crate::{Error, ErrorKind};

/// How often a read and the write that depends on it are repeated while other writers get in between.
pub(crate) const CONFLICT_RETRIES: u32 = 10;

/// A 5xx or a broken connection leaves open whether a write happened. A 429 is sent before any work is done.
pub(super) fn is_safe(method: &Method, error: &Error) -> bool {
    error.is_transient() && (method.is_safe() || error.kind() == ErrorKind::Throttled || error.is_unsent())
}

/// Doubles from 50 ms to 3.2 s. The jitter keeps clients that failed together from returning together.
pub(crate) fn backoff(failures: u32) -> Duration {
    let ceiling = 50 << failures.min(6);
    Duration::from_millis(fastrand::u64(ceiling / 2..=ceiling))
}

/// A controller writes in bursts, so an immediate repeat would most likely conflict again.
pub(crate) async fn yield_to_writer(conflicts: u32) {
    tokio::time::sleep(backoff(conflicts) / 5).await;
}

/// `Retry-After`, which is a number of seconds or a date.
pub(super) fn requested_delay(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(value).ok()?;
        date.duration_since(Timestamp::now()).try_into().ok()
    })
}
