//! The order in which objects are applied.

use std::collections::{BTreeMap, HashMap};

use crate::manifests::{Manifest, Manifests};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// What other objects live in, or are an instance of.
    Foundations,
    /// What admission looks up, and what bindings and token Secrets name.
    Rules,
    /// What pods use.
    Supplies,
    Workloads,
    /// What sends requests to pods, and would fail earlier stages while those pods are missing.
    Interceptors,
}

impl Stage {
    pub fn of(group: &str, kind: &str) -> Self {
        match (group, kind) {
            ("", "Namespace") | ("apiextensions.k8s.io" | "scheduling.k8s.io" | "node.k8s.io", _) => Self::Foundations,
            ("", "ServiceAccount" | "ResourceQuota" | "LimitRange" | "PersistentVolume")
            | ("rbac.authorization.k8s.io", "Role" | "ClusterRole")
            | ("networking.k8s.io", "IngressClass" | "NetworkPolicy")
            | ("storage.k8s.io", _) => Self::Rules,
            ("", "ConfigMap" | "Secret" | "PersistentVolumeClaim" | "Service") | ("rbac.authorization.k8s.io", _) => {
                Self::Supplies
            }
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Interceptors,
            _ => Self::Workloads,
        }
    }
}

/// Groups of manifests that may go concurrently, each with its place in the input. An object that is written twice is
/// in two groups, so the later version wins.
pub(super) fn stages(manifests: Manifests, namespace: &str) -> Vec<Vec<(usize, Manifest)>> {
    let mut occurrences = HashMap::<_, usize>::new();
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    for (place, manifest) in manifests.into_iter().enumerate() {
        let identity = (manifest.to_string(), manifest.namespace_or(namespace).to_owned());
        let occurrence = occurrences.entry(identity).or_default();
        *occurrence += 1;
        let stage = Stage::of(manifest.group(), manifest.kind());
        stages.entry((stage, *occurrence)).or_default().push((place, manifest));
    }
    stages.into_values().collect()
}

/// Groups the items that have the same key, in the order of the keys.
pub(super) fn grouped<T, K: Ord>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_go_first_and_repeats_in_turn() {
        let documents = [
            ("apps/v1", "Deployment"),
            ("v1", "ConfigMap"),
            ("example.com/v1", "Namespace"),
            ("v1", "ServiceAccount"),
            ("v1", "ConfigMap"),
            ("v1", "Namespace"),
        ]
        .map(|(version, kind)| format!("---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: a}}}}\n"));
        let stages = stages(Manifests::parse("f", &documents.concat()).unwrap(), "default");
        let places: Vec<Vec<_>> = stages.iter().map(|stage| stage.iter().map(|(place, _)| *place).collect()).collect();
        assert_eq!(places, [&[5][..], &[3], &[1], &[4], &[0, 2]]);
    }
}
