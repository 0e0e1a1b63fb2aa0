//! Carries out a wait: one implementation for every goal, on one object or a selection.

use std::pin::pin;
use std::slice;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, select};
use kubeloom_api::json::ValueExt;
use tokio::time::{Instant, sleep, timeout};

use super::changes::{Changes, Feed};
use super::tally::{Tally, subject};
use super::together::Seat;
use super::{Goal, SEARCH, deadline, expires, is_built_in};
use crate::debug::debug_by;
use crate::handles::{Address, Outage, Step, Watcher};
use crate::{Error, ErrorKind, Event, Named, Object, Result, Scope, Selection};

/// What the first look may take, however little time is left.
const FIRST_LOOK: Duration = Duration::from_secs(2);

pub(super) struct Follower<'a> {
    pub address: Address,
    pub tally: Tally<'a>,
    pub timeout: Duration,
    pub started: Option<Instant>,
    pub known: Option<Object>,
    pub feed: Option<Feed>,
    pub explains: bool,
    pub on_outage: Box<dyn FnMut(&Error) + Send + 'a>,
    /// The last failure, until the server answers again.
    setback: Option<Error>,
    has_looked: bool,
}

debug_by!(Follower<'a> { address, timeout });

impl<'a> Follower<'a> {
    pub fn new(address: &Address, goal: Goal<'a>, timeout: Duration) -> Self {
        Self {
            address: address.clone(),
            tally: Tally::new(goal, address.name.is_none()),
            timeout,
            started: None,
            known: None,
            feed: None,
            explains: true,
            on_outage: Box::new(|_| {}),
            setback: None,
            has_looked: false,
        }
    }

    /// Gives the objects, each as it was when it reached the goal.
    pub async fn run(&mut self, seat: &Seat) -> Result<Vec<Object>> {
        let error = match self.follow(seat).await {
            Ok(()) if self.tally.is_complete() => return Ok(self.tally.take_reached()),
            Ok(()) if seat.is_called_off() => return Err(self.shortfall()),
            Ok(()) => self.shortfall(),
            Err(error) => error,
        };
        if error.kind() != ErrorKind::Timeout {
            seat.call_off();
        }
        let has_cause = self.setback.is_none() && !self.tally.goal.is_deletion && !self.tally.has_lost_one;
        let cause = match error.last_seen() {
            Some(object) if self.explains && has_cause => self.cause(object, seat).await,
            _ => None,
        };
        Err(error.because(cause))
    }

    pub fn cause<'b>(&self, object: &'b Object, seat: &'b Seat) -> impl Future<Output = Option<String>> + use<'b> {
        let (handle, clues) = (Named::<Object>::at(self.address.clone()), self.tally.clues.clone());
        let search = async move {
            let _turn = seat.turns.acquire().await;
            match handle.cause(object, &clues).await {
                None => handle.last_crash(object).await,
                cause => cause,
            }
        };
        until(sleep(SEARCH), search).map(Option::flatten)
    }

    /// Returns when the goal is reached, time is up or the wait is called off.
    async fn follow(&mut self, seat: &Seat) -> Result<()> {
        let (started, limit) = (self.started.unwrap_or_else(Instant::now), self.timeout);
        let left = || limit.saturating_sub(started.elapsed());
        let mut changes = Changes::at(&self.address, self.feed.take(), &seat.turns);
        let first_look = async {
            if let Some(mut known) = self.known.take() {
                self.vet(&mut known).await;
                self.tally.begin_with(known)?;
            }
            if self.tally.is_complete() { Ok(()) } else { self.take_next(&mut changes, seat).await }
        };
        let patience = if limit.is_zero() { Duration::MAX } else { left().max(FIRST_LOOK) };
        match until(seat.time_up(patience, FIRST_LOOK), first_look).await {
            Some(outcome) => outcome?,
            None => self.setback = Some(Error::new(ErrorKind::Connection, "the server did not answer")),
        }
        if left().is_zero() {
            return Ok(());
        }
        let rest = async {
            while !self.tally.is_complete() {
                self.take_next(&mut changes, seat).await?;
            }
            Ok(())
        };
        until(seat.time_up(left(), Duration::ZERO), rest).await.unwrap_or(Ok(()))
    }

    async fn take_next(&mut self, changes: &mut Changes<'_>, seat: &Seat) -> Result<()> {
        let step = match changes.next().await {
            Err(error) if error.kind() == ErrorKind::Unserved && self.went_with_their_crd().await => {
                Step::Event(Event::Listed(Vec::new()))
            }
            step => step?,
        };
        let mut event = match step {
            Step::Event(event) => event,
            Step::Misfit(error) => return Err(error),
            Step::Connected => {
                self.setback = None;
                return Ok(());
            }
            Step::Setback(error) => {
                self.suffer(error);
                return Ok(());
            }
        };
        (self.setback, self.has_looked) = (None, true);
        if let Event::Listed(present) = &event {
            for lost in self.tally.missing_from(present) {
                let _turn = seat.turns.acquire().await;
                self.replay(&lost).await?;
            }
        }
        let objects = match &mut event {
            Event::Listed(objects) => objects.as_mut_slice(),
            Event::Added(object) | Event::Modified(object) => slice::from_mut(object),
            Event::Deleted(_) => &mut [],
        };
        for object in objects {
            self.vet(object).await;
        }
        self.tally.record(event)?;
        if self.tally.lacks_a_subject() {
            let object = self.require().await?;
            self.tally.record(Event::Added(object))?;
        }
        Ok(())
    }

    async fn vet(&mut self, object: &mut Object) {
        if self.tally.goal.heeds_deadline {
            deadline::drop_if_outdated(&self.address.client, object).await;
        }
    }

    /// A 404 for a whole resource may be a proxy's, so the server must also say that the CRD is absent.
    async fn went_with_their_crd(&mut self) -> bool {
        let Address { client, resource, .. } = &self.address;
        let definitions = client.dynamic_at("apiextensions.k8s.io/v1", "customresourcedefinitions", Scope::Cluster);
        let definition = definitions.named(format!("{}.{}", resource.plural, resource.group));
        self.tally.awaits_known_ends()
            && !is_built_in(&resource.group)
            && matches!(definition.metadata().await, Ok(None))
    }

    fn suffer(&mut self, error: Error) {
        if self.setback.is_none() {
            (self.on_outage)(&error);
        }
        self.setback = Some(error);
    }

    /// Goes through what became of an object that went unseen, as far as the server's history tells. A Job with a short
    /// time to live can end and go between two looks.
    async fn replay(&mut self, lost: &Object) -> Result<()> {
        let revision = lost.at("metadata.resourceVersion").text();
        if self.address.subresource.is_some() || revision.is_empty() {
            return Ok(());
        }
        let home = self.address.with(|it| (it.namespace, it.name) = (lost.namespace().map(str::to_owned), None));
        let list = Selection::<Object>::at(home).with_field("metadata.name", lost.name()).list();
        let mut history = Watcher::new(list).since(revision.to_owned()).or_poll();
        let patience = if expires(lost) { Duration::MAX } else { FIRST_LOOK };
        let replay = async {
            loop {
                match history.next().await {
                    Ok(Step::Event(Event::Modified(object))) => self.tally.record(Event::Modified(object))?,
                    Ok(Step::Connected) => self.setback = None,
                    Ok(Step::Setback(error)) => self.suffer(error),
                    _ => return Ok(()),
                }
            }
        };
        timeout(patience, replay).await.unwrap_or(Ok(()))
    }

    /// An empty list has no Status, so the server is asked to say that the object is absent.
    async fn require(&mut self) -> Result<Object> {
        if self.address.name.is_none() {
            let error = Error::new(ErrorKind::NotFound, format!("no {} match", self.address.resource.plural));
            return Err(error.with_hint("use `at_least` to wait for them to be created"));
        }
        let (handle, mut outage) = (Named::at(self.address.clone()), Outage::default());
        loop {
            match handle.require().await {
                Err(error) if !self.timeout.is_zero() && outage.outlasts(&error) => self.suffer(error),
                outcome => return outcome.inspect(|_| self.setback = None),
            }
            sleep(outage.pause()).await;
        }
    }

    /// The error for a wait whose time is up.
    fn shortfall(&mut self) -> Error {
        let (plural, limit) = (&self.address.resource.plural, self.timeout);
        let named = self.address.name.as_ref().map_or_else(|| plural.clone(), |name| format!("{plural} {name:?}"));
        let (found, expected) = self.tally.count();
        let timed_out = |message: String| Error::new(ErrorKind::Timeout, message);
        let error = match (self.tally.pending.values().next(), &self.setback) {
            // Nothing was waited out, so the failure is not one of time.
            (_, Some(error)) if !self.has_looked && (limit.is_zero() || !error.is_outage()) => return error.clone(),
            (Some((object, lack)), _) => {
                let others = self.tally.pending.len() - 1;
                let others = if others > 0 { format!(" (and {others} more)") } else { String::new() };
                timed_out(format!("{}{others} {} after {limit:?}: {lack}", subject(object), self.tally.goal.unmet))
                    .with_last_seen(object.clone())
            }
            (None, Some(_)) if !self.has_looked => timed_out(format!("nothing is known of {named} after {limit:?}")),
            _ if self.address.name.is_none() => {
                timed_out(format!("there are {found} of {expected} {plural} after {limit:?}"))
            }
            _ => timed_out(format!("{named} does not exist after {limit:?}")),
        };
        match &self.setback {
            Some(last) => error.because(Some(format!("the last request failed: {last}"))).with_source(last.clone()),
            None => error,
        }
    }
}

/// The outcome of `work`, unless it is still pending when `stop` is over.
async fn until<T>(stop: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(stop)).await {
        Either::Left((outcome, _)) => Some(outcome),
        Either::Right(_) => None,
    }
}
