//! The hard constraint that the scheduler does not read. A pod with one may run here and stay Pending upstream.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

/// Those in `spec`. A pod that names another scheduler has none, since that one may heed them.
pub fn constraints(spec: &Value) -> impl Iterator<Item = &'static str> {
    let is_ours = spec["schedulerName"] == "default-scheduler";
    (is_ours && !spec["resourceClaims"].is_blank()).then_some("resource claims").into_iter()
}
