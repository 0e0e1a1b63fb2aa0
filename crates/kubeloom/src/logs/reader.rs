//! The log of one run, over as many connections as it takes.
//!
//! A connection that ends cleanly proves nothing: a kubelet may end one while the container runs, and the API server
//! does when it loses the kubelet. A run has been read once it is over and two connections have ended at one place.

use std::time::Duration;

use tokio::time::Instant;

use super::container::{Container, answered};
use super::cursor::Cursor;
use super::lines::Report;
use super::options::Options;
use super::splitter::{Entry, Splitter};
use super::start::Start;
use super::status::Run;
use crate::handles::{Outage, QUIET_OUTAGE, SOUND_CONNECTION};
use crate::request::backoff;
use crate::{Error, ErrorKind, Result};

/// How long the kubelet may be ahead of the pod's status, and so serve another run than we mean, or none.
const STATUS_LAG: Duration = Duration::from_secs(2);

pub(super) struct Reader<'a> {
    container: &'a mut Container,
    run: Run,
    start: Start,
    cursor: Cursor,
    /// How many entries the cursor has passed.
    taken: u64,
    /// A last line with no end, which is held back until it can no longer grow.
    unfinished: Option<Entry>,
    /// Whether the log was read to a clean end, with no sign since that there is more.
    is_drained: bool,
    /// When the cursor's place was first found missing.
    missed_since: Option<Instant>,
    outage: Outage,
}

/// Where a connection ended cleanly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// After all that had been read: so many entries, and so many bytes of the next.
    CaughtUp(u64, usize),
    /// Short of that: so many entries into the connection, and so many bytes of the next.
    Short(u64, usize),
}

impl<'a> Reader<'a> {
    pub fn new(container: &'a mut Container, run: Run, tail: Option<u32>) -> Self {
        let start = Start::new(&container.shared, tail);
        let (cursor, taken, unfinished, is_drained, missed_since) = Default::default();
        let outage = answered();
        Self { container, run, start, cursor, taken, unfinished, is_drained, missed_since, outage }
    }

    /// An error is a refusal.
    pub async fn read(mut self) -> Result<()> {
        let obstacle = self.read_to_end().await?;
        if let Some(entry) = self.unfinished.take().filter(|entry| self.start.admits(entry)) {
            self.container.give(&self.run, entry).await;
        }
        if let Some(obstacle) = obstacle.filter(|_| !self.is_drained) {
            let loss = format!("run #{} could not be read to its end: {obstacle}", self.run.restart);
            self.container.report_loss(loss).await;
        }
        Ok(())
    }

    /// Gives what kept it from the end, if anything did.
    async fn read_to_end(&mut self) -> Result<Option<String>> {
        let (mut last_end, mut fruitless) = (None, 0_u32);
        loop {
            match self.container.status.find(&self.run.id) {
                _ if self.container.is_gone() => return Ok(Some("the pod is gone".into())),
                None => return Ok(Some("its log is no longer kept".into())),
                Some(run) => self.run = run.clone(),
            }
            let (follow, taken) = (self.run.is_running && self.container.is_followed(), self.taken);
            let mut following_since = None;
            let outcome = self.connect(follow, &mut following_since).await;
            let has_lasted = following_since.is_some_and(|since| since.elapsed() >= SOUND_CONNECTION);
            let was_sound = has_lasted || self.taken > taken;
            if was_sound || outcome.is_ok() {
                self.outage.end();
            }
            let end = outcome.as_ref().ok().copied().flatten();
            // A run that goes on has no last place, so a second look at it is all that can be had.
            let is_confirmed = last_end == end || self.run.is_running && matches!(end, Some(End::CaughtUp(..)));
            if !follow && is_confirmed && last_end.is_some() {
                return Ok(matches!(end, Some(End::Short(..))).then(|| "its log was rotated".into()));
            }
            if let Err(error) = outcome
                && let Some(obstacle) = self.recover(error, was_sound).await?
            {
                return Ok(Some(obstacle));
            }
            fruitless = if was_sound { 0 } else { fruitless.saturating_add(1) };
            // The connection that is to confirm a first clean end need not wait.
            if follow || end.is_none() || last_end.is_some() {
                self.pause(fruitless).await?;
            }
            last_end = end;
        }
    }

