//! The sets of objects that cases start from.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{nodes, objects, rbac};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scene {
    /// ConfigMaps, Secrets, a Deployment and a custom object.
    #[default]
    Applied,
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
    scene: Scene,
}

pub const VOLUME: &str = "PersistentVolume";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

const KINDS: &[Kind] = &[
    Kind::new(Scene::Applied, "ConfigMap", "v1", "configmaps"),
    Kind::new(Scene::Applied, "Secret", "v1", "secrets"),
    Kind::new(Scene::Applied, "Deployment", "apps/v1", "deployments"),
    Kind::new(Scene::Applied, "Widget", "example.com/v1", "widgets"),
    Kind::new(Scene::Applied, VOLUME, "v1", "persistentvolumes").cluster_scoped(),
    Kind::new(Scene::Nodes, "Node", "v1", "nodes").cluster_scoped(),
    Kind::new(Scene::Nodes, "ServiceAccount", "v1", "serviceaccounts"),
    Kind::new(Scene::Nodes, "Pod", "v1", "pods"),
    Kind::new(Scene::Nodes, "DaemonSet", "apps/v1", "daemonsets"),
    Kind::new(Scene::Nodes, "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets"),
    Kind::new(Scene::Rbac, "Role", RBAC, "roles"),
    Kind::new(Scene::Rbac, "RoleBinding", RBAC, "rolebindings"),
    Kind::new(Scene::Rbac, "ClusterRole", RBAC, "clusterroles").cluster_scoped(),
    Kind::new(Scene::Rbac, "ClusterRoleBinding", RBAC, "clusterrolebindings").cluster_scoped(),
];

impl Scene {
    /// What is stored before a case runs. A cluster-scoped object's name begins with the home namespace's, except for
    /// the volume, which only a wide world has.
    pub fn objects(self, is_wide: bool) -> Vec<Value> {
        match self {
            Self::Applied => objects::stored(is_wide),
            Self::Nodes => nodes::stored(),
            Self::Rbac => rbac::stored(),
        }
    }

    /// The kinds whose objects are compared.
    pub fn kinds(self, is_wide: bool) -> impl Iterator<Item = &'static Kind> {
        KINDS.iter().filter(move |kind| kind.scene == self && (is_wide || kind.name != VOLUME))
    }
}

impl Kind {
    const fn new(scene: Scene, name: &'static str, api_version: &'static str, plural: &'static str) -> Self {
        Self { name, api_version, plural, is_namespaced: true, scene }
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
