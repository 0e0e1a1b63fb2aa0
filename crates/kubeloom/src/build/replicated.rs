//! The kinds that keep a number of pods running, and find them by a selector.
//!
//! A selector cannot be changed, so it holds only the labels that it was told to, and never one such as `version`
//! by accident. It takes their values from the pod's template, so the two cannot disagree.

use std::time::Duration;

use k8s_openapi::api::apps::v1::{
    Deployment, DeploymentSpec, DeploymentStrategy, ReplicaSet, ReplicaSetSpec, RollingUpdateDeployment, StatefulSet,
    StatefulSetSpec,
};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, ReplicationController, ReplicationControllerSpec};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::core::ObjectMeta;

use super::fields::{Labels, insert, int_or_string, push, seconds, strings};
use super::kinds::{label_with_pods, parts};
use super::{Buildable, Builder, HasSpec, Replicated};
use crate::operator::hashed_name;

const MAX_LABEL_VALUE: usize = 63;

/// A Deployment.
pub fn deployment(name: impl Into<String>) -> Builder<Deployment> {
    Builder::named(name)
}

/// A StatefulSet. By default its headless Service is the one with the same name.
pub fn stateful_set(name: impl Into<String>) -> Builder<StatefulSet> {
    let name = name.into();
    Builder::<StatefulSet>::named(&name).service_name(name.trim_end_matches('-'))
}

/// A ReplicaSet.
pub fn replica_set(name: impl Into<String>) -> Builder<ReplicaSet> {
    Builder::named(name)
}

/// A ReplicationController.
pub fn replication_controller(name: impl Into<String>) -> Builder<ReplicationController> {
    Builder::named(name)
}

impl<K: Replicated> Builder<K> {
    /// Sets the number of pods. Without it the server starts one, and an apply leaves the number to an autoscaler.
    pub fn replicas(self, pods: i32) -> Self {
        self.with(|it| *it.replica_count() = Some(pods))
    }

    /// Adds a [label](Self::label) that is also in the selector, and so can never change. With none, the selector is
    /// the label `app`, whose value by default is the name.
    pub fn selector(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        let (key, value) = (key.into(), value.into());
        self.label(&key, &value).with(|it| insert(it.match_labels(), key, value))
    }

    /// Sets how long a pod must be ready to count as available.
    pub fn min_ready(self, time: Duration) -> Self {
        self.with(|it| *it.min_ready_seconds() = seconds(time))
    }
}

impl Builder<Deployment> {
    /// Sets how many pods a rollout may add, and how many it may leave unavailable. Each is a number or a share, as in
    /// `rolling_update("25%", 0)`.
    pub fn rolling_update(self, max_surge: impl ToString, max_unavailable: impl ToString) -> Self {
        let pods = |text: String| Some(int_or_string(text));
        let (max_surge, max_unavailable) = (pods(max_surge.to_string()), pods(max_unavailable.to_string()));
        self.strategy("RollingUpdate", Some(RollingUpdateDeployment { max_surge, max_unavailable }))
    }

    /// Has a rollout stop all the old pods before it starts a new one.
    pub fn recreate(self) -> Self {
        self.strategy("Recreate", None)
    }

    /// Fails a rollout that makes no progress for this long.
    pub fn progress_deadline(self, deadline: Duration) -> Self {
        self.with_spec(|spec| spec.progress_deadline_seconds = seconds(deadline))
    }

    /// Sets how many old revisions are kept to roll back to.
    pub fn revision_history_limit(self, revisions: i32) -> Self {
        self.with_spec(|spec| spec.revision_history_limit = Some(revisions))
    }

    fn strategy(self, name: &str, rolling_update: Option<RollingUpdateDeployment>) -> Self {
        self.with_spec(|spec| spec.strategy = Some(DeploymentStrategy { type_: Some(name.into()), rolling_update }))
    }
}

impl Builder<StatefulSet> {
    /// Names the headless Service under which its pods have their host names.
    pub fn service_name(self, name: impl Into<String>) -> Self {
        self.with_spec(|spec| spec.service_name = Some(name.into()))
    }

    /// Starts and stops its pods all at once, and not in order.
    pub fn parallel(self) -> Self {
        self.with_spec(|spec| spec.pod_management_policy = Some("Parallel".into()))
    }

    /// Gives each pod a `ReadWriteOnce` volume of its own, of the default class, to [mount](super::Container::mount).
    pub fn volume_claim_template(self, name: impl Into<String>, size: impl Into<String>) -> Self {
        let mut claim = PersistentVolumeClaim::default();
        claim.metadata.name = Some(name.into());
        let wanted = claim.spec.get_or_insert_default();
        wanted.access_modes = strings(["ReadWriteOnce"]);
        insert(&mut wanted.resources.get_or_insert_default().requests, "storage", Quantity(size.into()));
        self.with_spec(|spec| push(&mut spec.volume_claim_templates, claim))
    }
}

/// `app=NAME`. A name may be longer than a label's value.
pub(super) fn default_selector(metadata: &ObjectMeta) -> Labels {
    let name = metadata.name.as_deref().or(metadata.generate_name.as_deref()).unwrap_or_default().trim_end_matches('-');
    let value = if name.len() > MAX_LABEL_VALUE { hashed_name(name, name, MAX_LABEL_VALUE) } else { name.into() };
    [("app".into(), value)].into()
}

fn align_selector(workload: &mut impl Replicated) {
    let given = workload.match_labels().take().filter(|labels| !labels.is_empty());
    let mut selector = given.unwrap_or_else(|| default_selector(workload.own_metadata()));
    for (key, value) in &mut selector {
        let on_pods = workload.pod_metadata().labels.get_or_insert_default().entry(key.clone());
        *value = on_pods.or_insert_with(|| value.clone()).clone();
        workload.own_metadata().labels.get_or_insert_default().entry(key.clone()).or_insert_with(|| value.clone());
    }
    *workload.match_labels() = Some(selector);
}

macro_rules! replicated {
    ($($kind:ty, $spec:ty, |$own:ident| $template:expr, $match_labels:expr;)*) => {$(
        parts!($kind, $spec, |$own| $template);

        impl Buildable for $kind {
            fn own_metadata(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }

            fn label_all(&mut self, key: &str, value: &str) {
                label_with_pods(self, key, value);
            }

            fn finish(&mut self) {
                align_selector(self);
            }
        }

        impl Replicated for $kind {
            fn replica_count(&mut self) -> &mut Option<i32> {
                &mut self.own_spec().replicas
            }

            fn min_ready_seconds(&mut self) -> &mut Option<i32> {
                &mut self.own_spec().min_ready_seconds
            }

            fn match_labels(&mut self) -> &mut Option<Labels> {
                let $own = self.own_spec();
                &mut $match_labels
            }
        }
    )*};
}

replicated! {
    Deployment, DeploymentSpec, |spec| spec.template, spec.selector.match_labels;
    StatefulSet, StatefulSetSpec, |spec| spec.template, spec.selector.match_labels;
    ReplicaSet, ReplicaSetSpec, |spec| spec.template.get_or_insert_default(), spec.selector.match_labels;
    ReplicationController, ReplicationControllerSpec, |spec| spec.template.get_or_insert_default(), spec.selector;
}
