//! A new pod gets a service account, and from it a token and the secrets to pull images with.

use std::sync::LazyLock;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::MIRROR_ANNOTATION;
use kubeloom_kinds::resources::{PODS, SERVICE_ACCOUNTS};
use kubeloom_store::Key;
use serde::Deserialize;

use super::{Attributes, Plugin};
use crate::random::Random;

const DEFAULT_ACCOUNT: &str = "default";
const VOLUME_PREFIX: &str = "kube-api-access-";
const MOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The source of the token's volume. It is a third of a small pod's tree, so all pods share one.
static PROJECTION: LazyLock<Value> = LazyLock::new(|| {
    let namespace = json!({"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}});
    json!({"defaultMode": 0o644, "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [namespace]}},
    ]})
});

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Account {
    automount_service_account_token: Option<bool>,
    image_pull_secrets: Vec<Value>,
}

pub struct ServiceAccount {
    pub requires_default_account: bool,
}

#[async_trait]
impl Plugin for ServiceAccount {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(PODS)
    }

    async fn mutate(&self, pod: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let named = pod["spec"]["serviceAccountName"].as_str();
        if pod["metadata"]["annotations"].get(MIRROR_ANNOTATION).is_some() {
            return named
                .map_or(Ok(()), |_| Err(attributes.forbidden(pod, "a mirror pod may not reference service accounts")));
        }
        let (namespace, name) = (attributes.namespace, named.unwrap_or(DEFAULT_ACCOUNT));
        let account = match attributes.store.get(SERVICE_ACCOUNTS, &Key::new(namespace, name)) {
            Some(account) => account.view::<Account>()?,
            // A new namespace is about to get this account. Upstream waits for it; nothing here needs to.
            None if name == DEFAULT_ACCOUNT && !self.requires_default_account => Default::default(),
            None => {
                let why =
                    format!("error looking up service account {namespace}/{name}: serviceaccount {name:?} not found");
                return Err(attributes.forbidden(pod, why));
            }
        };
        let spec = pod.field("spec");
        spec.set_default("serviceAccountName", DEFAULT_ACCOUNT);
        spec.set_default("serviceAccount", DEFAULT_ACCOUNT);
        if spec["automountServiceAccountToken"].as_bool().or(account.automount_service_account_token) != Some(false) {
            mount_token(spec, attributes.random);
        }
        if !account.image_pull_secrets.is_empty() {
            spec.set_default("imagePullSecrets", account.image_pull_secrets.clone());
        }
        Ok(())
    }
}

/// Mounts the token in each container that has nothing else in its place.
fn mount_token(spec: &mut Value, random: &Random) {
    let existing =
        spec["volumes"].items().iter().map(|volume| volume["name"].text()).find(|name| name.starts_with(VOLUME_PREFIX));
    let is_declared = existing.is_some();
    let name = existing.map_or_else(|| format!("{VOLUME_PREFIX}{}", random.suffix()), str::to_owned);
    let mut is_used = false;
    for list in ["initContainers", "containers"] {
        for container in spec.get_mut(list).into_iter().flat_map(Value::items_mut) {
            if !container["volumeMounts"].items().iter().any(|mount| mount["mountPath"] == MOUNT_PATH) {
                container.field("volumeMounts").push(json!({"name": name, "readOnly": true, "mountPath": MOUNT_PATH}));
                is_used = true;
            }
        }
    }
    if is_used && !is_declared {
        spec.field("volumes").push(json!({"name": name, "projected": *PROJECTION}));
    }
}
