//! When a request may be repeated, and how soon.

use std::time::Duration;

use http::{HeaderMap, StatusCode, header};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use tokio::time::Instant;
use tower::ServiceExt;

use super::{Request, Response, Settings, Transport};
use crate::{Error, Result};

/// How often a read and the write that depends on it are repeated while other writers get in between.
pub(crate) const CONFLICT_RETRIES: u32 = 10;

/// Makes attempts until one succeeds, repeating is unsafe or useless, or the next would be too late.
pub(super) async fn repeat(request: Request, next: Transport) -> Result<Response> {
    let &Settings { timeout, retries, invited_retries, .. } = Settings::of(&request);
    // An upgrade starts a command, for all that it is a GET.
    let is_read = request.method().is_safe() && !request.headers().contains_key(header::UPGRADE);
    let (started, mut repeats) = (Instant::now(), 0);
    loop {
        let outcome = next.clone().oneshot(request.clone()).await;
        let invited = outcome.as_ref().ok().and_then(|response| requested_delay(response.headers()));
        let is_safe = match &outcome {
            Ok(response) => {
                let status = response.status();
                (is_read && status.is_server_error()) || was_declined(status, invited.is_some())
            }
            Err(error) => error.is_transient() && (is_read || error.is_unsent()),
        };
        if !is_safe || repeats >= if invited.is_some() { invited_retries } else { retries } {
            return outcome;
        }
        let delay = invited.unwrap_or_else(|| backoff(repeats));
        if delay >= timeout.saturating_sub(started.elapsed()) {
            return outcome;
        }
        tracing::debug!(?delay, "retrying");
        tokio::time::sleep(delay).await;
        repeats += 1;
    }
}

/// Whether the server did no work. A gateway's 502 or 504 leaves that open, even with an invitation to return.
fn was_declined(status: StatusCode, is_invited: bool) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS
        || (is_invited && matches!(status, StatusCode::INTERNAL_SERVER_ERROR | StatusCode::SERVICE_UNAVAILABLE))
}

/// Doubles from 50 ms to 3.2 s. The jitter keeps clients that failed together from returning together.
pub(crate) fn backoff(failures: u32) -> Duration {
    let ceiling = 50 << failures.min(6);
    Duration::from_millis(fastrand::u64(ceiling / 2..=ceiling))
}

/// Repeats a read and its write while the outcome shows that another writer got in between.
pub(crate) async fn retry_while<T, F: Future<Output = T>>(
    was_overtaken: impl Fn(&T) -> bool,
    mut attempt: impl FnMut() -> F,
) -> T {
    for conflicts in 0..CONFLICT_RETRIES {
        match attempt().await {
            outcome if !was_overtaken(&outcome) => return outcome,
            _ => {}
        }
        yield_to_writer(conflicts).await;
    }
    attempt().await
}

pub(crate) async fn retry_on_conflict<T, F: Future<Output = Result<T>>>(attempt: impl FnMut() -> F) -> Result<T> {
    retry_while(|outcome: &Result<T>| outcome.as_ref().is_err_and(Error::is_conflict), attempt).await
}

/// Whether an attempt came as far as its write, and that met a conflict. The outer error is from before the write.
pub(crate) fn is_overtaken<T>(outcome: &Result<Result<T>>) -> bool {
    matches!(outcome, Ok(Err(error)) if error.is_conflict())
}

/// A controller writes in bursts, so an immediate repeat would most likely conflict again.
pub(crate) async fn yield_to_writer(conflicts: u32) {
    tokio::time::sleep(backoff(conflicts) / 5).await;
}

/// `Retry-After`, which is a number of seconds or a date.
fn requested_delay(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(value).ok()?;
        date.duration_since(Timestamp::now()).try_into().ok()
    })
}
