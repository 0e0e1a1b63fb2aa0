//! Load balancers' addresses and the availability of aggregated APIs.

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::SimulatedNode;
use serde_json::{Value, json};

use crate::harness::Harness;

const SERVICES: &str = "/api/v1/namespaces/default/services";
const API_SERVICES: &str = "/apis/apiregistration.k8s.io/v1/apiservices";
const METRICS_API: &str = "/apis/apiregistration.k8s.io/v1/apiservices/v1.metrics.example.com";

async fn add_load_balancer(cluster: &Harness, name: &str, mut spec: Value) {
    spec.set("type", "LoadBalancer");
    spec.set("ports", json!([{"port": 80}]));
    cluster.post(SERVICES, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
}

async fn ingress(cluster: &Harness, name: &str) -> Value {
    cluster.settle().await;
    cluster.get(&format!("{SERVICES}/{name}")).await.ok().at("status.loadBalancer.ingress").clone()
}

#[tokio::test]
async fn a_load_balancer_has_its_own_address_while_it_is_one() {
    let cluster = Harness::with_nodes(1).await;
    add_load_balancer(&cluster, "a", json!({"clusterIP": "10.96.3.4"})).await;
    add_load_balancer(&cluster, "b", json!({"clusterIP": "10.96.4.4"})).await;
    assert_eq!(ingress(&cluster, "b").await, json!([{"ip": "240.0.4.4", "ipMode": "VIP"}]));
    let address = json!([{"ip": "240.0.3.4", "ipMode": "VIP"}]);
    for (r#type, expected) in [("LoadBalancer", &address), ("NodePort", &Value::Null), ("LoadBalancer", &address)] {
        cluster.patch(&format!("{SERVICES}/a"), json!({"spec": {"type": r#type}})).await.ok();
        assert_eq!(ingress(&cluster, "a").await, *expected);
    }
}

#[tokio::test]
async fn a_load_balancer_is_left_to_its_class_or_to_the_test() {
    let cluster = Harness::start().await;
    add_load_balancer(&cluster, "plain", json!({})).await;
    add_load_balancer(&cluster, "classed", json!({"loadBalancerClass": "example.com/own"})).await;
    add_load_balancer(&cluster, "written", json!({})).await;
    let own = json!([{"hostname": "lb.example.com"}]);
    let status = json!({"status": {"loadBalancer": {"ingress": own}}});
    cluster.patch(&format!("{SERVICES}/written/status"), status).await.ok();
    assert_eq!(ingress(&cluster, "plain").await, Value::Null, "there is no simulated node yet");

    cluster.cluster.add_node(SimulatedNode::named("first")).await.unwrap();
    assert!(ingress(&cluster, "plain").await[0]["ip"].text().starts_with("240.0."));
    assert_eq!(ingress(&cluster, "classed").await, Value::Null);
    assert_eq!(ingress(&cluster, "written").await, own);
}

async fn add_metrics_api(cluster: &Harness) {
    let spec = json!({
        "group": "metrics.example.com",
        "version": "v1",
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "service": {"namespace": "default", "name": "m"},
    });
    cluster.post(API_SERVICES, json!({"metadata": {"name": "v1.metrics.example.com"}, "spec": spec})).await.ok();
}

async fn availability(cluster: &Harness) -> String {
    cluster.settle().await;
    let api = cluster.get(METRICS_API).await.ok();
    let [condition] = api["status"]["conditions"].items() else { panic!("{api}") };
    ["type", "status", "reason", "message"].map(|field| condition[field].text()).join(" ")
}

#[tokio::test]
async fn an_api_service_follows_its_service_and_endpoints() {
    let (cluster, service) = (Harness::with_nodes(1).await, format!("{SERVICES}/m"));
    let not_found = r#"Available False ServiceNotFound service/m in "default" is not present"#;
    add_metrics_api(&cluster).await;
    assert_eq!(availability(&cluster).await, not_found);

    let spec = json!({"clusterIP": "10.96.0.9", "ports": [{"port": 80}]});
    cluster.post(SERVICES, json!({"metadata": {"name": "m"}, "spec": spec})).await.ok();
    let no_addresses = r#"endpointslices for service/m in "default" have no addresses with port name "https""#;
    let no_response = "failing or missing response from https://10.96.0.9:443/apis/metrics.example.com/v1";
    for (spec, expected) in [
        (json!({}), r#"ServicePortError service/m in "default" is not listening on port 443"#),
        (
            json!({"ports": [{"name": "https", "port": 443}]}),
            r#"EndpointsNotFound cannot find endpointslices for service/m in "default""#,
        ),
        (json!({"selector": {"app": "m"}}), &format!("MissingEndpoints {no_addresses}")),
        (json!({"type": "NodePort"}), &format!("FailedDiscoveryCheck {no_response}: {no_addresses}")),
    ] {
        cluster.patch(&service, json!({"spec": spec})).await.ok();
        assert_eq!(availability(&cluster).await, format!("Available False {expected}"));
    }

    cluster.deploy("m", 1).await;
    assert_eq!(availability(&cluster).await, "Available True Passed all checks passed");
    cluster.cluster.set_node_ready("node-1", false).await.unwrap();
    assert!(availability(&cluster).await.ends_with(no_addresses));
    cluster.delete(&service).await.ok();
    assert_eq!(availability(&cluster).await, not_found);
    cluster.patch(METRICS_API, json!({"spec": {"service": null}})).await.ok();
    assert_eq!(availability(&cluster).await, "Available True Local Local APIServices are always available");
}

#[tokio::test]
async fn an_unavailable_api_holds_up_neither_discovery_nor_a_namespaces_deletion() {
    let cluster = Harness::with_nodes(1).await;
    let groups = cluster.get("/apis").await.ok();
    add_metrics_api(&cluster).await;
    cluster.post("/api/v1/namespaces", json!({"metadata": {"name": "shop"}})).await.ok();
    cluster.delete("/api/v1/namespaces/shop").await.ok();
    cluster.settle().await;
    cluster.get("/api/v1/namespaces/shop").await.refused(404);
    assert_eq!(cluster.get("/apis").await.ok(), groups);
}
