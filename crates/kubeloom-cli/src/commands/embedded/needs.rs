//! What has to be stored before a webhook or a policy can work. It is kept small, since they do not see it.

use std::collections::HashSet;

use kubeloom::{LabelSelector, Manifest};
use kubeloom_api::json::ValueExt;
use kubeloom_api::token_secret;
use serde_json::Value;

use super::is_workload;
use super::pending::Pending;
use super::webhook::{self, Webhook};

/// The Services of some webhooks, with the workloads behind them and what their pods use.
pub struct Servers {
    /// By namespace, kind and name.
    objects: HashSet<[String; 3]>,
    namespace: String,
}

impl Servers {
    pub fn of(webhooks: &[Webhook], pending: &Pending) -> Self {
        let mut objects = HashSet::new();
        for (namespace, service) in webhooks.iter().filter_map(Webhook::service) {
            let neighbours = pending.iter().filter(|it| it.namespace().unwrap_or(&pending.namespace) == namespace);
            let mut add = |kind: &str, name: &str| {
                objects.insert([namespace, kind, name].map(str::to_owned));
            };
            add("Service", service);
            add("Endpoints", service);
            let found = neighbours.clone().filter(|it| it.kind() == "Service" && it.name() == service).last();
            let selector = found.map(|it| LabelSelector::from_labels(it.value().at("spec.selector")));
            let selector = selector.filter(|selector| !selector.is_empty());
            for manifest in neighbours {
                let pod = pod_of(manifest);
                let is_selected = selector.as_ref().is_some_and(|it| it.matches_labels(pod.at("metadata.labels")));
                if is_workload(manifest) && is_selected {
                    add(manifest.kind(), manifest.name());
                    each_reference(&pod["spec"], &mut add);
                } else if manifest.value().at("metadata.labels")["kubernetes.io/service-name"] == service {
                    add(manifest.kind(), manifest.name());
                }
            }
        }
        Self { objects, namespace: pending.namespace.clone() }
    }

    pub fn need(&self, manifest: &Manifest) -> bool {
        let key = [manifest.namespace().unwrap_or(&self.namespace), manifest.kind(), manifest.name()];
        is_foundation(manifest) || governs_pods(manifest) || self.objects.contains(&key.map(str::to_owned))
    }
}

/// The params of some admission policies.
pub struct Params {
    /// Each policy's `paramKind`, with the `paramRef` of one of its bindings.
    references: Vec<(Value, Value)>,
    /// The ServiceAccounts without which a param that is a token Secret would be deleted.
    accounts: HashSet<String>,
}

impl Params {
    /// None if no policy is bound to any.
    pub fn among(pending: &Pending) -> Option<Self> {
        let policies = pending.iter().filter(|it| is_policy(it));
        let reference = |binding: &Manifest| {
            let spec = &binding.value()["spec"];
            let named = policies.clone().filter(|it| spec["policyName"] == it.name());
            let kind = named.filter_map(|it| it.value()["spec"].get("paramKind")).last()?;
            Some((kind.clone(), spec.get("paramRef")?.clone()))
        };
        let references: Vec<_> = policies.clone().filter_map(reference).collect();
        let params = pending.iter().filter(|it| is_param(it, &references));
        let accounts = params.filter_map(account_of_token).map(str::to_owned).collect();
        (!references.is_empty()).then_some(Self { references, accounts })
    }

    pub fn need(&self, manifest: &Manifest) -> bool {
        is_foundation(manifest)
            || is_param(manifest, &self.references)
            || (manifest.kind() == "ServiceAccount" && self.accounts.contains(manifest.name()))
    }
}

fn is_param(manifest: &Manifest, references: &[(Value, Value)]) -> bool {
    let is_selected = |selector| LabelSelector::from_object(selector).is_ok_and(|it| manifest.matches(&it));
    references.iter().any(|(kind, reference)| {
        kind["kind"] == manifest.kind()
            && (reference["name"] == manifest.name() || reference.get("selector").is_some_and(is_selected))
    })
}

/// The name of its ServiceAccount, if it is a token Secret.
pub fn account_of_token(manifest: &Manifest) -> Option<&str> {
    let secret = manifest.value();
    (manifest.kind() == "Secret" && secret["type"] == token_secret::TYPE)
        .then(|| secret.at("metadata.annotations")[token_secret::ACCOUNT_NAME].text())
}

/// Whether it is an admission policy or a binding of one.
pub fn is_policy(manifest: &Manifest) -> bool {
    manifest.group() == "admissionregistration.k8s.io" && !webhook::is_configuration(manifest)
}

pub fn takes_params(policy: &Manifest) -> bool {
    ["paramKind", "paramRef"].iter().any(|field| !policy.value()["spec"][field].is_null())
}

/// Whether other objects live in it, or are instances of it.
fn is_foundation(manifest: &Manifest) -> bool {
    matches!((manifest.group(), manifest.kind()), ("", "Namespace") | ("apiextensions.k8s.io", _))
}

/// Whether it can decide if a pod is admitted, where it runs or what it may do.
fn governs_pods(manifest: &Manifest) -> bool {
    matches!(
        (manifest.group(), manifest.kind()),
        ("", "LimitRange" | "Node" | "PersistentVolume" | "ResourceQuota" | "ServiceAccount")
            | ("node.k8s.io" | "rbac.authorization.k8s.io" | "scheduling.k8s.io" | "storage.k8s.io", _)
    )
}

fn pod_of(workload: &Manifest) -> &Value {
    if workload.kind() == "Pod" { workload.value() } else { workload.value().at("spec.template") }
}

/// Visits the kind and name of each object that part of a pod mounts or takes variables from.
fn each_reference(part: &Value, visit: &mut impl FnMut(&str, &str)) {
    part.items().iter().for_each(|item| each_reference(item, visit));
    for (field, value) in part.entries() {
        match field {
            "configMap" | "configMapKeyRef" | "configMapRef" => visit("ConfigMap", value["name"].text()),
            "secret" | "secretKeyRef" | "secretRef" => {
                visit("Secret", value.get("secretName").unwrap_or(&value["name"]).text());
            }
            "persistentVolumeClaim" => visit("PersistentVolumeClaim", value["claimName"].text()),
            _ => each_reference(value, visit),
        }
    }
}
