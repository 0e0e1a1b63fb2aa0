//! The stream that programs read, and the end of it that readers write to.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream};
use tokio::sync::mpsc;

use super::LogLine;
use crate::debug::debug_by;
use crate::handles::QUIET_OUTAGE;
use crate::{Error, Result};

/// How many lines are read ahead of the caller.
const BUFFER: usize = 16;

/// The lines of some containers, from [`Logs::lines`](super::Logs::lines). Each container's are in order.
///
/// It gives an error and then goes on for an [outage](Error::is_outage), and for lines that are or may be lost, which
/// is [`Expired`](crate::ErrorKind::Expired). Only a refusal [ends](Self::has_ended) it early.
#[must_use = "logs are not read until they are polled"]
pub struct LogLines {
    /// Reads the logs, and sends the reports.
    work: Option<BoxFuture<'static, Result<()>>>,
    reports: mpsc::Receiver<Report>,
    refusal: Option<Error>,
    quiet_outage: Option<Duration>,
    has_listed: bool,
    has_ended: bool,
}

debug_by!(LogLines { has_ended });

pub(super) enum Report {
    /// The pods have been found.
    Listed,
    Line(LogLine),
    Loss(Error),
    /// A failure that will be tried again, and for how long it has gone on.
    Setback(Error, Duration),
}

#[derive(Clone)]
pub(super) struct Sink(mpsc::Sender<Report>);

impl Sink {
    /// Waits for room, which holds a reader to the caller's pace.
    pub async fn send(&self, report: Report) {
        // The receiver owns the work that sends, and so outlives it.
        self.0.send(report).await.ok();
    }
}

impl LogLines {
    pub(super) fn new<Work: Future<Output = Result<()>> + Send + 'static>(work: impl FnOnce(Sink) -> Work) -> Self {
        let (sink, reports) = mpsc::channel(BUFFER);
        let work = Some(work(Sink(sink)).boxed());
        Self { work, reports, refusal: None, quiet_outage: None, has_listed: false, has_ended: false }
    }

    /// Sets how long an outage must last before each failed attempt is given as an error, as for a
    /// [watch](crate::Watch::report_after).
    pub fn report_after(self, outage: Duration) -> Self {
        Self { quiet_outage: Some(outage), ..self }
    }

    /// Whether nothing more comes. After an error, that means it was a refusal.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn poll_report(&mut self, context: &mut Context<'_>) -> Poll<Option<Report>> {
        if self.reports.is_empty()
            && let Some(Poll::Ready(outcome)) = self.work.as_mut().map(|work| work.poll_unpin(context))
        {
            (self.work, self.refusal) = (None, outcome.err());
        }
        self.reports.poll_recv(context)
    }
}

impl Stream for LogLines {
    type Item = Result<LogLine>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while let Some(report) = ready!(self.poll_report(context)) {
            let quiet = self.quiet_outage.unwrap_or(if self.has_listed { QUIET_OUTAGE } else { Duration::ZERO });
            match report {
                Report::Listed => self.has_listed = true,
                Report::Line(line) => return Poll::Ready(Some(Ok(line))),
                Report::Setback(_, outage) if outage < quiet => {}
                Report::Setback(error, _) | Report::Loss(error) => return Poll::Ready(Some(Err(error))),
            }
        }
        self.has_ended = true;
        Poll::Ready(self.refusal.take().map(Err))
    }
}
