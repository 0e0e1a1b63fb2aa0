//! Waiting until a cache shows the caller's own write.

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::timeout;

use super::Cache;
use super::store::{Store, key};
use crate::debug::debug_by;
use crate::handles::Identity;
use crate::readiness::DEFAULT_TIMEOUT;
use crate::{Error, ErrorKind, Kind, Result};

/// A watch that works tells of a write well within this time, if the object is in its selection.
const PATIENCE: Duration = Duration::from_secs(2);

impl<K: Kind> Cache<K> {
    /// Waits until the cache has seen the write that gave `written`. It may have seen later ones too.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let jobs = client.jobs().cache().await?;
    /// jobs.wait_for(&client.jobs().named("nightly").label("seen", "yes").await?).await?;
    /// # Ok(()) }
    /// ```
    pub fn wait_for(&self, written: &K) -> CatchUp<K> {
        self.catch_up(Identity::of(written).map(Goal::Write))
    }

    /// Waits until the cache has seen that `object`, which the caller has deleted, is gone or terminating.
    pub fn wait_for_deletion(&self, object: &K) -> CatchUp<K> {
        self.catch_up(Identity::of(object).map(Goal::Deletion))
    }

    /// Lists again, and so waits until the cache has seen every write that has been answered, to anybody.
    pub fn refresh(&self) -> CatchUp<K> {
        self.catch_up(Ok(Goal::Everything))
    }

    fn catch_up(&self, goal: Result<Goal>) -> CatchUp<K> {
        CatchUp { cache: self.clone(), goal, timeout: DEFAULT_TIMEOUT }
    }

    pub(super) fn late(&self, goal: &str, limit: Duration) -> Error {
        let error = Error::new(ErrorKind::Timeout, format!("the cache has not {goal} within {limit:?}"));
        error.because(self.staleness().map(|staleness| staleness.cause.to_string()))
    }

    async fn reach(&mut self, goal: &Goal) -> Result<()> {
        if let Goal::Write(Identity { resource_version, .. }) | Goal::Deletion(Identity { resource_version, .. }) = goal
        {
            if resource_version.is_empty() {
                let error = Error::new(ErrorKind::Invalid, "the object to wait for has no resourceVersion");
                return Err(error.with_hint("give the one that the server answered with, and not of a dry run"));
            }
            if timeout(PATIENCE, self.until(|store| goal.is_met(store))).await.is_ok_and(|met| met.is_ok()) {
                return Ok(());
            }
        }
        let mut ticket = 0;
        self.refreshes.send_modify(|asked| {
            *asked += 1;
            ticket = *asked;
        });
        self.until(|store| store.refreshes >= ticket || goal.is_met(store)).await?;
        match goal {
            Goal::Deletion(object) if is_alive(&self.store.borrow(), object) => {
                Err(Error::new(ErrorKind::Unattainable, format!("{:?} has not been deleted", object.name)))
            }
            _ => Ok(()),
        }
    }

    async fn until(&mut self, condition: impl Fn(&Store<K>) -> bool) -> Result<()> {
        let outcome = self.store.wait_for(condition).await.map(drop);
        outcome.map_err(|ended| self.staleness().map_or(Error::new(ErrorKind::Unattainable, ended), |it| it.cause))
    }
}

/// A wait for a [`Cache`]. If its watch has not told of the write within two seconds, as it never does of an object
/// outside the selection, the cache lists again.
#[must_use = "a wait begins when it is awaited"]
pub struct CatchUp<K> {
    cache: Cache<K>,
    goal: Result<Goal>,
    timeout: Duration,
}

debug_by!(CatchUp<K> { cache, timeout });

enum Goal {
    Write(Identity),
    Deletion(Identity),
    Everything,
}

impl Goal {
    fn is_met<K>(&self, store: &Store<K>) -> bool {
        let (Self::Write(wanted) | Self::Deletion(wanted)) = self else { return false };
        let has_passed = store.revision.zip(wanted.resource_version.parse().ok()).is_some_and(|(at, it)| at >= it);
        match self {
            // It is also absent before the cache has heard of its creation.
            Self::Deletion(_) => has_passed && !is_alive(store, wanted),
            _ => has_passed || store.identity(&key(wanted)) == Some(wanted),
        }
    }
}

fn is_alive<K>(store: &Store<K>, object: &Identity) -> bool {
    store.identity(&key(object)).is_some_and(|known| known.uid == object.uid && known.deletion_timestamp.is_none())
}

impl<K> CatchUp<K> {
    /// Bounds the wait; five minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl<K: Kind> IntoFuture for CatchUp<K> {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Result<()>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut cache, goal, timeout: limit } = self;
        Box::pin(async move {
            let outcome = timeout(limit, cache.reach(&goal?)).await;
            outcome.map_err(|_| cache.late("caught up", limit))?
        })
    }
}
