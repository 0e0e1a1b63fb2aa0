//! Watches that outlive their connections: list, stream, resume, and list again when the history has moved on or the
//! server has been away.
//!
//! They begin with an ordinary list because not every server can send one as a stream.

use std::collections::VecDeque;
use std::mem::take;
use std::time::Duration;

use kube::core::ListMeta;
use tokio::time::Instant;

use super::lines::{CONNECTION_LIFE, Change, Line, Lines};
use super::list::Head;
use super::{Outage, Verb};
use crate::request::backoff;
use crate::{Error, ErrorKind, Event, List, Misfit, Result};

/// A connection that stayed open this long has worked, however it ends: load balancers cut those that are quiet.
pub(crate) const SOUND_CONNECTION: Duration = Duration::from_secs(1);
/// After how many connections that brought nothing a watcher that [may](Watcher::or_poll) lists instead.
const RESUMPTIONS: u32 = 3;

/// What became of a [`Watcher`]'s next attempt, short of a refusal.
pub(crate) enum Step<T> {
    Event(Event<T>),
    /// An object that does not fit `T`.
    Misfit(Error),
    /// A failure, after which it tries again.
    Setback(Error),
    /// The server has taken the watch, or says that nothing has happened. It may have nothing more to say for long.
    Connected,
}

pub(crate) struct Watcher<T> {
    list: List<T>,
    state: State,
    due: VecDeque<Step<T>>,
    outage: Outage,
    pause: Duration,
    /// Connections in a row that brought nothing.
    fruitless: u32,
    may_poll: bool,
    /// Whether the server has been out of reach since the last list.
    was_away: bool,
    connection_life: Duration,
}

enum State {
    Listing,
    Resuming { revision: String },
    Streaming { revision: String, lines: Lines, opened: Instant },
}

