//! The running parts of a cluster, as its handle and its connections share them.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use kubeloom_apiserver::quota::Ledger;
use kubeloom_apiserver::{ApiServer, Clock, Random, Reader};
use kubeloom_controllers::outcomes::{PodRule, PodRules, pods_under};
use kubeloom_controllers::{Fleet, Handle};
use kubeloom_store::Store;
use tokio::time::Instant;

use crate::error::Error;
use crate::host;
use crate::traffic::Traffic;
use crate::webhooks::Routes;

/// The grain of tokio's timers. `kube`'s controllers put each reconcile on one, even with no delay.
const TICK: Duration = Duration::from_millis(1);

pub struct ControlPlane {
    pub store: Store,
    pub clock: Arc<Clock>,
    pub random: Arc<Random>,
    pub ledger: Arc<Ledger>,
    pub api: Arc<ApiServer>,
    pub controllers: Handle,
    pub fleet: Fleet,
    pub pod_rules: Arc<PodRules>,
    pub routes: Arc<Routes>,
    pub traffic: Traffic,
    pub forks: Box<dyn Forks>,
}

/// The forks that are served beside a cluster, or beside the one that it is itself such a fork of.
#[async_trait]
pub trait Forks: Send + Sync {
    /// Its id, if this cluster is one of them.
    fn own_id(&self) -> Option<&str>;

    /// Its [namespace](ServedFork::namespace), if so.
    fn own_namespace(&self) -> Option<&str>;

    /// Forks `plane`, which is this cluster's, and serves the fork on a free port.
    async fn add(&self, plane: &ControlPlane, namespace: Option<&str>) -> Result<ServedFork, Error>;

    /// The oldest is first.
    fn list(&self) -> Vec<ServedFork>;

    /// Takes one off the list. It serves on until the future, which shuts it down, is awaited or dropped.
    fn remove(&self, id: &str) -> Option<BoxFuture<'static, ()>>;
}

#[derive(Clone)]
pub struct ServedFork {
    pub id: String,
    /// Its URL.
    pub server: String,
    /// The one that was asked for in its kubeconfig, or in that of the fork which it came from.
    pub namespace: Option<String>,
}

impl ControlPlane {
    /// Plays the next stretch of time. Paused time is the host program's too, so its tasks take part.
    pub async fn advance(&self, by: Duration) {
        if self.clock.runtime().is_none() {
            return self.advance_controllers(by).await;
        }
        let until = self.clock.now().checked_add(by).unwrap_or(Timestamp::MAX);
        while self.clock.now() < until {
            tokio::time::sleep(self.clock.wait_for(until)).await;
        }
        self.quiesce().await;
    }

    /// Returns once the controllers and the host program's tasks have gone a while without a request or a change.
    pub async fn quiesce(&self) {
        let activity = || (self.store.revision(), self.traffic.log.counts());
        loop {
            let (began, (revision, before)) = (Instant::now(), activity());
            self.advance_controllers(Duration::ZERO).await;
            let _held = self.clock.hold();
            host::lull(TICK).await;
            let (reached, after) = activity();
            // In paused time a request that is still open waits for a later time.
            let is_open = self.clock.runtime().is_none() && after.begun > after.ended;
            // The pause before a write is repeated is part of the same work.
            let may_retry = after.retries_end.is_some_and(|end| began < end);
            if (revision, before) == (reached, after) && !is_open && !may_retry {
                return;
            }
        }
    }

    /// It begins once the clients' writes that wait for admission have ended.
    pub async fn advance_controllers(&self, by: Duration) {
        self.api.registry.drained().await;
        self.controllers.advance(by).await;
    }

    pub async fn settle(&self) {
        self.advance(Duration::ZERO).await;
    }

    pub async fn add_pod_rule(&self, rule: PodRule) {
        let add = |rules: &PodRules| {
            rules.add(rule.clone());
            vec![rule]
        };
        self.change_pod_rules(add).await;
    }

    pub async fn clear_pod_rules(&self) {
        self.change_pod_rules(PodRules::clear).await;
    }

    /// `change` gives the rules that it has added or removed.
    async fn change_pod_rules(&self, change: impl FnOnce(&PodRules) -> Vec<PodRule> + Send + 'static) {
        let (rules, reader) = (Arc::clone(&self.pod_rules), Reader::new(Arc::clone(&self.api.registry)));
        self.controllers.steer(move || pods_under(&change(&rules), &reader));
        self.settle().await;
    }
}
