//! Keeps the status of each ResourceQuota true as objects finish and go.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::quota::{Ledger, changes_usage, resource_counted_by};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CRDS, QUOTAS};
use kubeloom_store::{Change, Key, Object};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::controller::{Controller, Next, Save, Saved, Wake, unless_gone};
use crate::host::Host;

/// It is saved without its ledger.
pub struct ResourceQuotaController<L = Arc<Ledger>> {
    ledger: L,
    /// The quotas that count each resource.
    counting: HashMap<CompactString, BTreeSet<Key>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Quota {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    hard: BTreeMap<CompactString, IgnoredAny>,
}

#[async_trait(?Send)]
impl Controller for ResourceQuotaController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        let (resource, namespace) = (&*object.resource, object.namespace());
        match resource {
            QUOTAS => {
                wake.object(object);
                self.refile(change)?;
            }
            // A quota reports the use of a kind only while that is served.
            CRDS => self.counting.get(object.name()).into_iter().flatten().for_each(|it| wake.key(QUOTAS, it.clone())),
            _ => {}
        }
        if namespace.is_empty() || !changes_usage(change) || reader.count(QUOTAS) == 0 {
            return Ok(());
        }
        let quotas = self.counting.get(resource).into_iter().flat_map(|all| all.range(Key::new(namespace, "")..));
        let mut quotas = quotas.take_while(|quota| quota.namespace() == namespace).peekable();
        if quotas.peek().is_none() {
            self.ledger.catch_up(namespace);
        }
        quotas.for_each(|quota| wake.key(QUOTAS, quota.clone()));
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(stored) = client.get(QUOTAS, key) else {
            self.ledger.catch_up(key.namespace());
            return Ok(Next::OnChange);
        };
        let quota = stored.to_value();
        let status = self.ledger.status(&quota, &client.catalog(), now);
        if status != quota["status"] {
            unless_gone(client.edit_status(&stored, |old| old.clone_from(&status)).await)?;
        }
        Ok(self.ledger.next_lapse(key.namespace(), now).map_or(Next::OnChange, Next::At))
    }
}

impl Save for ResourceQuotaController {
    fn save(&self) -> Box<dyn Saved> {
        Box::new(ResourceQuotaController { ledger: (), counting: self.counting.clone() })
    }
}

impl Saved for ResourceQuotaController<()> {
    fn restore(&self, host: &Host) -> Box<dyn Controller> {
        Box::new(ResourceQuotaController { ledger: Arc::clone(&host.ledger), counting: self.counting.clone() })
    }
}

impl ResourceQuotaController {
    pub fn new(host: &Host) -> Self {
        Self { ledger: Arc::clone(&host.ledger), counting: HashMap::default() }
    }

    fn refile(&mut self, change: &Change) -> Result<(), Unfit> {
        let key = &change.latest().key;
        let (before, after) = (counted_by(change.old())?, counted_by(change.current())?);
        for resource in before.difference(&after) {
            if self.counting.get_mut(resource).is_some_and(|quotas| quotas.remove(key) && quotas.is_empty()) {
                self.counting.remove(resource);
            }
        }
        for resource in after {
            self.counting.entry(resource).or_default().insert(key.clone());
        }
        Ok(())
    }
}

fn counted_by(quota: Option<&Arc<Object>>) -> Result<BTreeSet<CompactString>, Unfit> {
    let quota = quota.map(|quota| quota.parse::<Quota>()).transpose()?;
    Ok(quota.iter().flat_map(|quota| quota.spec.hard.keys()).map(|name| resource_counted_by(name).into()).collect())
}
