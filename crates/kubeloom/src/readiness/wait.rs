//! The wait: one implementation for every goal, on one object or a selection.

use std::time::Duration;

use futures_util::future::BoxFuture;
use kubeloom_api::jsonpath::Template;
use tokio::time::Instant;

use super::changes::Changes;
use super::tally::{Tally, subject};
use super::{Goal, Readiness};
use crate::debug::debug_by;
use crate::handles::Address;
use crate::{Error, ErrorKind, Event, Kind, Named, Object, Result, Selection};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// A wait that has yet to begin.
///
/// It fails with [`Unattainable`](ErrorKind::Unattainable) as soon as an object has failed or is gone, and with
/// [`Timeout`](ErrorKind::Timeout) and the last state when time runs out. An account that may not watch polls.
///
/// A wait on a selection ends when each object has reached the goal once. Objects that begin to match join it, and
/// those that are already being deleted do not, except for Jobs that have ended and whose time to live is up.
///
/// ```no_run
/// # use std::time::Duration;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let web = client.deployments().named("web");
/// web.wait_condition("Available", "True").timeout(Duration::from_secs(30)).await?;
///
/// let pods = client.pods().labelled("app", "web");
/// pods.wait_ready().at_least(3).on_progress(|pod, state| println!("{}: {state}", pod.name())).await?;
/// # Ok(()) }
/// ```
#[must_use = "a wait begins when it is awaited"]
pub struct Wait<'a, T> {
    address: Address,
    tally: Tally<'a>,
    timeout: Duration,
    started: Option<Instant>,
    prelude: Option<BoxFuture<'a, Result<()>>>,
    output: fn(Vec<Object>) -> Result<T>,
}

debug_by!(Wait<'a, T> { address, timeout });

impl<K: Kind> Named<K> {
    /// Waits until it is [ready or finished](Readiness).
    pub fn wait_ready<'a>(&self) -> Wait<'a, K> {
        Wait::new(&self.address, Goal::ready(), one)
    }

    /// Waits until a condition, written for its current generation, has this status. Case is ignored. A Job or a pod
    /// that ends without it ends the wait.
    pub fn wait_condition<'a>(&self, condition: &str, status: &str) -> Wait<'a, K> {
        Wait::new(&self.address, Goal::condition(condition, status), one)
    }

    /// Waits until `accepts` is true of it. A status that says it is for an older generation is not shown to `accepts`.
    pub fn wait_until<'a>(&self, accepts: impl FnMut(&K) -> bool + Send + 'a) -> Wait<'a, K> {
        Wait::new(&self.address, Goal::accepted_by(accepts), one)
    }

    /// Waits until `path` selects one value or, if `wanted` is given, one that prints as that. It is an error for the
    /// path to select several, or for a list or an object to be compared.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> Result<(), Box<dyn std::error::Error>> {
    /// let phase: kubeloom::jsonpath::Template = "{.status.phase}".parse()?;
    /// client.pods().named("web").wait_field(&phase, Some("Running")).await?;
    /// # Ok(()) }
    /// ```
    pub fn wait_field<'a>(&self, path: &Template, wanted: Option<&str>) -> Wait<'a, K> {
        Wait::new(&self.address, Goal::field(path.clone(), wanted.map(str::to_owned)), one)
    }

    /// Waits until it exists.
    pub fn wait_created<'a>(&self) -> Wait<'a, K> {
        Wait::new(&self.address, Goal::existence(), one).at_least(1)
    }

    /// Waits until it is gone. A new one of the same name does not prolong the wait.
    pub fn wait_deleted<'a>(&self) -> Wait<'a, ()> {
        Wait::new(&self.address, Goal::deletion(None), |_| Ok(()))
    }
}

impl<K: Kind> Selection<K> {
    /// Waits until each is [ready or finished](Readiness).
    pub fn wait_ready<'a>(&self) -> Wait<'a, Vec<K>> {
        Wait::new(&self.address, Goal::ready(), all)
    }

    /// Waits until each has a condition. See [`Named::wait_condition`].
    pub fn wait_condition<'a>(&self, condition: &str, status: &str) -> Wait<'a, Vec<K>> {
        Wait::new(&self.address, Goal::condition(condition, status), all)
    }

    /// Waits until `accepts` is true of each. See [`Named::wait_until`].
    pub fn wait_until<'a>(&self, accepts: impl FnMut(&K) -> bool + Send + 'a) -> Wait<'a, Vec<K>> {
        Wait::new(&self.address, Goal::accepted_by(accepts), all)
    }

    /// Waits until there is one.
    pub fn wait_created<'a>(&self) -> Wait<'a, Vec<K>> {
        Wait::new(&self.address, Goal::existence(), all).at_least(1)
    }

    /// Waits until those that match now are gone, or no longer match.
    pub fn wait_deleted<'a>(&self) -> Wait<'a, ()> {
        Wait::new(&self.address, Goal::deletion(None), |_| Ok(()))
    }
}

