//! How a Deployment or a DaemonSet replaces its pods.

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    pub r#type: String,
    pub rolling_update: RollingUpdate,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RollingUpdate {
    max_surge: Value,
    max_unavailable: Value,
}

impl RollingUpdate {
    /// How many pods there may be beyond `whole`. A percentage is rounded up.
    pub fn surge(&self, whole: i64) -> i64 {
        (hundredths(&self.max_surge, whole) + 99) / 100
    }

    /// How many of `whole` pods may be unavailable, with a percentage rounded down as a Deployment's is.
    pub fn unavailable_rounded_down(&self, whole: i64) -> i64 {
        hundredths(&self.max_unavailable, whole) / 100
    }

    /// The same, rounded up as a DaemonSet's is.
    pub fn unavailable_rounded_up(&self, whole: i64) -> i64 {
        (hundredths(&self.max_unavailable, whole) + 99) / 100
    }
}

/// A number of pods or a percentage of `whole`, in hundredths of a pod.
fn hundredths(amount: &Value, whole: i64) -> i64 {
    let percent = || amount.as_str()?.strip_suffix('%')?.parse::<i64>().ok();
    let hundredths = amount.as_i64().map(|pods| pods.saturating_mul(100));
    hundredths.or_else(|| Some(percent()?.saturating_mul(whole))).unwrap_or(0).clamp(0, i64::from(i32::MAX) * 100)
}
