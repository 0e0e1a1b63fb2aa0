//! The waits that handles offer, and their options. `follow` carries one out.

use std::time::Duration;

use futures_util::future::BoxFuture;
use kubeloom_api::jsonpath::Template;
use tokio::time::Instant;

use super::follow::Follower;
use super::together::Seat;
use super::{Goal, Readiness};
use crate::debug::debug_by;
use crate::error::typed;
use crate::handles::Address;
use crate::{Error, ErrorKind, Kind, Named, Object, Result, Selection};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// A wait that has yet to begin.
///
/// It fails with [`Unattainable`](ErrorKind::Unattainable) as soon as an object has failed or is gone, and with
/// [`Timeout`](ErrorKind::Timeout) and the last state when time runs out. Either error has the cause, such as
/// an image or an exit code, and the [object](Error::last_seen). An [outage](Error::is_outage) does not end it. An
/// account that may not watch polls.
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
    pub(super) follower: Follower<'a>,
    pub(super) prelude: Option<BoxFuture<'a, Result<()>>>,
    output: fn(Vec<Object>) -> Result<T>,
    add_cause: Option<fn(&mut T, &str)>,
}

debug_by!(Wait<'a, T> { follower });

impl<K: Kind> Named<K> {
    /// Waits until it is [ready or finished](Readiness). A custom object is not while it has no status.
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
        Self { follower: Follower::new(address, goal, DEFAULT_TIMEOUT), prelude: None, output, add_cause: None }
    }

    /// Bounds the wait; five minutes by default. It always looks once, which may take two seconds however little time
    /// is left, or with zero the [client's timeout](crate::ClientBuilder::timeout). Finding the cause of a failure
    /// may take five more.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.follower.timeout = timeout;
        self
    }

    /// Counts the timeout from `started`, so that several waits can share one.
    pub fn counting_from(mut self, started: Instant) -> Self {
        self.follower.started = Some(started);
        self
    }

    /// Also waits for this many objects to exist, where finding none would be [`NotFound`](ErrorKind::NotFound). It
    /// means nothing to a wait for deletion, and one name has one object at most.
    pub fn at_least(mut self, objects: usize) -> Self {
        self.follower.tally.expect(objects);
        self
    }

    /// Goes on if an object is deleted, and waits for another to take its place, as a StatefulSet's pod does.
    pub fn across_replacements(mut self) -> Self {
        self.follower.tally.takes_successors = true;
        self
    }

    /// Takes an object that has been read or written before as the first that the wait sees. If it is gone by the time
    /// of the first look, the server's history tells how it ended, and a new one of its name is not taken for it.
    pub fn starting_from(mut self, object: Object) -> Self {
        self.follower.known = Some(object);
        self
    }

    /// Calls `listener` with each object's first state, and whenever that changes. A success means that the object has
    /// reached the goal of this wait.
    pub fn on_progress(mut self, listener: impl FnMut(&Object, &Readiness) + Send + 'a) -> Self {
        self.follower.tally.listener = Box::new(listener);
        self
    }

    /// Calls `listener` with the first failure of each outage that the wait goes on after.
    pub fn on_outage(mut self, listener: impl FnMut(&Error) + Send + 'a) -> Self {
        self.follower.on_outage = Box::new(listener);
        self
    }

    /// Runs `prelude` first, outside the timeout.
    pub(crate) fn after(self, prelude: impl Future<Output = Result<()>> + Send + 'a) -> Self {
        Self { prelude: Some(Box::pin(prelude)), ..self }
    }

    /// For a goal that an object also reaches by failing: has `add` put the cause into the output.
    pub(crate) fn adding_cause(self, add: fn(&mut T, &str)) -> Self {
        Self { add_cause: Some(add), ..self }
    }

    /// Leaves the search for a failure's cause to the caller.
    pub(crate) fn unexplained(mut self) -> Self {
        self.follower.explains = false;
        self
    }

    pub(super) async fn run(self, seat: &Seat) -> Result<T> {
        let Self { mut follower, prelude, output, add_cause } = self;
        if let Some(prelude) = prelude {
            prelude.await.inspect_err(|_| seat.call_off())?;
        }
        let reached = follower.run(seat).await?;
        let cause = match &reached[..] {
            [only] if add_cause.is_some() => follower.cause(only, seat).await,
            _ => None,
        };
        let mut output = output(reached)?;
        if let Some((add, cause)) = add_cause.zip(cause) {
            add(&mut output, &cause);
        }
        Ok(output)
    }
}

impl<'a, T: Send + 'a> IntoFuture for Wait<'a, T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'a, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.run(&Seat::new()).await })
    }
}

/// The output of a wait on one object.
pub(crate) fn one<K: Kind>(objects: Vec<Object>) -> Result<K> {
    all(objects)?.pop().ok_or_else(|| Error::new(ErrorKind::NotFound, "the object does not exist"))
}

fn all<K: Kind>(objects: Vec<Object>) -> Result<Vec<K>> {
    objects.into_iter().map(|object| typed(&object)).collect()
}
