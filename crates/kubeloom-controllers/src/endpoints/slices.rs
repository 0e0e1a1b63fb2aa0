//! Writing the EndpointSlices of one owner.

use std::collections::BTreeMap;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, DeleteOptions};
use kubeloom_kinds::resources::ENDPOINT_SLICES;
use kubeloom_store::{Key, Object};

use crate::controller::unless_gone;
use crate::metadata::{controlled_by, controller_reference};

pub const SERVICE_LABEL: &str = "kubernetes.io/service-name";
pub const MANAGER_LABEL: &str = "endpointslice.kubernetes.io/managed-by";

pub struct Slices<'a> {
    pub client: &'a Client,
    /// A Service or Endpoints, as `kind` says.
    pub owner: &'a Object,
    pub kind: &'static str,
    pub manager: &'static str,
    pub labels: &'a Value,
    pub annotations: Value,
}

pub struct Content<'a> {
    pub family: &'a str,
    pub ports: &'a Value,
    pub endpoints: Vec<Value>,
}

impl Slices<'_> {
    pub fn existing(&self) -> BTreeMap<Key, Arc<Object>> {
        let owned = controlled_by(self.client, self.owner, ENDPOINT_SLICES);
        let is_ours =
            |slice: &Arc<Object>| slice.deleting.is_none() && slice.label(MANAGER_LABEL) == Some(self.manager);
        owned.into_iter().filter(is_ours).map(|slice| (slice.key.clone(), slice)).collect()
    }

    /// Puts `content` in `slice`, or in a new one.
    pub async fn write(&self, slice: Option<&Object>, content: &Content<'_>) -> Result<Arc<Object>, Status> {
        let fill = |slice: &mut Value| {
            let metadata = slice.field("metadata");
            metadata.set("annotations", self.annotations.clone());
            metadata.set("labels", self.labels.clone());
            metadata.field("labels").set(SERVICE_LABEL, self.owner.name());
            metadata.field("labels").set(MANAGER_LABEL, self.manager);
            slice.set("addressType", content.family);
            slice.set("ports", content.ports.clone());
            slice.set("endpoints", content.endpoints.as_slice());
        };
        if let Some(slice) = slice {
            return self.client.edit(slice, fill).await;
        }
        let (namespace, name) = (self.owner.namespace(), self.owner.name());
        let owners = [controller_reference("v1", self.kind, self.owner)];
        let metadata = json!({"namespace": namespace, "generateName": format!("{name}-"), "ownerReferences": owners});
        let mut slice = json!({"metadata": metadata});
        fill(&mut slice);
        self.client.create(ENDPOINT_SLICES, slice).await
    }

    pub async fn remove<'s>(&self, slices: impl IntoIterator<Item = &'s Arc<Object>>) -> Result<(), Status> {
        for slice in slices {
            unless_gone(self.client.delete(slice, DeleteOptions::default()).await)?;
        }
        Ok(())
    }
}
