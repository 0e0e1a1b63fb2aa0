//! Keeps the ConfigMap `kube-root-ca.crt` in every active namespace.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::CONFIG_MAPS;
use kubeloom_store::{Change, Key};
use serde::Deserialize;

use super::{is_active, watch_over};
use crate::controller::{Controller, Next, Wake};
use crate::metadata::{Annotated, Strings};

pub const ROOT_CA: &str = "kube-root-ca.crt";
const DESCRIPTION_KEY: &str = "kubernetes.io/description";
const DESCRIPTION: &str = "The certificate authority with which a pod can verify this cluster's API server.";

#[derive(Clone)]
pub struct RootCaPublisher {
    /// The `data` of the ConfigMap.
    data: Strings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    metadata: Annotated,
    data: Strings,
}

#[async_trait(?Send)]
impl Controller for RootCaPublisher {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        watch_over(CONFIG_MAPS, ROOT_CA, change, wake);
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        match client.get(CONFIG_MAPS, key) {
            _ if !is_active(client, key.namespace()) => {}
            Some(map) if self.is_intact(&map.parse()?) => {}
            Some(map) => drop(client.edit(&map, |map| self.publish(map)).await?),
            None => {
                let mut map = json!({"metadata": {"namespace": key.namespace(), "name": key.name()}});
                self.publish(&mut map);
                client.create(CONFIG_MAPS, map).await?;
            }
        }
        Ok(Next::OnChange)
    }
}

impl RootCaPublisher {
    pub fn new(root_certificate: &str) -> Self {
        Self { data: [("ca.crt".into(), root_certificate.into())].into() }
    }

    /// As upstream, a description that a user has reworded is no reason to write.
    fn is_intact(&self, map: &ConfigMap) -> bool {
        map.data == self.data && map.metadata.annotations.get(DESCRIPTION_KEY).is_some_and(|text| !text.is_empty())
    }

    fn publish(&self, map: &mut Value) {
        map.field("metadata").field("annotations").set(DESCRIPTION_KEY, DESCRIPTION);
        map.set("data", json!(self.data));
    }
}
