//! Pods and their templates, and the steps of every kind that makes pods.

use std::time::Duration;

use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, LocalObjectReference, PersistentVolumeClaimVolumeSource, Pod, PodSpec, PodTemplateSpec,
    SecretVolumeSource, Toleration, Volume,
};
use kube::core::ObjectMeta;

use super::fields::{choice, insert, push, seconds};
use super::kinds::parts;
use super::{Buildable, Builder, Container, HasSpec, Workload};

/// A Pod.
pub fn pod(name: impl Into<String>) -> Builder<Pod> {
    Builder::named(name)
}

/// A pod's template, for a custom resource or to [share](Builder::template) among workloads.
pub fn pod_template() -> Builder<PodTemplateSpec> {
    Builder::unnamed()
}

choice! {
    /// When a pod's containers are started again.
    RestartPolicy {
        /// Whenever they end. It is the default, but a Job cannot have it.
        Always,
        /// When they fail.
        OnFailure,
        /// Not at all. It is the default here for a Job and a CronJob.
        Never,
    }
}

impl<K: Workload> Builder<K> {
    /// Adds a container. With nothing more to say of it, `steps` is `|c| c`.
    pub fn container(
        self,
        name: impl Into<String>,
        image: impl Into<String>,
        steps: impl FnOnce(Container) -> Container,
    ) -> Self {
        self.with_pod(|pod| pod.containers.push(steps(Container::new(name, image)).0))
    }

    /// Adds a container that runs to its end before the next one starts.
    pub fn init_container(
        self,
        name: impl Into<String>,
        image: impl Into<String>,
        steps: impl FnOnce(Container) -> Container,
    ) -> Self {
        self.with_pod(|pod| push(&mut pod.init_containers, steps(Container::new(name, image)).0))
    }

    /// Adds an init container that keeps running beside the others, and does not keep a Job from ending.
    pub fn sidecar(
        self,
        name: impl Into<String>,
        image: impl Into<String>,
        steps: impl FnOnce(Container) -> Container,
    ) -> Self {
        self.init_container(name, image, |c| steps(c.with(|it| it.restart_policy = RestartPolicy::Always.field())))
    }

    /// Adds a volume, which containers [mount](Container::mount) by its name.
    pub fn volume(self, volume: Volume) -> Self {
        self.with_pod(|pod| push(&mut pod.volumes, volume))
    }

    /// Adds a volume that begins empty and goes with the pod.
    pub fn empty_dir_volume(self, name: impl Into<String>) -> Self {
        self.volume(Volume { name: name.into(), empty_dir: Some(Default::default()), ..Default::default() })
    }

    /// Adds a volume with a file for each key of a ConfigMap.
    pub fn config_map_volume(self, name: impl Into<String>, config_map: impl Into<String>) -> Self {
        let source = ConfigMapVolumeSource { name: config_map.into(), ..Default::default() };
        self.volume(Volume { name: name.into(), config_map: Some(source), ..Default::default() })
    }

    /// Adds a volume with a file for each key of a Secret.
    pub fn secret_volume(self, name: impl Into<String>, secret: impl Into<String>) -> Self {
        let source = SecretVolumeSource { secret_name: Some(secret.into()), ..Default::default() };
        self.volume(Volume { name: name.into(), secret: Some(source), ..Default::default() })
    }

    /// Adds the volume of a PersistentVolumeClaim.
    pub fn claim_volume(self, name: impl Into<String>, claim: impl Into<String>) -> Self {
        let source = PersistentVolumeClaimVolumeSource { claim_name: claim.into(), ..Default::default() };
        self.volume(Volume { name: name.into(), persistent_volume_claim: Some(source), ..Default::default() })
    }

    /// Runs the pod as this ServiceAccount.
    pub fn service_account(self, name: impl Into<String>) -> Self {
        self.with_pod(|pod| pod.service_account_name = Some(name.into()))
    }

    /// Adds a Secret with which to pull images.
    pub fn image_pull_secret(self, name: impl Into<String>) -> Self {
        self.with_pod(|pod| push(&mut pod.image_pull_secrets, LocalObjectReference { name: name.into() }))
    }

    /// Keeps the pod to nodes with this label.
    pub fn node_selector(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with_pod(|pod| insert(&mut pod.node_selector, key, value.into()))
    }

    /// Tolerates the taints with this key, whatever their value and effect.
    pub fn tolerate(self, key: impl Into<String>) -> Self {
        self.toleration(Toleration { key: Some(key.into()), operator: Some("Exists".into()), ..Default::default() })
    }

    /// Tolerates the taints with this key and value, whatever their effect.
    pub fn tolerate_value(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        let (key, value) = (Some(key.into()), Some(value.into()));
        self.toleration(Toleration { key, operator: Some("Equal".into()), value, ..Default::default() })
    }

    /// Adds any toleration.
    pub fn toleration(self, toleration: Toleration) -> Self {
        self.with_pod(|pod| push(&mut pod.tolerations, toleration))
    }

    /// Names the pod's PriorityClass.
    pub fn priority_class(self, name: impl Into<String>) -> Self {
        self.with_pod(|pod| pod.priority_class_name = Some(name.into()))
    }

    /// Says when containers are started again.
    pub fn restart_policy(self, policy: RestartPolicy) -> Self {
        self.with_pod(|pod| pod.restart_policy = policy.field())
    }

    /// Sets how long containers have to stop before they are killed.
    pub fn termination_grace_period(self, period: Duration) -> Self {
        self.with_pod(|pod| pod.termination_grace_period_seconds = seconds(period))
    }

    /// Labels only the pods.
    pub fn pod_label(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|it| insert(&mut it.pod_metadata().labels, key, value.into()))
    }

    /// Annotates only the pods.
    pub fn pod_annotation(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|it| insert(&mut it.pod_metadata().annotations, key, value.into()))
    }

    /// Merges a [template](pod_template) into the pod: labels and annotations by key, containers and volumes by name.
    pub fn template(self, template: PodTemplateSpec) -> Self {
        self.with(|it| it.pod_metadata().merge_from(template.metadata.unwrap_or_default()))
            .with_pod(|pod| pod.merge_from(template.spec.unwrap_or_default()))
    }

    /// Changes any field of the pod's `spec`.
    pub fn with_pod(self, change: impl FnOnce(&mut PodSpec)) -> Self {
        self.with(|it| change(it.pod_spec()))
    }
}

parts!(Pod, PodSpec);
parts!(PodTemplateSpec, PodSpec);

impl Buildable for Pod {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl Buildable for PodTemplateSpec {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        self.metadata.get_or_insert_default()
    }
}

impl<K: HasSpec<Spec = PodSpec>> Workload for K {
    fn pod_metadata(&mut self) -> &mut ObjectMeta {
        self.own_metadata()
    }

    fn pod_spec(&mut self) -> &mut PodSpec {
        self.own_spec()
    }
}
