//! Where the wanted part of a run's log begins.
//!
//! `tailLines` and `sinceSeconds` count from the moment of a request, so they would mean another place after each
//! reconnect. Here they are pinned to one.

use std::time::Duration;

use jiff::Timestamp;
use kubeloom_api::time::to_the_second;
use tokio::time::Instant;

use super::container::{Container, Shared};
use super::options::Options;
use super::splitter::{Entry, Splitter};
use super::status::Run;
use crate::Result;

/// Further than any log goes back, and within a kubelet's arithmetic.
const MAX_AGE: Duration = Duration::from_secs(1 << 30);

pub(super) struct Start {
    /// This long before that moment. It stays an age, since our clock may differ from the node's.
    age: Option<(Duration, Instant)>,
    time: Option<Timestamp>,
    /// The tail, until it has become a time and a number of lines to skip.
    tail: Option<u32>,
    skip: u64,
}

impl Start {
    pub fn new(shared: &Shared, tail: Option<u32>) -> Self {
        let age = shared.options.since.map(|age| (age, shared.began));
        Self { age, time: shared.options.since_time, tail, skip: 0 }
    }

    /// Asks for the log from no later than the start.
    pub fn options(&self) -> Options {
        let age =
            self.age.map(|(age, began)| age.saturating_add(began.elapsed()).clamp(Duration::from_secs(1), MAX_AGE));
        let since_time = self.time.map(|time| to_the_second(time.max(Timestamp::UNIX_EPOCH)));
        Options { since: age.filter(|_| since_time.is_none()), since_time, ..Options::default() }
    }

    /// Takes the log's next entry, and tells whether it is wanted.
    pub fn admits(&mut self, entry: &Entry) -> bool {
        if self.is_after(entry) {
            return false;
        }
        let is_wanted = self.skip == 0;
        self.skip = self.skip.saturating_sub((!entry.is_continued).into());
        is_wanted
    }

    /// Pins the tail, if there is one: it finds the time of its first line, and counts the lines from that time on.
    /// It returns `false` if the requests led to another run.
    pub async fn locate(&mut self, container: &mut Container, run: &Run) -> Result<bool> {
        let Some(tail) = self.tail else { return Ok(true) };
        let probe = Options { tail: Some(tail.max(1)), ..self.options() };
        let Some(mut body) = container.open(run, probe).await? else { return Ok(false) };
        let mut splitter = Splitter::default();
        if let Some(first) = container.next_entry(run, &mut body, &mut splitter).await?.or(splitter.unfinished()) {
            drop(body);
            self.time = self.time.max(Some(first.time));
            let Some(mut body) = container.open(run, self.options()).await? else { return Ok(false) };
            let (mut splitter, mut lines) = (Splitter::default(), 0_u64);
            while let Some(entry) = container.next_entry(run, &mut body, &mut splitter).await? {
                lines += u64::from(!entry.is_continued && !self.is_after(&entry));
            }
            lines += u64::from(splitter.unfinished().is_some());
            self.skip = lines.saturating_sub(tail.into());
        }
        self.tail = None;
        Ok(true)
    }

    fn is_after(&self, entry: &Entry) -> bool {
        self.time.is_some_and(|start| start > entry.time)
    }
}
