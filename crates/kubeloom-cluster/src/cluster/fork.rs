//! Copies of a cluster.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_apiserver::Clock;
use kubeloom_apiserver::auth::Secrets;
use kubeloom_store::{Object, Record};

use super::{Builder, Cluster};
use crate::error::Error;
use crate::{bootstrap, host};

/// A cluster at one moment, from which any number of others can start.
#[derive(Clone)]
pub struct Snapshot {
    blueprint: Builder,
    secrets: Secrets,
    nodes: usize,
    revision: u64,
    time: Timestamp,
    is_manual: bool,
    objects: Vec<Arc<Object>>,
}

impl Cluster {
    /// The cluster as it is once it has settled.
    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        self.settle().await;
        let (plane, blueprint) = (&self.plane, self.blueprint.clone());
        Ok(Snapshot {
            blueprint,
            secrets: plane.api.keys.secrets().clone(),
            nodes: self.first_nodes,
            revision: plane.store.revision(),
            time: plane.clock.now(),
            is_manual: plane.clock.is_manual(),
            objects: plane.store.contents(""),
        })
    }
}

impl Snapshot {
    /// Starts an independent cluster.
    pub async fn fork(&self) -> Result<Cluster, Error> {
        let Self { blueprint, secrets, nodes, revision, time, is_manual, objects } = self.clone();
        let clock = match host::paused_runtime() {
            Some(runtime) => Clock::following(runtime, time),
            None if is_manual => Clock::manual(time),
            None => Clock::default(),
        };
        let records = objects.iter().map(|object| Record::clone(object)).collect();
        blueprint.start_from(clock, Some(bootstrap::Snapshot { secrets, nodes, revision, time, records }), None).await
    }
}
