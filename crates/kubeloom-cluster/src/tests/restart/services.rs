//! Endpoints that are made by hand.

use kubeloom_api::value::json;

use super::manifests::*;
use super::play;
use super::step::{create, delete, patch};

const ENDPOINTS: &str = "/api/v1/namespaces/default/endpoints";

#[tokio::test]
async fn endpoints_are_mirrored_into_slices() {
    let subset = |ip: &str, port: u16| json!({"addresses": [{"ip": ip}], "ports": [{"port": port}]});
    let set_up = [create(SERVICES, named("db", json!({"ports": [{"port": 80}]})))];
    let endpoints = json!({"metadata": {"name": "db"}, "subsets": [subset("10.0.0.1", 80), subset("10.0.0.2", 81)]});
    let moved = json!({"subsets": [subset("10.0.0.3", 80)]});
    let states =
        play(&set_up, [create(ENDPOINTS, endpoints), patch(ENDPOINTS, "db", moved), delete(ENDPOINTS, "db")]).await;
    let mirrored = states.map(|it| it.each("endpointslices.discovery.k8s.io/default/db", "endpoints.0.addresses.0"));
    assert_eq!(mirrored, [json!(["10.0.0.1", "10.0.0.2"]), json!(["10.0.0.3"]), json!([])]);
}
