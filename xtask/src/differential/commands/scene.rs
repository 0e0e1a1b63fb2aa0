//! The sets of objects that cases start from.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{nodes, objects, rbac, workloads};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scene {
    /// ConfigMaps, Secrets, a Deployment and a custom object.
    #[default]
    Applied,
    /// Pods, Deployments and a CronJob, whose containers have variables.
    Workloads,
    /// Nodes, with pods of every sort that a drain tells apart.
    Nodes,
    /// Roles and bindings.
    Rbac,
}

pub struct Kind {
    pub name: &'static str,
    pub api_version: &'static str,
    plural: &'static str,
    pub is_namespaced: bool,
}

pub const VOLUME: &str = "PersistentVolume";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

const KINDS: &[Kind] = &[
    Kind::new("ConfigMap", "v1", "configmaps"),
    Kind::new("Secret", "v1", "secrets"),
    Kind::new("Deployment", "apps/v1", "deployments"),
    Kind::new("CronJob", "batch/v1", "cronjobs"),
    Kind::new("Widget", "example.com/v1", "widgets"),
    Kind::new(VOLUME, "v1", "persistentvolumes").cluster_scoped(),
    Kind::new("Node", "v1", "nodes").cluster_scoped(),
    Kind::new("ServiceAccount", "v1", "serviceaccounts"),
    Kind::new("Pod", "v1", "pods"),
    Kind::new("DaemonSet", "apps/v1", "daemonsets"),
    Kind::new("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets"),
    Kind::new("Role", RBAC, "roles"),
    Kind::new("RoleBinding", RBAC, "rolebindings"),
    Kind::new("ClusterRole", RBAC, "clusterroles").cluster_scoped(),
    Kind::new("ClusterRoleBinding", RBAC, "clusterrolebindings").cluster_scoped(),
];

impl Scene {
    /// What is stored before a case runs. A cluster-scoped object's name begins with the home namespace's, except for
    /// the volume, which only a wide world has.
    pub fn objects(self, is_wide: bool) -> Vec<Value> {
        match self {
            Self::Applied => objects::stored(is_wide),
            Self::Workloads => workloads::stored(),
            Self::Nodes => nodes::stored(),
            Self::Rbac => rbac::stored(),
        }
    }

    /// The kinds whose objects are compared.
    pub fn kinds(self, is_wide: bool) -> impl Iterator<Item = &'static Kind> {
        let names: &[&str] = match self {
            Self::Applied => &["ConfigMap", "Secret", "Deployment", "Widget", VOLUME],
            Self::Workloads => &["ServiceAccount", "ConfigMap", "Pod", "Deployment", "CronJob"],
            Self::Nodes => &["Node", "ServiceAccount", "Pod", "DaemonSet", "PodDisruptionBudget"],
            Self::Rbac => &["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"],
        };
        KINDS.iter().filter(move |kind| names.contains(&kind.name) && (is_wide || kind.name != VOLUME))
    }
}

impl Kind {
    const fn new(name: &'static str, api_version: &'static str, plural: &'static str) -> Self {
        Self { name, api_version, plural, is_namespaced: true }
    }

    const fn cluster_scoped(self) -> Self {
        Self { is_namespaced: false, ..self }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name).with_context(|| format!("no scene has the kind {name}"))
    }

    pub fn collection(&self, namespace: &str) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let place = if self.is_namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        format!("/{root}/{}{place}/{}", self.api_version, self.plural)
    }
}
