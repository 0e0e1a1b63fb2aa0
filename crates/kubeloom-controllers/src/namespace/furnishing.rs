//! Keeps in every active namespace what pods count on: the `default` service account and the root certificate.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CONFIG_MAPS, NAMESPACES, SERVICE_ACCOUNTS};
use kubeloom_store::{Change, Key, Object};
use serde_json::{Value, json};

use crate::controller::{Controller, Next, Wake};

const ACCOUNT: &str = "default";
const CERTIFICATE: &str = "kube-root-ca.crt";
const DESCRIPTION_KEY: &str = "kubernetes.io/description";
const DESCRIPTION: &str = "The certificate authority with which a pod can verify this cluster's API server.";

pub struct Furnisher {
    /// The `data` of the certificate's ConfigMap.
    data: Value,
}

#[async_trait(?Send)]
impl Controller for Furnisher {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match (&*object.resource, object.name()) {
            (NAMESPACES, namespace) if change.old().is_none() => {
                wake.key(SERVICE_ACCOUNTS, Key::new(namespace, ACCOUNT));
                wake.key(CONFIG_MAPS, Key::new(namespace, CERTIFICATE));
            }
            // One that someone else adds first is found by the look that is already due.
            (SERVICE_ACCOUNTS, ACCOUNT) | (CONFIG_MAPS, CERTIFICATE) if change.old().is_some() => wake.object(object),
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        if client.get(NAMESPACES, &Key::new("", key.namespace())).is_none_or(|namespace| namespace.deleting.is_some()) {
            return Ok(Next::OnChange);
        }
        let is_certificate = resource == CONFIG_MAPS;
        match client.get(resource, key) {
            None => {
                let mut object = json!({"metadata": {"namespace": key.namespace(), "name": key.name()}});
                if is_certificate {
                    self.publish(&mut object);
                }
                client.create(resource, object).await?;
            }
            Some(map) if is_certificate && !self.is_intact(&map) => {
                client.edit(&map, |map| self.publish(map)).await?;
            }
            Some(_) => {}
        }
        Ok(Next::OnChange)
    }
}

impl Furnisher {
    pub fn new(root_certificate: &str) -> Self {
        Self { data: json!({"ca.crt": root_certificate}) }
    }

    /// As upstream, a description that a user has reworded is no reason to write.
    fn is_intact(&self, map: &Object) -> bool {
        map.at("data") == self.data && !map.at("metadata.annotations")[DESCRIPTION_KEY].is_blank()
    }

    fn publish(&self, map: &mut Value) {
        map.field("metadata").field("annotations").set(DESCRIPTION_KEY, DESCRIPTION);
        map.set("data", self.data.clone());
    }
}
