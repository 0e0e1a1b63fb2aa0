//! The effects of a node's taints.

use serde::{Deserialize, Serialize};

/// What a taint does to the pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TaintEffect {
    /// They are not scheduled to the node.
    NoSchedule,
    /// They are scheduled to it only if no other node will do. The simulated scheduler ignores this.
    PreferNoSchedule,
    /// They are not scheduled to it, and those that are there are deleted, whatever their PodDisruptionBudgets say.
    NoExecute,
}

impl TaintEffect {
    /// As an object has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoSchedule => "NoSchedule",
            Self::PreferNoSchedule => "PreferNoSchedule",
            Self::NoExecute => "NoExecute",
        }
    }
}
