//! The stream of changes that programs read. `watcher` keeps it connected.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::watcher::{Step, Watcher};
use crate::debug::debug_by;
use crate::{List, Result};

/// A restart of the API server takes less, and so does not end a loop that leaves at the first error.
pub(crate) const QUIET_OUTAGE: Duration = Duration::from_secs(45);

/// A change among the watched objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event<T> {
    /// Everything that exists now, which replaces all that was known. It comes first, and again whenever changes may
    /// have been missed: after a 410, and after an outage, from which the server may have come back as a backup.
    Listed(Vec<T>),
    /// An object was created, or began to match.
    Added(T),
    /// An object changed.
    Modified(T),
    /// An object was deleted, or ceased to match.
    Deleted(T),
}

/// A stream of [`Event`]s that reconnects by itself, and [lists again](Event::Listed) if it may have missed any.
///
/// It gives an error and then goes on for an [outage](crate::Error::is_outage), and for an object that
/// [does not fit `T`](crate::Error::misfit). Only a refusal [ends](Self::has_ended) it.
///
/// ```no_run
/// # use {futures_util::StreamExt, kubeloom::Event};
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let mut pods = client.pods().labelled("app", "web").watch();
/// while let Some(event) = pods.next().await {
///     match event {
///         Ok(Event::Deleted(pod)) => println!("{:?} is gone", pod.metadata.name),
///         Ok(_) => {}
///         Err(refusal) if pods.has_ended() => return Err(refusal),
///         Err(trouble) => eprintln!("{trouble}"),
///     }
/// }
/// # Ok(()) }
/// ```
#[must_use = "a watch does nothing until it is polled"]
pub struct Watch<T> {
    /// Each with how long the server has been failing.
    steps: BoxStream<'static, (Result<Step<T>>, Duration)>,
    quiet_outage: Option<Duration>,
    has_listed: bool,
    has_ended: bool,
}

debug_by!(Watch<T> { has_ended });

impl<T: Send + 'static> List<T> {
    /// Follows the changes after the revision of a [`Snapshot`](crate::Snapshot), without listing first.
    pub fn watch_since(self, resource_version: impl Into<String>) -> Watch<T> {
        Watch { has_listed: true, ..Watch::new(Watcher::new(self).since(resource_version.into())) }
    }
}

impl<T: Send + 'static> Watch<T> {
    pub(super) fn new(watcher: Watcher<T>) -> Self {
        let steps = stream::unfold(watcher, |mut watcher| async {
            let step = watcher.next().await;
            Some(((step, watcher.outage().duration()), watcher))
        });
        Self { steps: steps.boxed(), quiet_outage: None, has_listed: false, has_ended: false }
    }
}

impl<T> Watch<T> {
    /// Sets how long an outage must last before each failed attempt is given as an error. By default that is 45
    /// seconds, and a first list that fails is reported at once. With `Duration::MAX` no outage is.
    pub fn report_after(self, outage: Duration) -> Self {
        Self { quiet_outage: Some(outage), ..self }
    }

    /// Whether the error that it gave last was a refusal, after which nothing comes.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }
}

impl<T> Stream for Watch<T> {
    type Item = Result<Event<T>>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while !self.has_ended
            && let Some((step, outage)) = ready!(self.steps.poll_next_unpin(context))
        {
            let quiet = self.quiet_outage.unwrap_or(if self.has_listed { QUIET_OUTAGE } else { Duration::ZERO });
            self.has_listed |= matches!(step, Ok(Step::Event(_)));
            self.has_ended = step.is_err();
            match step {
                Ok(Step::Event(event)) => return Poll::Ready(Some(Ok(event))),
                Ok(Step::Connected) => {}
                Ok(Step::Setback(_)) if outage < quiet => {}
                Ok(Step::Setback(error) | Step::Misfit(error)) | Err(error) => return Poll::Ready(Some(Err(error))),
            }
        }
        Poll::Ready(None)
    }
}
