//! HorizontalPodAutoscalers.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde_json::{Value, json};

use super::{invalid, object};
use crate::{Error, ErrorKind, Object, ResourceInfo, Result};

/// The settings of a HorizontalPodAutoscaler. With no target, the server aims at 80% of the requested CPU.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Autoscaler {
    /// The workload's name by default.
    pub name: Option<String>,
    /// The fewest replicas; 1 by default.
    pub min: Option<i32>,
    /// The most replicas.
    pub max: i32,
    /// The CPU that a pod should use on average.
    pub cpu: Option<Target>,
    /// The memory that a pod should use on average.
    pub memory: Option<Target>,
}

/// How much of a resource a pod should use.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// A share of what it requests.
    Percent(i32),
    /// An amount, such as `500m`.
    Amount(Quantity),
}

impl Autoscaler {
    /// One that keeps to at most `max` replicas.
    pub fn up_to(max: i32) -> Self {
        Self { max, ..Self::default() }
    }

    /// The `autoscaling/v2` object for a workload of any resource that has the `scale` subresource.
    pub fn of(&self, resource: &ResourceInfo, workload: &str) -> Result<Object> {
        if resource.subresources.iter().all(|subresource| subresource.name != "scale") {
            let message = format!("a {} cannot be autoscaled, as it has no scale subresource", resource.kind);
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let least = self.min.unwrap_or(1);
        if self.max < least {
            return Err(invalid(format!("the most replicas, {}, are below the fewest, {least}", self.max)));
        }
        let targets = [("cpu", &self.cpu), ("memory", &self.memory)];
        let metrics = targets.into_iter().filter_map(|(name, target)| Some(target.as_ref()?.metric(name)));
        let spec = json!({
            "scaleTargetRef": {"apiVersion": resource.api_version(), "kind": resource.kind, "name": workload},
            "minReplicas": self.min,
            "maxReplicas": self.max,
            "metrics": metrics.collect::<Value>(),
        });
        let name = self.name.as_deref().unwrap_or(workload);
        Ok(object("autoscaling/v2", "HorizontalPodAutoscaler", name, json!({"spec": spec})))
    }
}

impl Target {
    fn metric(&self, resource: &str) -> Value {
        let target = match self {
            Self::Percent(percent) => json!({"type": "Utilization", "averageUtilization": percent}),
            Self::Amount(amount) => json!({"type": "AverageValue", "averageValue": amount}),
        };
        json!({"type": "Resource", "resource": {"name": resource, "target": target}})
    }
}
