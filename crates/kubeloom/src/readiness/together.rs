//! Many waits at once, over few connections.

use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream, FuturesOrdered, FuturesUnordered};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::Wait;
use super::follow::Follower;
use crate::handles::{Address, Step, Watcher};
use crate::{ErrorKind, Event, Object, Result, Selection};

/// How many watches one resource gets, and how many reads are under way at a time.
const CONCURRENCY: usize = 32;

/// Who listens for the object with each namespace and name.
type Listeners = BTreeMap<(String, String), Vec<UnboundedSender<Step<Object>>>>;

/// Runs waits side by side, and gives their outcomes in order. When one fails for another reason than its timeout, the
/// others end too, and those that had not got there give `None`.
///
/// More than 32 waits on objects of one resource share a watch for each namespace, or one for the cluster if there are
/// more than 32 of those. If the account may not have that, they poll.
///
/// ```no_run
/// # use futures_util::StreamExt;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let waits = ["extract", "load"].map(|name| client.jobs().named(name).wait_ready());
/// let mut outcomes = kubeloom::readiness::together(waits);
/// while let Some(outcome) = outcomes.next().await {
///     outcome.transpose()?;
/// }
/// # Ok(()) }
/// ```
pub fn together<'a, T: Send + 'a>(waits: impl IntoIterator<Item = Wait<'a, T>>) -> BoxStream<'a, Option<Result<T>>> {
    let (mut waits, seat) = (Vec::from_iter(waits), Seat::new());
    let relays: FuturesUnordered<_> = share(&mut waits).into_iter().map(|(scope, to)| relay(scope, to)).collect();
    let outcome = |wait: Wait<'a, T>| {
        let seat = seat.clone();
        async move {
            let outcome = wait.run(&seat).await;
            let is_late = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Timeout);
            (!is_late || !seat.is_called_off()).then_some(outcome)
        }
    };
    let outcomes: FuturesOrdered<_> = waits.into_iter().map(outcome).collect();
    let count = outcomes.len();
    stream::select(outcomes, relays.filter_map(|()| ready(None))).take(count).boxed()
}

/// What a wait shares with those that run beside it.
#[derive(Clone)]
pub(super) struct Seat {
    pub turns: Arc<Semaphore>,
    called_off: watch::Sender<bool>,
}

impl Seat {
    pub fn new() -> Self {
        Self { turns: Arc::new(Semaphore::new(CONCURRENCY)), called_off: watch::Sender::new(false) }
    }

    pub fn call_off(&self) {
        self.called_off.send_replace(true);
    }

    pub fn is_called_off(&self) -> bool {
        *self.called_off.borrow()
    }

    /// Returns after `limit`, or `grace` after the waits are called off.
    pub async fn time_up(&self, limit: Duration, grace: Duration) {
        let called_off = async {
            self.called_off.subscribe().wait_for(|called_off| *called_off).await.ok();
            sleep(grace).await;
        };
        timeout(limit, called_off).await.ok();
    }
}

/// Gives a feed to each wait that is one of many, and tells which watches must fill those.
fn share<T>(waits: &mut [Wait<'_, T>]) -> Vec<(Address, Listeners)> {
    let mut by_resource = BTreeMap::<_, Vec<&mut Follower<'_>>>::new();
    // A wait that writes first must not be shown a list from before its write.
    for Wait { follower, .. } in waits.iter_mut().filter(|wait| wait.prelude.is_none()) {
        let Address { client, resource, name: Some(_), subresource: None, .. } = &follower.address else { continue };
        let connection = std::ptr::from_ref(client.settings()).addr();
        by_resource.entry((connection, resource.api_version(), resource.plural.clone())).or_default().push(follower);
    }
    let mut relays = Vec::new();
    for followers in by_resource.into_values().filter(|followers| followers.len() > CONCURRENCY) {
        let is_narrow = BTreeSet::from_iter(followers.iter().map(|it| &it.address.namespace)).len() <= CONCURRENCY;
        let mut by_scope = BTreeMap::new();
        for Follower { address, feed, .. } in followers {
            let scope = address.with(|it| (it.name, it.namespace) = (None, it.namespace.take().filter(|_| is_narrow)));
            let (_, listeners) = by_scope.entry(scope.namespace.clone()).or_insert((scope, Listeners::new()));
            let (sender, receiver) = unbounded_channel();
            let key = (address.namespace.clone().unwrap_or_default(), address.name.clone().unwrap_or_default());
            listeners.entry(key).or_default().push(sender);
            *feed = Some(receiver);
        }
        relays.extend(by_scope.into_values());
    }
    relays
}

/// Passes each change on to those who wait for its object. A refusal ends it, and each then reads for itself.
async fn relay(scope: Address, listeners: Listeners) {
    let key = |object: &Object| (object.namespace().unwrap_or_default().to_owned(), object.name().to_owned());
    let tell = |senders: &[UnboundedSender<_>], step: &dyn Fn() -> Step<Object>| {
        senders.iter().filter(|sender| !sender.is_closed()).for_each(|sender| drop(sender.send(step())));
    };
    let tell_all = |step: &dyn Fn() -> Step<Object>| listeners.values().for_each(|senders| tell(senders, step));
    let of = |object: &Object| listeners.get(&key(object)).map(Vec::as_slice).unwrap_or_default();
    let mut watcher = Watcher::new(Selection::<Object>::at(scope).list()).or_poll();
    while let Ok(step) = watcher.next().await {
        match &step {
            Step::Event(Event::Listed(objects)) => {
                let objects: BTreeMap<_, _> = objects.iter().map(|object| (key(object), object)).collect();
                for (key, senders) in &listeners {
                    tell(senders, &|| Step::Event(Event::Listed(Vec::from_iter(objects.get(key).copied().cloned()))));
                }
            }
            Step::Event(event @ (Event::Added(object) | Event::Modified(object) | Event::Deleted(object))) => {
                tell(of(object), &|| Step::Event(event.clone()));
            }
            Step::Misfit(error) => {
                error.misfit().into_iter().for_each(|it| tell(of(&it.object), &|| Step::Misfit(error.clone())));
            }
            Step::Setback(error) => tell_all(&|| Step::Setback(error.clone())),
            Step::Connected => tell_all(&|| Step::Connected),
        }
    }
}
