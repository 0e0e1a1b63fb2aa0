//! A write is stored only if every ResourceQuota that covers it has room.

mod reported;

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{PODS, QUOTAS};

pub use reported::ReportedQuota;

use super::{Attributes, FollowUp, Plugin, sized_containers};
use crate::quota::{Ledger, Usage, UsageDelta};

/// It comes last, so that room is reserved only for a write that nothing else refuses.
pub struct ResourceQuota {
    pub ledger: Arc<Ledger>,
}

#[async_trait]
impl Plugin for ResourceQuota {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        is_charged(attributes)
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let (resource, quotas) = (&*attributes.resource.stored_as, attributes.store.list(QUOTAS, attributes.namespace));
        if quotas.is_empty() {
            return Ok(());
        }
        let delta = Arc::new(UsageDelta::between(resource, attributes.old, object));
        let covering = quotas.iter().map(|quota| (quota, quota.at("spec"))).filter(|(_, spec)| concerns(&delta, spec));
        let covering: Vec<_> = covering.collect();
        if covering.is_empty() {
            return Ok(());
        }
        covering.iter().try_for_each(|(quota, spec)| check_declared(object, spec, quota.name(), attributes))?;
        let reservation = self.ledger.reserve(attributes.namespace, &delta, attributes.dry_run, |book| {
            covering.iter().try_for_each(|(quota, spec)| {
                check_room(&delta, spec, &book.taken(&delta, spec, attributes.now), quota.name())
                    .map_err(|why| attributes.forbidden(object, why))
            })
        })?;
        if attributes.dry_run {
            return Ok(());
        }
        attributes.effects.hold(reservation);
        // The writer sees its own use in the status at once.
        for (quota, _) in covering {
            let ledger = Arc::clone(&self.ledger);
            attributes.effects.afterwards(FollowUp {
                resource: QUOTAS,
                key: quota.key.clone(),
                status: Box::new(move |quota, catalog, now| ledger.status(quota, catalog, now)),
            });
        }
        Ok(())
    }
}

fn is_charged(attributes: &Attributes<'_>) -> bool {
    attributes.is_write()
        && !attributes.namespace.is_empty()
        && matches!(attributes.subresource, "" | "resize")
        && attributes.store.count(QUOTAS) > 0
}

/// Whether the quota with this `spec` has a say. It has none in an update that leaves the cost alone.
fn concerns(delta: &UsageDelta, spec: &Value) -> bool {
    let UsageDelta { before, after, .. } = delta;
    before.as_ref() != Some(after) && after.profile.is_covered_by(spec) && bearing_on(delta, spec).next().is_some()
}

/// The names of the limits in `spec` that apply to an object like that of `delta`.
fn bearing_on<'a>(delta: &'a UsageDelta, spec: &'a Value) -> impl Iterator<Item = &'a str> {
    let usage = &delta.after.usage;
    let applies = |name: &&str| usage.contains_key(*name) || usage.contains_key(PODS) && declared_as(name).is_some();
    limits(spec).map(|(name, _)| name).filter(applies)
}

fn check_room(delta: &UsageDelta, spec: &Value, taken: &Usage, quota: &str) -> Result<(), String> {
    let mut columns = [Vec::new(), Vec::new(), Vec::new()];
    for (name, more) in delta.increases(spec).filter(|(name, _)| !spec["hard"][name].is_null()) {
        let (used, hard) = (taken.get(name).copied().unwrap_or_default(), Quantity::of(&spec["hard"][name]));
        if used + more > hard {
            columns.iter_mut().zip([more, used, hard]).for_each(|(column, it)| column.push(format!("{name}={it}")));
        }
    }
    match columns.map(|column| column.join(",")) {
        [requested, ..] if requested.is_empty() => Ok(()),
        [requested, used, limited] => {
            Err(format!("exceeded quota: {quota}, requested: {requested}, used: {used}, limited: {limited}"))
        }
    }
}

/// The limits in a quota's `spec`.
fn limits(spec: &Value) -> impl Iterator<Item = (&str, Quantity)> {
    spec["hard"].entries().map(|(name, amount)| (name, Quantity::of(amount)))
}

/// The list and the entry that every container must have under a quota on `name`.
fn declared_as(name: &str) -> Option<(&str, &str)> {
    Some(name.split_once('.').unwrap_or(("requests", name))).filter(|(_, entry)| matches!(*entry, "cpu" | "memory"))
}

/// A pod that gives resources for itself as a whole need give none for its containers.
fn check_declared(object: &Value, spec: &Value, quota: &str, attributes: &Attributes<'_>) -> Result<(), Status> {
    let pod = &object["spec"];
    if !attributes.writes(PODS) || ["requests", "limits"].iter().any(|list| !pod["resources"][list].is_blank()) {
        return Ok(());
    }
    let omission = |(name, _)| {
        let (list, entry) = declared_as(name)?;
        let silent = sized_containers(pod).filter(|container| container["resources"][list][entry].is_null());
        let names: BTreeSet<_> = silent.map(|container| container["name"].text()).collect();
        (!names.is_empty()).then(|| format!("{name} for: {}", Vec::from_iter(names).join(",")))
    };
    let omissions: Vec<_> = limits(spec).filter_map(omission).collect();
    let refusal =
        || attributes.forbidden(object, format!("failed quota: {quota}: must specify {}", omissions.join("; ")));
    omissions.is_empty().then_some(()).ok_or_else(refusal)
}
