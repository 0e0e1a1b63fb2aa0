//! The wait for all the objects of an apply.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::Instant;

use super::{Applied, ApplyError, CONCURRENCY, Report};
use crate::readiness::{Goal, Readiness, SEARCH, Wait, together};
use crate::{Error, ErrorKind, Object};

type Listener<'a> = dyn Fn(&Object, &Readiness) + Sync + 'a;

/// The timeout of a wait that only looks. With zero, a server that is silent could hold it up for a minute.
const GLANCE: Duration = Duration::from_millis(1);

impl Report {
    /// Waits until every applied object is ready or finished, apart from those that are
    /// [not judged](Self::not_judged). It gives up as soon as one has failed, and its error has the last state of each.
    /// An [outage](Error::is_outage) does not end it.
    pub async fn wait(self, timeout: Duration) -> Result<Self, ApplyError> {
        self.wait_with_progress(timeout, &|_, _| {}).await
    }

    /// Like [`wait`](Self::wait), and shows `listener` each state of the objects that are waited for.
    pub async fn wait_with_progress(mut self, timeout: Duration, listener: &Listener<'_>) -> Result<Self, ApplyError> {
        let started = Instant::now();
        self.follow(Applied::is_unready, timeout, started, listener).await;
        if self.unready().next().is_none() {
            // Their controllers may have written a status in the meantime.
            self.follow(Applied::is_not_judged, GLANCE, Instant::now(), listener).await;
            self.follow(Applied::is_unready, timeout, started, listener).await;
        }
        self.examine().await;
        if self.unready().next().is_none() { Ok(self) } else { Err(ApplyError::of(self)) }
    }

    /// Finds causes for as long as it may, and first for what has failed. Beside a failure, the others had too little
    /// time to be worth a long search.
    async fn examine(&mut self) {
        let unready = self.applied.iter_mut().filter(|applied| applied.is_unready());
        let (mut chosen, mut others): (Vec<_>, Vec<_>) =
            unready.partition(|applied| matches!(applied.readiness, Readiness::Failed(_)));
        if !chosen.is_empty() {
            others.truncate(CONCURRENCY);
        }
        chosen.append(&mut others);
        tokio::time::timeout(SEARCH, stream::iter(chosen).for_each_concurrent(CONCURRENCY, Applied::examine))
            .await
            .ok();
    }

    async fn follow(
        &mut self,
        which: fn(&Applied) -> bool,
        timeout: Duration,
        since: Instant,
        listener: &Listener<'_>,
    ) {
        let mut chosen: Vec<_> = self.applied.iter_mut().filter(|applied| which(applied)).collect();
        let waits = chosen.iter_mut().map(|it| it.wait().on_progress(listener).timeout(timeout).counting_from(since));
        let waits: Vec<_> = waits.collect();
        let outcomes: Vec<_> = together(waits).collect().await;
        for (applied, outcome) in chosen.into_iter().zip(outcomes) {
            if let Some(Err(error)) = outcome
                && applied.is_unready()
            {
                applied.note(error);
            }
        }
    }
}

impl Applied {
    /// A wait that keeps this up to date.
    fn wait(&mut self) -> Wait<'_, ()> {
        (self.obstacle, self.last_crash, self.error) = (None, None, None);
        let Self { object, readiness, clues, handle, .. } = self;
        let known = (!matches!(readiness, Readiness::NotJudged(_))).then(|| object.clone());
        let goal = Goal::of_rollouts("is not ready", |seen| {
            (*object, *readiness) = (seen.clone(), Readiness::of(seen));
            clues.note(seen);
            Ok(readiness.clone())
        });
        let wait = Wait::new(&handle.address, goal, |_| Ok(())).unexplained();
        match known {
            Some(object) => wait.starting_from(object),
            None => wait,
        }
    }

    /// Only what the server said of the object is a verdict on it.
    fn note(&mut self, error: Error) {
        match error.kind() {
            _ if matches!(self.readiness, Readiness::Failed(_)) => {}
            ErrorKind::Unattainable => self.readiness = Readiness::Failed(error.to_string()),
            ErrorKind::Timeout => {
                self.error = std::error::Error::source(&error).and_then(|it| it.downcast_ref()).cloned()
            }
            _ => self.error = Some(error),
        }
    }

    async fn examine(&mut self) {
        if self.error.is_none() {
            self.obstacle = self.handle.cause(&self.object, &self.clues).await;
            if self.obstacle.is_none() {
                self.last_crash = self.handle.last_crash(&self.object).await;
            }
        }
    }
}