impl<T: Send + 'static> Watcher<T> {
    pub fn new(list: List<T>) -> Self {
        let ((due, outage, pause), connection_life) = (Default::default(), CONNECTION_LIFE);
        let (may_poll, was_away) = (false, false);
        Self { list, state: State::Listing, due, outage, pause, fruitless: 0, may_poll, was_away, connection_life }
    }

    pub fn since(self, revision: String) -> Self {
        Self { state: State::Resuming { revision }, ..self }
    }

    /// Lists again and again while watches fail, as they do behind a proxy that cannot stream.
    pub fn or_poll(self) -> Self {
        Self { may_poll: true, ..self }
    }

    /// Has the server end each connection sooner than usual, so that a step comes at least this often.
    pub fn reconnecting_every(self, interval: Duration) -> Self {
        Self { connection_life: interval.min(CONNECTION_LIFE), ..self }
    }

    /// The revision that its latest step has brought it to; none while it has to list.
    pub fn revision(&self) -> Option<&str> {
        match &self.state {
            State::Listing => None,
            State::Resuming { revision } | State::Streaming { revision, .. } => Some(revision),
        }
    }

    /// Has its next attempt be a list.
    pub fn relist(&mut self) {
        self.state = State::Listing;
    }

    pub fn outage(&self) -> &Outage {
        &self.outage
    }

    pub fn into_outage(self) -> Outage {
        self.outage
    }

    /// An error is final.
    pub async fn next(&mut self) -> Result<Step<T>> {
        loop {
            if let Some(step) = self.due.pop_front() {
                return Ok(step);
            }
            if !self.pause.is_zero() {
                tokio::time::sleep(take(&mut self.pause)).await;
            }
            if let Err(error) = self.advance().await {
                self.recover(error)?;
            }
        }
    }

    async fn advance(&mut self) -> Result<()> {
        match &mut self.state {
            State::Listing => {
                let (snapshot, misfits) = self.list.sifted().await?;
                self.outage.end();
                self.was_away = false;
                self.state = State::Resuming { revision: snapshot.resource_version };
                // These come first, so that a caller who stops at an error does not take the list for whole.
                self.due.extend(misfits.into_iter().map(Step::Misfit));
                self.due.push_back(Step::Event(Event::Listed(snapshot.items)));
            }
            State::Resuming { revision } => {
                self.fruitless = self.fruitless.saturating_add(1);
                let request = self.list.request(Verb::Watch)?.accept(self.list.format.item_type);
                let request = request
                    .query("watch", "true")
                    .query("resourceVersion", revision)
                    .query("allowWatchBookmarks", "true")
                    .query("timeoutSeconds", &self.connection_life.as_secs().to_string());
                let lines = Lines::new(request.stream().await?);
                // It may have come back from a backup, and then takes a revision that its history never had. Listing
                // only now keeps a server that fails watches alone from being listed over and over.
                if self.was_away {
                    self.state = State::Listing;
                    return Ok(());
                }
                self.state = State::Streaming { revision: take(revision), lines, opened: Instant::now() };
                self.due.push_back(Step::Connected);
            }
            State::Streaming { revision, lines, .. } => {
                let Some(line) = lines.next().await? else {
                    self.disconnect();
                    return Ok(());
                };
                let step = read(&line, &self.list, revision).map_err(|error| {
                    self.list.request(Verb::Watch).map_or_else(|unsendable| unsendable, |request| request.blame(error))
                })?;
                self.due.push_back(step.unwrap_or(Step::Connected));
                self.outage.end();
                self.fruitless = 0;
            }
        }
        Ok(())
    }

    fn recover(&mut self, error: Error) -> Result<()> {
        let (was_listing, was_streaming) =
            (matches!(self.state, State::Listing), matches!(self.state, State::Streaming { .. }));
        let was_sound = self.disconnect();
        if !was_listing && is_out_of_history(&error) {
            self.state = State::Listing;
            return Ok(());
        }
        if was_sound && error.kind() == ErrorKind::Connection {
            return Ok(());
        }
        if was_streaming && error.kind() == ErrorKind::UnexpectedResponse {
            // Resuming would bring the same line again.
            self.state = State::Listing;
        }
        // A watcher that may poll lists soon enough by itself.
        self.was_away |= !was_streaming && !self.may_poll && error.is_outage() && error.kind() != ErrorKind::Throttled;
        if !self.outage.outlasts(&error) {
            return Err(error);
        }
        tracing::debug!(%error, "resuming a watch");
        self.pause = self.pause.max(self.outage.pause());
        // Where lists stand in for watches, a watch that fails is no outage.
        if was_listing || !self.polls() {
            self.due.push_back(Step::Setback(error));
        }
        Ok(())
    }

    fn polls(&self) -> bool {
        self.may_poll && self.fruitless >= RESUMPTIONS
    }

    /// Prepares the next attempt, and tells whether this one had a connection that worked.
    fn disconnect(&mut self) -> bool {
        let mut was_sound = false;
        if let State::Streaming { revision, opened, .. } = &mut self.state {
            was_sound = opened.elapsed() >= SOUND_CONNECTION;
            self.state = State::Resuming { revision: take(revision) };
        }
        if was_sound {
            self.outage.end();
            self.fruitless = 0;
        }
        if self.polls() {
            self.state = State::Listing;
        }
        self.pause = self.fruitless.checked_sub(1).map(backoff).unwrap_or_default();
        was_sound
    }
}

/// The revision is older than the server's history, or newer, as after a restore from a backup.
fn is_out_of_history(error: &Error) -> bool {
    error.kind() == ErrorKind::Expired || error.has_cause("ResourceVersionTooLarge")
}

/// Reads one line of the stream and advances `revision` past it. A bookmark does only that.
fn read<T: Send + 'static>(line: &[u8], list: &List<T>, revision: &mut String) -> Result<Option<Step<T>>> {
    let line: Line = serde_json::from_slice(line).map_err(Error::undecodable)?;
    let object = line.object.get().as_bytes();
    let event: Option<fn(T) -> Event<T>> = match line.r#type {
        Change::Added => Some(Event::Added),
        Change::Modified => Some(Event::Modified),
        Change::Deleted => Some(Event::Deleted),
        Change::Bookmark => None,
        Change::Error => {
            return Err(Error::from_status(serde_json::from_slice(object).map_err(Error::undecodable)?, None));
        }
    };
    let Head::<ListMeta> { metadata } = serde_json::from_slice(object).map_err(Error::undecodable)?;
    if let Some(reached) = metadata.resource_version {
        *revision = reached;
    }
    Ok(event.and_then(|event| match (list.format.item)(object) {
        Ok(item) => Some(Step::Event(event(item))),
        Err(cause) => {
            let misfit = Misfit { object: Misfit::read(object), is_deleted: line.r#type == Change::Deleted };
            list.unhandled(misfit.into_error(&cause)).map(Step::Misfit)
        }
    }))
}
