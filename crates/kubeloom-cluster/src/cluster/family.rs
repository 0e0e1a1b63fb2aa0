//! The forks that a cluster keeps for clients in other languages.
//!
//! Forks of those forks are kept by the same cluster. So one limit holds for all, each can outlive the fork that it came
//! from, and any of them can drop any other.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::{Builder, Cluster, Snapshot};
use crate::control_plane::{ControlPlane, Forks, ServedFork};
use crate::error::{Error, MAX_FORKS};

pub struct Family {
    /// What its clusters were started with.
    pub blueprint: Builder,
    /// By their numbers.
    forks: Mutex<BTreeMap<u64, (ServedFork, Cluster)>>,
    made: AtomicU64,
}

/// One cluster's way to its family.
pub struct Member {
    /// Weak, so that the forks end with the cluster at its head.
    family: Weak<Family>,
    /// None for that cluster.
    id: Option<String>,
    namespace: Option<String>,
}

impl Family {
    pub fn new(blueprint: Builder) -> Self {
        Self { blueprint, forks: Mutex::default(), made: AtomicU64::default() }
    }

    pub async fn shutdown(&self) {
        let forks = take(&mut *self.forks.lock());
        for (_, cluster) in forks.into_values() {
            Box::pin(cluster.shutdown()).await;
        }
    }
}

impl Member {
    pub fn head_of(family: &Arc<Family>) -> Self {
        Self { family: Arc::downgrade(family), id: None, namespace: None }
    }
}

#[async_trait]
impl Forks for Member {
    fn own_id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn own_namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    async fn add(&self, plane: &ControlPlane, namespace: Option<&str>) -> Result<ServedFork, Error> {
        let family = self.family.upgrade().ok_or(Error::Stopped)?;
        let has_room = |forks: &BTreeMap<_, _>| if forks.len() < MAX_FORKS { Ok(()) } else { Err(Error::TooManyForks) };
        has_room(&family.forks.lock())?;
        let snapshot = Snapshot::of(plane, &family.blueprint).await?;
        let number = family.made.fetch_add(1, Ordering::Relaxed) + 1;
        let (id, namespace) = (format!("fork-{number}"), namespace.or(self.own_namespace()).map(str::to_owned));
        let member = Self { family: Weak::clone(&self.family), id: Some(id.clone()), namespace: namespace.clone() };
        let cluster = snapshot.fork_as(Some(member)).await?;
        let fork = ServedFork { id, server: cluster.listen(0).await?.url(), namespace };
        let mut forks = family.forks.lock();
        // Others may have been added in the meantime.
        has_room(&forks)?;
        forks.insert(number, (fork.clone(), cluster));
        Ok(fork)
    }

    fn list(&self) -> Vec<ServedFork> {
        let list = |family: Arc<Family>| family.forks.lock().values().map(|(fork, _)| fork.clone()).collect();
        self.family.upgrade().map(list).unwrap_or_default()
    }

    fn remove(&self, id: &str) -> Option<BoxFuture<'static, ()>> {
        let family = self.family.upgrade()?;
        let (_, (_, cluster)) = family.forks.lock().extract_if(.., |_, (fork, _)| fork.id == id).next()?;
        Some(Box::pin(cluster.shutdown()))
    }
}
