//! Quotas where no controller counts what is used. As upstream, only a quota's status has force then: a test writes
//! that, each admitted write adds to it, and nothing takes away.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Status;
use kubeloom_kinds::resources::QUOTAS;
use serde_json::Value;
use tokio::sync::Mutex;

use super::{bearing_on, check_declared, check_room, concerns, is_charged};
use crate::admission::{Attributes, FollowUp, Plugin};
use crate::quota::{Usage, UsageDelta};

#[derive(Default)]
pub struct ReportedQuota {
    /// Held from reading a status until adding to it, so that writers that race cannot pass a limit together.
    turn: Arc<Mutex<()>>,
}

#[async_trait]
impl Plugin for ReportedQuota {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        is_charged(attributes)
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let delta = UsageDelta::between(&attributes.resource.stored_as, attributes.old, object);
        let covering = || {
            let quotas = attributes.store.list(QUOTAS, attributes.namespace).into_iter();
            quotas.map(|quota| (in_force(&quota.to_value()), quota)).filter(|(spec, _)| concerns(&delta, spec))
        };
        if covering().next().is_none() {
            return Ok(());
        }
        attributes.effects.hold(Arc::clone(&self.turn).lock_owned().await);
        for (spec, quota) in covering() {
            let used = used_in(&quota.at("status"));
            check_declared(object, &spec, quota.name(), attributes)?;
            let unknown: BTreeSet<_> = bearing_on(&delta, &spec).filter(|name| !used.contains_key(*name)).collect();
            if !unknown.is_empty() {
                let unknown = Vec::from_iter(unknown).join(",");
                let why = format!("status unknown for quota: {}, resources: {unknown}", quota.name());
                return Err(attributes.forbidden(object, why));
            }
            check_room(&delta, &spec, &used, quota.name()).map_err(|why| attributes.forbidden(object, why))?;
            let limited = delta.increases(&spec).filter(|(name, _)| !spec["hard"][name].is_null());
            let more: Usage = limited.map(|(name, amount)| (name.to_owned(), amount)).collect();
            if !attributes.dry_run {
                let status = Box::new(move |quota: &Value, _: &_, _| with_more(&quota["status"], &more));
                attributes.effects.afterwards(FollowUp { resource: QUOTAS, key: quota.key.clone(), status });
            }
        }
        Ok(())
    }
}

/// The quota's `spec`, with the limits of its status.
fn in_force(quota: &Value) -> Value {
    let mut spec = quota["spec"].clone();
    spec.copy_field("hard", &quota["status"]);
    spec
}

fn used_in(status: &Value) -> Usage {
    status["used"].entries().map(|(name, amount)| (name.to_owned(), Quantity::of(amount))).collect()
}

fn with_more(status: &Value, more: &Usage) -> Value {
    let mut new = status.clone();
    for (name, amount) in more {
        new.field("used").set(name, (Quantity::of(&status["used"][name]) + *amount).to_string());
    }
    new
}
