//! A ResourceQuota's status, which is a commit of its own after that of the object which it counts.

use kubeloom_api::value::json;

use super::manifests::*;
use super::play;
use super::step::{create, delete, refused};

const QUOTAS: &str = "/api/v1/namespaces/default/resourcequotas";

#[tokio::test]
async fn a_quota_counts_a_pod_refuses_the_next_and_is_freed() {
    let steps = [
        create(QUOTAS, named("few", json!({"hard": {"pods": "1"}}))),
        create(PODS, named("first", pod_spec("web:1"))),
        refused(PODS, named("second", pod_spec("web:1"))),
        delete(PODS, "first"),
    ];
    let used = play(&[], steps).await.map(|state| state.each("resourcequotas/", "status.used.pods"));
    assert_eq!(used, ["0", "1", "1", "0"].map(|pods| json!([pods])));
}
