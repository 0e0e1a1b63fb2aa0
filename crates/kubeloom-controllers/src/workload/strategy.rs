//! How a Deployment or a DaemonSet replaces its pods.

use serde::Deserialize;

use crate::views::IntOrString;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    pub r#type: String,
    pub rolling_update: RollingUpdate,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RollingUpdate {
    max_surge: Option<IntOrString>,
    max_unavailable: Option<IntOrString>,
}

impl RollingUpdate {
    /// How many pods there may be beyond `whole`. A percentage is rounded up.
    pub fn surge(&self, whole: i64) -> i64 {
        (hundredths(self.max_surge.as_ref(), whole) + 99) / 100
    }

    /// How many of `whole` pods may be unavailable, with a percentage rounded down as a Deployment's is.
    pub fn unavailable_rounded_down(&self, whole: i64) -> i64 {
        hundredths(self.max_unavailable.as_ref(), whole) / 100
    }

    /// The same, rounded up as a DaemonSet's is.
    pub fn unavailable_rounded_up(&self, whole: i64) -> i64 {
        (hundredths(self.max_unavailable.as_ref(), whole) + 99) / 100
    }
}

/// A number of pods or a percentage of `whole`, in hundredths of a pod.
/// As upstream, a text that is no percentage counts as none: it passes validation where it is not used.
fn hundredths(amount: Option<&IntOrString>, whole: i64) -> i64 {
    let hundredths = match amount {
        None => 0,
        Some(IntOrString::Int(pods)) => pods.saturating_mul(100),
        Some(IntOrString::String(text)) => text
            .strip_suffix('%')
            .and_then(|percent| percent.parse().ok())
            .map_or(0, |percent| whole.saturating_mul(percent)),
    };
    hundredths.clamp(0, i64::from(i32::MAX) * 100)
}
