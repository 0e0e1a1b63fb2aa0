//! The running parts of a cluster, as its handle and its connections share them.

use std::sync::Arc;
use std::time::Duration;

use kubeloom_apiserver::{ApiServer, Clock, Reader};
use kubeloom_controllers::outcomes::{PodRule, PodRules, pods_under};
use kubeloom_controllers::{Fleet, Handle};
use kubeloom_store::Store;

use crate::traffic::Traffic;
use crate::webhooks::Routes;

pub struct ControlPlane {
    pub store: Store,
    pub clock: Arc<Clock>,
    pub api: Arc<ApiServer>,
    pub controllers: Handle,
    pub fleet: Fleet,
    pub pod_rules: Arc<PodRules>,
    pub routes: Arc<Routes>,
    pub traffic: Traffic,
}

impl ControlPlane {
    /// Plays the next stretch of time, once the clients' writes that wait for admission have ended.
    pub async fn advance(&self, by: Duration) {
        self.api.registry.drained().await;
        self.controllers.advance(by).await;
    }

    pub async fn settle(&self) {
        self.advance(Duration::ZERO).await;
    }

    pub async fn add_pod_rule(&self, rule: PodRule) {
        self.pod_rules.add(rule.clone());
        self.revisit_pods(&[rule]).await;
    }

    pub async fn clear_pod_rules(&self) {
        self.revisit_pods(&self.pod_rules.clear()).await;
    }

    async fn revisit_pods(&self, rules: &[PodRule]) {
        for pod in pods_under(rules, &Reader::new(Arc::clone(&self.api.registry))) {
            self.controllers.revisit(pod);
        }
        self.settle().await;
    }
}
