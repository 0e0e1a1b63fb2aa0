//! A Job's own rules for what a failed pod means, and for how much success is enough. The first that fits decides.

use kubeloom_api::view::Unfit;
use kubeloom_store::{Key, Object};
use serde::Deserialize;

use super::indexes::Indexes;

/// `spec.podFailurePolicy`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct FailurePolicy {
    /// Null in a policy that has none.
    rules: Option<Vec<FailureRule>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FailureRule {
    action: Action,
    on_exit_codes: Option<ExitCodes>,
    on_pod_conditions: Vec<PodCondition>,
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

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct PodCondition {
    r#type: String,
    status: String,
}

/// What the rules look at in a pod.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FailedPod {
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    conditions: Vec<PodCondition>,
    container_statuses: Vec<Container>,
    init_container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    name: String,
    state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    terminated: Terminated,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    exit_code: i64,
}

/// What to do about a failed pod, and why.
#[derive(Default)]
pub struct Ruling {
    pub action: Action,
    pub message: String,
}

impl FailurePolicy {
    pub fn judge(&self, pod: &Object) -> Result<Ruling, Unfit> {
        let Some(rules) = &self.rules else { return Ok(Ruling::default()) };
        let status = pod.parse::<FailedPod>()?.status;
        let ruling = rules.iter().enumerate().find_map(|(index, rule)| {
            let (finding, action) = (rule.finding(&pod.key, &status)?, rule.action);
            Some(Ruling { action, message: format!("{finding} matching {action:?} rule at index {index}") })
        });
        Ok(ruling.unwrap_or_default())
    }
}

impl FailureRule {
    /// What it is in a pod's status that fits this rule.
    fn finding(&self, pod: &Key, status: &PodStatus) -> Option<String> {
        if let Some(codes) = &self.on_exit_codes {
            let mut containers = status.container_statuses.iter().chain(&status.init_container_statuses);
            return containers.find_map(|container| {
                let (name, code) = (&container.name, container.state.terminated.exit_code);
                codes.cover(name, code).then(|| format!("Container {name} for pod {pod} failed with exit code {code}"))
            });
        }
        let condition = status.conditions.iter().find(|condition| self.on_pod_conditions.contains(condition))?;
        Some(format!("Pod {pod} has condition {}", condition.r#type))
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
