//! Taints and tolerations.

use compact_str::CompactString;
use serde::Deserialize;

pub const UNSCHEDULABLE_TAINT: &str = "node.kubernetes.io/unschedulable";
pub const NO_SCHEDULE: &str = "NoSchedule";
pub const NO_EXECUTE: &str = "NoExecute";

/// An entry of a node's `spec.taints`.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: CompactString,
    pub value: CompactString,
    pub effect: CompactString,
}

impl Taint {
    pub fn no_schedule(key: &'static str) -> Self {
        Self { key: CompactString::const_new(key), effect: NO_SCHEDULE.into(), ..Self::default() }
    }
}

/// An entry of a pod's `spec.tolerations`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Toleration {
    key: CompactString,
    operator: CompactString,
    value: CompactString,
    effect: CompactString,
    pub toleration_seconds: Option<i64>,
}

impl Toleration {
    pub fn covers(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || self.value == taint.value)
    }
}
