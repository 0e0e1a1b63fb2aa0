//! Quotas where no controller counts what is used. As upstream, only a quota's status has force then: a test writes
//! that, each admitted write adds to it, and nothing takes away.

use std::collections::BTreeSet;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::QUOTAS;
use kubeloom_store::Object;

use super::{bearing_on, check_declared, check_room, concerns, is_charged};
use crate::admission::{Attributes, Plugin};
use crate::quota::{Usage, UsageDelta};

pub struct ReportedQuota;

#[async_trait]
impl Plugin for ReportedQuota {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        is_charged(attributes)
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let delta = UsageDelta::between(&attributes.resource.stored_as, attributes.old, object);
        let charge = |quota: &Object| charged(quota, &delta, object, attributes);
        let quotas = attributes.store.list(QUOTAS, attributes.namespace);
        // None is charged for a write that another refuses.
        quotas.iter().try_for_each(|quota| charge(quota).map(drop))?;
        for key in quotas.iter().map(|quota| &quota.key).filter(|_| !attributes.dry_run) {
            // Of writers that race, one has its charge stored, and the others look again.
            while let Some(quota) = attributes.store.get(QUOTAS, key)
                && let Some(status) = charge(&quota)?
            {
                match attributes.pipeline.replace_status(&quota, status).await {
                    Err(status) if status.reason == Reason::Conflict && has_changed(&quota, attributes) => {}
                    Err(status) => return Err(status),
                    Ok(()) => break,
                }
            }
        }
        Ok(())
    }
}

/// A webhook can answer with a conflict too, and would do so for ever.
fn has_changed(quota: &Object, attributes: &Attributes<'_>) -> bool {
    attributes.store.get(QUOTAS, &quota.key).is_none_or(|now| now.revision != quota.revision)
}

/// The status of `quota` with `delta` added, or none if it has no say.
fn charged(
    quota: &Object,
    delta: &UsageDelta,
    object: &Value,
    attributes: &Attributes<'_>,
) -> Result<Option<Value>, Status> {
    let (mut spec, mut status) = (quota.at("spec"), quota.at("status"));
    spec.copy_field("hard", &status);
    if !concerns(delta, &spec) {
        return Ok(None);
    }
    check_declared(object, &spec, quota.name(), attributes)?;
    let used: Usage = status["used"].entries().map(|(name, amount)| (name.to_owned(), Quantity::of(amount))).collect();
    let unknown: BTreeSet<_> = bearing_on(delta, &spec).filter(|name| !used.contains_key(*name)).collect();
    if !unknown.is_empty() {
        let why =
            format!("status unknown for quota: {}, resources: {}", quota.name(), Vec::from_iter(unknown).join(","));
        return Err(attributes.forbidden(object, why));
    }
    check_room(delta, &spec, &used, quota.name()).map_err(|why| attributes.forbidden(object, why))?;
    for (name, more) in delta.increases(&spec).filter(|(name, _)| !spec["hard"][name].is_null()) {
        status.field("used").set(name, (used.get(name).copied().unwrap_or_default() + more).to_string());
    }
    Ok(Some(status))
}
