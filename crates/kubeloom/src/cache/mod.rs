//! A copy of a selection in memory, which keeps itself up to date for as long as it is used.
//!
//! ```no_run
//! # use futures_util::StreamExt;
//! # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
//! let jobs = client.jobs().labelled("team", "etl").cache().await?;
//! let nightly = jobs.get("nightly")?;
//!
//! let mut changes = jobs.changes();
//! while let Some(change) = changes.next().await {
//!     println!("{:?}", change.object().metadata.name);
//! }
//! # Ok(()) }
//! ```

// One task, the `reflector`, writes what a watcher tells it into a `store`. Handles read that under a short lock.
mod builder;
mod catch_up;
mod changes;
mod freshness;
mod reflector;
mod store;

use std::sync::Arc;

use tokio::sync::watch;

pub use builder::CacheBuilder;
pub use catch_up::CatchUp;
pub use changes::{Change, Changes};
pub use freshness::Staleness;
use store::{Key, Store};

use crate::debug::debug_by;
use crate::handles::Address;
use crate::{Error, ErrorKind, Kind, Result};

/// The objects of a selection, as the server last told of them. No outage or refusal ends it: it goes on serving what it
/// has, says that it is [stale](Self::staleness), and catches up when it can.
///
/// Clones are cheap, and share one watch, which ends with the last of them.
pub struct Cache<K> {
    address: Arc<Address>,
    store: watch::Receiver<Store<K>>,
    /// How many times a new list has been asked for.
    refreshes: watch::Sender<u64>,
}

debug_by!(Cache<K> { address });

impl<K: Kind> Cache<K> {
    /// The object of this name. `None` means that the selection had none.
    ///
    /// It fails if the object [does not fit](Error::misfit) `K`, or the cache spans all namespaces, which calls for
    /// [`get_in`](Self::get_in).
    pub fn get(&self, name: &str) -> Result<Option<Arc<K>>> {
        if self.address.resource.namespaced && self.address.namespace.is_none() {
            let error = Error::new(ErrorKind::Invalid, format!("{name:?} may be in any namespace of this cache"));
            return Err(error.with_hint("say which, with `get_in`"));
        }
        self.get_in(self.address.namespace.as_deref().unwrap_or_default(), name)
    }

    /// The object of this name in `namespace`. It fails for a namespace that the cache knows nothing of.
    pub fn get_in(&self, namespace: &str, name: &str) -> Result<Option<Arc<K>>> {
        self.store.borrow().get(&self.key(namespace, name)?)
    }

    /// Every object, in the order of namespace and name.
    pub fn list(&self) -> Vec<Arc<K>> {
        self.store.borrow().objects().map(|(_, object)| Arc::clone(object)).collect()
    }

    /// The objects that the [index](CacheBuilder::index) of this name files under `value`.
    pub fn indexed(&self, index: &str, value: &str) -> Result<Vec<Arc<K>>> {
        self.store.borrow().indexed(index, value).ok_or_else(|| {
            Error::new(ErrorKind::Invalid, format!("the cache has no index {index:?}"))
                .with_hint("add it with `cache().index(..)`")
        })
    }

    /// An error for each object that [does not fit](Error::misfit) `K`. Lists, indexes and changes go on showing the
    /// last version of it that did fit, if there was one.
    pub fn misfits(&self) -> Vec<Error> {
        self.store.borrow().misfits().cloned().collect()
    }

    /// Why the cache may be behind, and for how long; `None` while its watch works.
    pub fn staleness(&self) -> Option<Staleness> {
        self.store.borrow().freshness.staleness()
    }

    fn key(&self, namespace: &str, name: &str) -> Result<Key> {
        match self.address.namespace.as_deref() {
            Some(own) if own != namespace => {
                let message = format!("the cache holds the namespace {own:?}, and knows nothing of {namespace:?}");
                Err(Error::new(ErrorKind::Invalid, message).with_hint("cache that one, or `everywhere()`"))
            }
            _ => Ok((if self.address.resource.namespaced { namespace } else { "" }.into(), name.into())),
        }
    }
}

impl<K> Clone for Cache<K> {
    fn clone(&self) -> Self {
        Self { address: Arc::clone(&self.address), store: self.store.clone(), refreshes: self.refreshes.clone() }
    }
}
