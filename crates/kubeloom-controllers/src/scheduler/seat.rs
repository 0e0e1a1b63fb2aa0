//! A pod's place on a node.

use std::cmp::Reverse;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::status::Status;
use kubeloom_store::Object;

use super::demand::Demand;
use crate::views::PodSpec;

/// The pod is bound to the node, or will be once its claims are, or is nominated for it.
#[derive(Clone)]
pub struct Seat {
    /// Its latest version, so that no older one is kept alive.
    pub pod: Arc<Object>,
    pub node: CompactString,
    pub demand: Arc<Demand>,
    /// The revision at which it came.
    pub since: u64,
}

/// The least important pod is the first to be preempted: that with the lowest priority, and then the newest.
pub type Importance = (i64, Reverse<u64>);

impl Seat {
    pub fn new(pod: &Arc<Object>, node: &str, demand: Arc<Demand>) -> Self {
        Self { pod: Arc::clone(pod), node: node.into(), demand, since: pod.revision }
    }

    /// Reads the demand from the pod.
    pub fn of(pod: &Arc<Object>, node: &str) -> Result<Self, Status> {
        Ok(Self::new(pod, node, Demand::of(pod.namespace(), PodSpec::of(pod)?).into()))
    }

    pub fn importance(&self) -> Importance {
        (self.demand.priority(), Reverse(self.since))
    }
}
