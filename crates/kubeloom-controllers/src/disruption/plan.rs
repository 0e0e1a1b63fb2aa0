//! The arithmetic of a PDB's status.

use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::{after, stamp};
use kubeloom_api::value::Value;
use kubeloom_kinds::pdb::allow;

use super::view::{Spec, Status};
use crate::views::IntOrString;

/// How long a granted eviction counts against the PDB if its pod is not deleted after all, in seconds.
const PATIENCE: i64 = 120;

/// How many pods there should be, and how many of them have to stay healthy.
#[derive(Default)]
pub struct Goal {
    expected: i64,
    desired: i64,
}

/// The evictions that were granted and have not yet been seen to happen.
pub struct Pending {
    /// When each was granted, by the name of its pod.
    pub pods: BTreeMap<CompactString, Timestamp>,
}

impl Goal {
    /// Only a plain `minAvailable` can do without the `replicas` that the pods' controllers ask for.
    pub fn of(spec: &Spec, pods: i64, replicas: impl FnOnce() -> Result<i64, String>) -> Result<Self, String> {
        let (amount, is_ceiling) = match (&spec.min_available, &spec.max_unavailable) {
            (Some(IntOrString::Int(desired)), _) => return Ok(Self { expected: pods, desired: *desired }),
            (_, Some(most)) => (most, true),
            (Some(least), None) => (least, false),
            (None, None) => return Ok(Self::default()),
        };
        let expected = replicas()?.min(i32::MAX.into());
        let desired = if is_ceiling { expected - count(amount, expected) } else { count(amount, expected) };
        Ok(Self { expected, desired: desired.max(0) })
    }

    pub fn report(&self, status: &mut Value, generation: i64, healthy: i64, pending: &Pending, now: Timestamp) {
        status.set("observedGeneration", generation);
        status.set("expectedPods", self.expected);
        status.set("desiredHealthy", self.desired);
        status.set("currentHealthy", healthy);
        status.set(
            "disruptedPods",
            Value::from_iter(pending.pods.iter().map(|(pod, time)| (pod.as_str(), stamp(*time)))),
        );
        allow(status, if self.expected > 0 { (healthy - self.desired).max(0) } else { 0 }, now);
    }
}

impl Pending {
    pub fn among(status: &Status, is_staying: impl Fn(&str) -> bool, now: Timestamp) -> Self {
        let granted = status.disrupted_pods.iter();
        let granted = granted.filter_map(|(pod, time)| Some((pod.clone(), time.0?)));
        Self { pods: granted.filter(|(pod, time)| after(*time, PATIENCE) > now && is_staying(pod)).collect() }
    }

    /// When the first of them stops counting.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.pods.values().min().map(|time| after(*time, PATIENCE))
    }
}

/// A number, or a percentage of `total` rounded up.
fn count(amount: &IntOrString, total: i64) -> i64 {
    match amount {
        IntOrString::Int(count) => *count,
        IntOrString::String(percent) => {
            (percent.trim_end_matches('%').parse::<i64>().unwrap_or(0).clamp(0, 100) * total + 99) / 100
        }
    }
}
