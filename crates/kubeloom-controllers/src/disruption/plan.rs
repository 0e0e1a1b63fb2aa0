//! The arithmetic of a budget's status.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::{after, time_in};
use kubeloom_kinds::pdb::allow;
use serde_json::Value;

/// How long a granted eviction counts against the budget if its pod is not deleted after all, in seconds.
const PATIENCE: i64 = 120;

/// How many pods there should be, and how many of them have to stay healthy.
#[derive(Default)]
pub struct Goal {
    expected: i64,
    desired: i64,
}

/// The evictions that were granted and have not yet been seen to happen.
#[derive(Default)]
pub struct Pending {
    /// As `status.disruptedPods`.
    pub pods: Value,
    /// When the first of them stops counting.
    pub expiry: Option<Timestamp>,
}

impl Goal {
    /// Only a plain `minAvailable` can do without the `replicas` that the pods' controllers ask for.
    pub fn of(spec: &Value, pods: i64, replicas: impl FnOnce() -> Result<i64, String>) -> Result<Self, String> {
        let (least, most) = (&spec["minAvailable"], &spec["maxUnavailable"]);
        if let Some(desired) = least.as_i64() {
            return Ok(Self { expected: pods, desired });
        }
        if least.is_null() && most.is_null() {
            return Ok(Self::default());
        }
        let expected = replicas()?.min(i32::MAX.into());
        let desired = if most.is_null() { count(least, expected) } else { expected - count(most, expected) };
        Ok(Self { expected, desired: desired.max(0) })
    }

    pub fn report(&self, status: &mut Value, generation: i64, healthy: i64, pending: &Pending, now: Timestamp) {
        status.set("observedGeneration", generation);
        status.set("expectedPods", self.expected);
        status.set("desiredHealthy", self.desired);
        status.set("currentHealthy", healthy);
        status.set("disruptedPods", pending.pods.clone());
        allow(status, if self.expected > 0 { (healthy - self.desired).max(0) } else { 0 }, now);
    }
}

impl Pending {
    pub fn among(granted: &Value, is_staying: impl Fn(&str) -> bool, now: Timestamp) -> Self {
        let mut pending = Self::default();
        for (name, time) in granted.entries().filter(|(name, _)| is_staying(name)) {
            if let Some(expiry) = time_in(time).map(|time| after(time, PATIENCE)).filter(|expiry| *expiry > now) {
                pending.pods.set(name, time.clone());
                pending.expiry = Some(pending.expiry.map_or(expiry, |other| other.min(expiry)));
            }
        }
        pending
    }
}

/// A number, or a percentage of `total` rounded up.
fn count(amount: &Value, total: i64) -> i64 {
    let percent = || amount.text().trim_end_matches('%').parse::<i64>().unwrap_or(0).clamp(0, 100);
    amount.as_i64().unwrap_or_else(|| (percent() * total + 99) / 100)
}
