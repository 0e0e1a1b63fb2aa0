//! Keeps the status of each ResourceQuota true as objects finish and go.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_apiserver::quota::Ledger;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CRDS, QUOTAS};
use kubeloom_store::{Change, Key};

use crate::controller::{Controller, Next, Wake, unless_gone};

pub struct ResourceQuotaController {
    ledger: Arc<Ledger>,
    /// The quotas, by namespace.
    quotas: HashMap<String, BTreeSet<Key>>,
}

impl ResourceQuotaController {
    pub fn new(ledger: Arc<Ledger>) -> Self {
        Self { ledger, quotas: HashMap::new() }
    }
}

#[async_trait(?Send)]
impl Controller for ResourceQuotaController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        let namespace = object.namespace();
        match &*object.resource {
            QUOTAS => {
                wake.object(object);
                let quotas = self.quotas.entry(namespace.to_owned()).or_default();
                match change.current() {
                    Some(_) => quotas.insert(object.key.clone()),
                    None => quotas.remove(&object.key),
                };
                if quotas.is_empty() {
                    self.quotas.remove(namespace);
                }
            }
            // There may be a new kind to count.
            CRDS => self.quotas.values().flatten().for_each(|quota| wake.key(QUOTAS, quota.clone())),
            _ => {}
        }
        self.quotas.get(namespace).into_iter().flatten().for_each(|quota| wake.key(QUOTAS, quota.clone()));
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        if let Some(quota) = client.get(QUOTAS, key) {
            let status = self.ledger.status(&quota.to_value(), &client.catalog(), now);
            unless_gone(client.edit_status(&quota, |old| old.clone_from(&status)).await)?;
        }
        Ok(self.ledger.next_lapse(key.namespace(), now).map_or(Next::OnChange, Next::At))
    }
}
