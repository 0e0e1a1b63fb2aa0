//! What rations a cluster among its pods: quotas, priorities and disruption budgets.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kubeloom_api::json::ValueExt;
use serde_json::json;

use super::{invalid, number_or_name, object};
use crate::{LabelSelector, Object, Result};

/// A ResourceQuota with these limits, on the objects that are in all of the scopes.
pub fn resource_quota(name: &str, hard: &BTreeMap<String, Quantity>, scopes: &[String]) -> Object {
    object("v1", "ResourceQuota", name, json!({"spec": {"hard": hard, "scopes": scopes}}))
}

/// The settings of a PriorityClass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PriorityClass {
    /// The priority of its pods.
    pub value: i32,
    /// Whether it is also for the pods that name no class.
    pub global_default: bool,
    /// When to use it.
    pub description: String,
    /// `PreemptLowerPriority` by default, or `Never`.
    pub preemption_policy: Option<String>,
}

impl PriorityClass {
    /// The PriorityClass.
    pub fn named(&self, name: &str) -> Object {
        let fields = json!({
            "value": self.value,
            "globalDefault": self.global_default,
            "description": self.description,
            "preemptionPolicy": self.preemption_policy.as_deref().unwrap_or("PreemptLowerPriority"),
        });
        object("scheduling.k8s.io/v1", "PriorityClass", name, fields)
    }
}

/// What evictions must respect: a count of pods, or a share such as `50%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget<'a> {
    /// So many must stay.
    MinAvailable(&'a str),
    /// So many may be away.
    MaxUnavailable(&'a str),
}

/// A PodDisruptionBudget. An empty selector is refused, as it would cover every pod of the namespace.
pub fn pod_disruption_budget(name: &str, selector: &LabelSelector, budget: Budget) -> Result<Object> {
    if selector.is_empty() {
        return Err(invalid("a PodDisruptionBudget needs a selector"));
    }
    let (field, amount) = match budget {
        Budget::MinAvailable(amount) => ("minAvailable", amount),
        Budget::MaxUnavailable(amount) => ("maxUnavailable", amount),
    };
    let digits = amount.strip_suffix('%').unwrap_or(amount);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(invalid(format!("{amount:?} is neither a count of pods nor a share such as 50%")));
    }
    let selector = selector.to_object().map_err(|error| invalid(error).with_hint("use =, in, notin, KEY or !KEY"))?;
    let mut spec = json!({"selector": selector});
    spec.set(field, number_or_name(amount));
    Ok(object("policy/v1", "PodDisruptionBudget", name, json!({"spec": spec})))
}
