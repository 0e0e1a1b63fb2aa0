//! A Job's own rules for what a failed pod means, and for how much success is enough. The first that fits decides.

use kubeloom_api::json::ValueExt;
use kubeloom_store::{Key, Object};
use serde::Deserialize;
use serde_json::Value;

use super::indexes::Indexes;

/// `spec.podFailurePolicy`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct FailurePolicy {
    rules: Vec<FailureRule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FailureRule {
    action: Action,
    on_exit_codes: Option<ExitCodes>,
    on_pod_conditions: Vec<ConditionPattern>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Action {
    #[default]
    Count,
    Ignore,
    FailIndex,
    FailJob,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ExitCodes {
    container_name: Option<String>,
    operator: String,
    values: Vec<i64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ConditionPattern {
    r#type: String,
    status: String,
}

/// What to do about a failed pod, and why.
#[derive(Default)]
pub struct Ruling {
    pub action: Action,
    pub message: String,
}

impl FailurePolicy {
    pub fn judge(&self, pod: &Object) -> Ruling {
        if self.rules.is_empty() {
            return Ruling::default();
        }
        let status = pod.at("status");
        let ruling = self.rules.iter().enumerate().find_map(|(index, rule)| {
            let (finding, action) = (rule.finding(&pod.key, &status)?, rule.action);
            Some(Ruling { action, message: format!("{finding} matching {action:?} rule at index {index}") })
        });
        ruling.unwrap_or_default()
    }
}

impl FailureRule {
    /// What it is in a pod's status that fits this rule.
    fn finding(&self, pod: &Key, status: &Value) -> Option<String> {
        if let Some(codes) = &self.on_exit_codes {
            let mut containers =
                status["containerStatuses"].items().iter().chain(status["initContainerStatuses"].items());
            return containers.find_map(|container| {
                let (name, code) = (container["name"].text(), container["state"]["terminated"]["exitCode"].int());
                codes.cover(name, code).then(|| format!("Container {name} for pod {pod} failed with exit code {code}"))
            });
        }
        let fits = |condition: &&Value| {
            let mut patterns = self.on_pod_conditions.iter();
            patterns.any(|pattern| condition["type"] == pattern.r#type && condition["status"] == pattern.status)
        };
        let condition = status["conditions"].items().iter().find(fits)?;
        Some(format!("Pod {pod} has condition {}", condition["type"].text()))
    }
}

impl ExitCodes {
    fn cover(&self, container: &str, code: i64) -> bool {
        code != 0
            && self.container_name.as_ref().is_none_or(|name| name == container)
            && self.values.contains(&code) == (self.operator == "In")
    }
}

/// `spec.successPolicy`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SuccessPolicy {
    rules: Vec<SuccessRule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SuccessRule {
    succeeded_indexes: Option<String>,
    succeeded_count: Option<i64>,
}

impl SuccessPolicy {
    /// The position of the first rule that `completed` meets, in a Job of `limit` indexes.
    pub fn first_met(&self, completed: &Indexes, limit: i64) -> Option<usize> {
        self.rules.iter().position(|rule| {
            let (reached, named) = match rule.succeeded_indexes.as_ref().map(|text| Indexes::parse(text, limit)) {
                Some(named) => (named.count_shared(completed), named.count()),
                None => (completed.count(), limit),
            };
            reached > 0 && reached >= rule.succeeded_count.unwrap_or(named)
        })
    }
}
