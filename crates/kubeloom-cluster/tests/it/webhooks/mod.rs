//! Webhooks: where a call goes, and what comes of an answer that is no review. The scenarios cover the protocol.

mod answers;
mod conversion;
mod forks;
mod services;
mod settling;
mod tls;

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use kube_core::DynamicObject;
use kube_core::admission::{AdmissionRequest, AdmissionResponse};
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Route;
use serde_json::{Value, json};
use tower::service_fn;

use crate::harness::{Answer, Harness};

const SECRETS: &str = "/api/v1/namespaces/default/secrets";
const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

/// The Service `default/gate`.
fn gate() -> Value {
    json!({"service": {"namespace": "default", "name": "gate", "path": "/check"}})
}

/// Registers, or changes, a validating webhook for the creates of `resource`.
async fn register(api: &Harness, resource: &str, client_config: Value, more: Value) {
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": [resource]});
    let mut hook = json!({
        "name": "gate.example.test", "clientConfig": client_config, "rules": [rule],
        "sideEffects": "None", "admissionReviewVersions": ["v1"],
    });
    kubeloom_api::patch::merge(&mut hook, &more);
    api.delete(CONFIGURATIONS).await.ok();
    api.post(CONFIGURATIONS, json!({"metadata": {"name": "gate"}, "webhooks": [hook]})).await.ok();
}

async fn create_secret(api: &Harness) -> Answer {
    api.post(SECRETS, json!({"metadata": {"generateName": "key-"}})).await
}

/// The review in `body`, with `response` in the place of its request.
async fn answered<F: Future<Output = Value>>(body: Bytes, respond: impl Fn(Value) -> F) -> Response<Full<Bytes>> {
    let mut review: Value = serde_json::from_slice(&body).unwrap();
    let request = review.unset("request").unwrap();
    let mut response = respond(request.clone()).await;
    response.copy_field("uid", &request);
    review.set("response", response);
    Response::new(review.to_string().into())
}

/// Routes `default/gate` to a handler that turns a review's request into its response.
fn route<F: Future<Output = Value> + Send>(respond: impl Fn(Value) -> F + Send + Sync + 'static) -> Route {
    let respond = Arc::new(respond);
    let handler = service_fn(move |request: Request<Full<Bytes>>| {
        let respond = Arc::clone(&respond);
        async move { Ok::<_, Infallible>(answered(request.collect().await?.to_bytes(), &*respond).await) }
    });
    Route::to_handler("default", "gate", handler)
}

#[tokio::test]
async fn a_handler_may_call_back_into_the_cluster_even_for_a_controller() {
    let api = Harness::with_nodes(1).await;
    let client = (*api).clone();
    api.cluster.add_route(route(move |request| {
        let client = client.clone();
        async move {
            let receipt =
                json!({"metadata": {"name": request["name"]}, "data": {"by": request["userInfo"]["username"]}});
            client.post("/api/v1/namespaces/default/configmaps", receipt).await.ok();
            json!({"allowed": true})
        }
    }));
    register(&api, "pods", gate(), json!({})).await;
    api.deploy("web", 2).await;
    let pods = api.list("/api/v1/namespaces/default/pods").await;
    assert_eq!(pods.len(), 2);
    for pod in pods {
        assert_eq!(pod["status"]["phase"], "Running");
        let receipt =
            api.get(&format!("/api/v1/namespaces/default/configmaps/{}", pod["metadata"]["name"].text())).await;
        assert_eq!(receipt.ok()["data"]["by"], "system:serviceaccount:kube-system:replicaset-controller");
    }
}

#[tokio::test]
async fn a_handler_gets_the_request_as_a_server_would() {
    let api = Harness::start().await;
    let handler = service_fn(async |request: Request<Full<Bytes>>| {
        let seen = format!("{} {} {:?}", request.method(), request.uri(), request.headers()["host"]);
        let denial = async |_| json!({"allowed": false, "status": {"message": seen}});
        Ok::<_, Infallible>(answered(request.collect().await?.to_bytes(), denial).await)
    });
    api.cluster.add_route(Route::to_handler("default", "gate", handler));
    register(&api, "secrets", gate(), json!({"timeoutSeconds": 7})).await;
    assert!(create_secret(&api).await.refused(400).ends_with(r#"POST /check?timeout=7s "gate.default.svc""#));
}

#[tokio::test]
async fn the_patch_of_a_webhook_written_with_kube_applies() {
    let api = Harness::start().await;
    api.cluster.add_route(route(async |request| {
        let request: AdmissionRequest<DynamicObject> = serde_json::from_value(request).unwrap();
        let patch = json!([{"op": "add", "path": "/metadata/labels", "value": {"seen": "yes"}}]);
        json!(AdmissionResponse::from(&request).with_patch(serde_json::from_value(patch).unwrap()).unwrap())
    }));
    register(&api, "secrets", gate(), json!({})).await;
    let hooks = api.get(&format!("{CONFIGURATIONS}/gate")).await.ok()["webhooks"].take();
    api.delete(CONFIGURATIONS).await.ok();
    let mutating = CONFIGURATIONS.replace("validating", "mutating");
    api.post(&mutating, json!({"metadata": {"name": "gate"}, "webhooks": hooks})).await.ok();
    assert_eq!(create_secret(&api).await.ok()["metadata"]["labels"], json!({"seen": "yes"}));
}

#[tokio::test]
async fn validating_webhooks_are_called_at_once() {
    let (api, meeting) = (Harness::start().await, Arc::new(tokio::sync::Barrier::new(2)));
    api.cluster.add_route(route(move |_| {
        let meeting = Arc::clone(&meeting);
        async move { json!({"allowed": true, "warnings": [format!("leads: {}", meeting.wait().await.is_leader())]}) }
    }));
    register(&api, "secrets", gate(), json!({})).await;
    let hooks = api.get(&format!("{CONFIGURATIONS}/gate")).await.ok()["webhooks"].take();
    api.post(CONFIGURATIONS, json!({"metadata": {"name": "twin"}, "webhooks": hooks})).await.ok();
    assert_eq!(create_secret(&api).await.warnings().len(), 2);
}

#[tokio::test]
async fn a_webhook_that_denies_everything_can_be_removed() {
    let api = Harness::start().await;
    api.cluster.add_route(route(async |_| json!({"allowed": false})));
    let everything = json!({"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"]});
    register(&api, "secrets", gate(), json!({"rules": [everything]})).await;
    create_secret(&api).await.refused(400);
    api.delete(&format!("{CONFIGURATIONS}/gate")).await.ok();
    create_secret(&api).await.ok();
}
