//! LimitRanges.

use std::collections::{BTreeSet, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::resource_quota::resource_name;
use crate::pod::resources::{is_extended, is_huge_pages};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, pod};

const LISTS: [&str; 5] = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"];

pub struct LimitRange;

impl Strategy for LimitRange {
    fn traits(&self) -> Traits {
        Traits { create_on_update: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, range: &mut Value) {
        for item in range.at_mut("spec.limits").into_iter().flat_map(Value::items_mut) {
            for list in LISTS {
                item.get_mut(list).into_iter().for_each(pod::defaults::round_up);
            }
            if item["type"] == "Container" {
                for (from, to) in [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")] {
                    for (name, amount) in item[from].clone().entries() {
                        item.field(to).set_default(name, amount.clone());
                    }
                }
            }
        }
    }

    /// Unlike any other kind, it needs no name.
    fn prepare(&self, range: &mut Value, _: &Write<'_>) -> Result<(), Status> {
        let uid = range["metadata"]["uid"].clone();
        range.field("metadata").set_default("name", uid);
        Ok(())
    }

    fn validate(&self, range: Field<'_>, _: &Write<'_>) {
        let mut types = HashSet::new();
        for item in range.at("spec.limits").each() {
            item.at("type").unique(item["type"].text().to_owned(), &mut types);
            validate_item(item);
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::created_at()]
    }
}

fn validate_item(item: Field<'_>) {
    let kind = item.value["type"].text();
    item.at("type").format(qualified_name);
    match kind {
        "PersistentVolumeClaim" if item["min"]["storage"].is_null() && item["max"]["storage"].is_null() => {
            item.at("limits").missing("either minimum or maximum storage value is required, but neither was provided");
        }
        "Pod" | "Container" | "PersistentVolumeClaim" => {}
        _ if kind.contains('/') || !qualified_name(kind).is_empty() => {}
        _ => item.at("type").invalid("must be a standard limit type or fully qualified"),
    }
    let check_name = if matches!(kind, "Pod" | "Container") { pod::container_resource } else { resource_name };
    let mut names = BTreeSet::new();
    for list in LISTS {
        if kind == "Pod" && list.starts_with("default") {
            item.at(list).absent("may not be specified when `type` is 'Pod'");
            continue;
        }
        item.at(list).each_entry().for_each(|(name, amount)| check_name(amount, name));
        names.extend(item.value[list].entries().map(|(name, _)| name));
    }
    names.into_iter().for_each(|name| validate_order(item, name));
}

/// The amounts of one resource must leave room for one another.
fn validate_order(item: Field<'_>, name: &str) {
    let [max, min, default, request, ratio] = LISTS.map(|list| item[list].get(name).map(Quantity::of));
    let refuse = |list, shown: Quantity, why: String| item.at(list).key(name).invalid_as(shown.to_string(), why);
    let pairs = [
        ("min", min, ("min", min), ("max", max)),
        ("defaultRequest", request, ("min", min), ("default request", request)),
        ("defaultRequest", request, ("default request", request), ("max", max)),
        ("defaultRequest", request, ("default request", request), ("default limit", default)),
        ("default", min, ("min", min), ("default", default)),
        ("default", max, ("default", default), ("max", max)),
    ];
    for (list, shown, (lower, low), (higher, high)) in pairs {
        if let (Some(shown), Some(low), Some(high)) = (shown, low, high)
            && low > high
        {
            refuse(list, shown, format!("{lower} value {low} is greater than {higher} value {high}"));
        }
    }
    if let Some(ratio) = ratio {
        if ratio < Quantity::from_int(1) {
            refuse("maxLimitRequestRatio", ratio, format!("ratio {ratio} is less than 1"));
        }
        let widest = max.zip(min).map(|(max, min)| max.millis() as f64 / min.millis() as f64);
        if let Some(widest) = widest.filter(|widest| ratio.millis() as f64 / 1000.0 > *widest) {
            refuse("maxLimitRequestRatio", ratio, format!("ratio {ratio} is greater than max/min = {widest:.6}"));
        }
    }
    if let Some((default, request)) = default.zip(request)
        && default != request
        && (is_extended(name) || is_huge_pages(name))
    {
        let why = format!("default value {default} must equal to defaultRequest value {request} in {name}");
        refuse("defaultRequest", request, why);
    }
}
