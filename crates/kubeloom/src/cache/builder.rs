//! Starting a cache.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::watch;
use tokio::time::timeout;

use super::Cache;
use super::reflector::{Intake, Reflector};
use crate::debug::debug_by;
use crate::readiness::DEFAULT_TIMEOUT;
use crate::{Kind, Resources, Result, Selection};

impl<K: Kind> Resources<K> {
    /// Keeps them in memory, and up to date.
    pub fn cache(&self) -> CacheBuilder<K> {
        self.all().cache()
    }
}

impl<K: Kind> Selection<K> {
    /// Keeps them in memory, and up to date.
    pub fn cache(&self) -> CacheBuilder<K> {
        CacheBuilder { selection: self.clone(), intake: Intake::default(), timeout: DEFAULT_TIMEOUT }
    }
}

/// A [`Cache`] that has yet to start. Awaiting it gives one that has every object and an open watch. That waits out an
/// [outage](crate::Error::is_outage), and fails if the server refuses.
#[must_use = "a cache starts when it is awaited"]
pub struct CacheBuilder<K> {
    selection: Selection<K>,
    intake: Intake<K>,
    timeout: Duration,
}

debug_by!(CacheBuilder<K> { selection });

impl<K: Kind> CacheBuilder<K> {
    /// Files each object under the `values` that it has, for [`Cache::indexed`].
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let pods = client.pods().everywhere().cache().index("node", |pod| pod.spec.as_ref()?.node_name.clone()).await?;
    /// let neighbours = pods.indexed("node", "node-1")?;
    /// # Ok(()) }
    /// ```
    pub fn index<I>(mut self, name: impl Into<String>, values: impl Fn(&K) -> I + Send + Sync + 'static) -> Self
    where
        I: IntoIterator<Item: Into<String>>,
    {
        let values = move |object: &K| values(object).into_iter().map(Into::into).collect();
        self.intake.indexes.insert(name.into(), Box::new(values));
        self
    }

    /// Has `trim` take from each object what the program does not need, before it is indexed and kept.
    pub fn trim(mut self, trim: impl Fn(&mut K) + Send + Sync + 'static) -> Self {
        self.intake.trims.push(Box::new(trim));
        self
    }

    /// Bounds the wait for the first list; five minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl<K: Kind> IntoFuture for CacheBuilder<K> {
    type Output = Result<Cache<K>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let (address, (refreshes, requests)) = (Arc::new(self.selection.address.clone()), watch::channel(0));
            let (mut reflector, store) = Reflector::new(self.selection, self.intake, requests);
            let cache = Cache { address, store, refreshes };
            timeout(self.timeout, reflector.sync()).await.map_err(|_| cache.late("synced", self.timeout))??;
            tokio::spawn(reflector.run());
            Ok(cache)
        })
    }
}
