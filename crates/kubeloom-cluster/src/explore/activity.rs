//! Telling a program that is at work from one that only polls, renews and beats.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;
use std::time::Duration;

use kubeloom_kinds::resources::LEASES;
use kubeloom_store::{Change, Object};
use regex::Regex;
use tokio::time::Instant;

use super::journal::Place;
use super::state::TIME;
use crate::traffic::LoggedRequest;

/// What one run's program has been doing.
pub struct Activity {
    /// When it last did something new, or was given reason to.
    last: Instant,
    /// Whether `last` was its own doing.
    is_own: bool,
    pub last_request: Instant,
    pub pauses: Pauses,
    /// The requests that it has made since it started, but for their queries.
    asked: HashSet<String>,
    /// The objects in which it has changed nothing but a time.
    beating: HashSet<Place>,
    /// The groups and resources that it has watched.
    pub watched: BTreeSet<(String, String)>,
    /// How many requests it has repeated with the clock standing.
    repeats: usize,
}

/// The longest times that a program has let pass of its own accord.
#[derive(Clone, Copy, Default)]
pub struct Pauses {
    /// Between two things that were new.
    pub in_work: Duration,
    /// Between two requests, as when it polls.
    pub between_requests: Duration,
}

impl Pauses {
    pub fn max(self, other: Self) -> Self {
        Self {
            in_work: self.in_work.max(other.in_work),
            between_requests: self.between_requests.max(other.between_requests),
        }
    }
}

impl Default for Activity {
    fn default() -> Self {
        Self {
            last: Instant::now(),
            is_own: false,
            last_request: Instant::now(),
            pauses: Pauses::default(),
            asked: HashSet::new(),
            beating: HashSet::new(),
            watched: BTreeSet::new(),
            repeats: 0,
        }
    }
}

impl Activity {
    /// How long it has been quiet. None until it has made a request.
    pub fn silence(&self) -> Option<Duration> {
        Some(self.last.elapsed()).filter(|_| !self.asked.is_empty())
    }

    pub fn since_prompt(&self) -> Duration {
        self.last.elapsed()
    }

    /// Gives it time to answer something that has happened to it.
    pub fn prompt(&mut self) {
        (self.last, self.is_own) = (Instant::now(), false);
    }

    pub fn restart(&mut self) {
        self.asked.clear();
        self.prompt();
    }

    /// Gives how many old requests it has made in no time at all, as only a loop in paused time does.
    pub fn note_request(&mut self, request: &LoggedRequest) -> usize {
        if request.verb() == "watch" {
            self.watched.insert((request.group().into(), request.resource().into()));
        }
        if self.is_own {
            self.pauses.between_requests = self.pauses.between_requests.max(self.last_request.elapsed());
        }
        let path = request.uri().split('?').next().unwrap_or_default();
        let is_chatter = !self.asked.is_empty() && matches!(request.resource(), "events" | "leases");
        if !is_chatter && self.asked.insert(format!("{} {path}", request.verb())) {
            self.progress();
        }
        self.repeats = if self.last_request.elapsed().is_zero() { self.repeats + 1 } else { 0 };
        self.last_request = Instant::now();
        self.repeats
    }

    /// Says whether `change` is work, and not a heartbeat or the renewal of a Lease.
    pub fn note_change(&mut self, change: &Change) -> bool {
        let is_work = match change.old().zip(change.current()) {
            Some((_, new)) if &*new.resource == LEASES => false,
            // The first may be a marker of when something was last done.
            Some((old, new)) if timeless(old) == timeless(new) => {
                self.beating.insert((new.resource.clone(), new.key.clone()))
            }
            _ => true,
        };
        if is_work {
            self.progress();
        }
        is_work
    }

    fn progress(&mut self) {
        if self.is_own {
            self.pauses.in_work = self.pauses.in_work.max(self.last.elapsed());
        }
        (self.last, self.is_own, self.repeats) = (Instant::now(), true, 0);
    }
}

/// Its text without what looks like a time, be it counted from the epoch, and without what counts its versions.
fn timeless(object: &Object) -> Option<String> {
    static TIMES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let versions = r#""(generation|observedGeneration|resourceVersion)":"?\d+"#;
        Regex::new(&format!(r"(?-u){TIME}|\b1\d{{9}}(\d{{3}})*(\.\d+)?\b|{versions}")).ok()
    });
    Some(TIMES.as_ref()?.replace_all(&object.to_value().to_string(), "").into_owned())
}
