//! The CPU and memory that nodes and pods use, as metrics-server reports it.
//!
//! ```no_run
//! # use kubeloom::metrics::Usage;
//! # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
//! for pod in client.pod_metrics().labelled("app", "web").list().await? {
//!     println!("{} uses {} bytes", pod.name(), Usage::of(&pod)?.memory.units());
//! }
//! # Ok(()) }
//! ```
//!
//! Where no such server is installed, a request fails as [`Unserved`](ErrorKind::Unserved).

use std::iter::Sum;

use kubeloom_api::json::ValueExt;
pub use kubeloom_api::quantity::Quantity;
use serde_json::Value;

use crate::{Client, Error, ErrorKind, Object, Resources, Result, Scope};

const API_VERSION: &str = "metrics.k8s.io/v1beta1";

/// What a node, a pod or a container uses. A resource that is not reported is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// In cores.
    pub cpu: Quantity,
    /// The working set, in bytes.
    pub memory: Quantity,
    /// In bytes.
    pub swap: Quantity,
}

impl Client {
    /// The NodeMetrics, which have the names and labels of their nodes.
    pub fn node_metrics(&self) -> Resources<Object> {
        self.dynamic_at(API_VERSION, "nodes", Scope::Cluster)
    }

    /// The PodMetrics, which have the names and labels of their pods.
    pub fn pod_metrics(&self) -> Resources<Object> {
        self.dynamic_at(API_VERSION, "pods", Scope::Namespaced)
    }
}

impl Usage {
    /// Reads a NodeMetrics, one of the `containers` of a PodMetrics, or a PodMetrics as the sum of those. It fails on an
    /// amount that is no quantity.
    pub fn of(metrics: &Value) -> Result<Self> {
        match metrics.get("containers") {
            Some(containers) => containers.items().iter().map(|container| Self::read(&container["usage"])).sum(),
            None => Self::read(&metrics["usage"]),
        }
    }

    fn read(usage: &Value) -> Result<Self> {
        let amount = |name: &str| match &usage[name] {
            Value::Null => Ok(Quantity::default()),
            value => value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(|_| {
                Error::new(
                    ErrorKind::UnexpectedResponse,
                    format!("the usage of {name} is {value}, which is no quantity"),
                )
            }),
        };
        Ok(Self { cpu: amount("cpu")?, memory: amount("memory")?, swap: amount("swap")? })
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            cpu: sum.cpu + part.cpu,
            memory: sum.memory + part.memory,
            swap: sum.swap + part.swap,
        })
    }
}