impl<'a, T> Wait<'a, T> {
    /// `output` is given the objects, each as it was when it reached the goal.
    pub(crate) fn new(address: &Address, goal: Goal<'a>, output: fn(Vec<Object>) -> Result<T>) -> Self {
        let tally = Tally::new(goal, address.name.is_none());
        Self { address: address.clone(), tally, timeout: DEFAULT_TIMEOUT, started: None, prelude: None, output }
    }

    /// Bounds the wait; five minutes by default. It always looks once, even with zero, and that first request has the
    /// [client's timeout](crate::ClientBuilder::timeout).
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Also waits for this many objects to exist, where finding none would be [`NotFound`](ErrorKind::NotFound). It
    /// means nothing to a wait for deletion.
    pub fn at_least(mut self, objects: usize) -> Self {
        self.tally.expected = (!self.tally.goal.is_deletion).then_some(objects);
        self
    }

    /// Calls `listener` with each object's first state, and whenever that changes. A success means that the object has
    /// reached the goal of this wait.
    pub fn on_progress(mut self, listener: impl FnMut(&Object, &Readiness) + Send + 'a) -> Self {
        self.tally.listener = Box::new(listener);
        self
    }

    /// Runs `prelude` first, outside the timeout.
    pub(crate) fn after(self, prelude: impl Future<Output = Result<()>> + Send + 'a) -> Self {
        Self { prelude: Some(Box::pin(prelude)), ..self }
    }

    /// Counts the timeout from `started`, so that several waits can share one.
    pub fn counting_from(self, started: Instant) -> Self {
        Self { started: Some(started), ..self }
    }

    async fn run(self) -> Result<T> {
        let Self { address, mut tally, timeout, started, prelude, output } = self;
        if let Some(prelude) = prelude {
            prelude.await?;
        }
        let started = started.unwrap_or_else(Instant::now);
        let needs_an_object = tally.expected.is_none() && !tally.goal.is_deletion;
        let mut changes = Changes::at(&address);
        tally.record(changes.next().await?)?;
        if needs_an_object && tally.pending.is_empty() && tally.reached.is_empty() {
            if address.name.is_none() {
                let error = Error::new(ErrorKind::NotFound, format!("no {} match", address.resource.plural));
                return Err(error.with_hint("use `at_least` to wait for them to be created"));
            }
            // An empty list has no Status, so the server is asked to say that the object is absent.
            tally.record(Event::Added(Named::at(address.clone()).require().await?))?;
        }
        let left = timeout.saturating_sub(started.elapsed());
        if !left.is_zero() {
            tokio::time::timeout(left, follow(changes, &mut tally)).await.unwrap_or(Ok(()))?;
        }
        if !tally.is_complete() {
            return Err(Error::new(ErrorKind::Timeout, last_state(&address, tally, timeout).await));
        }
        output(tally.reached.into_values().collect())
    }
}

impl<'a, T: Send + 'a> IntoFuture for Wait<'a, T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'a, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

async fn follow(mut changes: Changes<'_>, tally: &mut Tally<'_>) -> Result<()> {
    while !tally.is_complete() {
        tally.record(changes.next().await?)?;
    }
    Ok(())
}

async fn last_state(address: &Address, mut tally: Tally<'_>, timeout: Duration) -> String {
    let Some((_, (object, lack))) = tally.pending.pop_first() else {
        let (plural, found, expected) = (&address.resource.plural, tally.reached.len(), tally.expected.unwrap_or(1));
        return match &address.name {
            Some(name) if found == 0 => format!("{plural} {name:?} does not exist after {timeout:?}"),
            _ => format!("there are {found} of {expected} {plural} after {timeout:?}"),
        };
    };
    let mut message = format!("{} {} after {timeout:?}: {lack}", subject(&object), tally.goal.unmet);
    if matches!(Readiness::of(&object), Readiness::InProgress(_)) && !tally.goal.is_deletion {
        let obstacle = Named::<Object>::at(address.clone()).obstacle(&object).await;
        message.extend(obstacle.filter(|cause| *cause != lack).map(|cause| format!("; {cause}")));
    }
    if !tally.pending.is_empty() {
        message += &format!(" (and {} more)", tally.pending.len());
    }
    message
}

/// The output of a wait on one object.
pub(crate) fn one<K: Kind>(objects: Vec<Object>) -> Result<K> {
    all(objects)?.pop().ok_or_else(|| Error::new(ErrorKind::NotFound, "the object does not exist"))
}

fn all<K: Kind>(objects: Vec<Object>) -> Result<Vec<K>> {
    objects.into_iter().map(|object| serde_json::from_value(object.into()).map_err(Error::undecodable)).collect()
}
