//! Panics, which no request is known to cause, so these tests plant them.

use http::Request;
use kubeloom_api::value::json;
use tower_service::Service;

use crate::Cluster;

async fn post(cluster: &Cluster, path: &str, body: kubeloom_api::value::Value) -> u16 {
    cluster.service().call(Request::post(path).body(body.to_string()).unwrap()).await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_panic_fails_only_its_own_request() {
    let cluster = Cluster::start().await.unwrap();
    cluster.plane.store.follow("", |change| {
        assert_ne!(change.latest().name(), "cursed");
        true
    });
    let maps = "/api/v1/namespaces/default/configmaps";
    for (name, created, steered) in [("cursed", 500, 500), ("fine", 201, 200)] {
        assert_eq!(post(&cluster, maps, json!({"metadata": {"name": name}})).await, created);
        assert_eq!(post(&cluster, "/kubeloom/v1/nodes", json!({"name": name})).await, steered);
        cluster.settle().await;
    }
}
