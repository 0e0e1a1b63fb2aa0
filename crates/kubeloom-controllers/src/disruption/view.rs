//! What the disruption controller reads of a PDB.

use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::time;
use kubeloom_api::value::Value;
use serde::{Deserialize, Deserializer};

use crate::views::IntOrString;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PdbView {
    pub spec: Spec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    /// None covers no pod.
    #[serde(deserialize_with = "selector")]
    pub selector: Option<LabelSelector>,
    pub min_available: Option<IntOrString>,
    pub max_unavailable: Option<IntOrString>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub observed_generation: i64,
    pub disrupted_pods: BTreeMap<CompactString, Granted>,
}

/// When an eviction was granted.
#[derive(Deserialize)]
pub struct Granted(#[serde(deserialize_with = "time::optional")] pub Option<Timestamp>);

/// As an eviction reads it: one that cannot be evaluated covers no pod.
fn selector<'de, D: Deserializer<'de>>(field: D) -> Result<Option<LabelSelector>, D::Error> {
    Ok(Option::<Value>::deserialize(field)?.and_then(|selector| LabelSelector::from_object(&selector).ok()))
}