    /// Reads over one connection. `None` means that it may have led to another run.
    async fn connect(&mut self, follow: bool, following_since: &mut Option<Instant>) -> Result<Option<End>> {
        let fetches = self.container.shared.fetches.clone();
        let turn = fetches.acquire().await;
        if !self.start.locate(self.container, &self.run).await? {
            return Ok(None);
        }
        let options = match self.cursor.rewind() {
            Some(time) => Options { since_time: Some(time), ..Options::default() },
            None => self.start.options(),
        };
        let Some(mut body) = self.container.open(&self.run, Options { follow, ..options }).await? else {
            return Ok(None);
        };
        // A followed log may stay open for months, and so gives up its turn.
        let _turn = turn.ok().filter(|_| !follow);
        *following_since = follow.then(Instant::now);

        let (mut splitter, mut entries) = (Splitter::default(), 0);
        let ending = loop {
            let entry = match self.container.next_entry(&self.run, &mut body, &mut splitter).await {
                Ok(Some(entry)) => entry,
                Ok(None) => break Ok(()),
                Err(error) => break Err(error),
            };
            entries += 1;
            if !self.take(entry).await {
                return Ok(None);
            }
        };
        self.hold(splitter.unfinished());
        ending?;
        if !self.cursor.has_caught_up() {
            return Ok(Some(End::Short(entries, splitter.pending())));
        }
        (self.is_drained, self.missed_since) = (true, None);
        Ok(Some(End::CaughtUp(self.taken, splitter.pending())))
    }

    /// Gives the entry if it is new. It returns `false` if this may be the log of another run.
    async fn take(&mut self, entry: Entry) -> bool {
        if self.cursor.is_missed_by(entry.time) {
            if self.missed_since.get_or_insert_with(Instant::now).elapsed() < STATUS_LAG {
                return false;
            }
            let loss = format!("run #{} was rotated, and may lack lines before {}", self.run.restart, entry.time);
            self.container.report_loss(loss).await;
        }
        if self.cursor.advance(entry.time) {
            self.taken += 1;
            (self.unfinished, self.is_drained, self.missed_since) = (None, false, None);
            if self.start.admits(&entry) {
                self.container.give(&self.run, entry).await;
            }
        }
        true
    }

    /// Keeps the most that has been seen of a new line with no end.
    fn hold(&mut self, unfinished: Option<Entry>) {
        let new = unfinished.filter(|entry| self.cursor.has_caught_up() || self.cursor.is_missed_by(entry.time));
        self.unfinished = self.unfinished.take().into_iter().chain(new).max_by_key(|entry| entry.text.len());
    }

    /// Counts a failure, and gives it as the obstacle if there is no use in trying again.
    async fn recover(&mut self, error: Error, was_sound: bool) -> Result<Option<String>> {
        // A kubelet answers so once it has removed the container, and also while it is starting.
        let lacks_log = matches!(error.kind(), ErrorKind::Invalid | ErrorKind::NotFound);
        let obstacle = error.message().to_owned();
        let error = if lacks_log { self.container.error(ErrorKind::Unavailable, &obstacle) } else { error };
        self.is_drained &= lacks_log;
        if was_sound && error.kind() == ErrorKind::Connection {
            return Ok(None);
        }
        if !self.outage.outlasts(&error) {
            return Err(error);
        }
        let patience = match lacks_log && !self.run.is_running {
            true if self.is_drained => Duration::ZERO,
            true => STATUS_LAG,
            false if self.container.shared.options.follow => Duration::MAX,
            // The other logs are waiting for their turn.
            false => QUIET_OUTAGE,
        };
        if self.outage.duration() >= patience {
            return Ok(Some(obstacle));
        }
        if lacks_log {
            // That the pod has just gone is no outage.
            self.is_drained &= !self.container.look().await?;
        }
        if !self.container.is_gone() {
            self.container.shared.sink.send(Report::Setback(error, self.outage.duration())).await;
        }
        Ok(None)
    }

    /// Leaves the server alone for a while, and then sees what has become of the run.
    async fn pause(&mut self, fruitless: u32) -> Result<()> {
        if !self.container.is_gone() {
            let pause = fruitless.checked_sub(1).map(backoff).unwrap_or_default().max(self.outage.pause());
            tokio::time::sleep(pause).await;
            self.is_drained &= !self.container.look().await?;
        }
        Ok(())
    }
}
