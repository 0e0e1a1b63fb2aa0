//! Keeps the `default` service account in every active namespace.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::value::json;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::SERVICE_ACCOUNTS;
use kubeloom_store::{Change, Key};

use super::{is_active, watch_over};
use crate::controller::{Controller, Next, Wake};

#[derive(Clone)]
pub struct ServiceAccountController;

#[async_trait(?Send)]
impl Controller for ServiceAccountController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        watch_over(SERVICE_ACCOUNTS, "default", change, wake);
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        if is_active(client, key.namespace()) && client.get(SERVICE_ACCOUNTS, key).is_none() {
            let account = json!({"metadata": {"namespace": key.namespace(), "name": key.name()}});
            client.create(SERVICE_ACCOUNTS, account).await?;
        }
        Ok(Next::OnChange)
    }
}
