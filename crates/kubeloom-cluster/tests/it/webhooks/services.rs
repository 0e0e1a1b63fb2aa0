//! What a webhook's Service leads to, when no route is in the way.

use kubeloom_cluster::{Outcome, PodRule};
use serde_json::json;

use super::{create_secret, gate, register, route};
use crate::harness::Harness;

pub async fn create_service(api: &Harness) {
    let spec = json!({"selector": {"app": "gate"}, "ports": [{"port": 443, "targetPort": 9443}]});
    api.post("/api/v1/namespaces/default/services", json!({"metadata": {"name": "gate"}, "spec": spec})).await.ok();
}

#[tokio::test]
async fn a_call_follows_the_service_from_absent_to_simulated_to_routed() {
    let api = Harness::with_nodes(1).await;
    register(&api, "secrets", gate(), json!({})).await;
    assert!(create_secret(&api).await.refused(500).ends_with(r#"service "gate" not found"#));
    create_service(&api).await;
    assert!(create_secret(&api).await.refused(500).ends_with(r#"no endpoints available for service "gate""#));
    assert_eq!(api.cluster.simulated_webhooks(), []);

    api.deploy("gate", 1).await;
    let admitted = create_secret(&api).await;
    assert!(admitted.warnings()[0].ends_with("--route default/gate=PORT"), "{admitted:?}");
    admitted.ok();
    let [listed] = &api.cluster.simulated_webhooks()[..] else { panic!() };
    assert_eq!((&*listed.name, &*listed.service, listed.is_conversion), ("gate.example.test", "default/gate", false));

    api.cluster.add_pod_rule(PodRule::new(Outcome::new().deny("not today")).image("gate")).await;
    assert_eq!(
        create_secret(&api).await.refused(400),
        r#"admission webhook "gate.example.test" denied the request: not today"#
    );

    api.cluster.add_route(route(async |_| json!({"allowed": true})));
    assert_eq!((create_secret(&api).await.warnings(), api.cluster.simulated_webhooks()), (vec![], vec![]));
    api.cluster.clear_routes();
    create_secret(&api).await.refused(400);
}

#[tokio::test]
async fn a_pod_that_is_not_ready_and_a_port_that_is_not_served_are_out_of_reach() {
    let api = Harness::with_nodes(1).await;
    api.cluster.add_pod_rule(PodRule::new(Outcome::new().never_ready())).await;
    create_service(&api).await;
    api.deploy("gate", 1).await;
    register(&api, "secrets", gate(), json!({})).await;
    assert!(create_secret(&api).await.refused(500).contains("no endpoints available"));
    register(&api, "secrets", gate(), json!({"clientConfig": {"service": {"port": 8443}}})).await;
    assert!(create_secret(&api).await.refused(500).ends_with(r#"no service port 8443 found for service "gate""#));
}

#[tokio::test]
async fn routes_are_steered_over_http() {
    const ROUTES: &str = "/kubeloom/v1/routes";
    let api = Harness::start().await;
    api.post(ROUTES, json!({"route": "a/b=1"})).await.ok();
    assert_eq!(api.post(ROUTES, json!({"route": "a/b=2"})).await.ok(), json!({"items": [{"route": "a/b=2"}]}));
    for route in ["", "b=1", "a/b", "a/b=0", "a/b=65536", "a/b=example.com:1", "a/B=1", "a/b/c=1"] {
        assert!(api.post(ROUTES, json!({"route": route})).await.refused(400).contains("NAMESPACE/NAME=PORT"));
    }
    assert_eq!(api.delete(ROUTES).await.ok(), json!({"items": []}));
}
