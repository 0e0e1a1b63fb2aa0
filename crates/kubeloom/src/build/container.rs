//! The steps of one container.

use k8s_openapi::api::core::v1::{
    self as core, ConfigMapEnvSource, ConfigMapKeySelector, ContainerPort, EnvFromSource, EnvVar, EnvVarSource,
    ObjectFieldSelector, SecretEnvSource, SecretKeySelector, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::Probe;
use super::fields::{choice, insert, push, strings};
use crate::debug::debug_by;

/// A container in the making, as [`Builder::container`](super::Builder::container) hands it to its closure.
#[derive(Clone)]
#[must_use]
pub struct Container(pub(super) core::Container);

debug_by!(Container {});

choice! {
    /// When a node pulls a container's image.
    PullPolicy {
        /// At each start.
        Always,
        /// If it does not have it.
        IfNotPresent,
        /// Not at all.
        Never,
    }
}

impl Container {
    pub(super) fn new(name: impl Into<String>, image: impl Into<String>) -> Self {
        Self(core::Container { name: name.into(), image: Some(image.into()), ..Default::default() })
    }

    /// Replaces the image's entry point. No shell reads it.
    pub fn command(self, command: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|it| it.command = strings(command))
    }

    /// Replaces the image's arguments.
    pub fn args(self, args: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|it| it.args = strings(args))
    }

    /// Sets the folder that it starts in.
    pub fn working_dir(self, path: impl Into<String>) -> Self {
        self.with(|it| it.working_dir = Some(path.into()))
    }

    /// Says when its image is pulled.
    pub fn image_pull_policy(self, policy: PullPolicy) -> Self {
        self.with(|it| it.image_pull_policy = policy.field())
    }

    /// Sets a variable, in place of any with that name. Here, as in the command and the arguments, the kubelet
    /// expands `$(OTHER)`, and `$$` stands for `$`.
    pub fn env(self, name: impl Into<String>, value: impl ToString) -> Self {
        self.variable(EnvVar { name: name.into(), value: Some(value.to_string()), ..Default::default() })
    }

    /// Sets a variable to the value of a Secret's key.
    pub fn env_from_secret(self, name: impl Into<String>, secret: impl Into<String>, key: impl Into<String>) -> Self {
        let key = SecretKeySelector { name: secret.into(), key: key.into(), ..Default::default() };
        self.variable_from(name, EnvVarSource { secret_key_ref: Some(key), ..Default::default() })
    }

    /// Sets a variable to the value of a ConfigMap's key.
    pub fn env_from_config_map(self, name: impl Into<String>, map: impl Into<String>, key: impl Into<String>) -> Self {
        let key = ConfigMapKeySelector { name: map.into(), key: key.into(), ..Default::default() };
        self.variable_from(name, EnvVarSource { config_map_key_ref: Some(key), ..Default::default() })
    }

    /// Sets a variable to a field of the pod, such as `metadata.name` or `status.podIP`.
    pub fn env_from_field(self, name: impl Into<String>, path: impl Into<String>) -> Self {
        let field = ObjectFieldSelector { field_path: path.into(), ..Default::default() };
        self.variable_from(name, EnvVarSource { field_ref: Some(field), ..Default::default() })
    }

    /// Sets a variable for each key of a Secret.
    pub fn all_env_from_secret(self, secret: impl Into<String>) -> Self {
        let secret_ref = Some(SecretEnvSource { name: secret.into(), ..Default::default() });
        self.with(|it| push(&mut it.env_from, EnvFromSource { secret_ref, ..Default::default() }))
    }

    /// Sets a variable for each key of a ConfigMap.
    pub fn all_env_from_config_map(self, map: impl Into<String>) -> Self {
        let config_map_ref = Some(ConfigMapEnvSource { name: map.into(), ..Default::default() });
        self.with(|it| push(&mut it.env_from, EnvFromSource { config_map_ref, ..Default::default() }))
    }

    /// Requests CPU, such as `500m`.
    pub fn cpu(self, amount: impl Into<String>) -> Self {
        self.request("cpu", amount)
    }

    /// Requests memory, such as `256Mi`.
    pub fn memory(self, amount: impl Into<String>) -> Self {
        self.request("memory", amount)
    }

    /// Limits its CPU.
    pub fn cpu_limit(self, amount: impl Into<String>) -> Self {
        self.limit("cpu", amount)
    }

    /// Limits its memory.
    pub fn memory_limit(self, amount: impl Into<String>) -> Self {
        self.limit("memory", amount)
    }

    /// Requests any resource, such as `ephemeral-storage`.
    pub fn request(self, resource: impl Into<String>, amount: impl Into<String>) -> Self {
        self.with(|it| insert(&mut it.resources.get_or_insert_default().requests, resource, Quantity(amount.into())))
    }

    /// Limits any resource. That is also how to ask for a device, such as `nvidia.com/gpu`.
    pub fn limit(self, resource: impl Into<String>, amount: impl Into<String>) -> Self {
        self.with(|it| insert(&mut it.resources.get_or_insert_default().limits, resource, Quantity(amount.into())))
    }

    /// Declares a TCP port.
    pub fn port(self, number: u16) -> Self {
        self.with(|it| push(&mut it.ports, ContainerPort { container_port: number.into(), ..Default::default() }))
    }

    /// Declares a TCP port, with a name by which probes and Services can refer to it.
    pub fn named_port(self, name: impl Into<String>, number: u16) -> Self {
        let port = ContainerPort { name: Some(name.into()), container_port: number.into(), ..Default::default() };
        self.with(|it| push(&mut it.ports, port))
    }

    /// Sets the probe that must pass for the pod to get traffic.
    pub fn readiness_probe(self, probe: Probe) -> Self {
        self.with(|it| it.readiness_probe = Some(probe.0))
    }

    /// Sets the probe whose failure restarts it.
    pub fn liveness_probe(self, probe: Probe) -> Self {
        self.with(|it| it.liveness_probe = Some(probe.0))
    }

    /// Sets the probe that must pass once before the others begin.
    pub fn startup_probe(self, probe: Probe) -> Self {
        self.with(|it| it.startup_probe = Some(probe.0))
    }

    /// Mounts one of the pod's volumes.
    pub fn mount(self, volume: impl Into<String>, path: impl Into<String>) -> Self {
        self.mounted(volume.into(), path.into(), None)
    }

    /// Mounts one of the pod's volumes for reading only.
    pub fn mount_read_only(self, volume: impl Into<String>, path: impl Into<String>) -> Self {
        self.mounted(volume.into(), path.into(), Some(true))
    }

    /// Changes any field.
    pub fn with(mut self, change: impl FnOnce(&mut core::Container)) -> Self {
        change(&mut self.0);
        self
    }

    fn mounted(self, name: String, mount_path: String, read_only: Option<bool>) -> Self {
        self.with(|it| push(&mut it.volume_mounts, VolumeMount { name, mount_path, read_only, ..Default::default() }))
    }

    fn variable_from(self, name: impl Into<String>, source: EnvVarSource) -> Self {
        self.variable(EnvVar { name: name.into(), value_from: Some(source), ..Default::default() })
    }

    /// Server-side apply refuses a name that is given twice. It keeps its place, since later ones may refer to it.
    fn variable(self, variable: EnvVar) -> Self {
        self.with(|it| match it.env.iter_mut().flatten().find(|earlier| earlier.name == variable.name) {
            Some(earlier) => *earlier = variable,
            None => push(&mut it.env, variable),
        })
    }
}
