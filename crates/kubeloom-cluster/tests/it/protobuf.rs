//! Answers in protobuf. The encoder has its own tests, so these hold each answer to the same request's JSON.

use futures_util::StreamExt;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use kubeloom_api::json::ValueExt;
use kubeloom_api::protobuf::{self, ListEncoder};
use kubeloom_api::schema::builtin_resources;
use kubeloom_cluster::{Body, Fault, User};
use serde_json::{Value, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;

use crate::harness::{Api, Harness};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const JSON: &str = "application/json";
const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const METADATA: &str = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const METADATA_LIST: &str = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const TABLE: &str = ";as=Table;g=meta.k8s.io;v=v1";

async fn ask(api: &Api, method: &str, path: &str, accept: &str, body: &Value) -> (u16, String, Vec<u8>) {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let (head, body) = api.open(method, path, &[("accept", accept)], body).await.into_parts();
    let content_type = head.headers["content-type"].to_str().unwrap().to_owned();
    (head.status.as_u16(), content_type, body.collect().await.unwrap().to_bytes().into())
}

/// The code and the object of an answer that must be in protobuf.
async fn decoded(api: &Api, method: &str, path: &str, body: Value) -> (u16, Value) {
    let (code, content_type, body) = ask(api, method, path, PROTOBUF, &body).await;
    assert_eq!(content_type, PROTOBUF, "{method} {path}");
    (code, protobuf::decode(&body).unwrap().into())
}

/// Sends a request that changes nothing in both encodings, and gives the JSON once the two have agreed.
async fn alike(api: &Api, method: &str, path: &str, target: &str) -> Value {
    let (code, content_type, json) = ask(api, method, path, &format!("{JSON}{target}"), &Value::Null).await;
    let json: Value = serde_json::from_slice(&json).unwrap();
    let answer = ask(api, method, path, &format!("{PROTOBUF}{target}"), &Value::Null).await;
    assert!(answer == (code, content_type.replace(JSON, PROTOBUF), encoded(&json)), "{method} {path}");
    json
}

fn encoded(object: &Value) -> Vec<u8> {
    let (api_version, kind, mut out) = (object["apiVersion"].text(), object["kind"].text(), Vec::new());
    if protobuf::encode(&mut out, api_version, kind, object.to_string().as_bytes()).is_ok() {
        return out;
    }
    let mut list = ListEncoder::of(api_version, kind.strip_suffix("List").unwrap()).unwrap();
    object["items"].items().iter().for_each(|item| list.item(&mut out, item.to_string().as_bytes()).unwrap());
    let [before, after] = list.finish(object["metadata"].to_string().as_bytes()).unwrap();
    [before, out, after].concat()
}

/// The frame for an event that is given in JSON.
fn frame(event: &Value) -> Vec<u8> {
    let (object, mut out) = (&event["object"], Vec::new());
    let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
    protobuf::encode_event(&mut out, event["type"].text(), api_version, kind, object.to_string().as_bytes()).unwrap();
    out
}

/// One watch in each encoding.
struct Watches {
    json: Body,
    protobuf: Body,
}

impl Watches {
    async fn open(api: &Api, path: &str, target: &str) -> Self {
        let open = async |media_type: &str, content_type: &str| {
            let answer = api.open("GET", path, &[("accept", &format!("{media_type}{target}"))], String::new()).await;
            assert_eq!(answer.headers()["content-type"], content_type);
            answer.into_body()
        };
        Self { json: open(JSON, JSON).await, protobuf: open(PROTOBUF, &format!("{PROTOBUF};stream=watch")).await }
    }

    /// The types of the events in the next chunk, which must be the same in both.
    async fn next(&mut self) -> Vec<String> {
        let chunk = async |body: &mut Body| body.frame().await.unwrap().unwrap().into_data().unwrap();
        let json = chunk(&mut self.json).await;
        let events = Vec::from_iter(serde_json::Deserializer::from_slice(&json).into_iter().map(Result::unwrap));
        assert_eq!(chunk(&mut self.protobuf).await, Vec::from_iter(events.iter().flat_map(frame)));
        events.iter().map(|event| event["type"].text().to_owned()).collect()
    }
}

async fn with_widget() -> Harness {
    let api = Harness::start().await;
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    let names = json!({"plural": "widgets", "kind": "Widget"});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions});
    let crd = json!({"metadata": {"name": "widgets.example.com"}, "spec": spec});
    api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd).await.ok();
    api.settle().await;
    api.post(WIDGETS, json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}})).await.ok();
    api
}

#[tokio::test]
async fn all_that_a_working_cluster_holds_is_listed_and_read() {
    let api = Harness::with_nodes(2).await;
    api.deploy("web", 2).await;
    for resource in builtin_resources().iter().filter(|resource| resource.verbs.iter().any(|verb| verb == "list")) {
        let root = format!("/{}/{}", if resource.group.is_empty() { "api" } else { "apis" }, resource.api_version());
        let list = alike(&api, "GET", &format!("{root}/{}", resource.plural), "").await;
        for metadata in list["items"].items().iter().take(2).map(|item| &item["metadata"]) {
            let scope = metadata["namespace"].as_str().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
            let path = format!("{root}{scope}/{}/{}", resource.plural, metadata["name"].text());
            assert_eq!(alike(&api, "GET", &path, "").await["kind"], resource.kind);
        }
    }
    let scale = alike(&api, "GET", "/apis/apps/v1/namespaces/default/deployments/web/scale", "").await;
    assert_eq!(scale["spec"]["replicas"], 2);
}

#[tokio::test]
async fn long_lists_pages_and_deleted_collections_are_whole() {
    let api = Harness::start().await;
    for index in 0..8 {
        let metadata = json!({"name": format!("map-{index}"), "labels": {"size": "large"}});
        api.post(MAPS, json!({"metadata": metadata, "data": {"text": "x".repeat(40_000)}})).await.ok();
    }
    api.settle().await;
    let large = format!("{MAPS}?labelSelector=size");
    assert_eq!(alike(&api, "GET", &large, "").await["items"].items().len(), 8);
    assert!(alike(&api, "GET", &format!("{MAPS}?limit=3"), "").await["metadata"]["continue"].is_string());
    assert_eq!(alike(&api, "DELETE", &format!("{large}&dryRun=All"), "").await["kind"], "ConfigMapList");
}

#[tokio::test]
async fn writes_reviews_and_tokens_answer_with_their_kinds() {
    let api = Harness::start().await;
    let (pods, pod) = ("/api/v1/namespaces/default/pods", "/api/v1/namespaces/default/pods/a");
    let (metadata, spec) = (json!({"name": "a"}), json!({"containers": [{"name": "main", "image": "a"}]}));
    let access = json!({"spec": {"resourceAttributes": {"verb": "get", "resource": "pods"}}});
    let requests = [
        (pods, json!({"metadata": metadata, "spec": spec}), "Pod"),
        (&format!("{pod}/binding"), json!({"metadata": metadata, "target": {"name": "node"}}), "Status"),
        (&format!("{pod}/eviction"), json!({"metadata": metadata}), "Status"),
        ("/api/v1/namespaces/default/serviceaccounts/default/token", json!({}), "TokenRequest"),
        ("/apis/authentication.k8s.io/v1/selfsubjectreviews", json!({}), "SelfSubjectReview"),
        ("/apis/authentication.k8s.io/v1/tokenreviews", json!({"spec": {"token": "none"}}), "TokenReview"),
        ("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", access, "SelfSubjectAccessReview"),
        (
            "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
            json!({"spec": {"namespace": "default"}}),
            "SelfSubjectRulesReview",
        ),
        (MAPS, json!({"metadata": metadata}), "ConfigMap"),
    ];
    for (path, body, kind) in requests {
        let (code, answer) = decoded(&api, "POST", path, body).await;
        assert_eq!((code, answer["kind"].text()), (201, kind), "{answer}");
    }
    let (code, status) = decoded(&api, "DELETE", &format!("{MAPS}/a"), Value::Null).await;
    assert_eq!((code, status["status"].text(), status["details"]["name"].text()), (200, "Success", "a"));
}

#[tokio::test]
async fn a_refusal_at_any_stage_is_a_status_in_protobuf() {
    let api = Harness::start().await;
    assert_eq!(alike(&api, "GET", &format!("{MAPS}/absent"), "").await["code"], 404);
    assert_eq!(alike(&api, "GET", "/api/v1/absent", "").await["code"], 404);
    assert_eq!(alike(&api.as_user(User::new("ann", ["dev"])), "GET", MAPS, "").await["code"], 403);

    let headers = [("accept", PROTOBUF), ("authorization", "Bearer nobody")];
    let body = api.open("GET", MAPS, &headers, String::new()).await.collect().await.unwrap().to_bytes();
    assert_eq!(protobuf::decode(&body).unwrap()["code"], 401);

    let (code, invalid) = decoded(&api, "POST", MAPS, json!({"metadata": {"name": "not a name"}})).await;
    assert_eq!((code, invalid["details"]["causes"][0]["field"].text()), (422, "metadata.name"));

    api.cluster.inject(Fault::status(429).retry_after_seconds(3).times(2)).unwrap();
    assert_eq!(alike(&api, "GET", MAPS, "").await["details"]["retryAfterSeconds"], 3);
}

#[tokio::test]
async fn a_watch_is_a_run_of_frames_up_to_its_error() {
    let api = Harness::start().await;
    api.post(MAPS, json!({"metadata": {"name": "a", "labels": {"seen": "yes"}}})).await.ok();
    api.settle().await;
    let streaming = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let mut watches = Watches::open(&api, &format!("{MAPS}?watch=true&labelSelector=seen&{streaming}"), "").await;
    assert_eq!(watches.next().await, ["ADDED", "BOOKMARK"]);

    api.patch(&format!("{MAPS}/a"), json!({"data": {"port": "80"}})).await.ok();
    api.delete(&format!("{MAPS}/a")).await.ok();
    assert_eq!(watches.next().await, ["MODIFIED", "DELETED"]);

    api.cluster.inject(Fault::expired_revision().times(2)).unwrap();
    assert_eq!(watches.next().await, ["ERROR"]);
    assert!(watches.protobuf.frame().await.is_none());
}

#[tokio::test]
async fn over_websocket_an_event_is_a_binary_message_with_no_length() {
    let api = Harness::start().await;
    let path = "/api/v1/namespaces?watch=true";
    let headers = [
        ("accept", PROTOBUF),
        ("connection", "Upgrade"),
        ("upgrade", "websocket"),
        ("origin", "https://localhost"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ=="),
    ];
    let upgraded = hyper::upgrade::on(api.open("GET", path, &headers, String::new()).await).await.unwrap();
    let mut socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Client, None).await;
    let mut watch = api.watch(path).await;
    for _ in 0..2 {
        let expected = frame(&watch.next().await.unwrap()).split_off(4);
        assert_eq!(socket.next().await.unwrap().unwrap(), Message::binary(expected));
    }
}

#[tokio::test]
async fn a_custom_resource_has_a_protobuf_form_for_its_metadata_alone() {
    let api = with_widget().await;
    assert_eq!(alike(&api, "GET", &format!("{WIDGETS}/a"), METADATA).await["metadata"]["name"], "a");
    for target in [METADATA_LIST, &format!("{METADATA_LIST}beta1")] {
        assert_eq!(alike(&api, "GET", WIDGETS, target).await["items"].items().len(), 1);
    }
    assert_eq!(Watches::open(&api, &format!("{WIDGETS}?watch=true"), METADATA).await.next().await, ["ADDED"]);

    let (code, refusal) = decoded(&api, "GET", WIDGETS, Value::Null).await;
    let why = format!("only the following media types are accepted: {JSON}, application/yaml, {PROTOBUF}");
    assert_eq!((code, refusal["message"].text()), (406, why.as_str()));
}

#[tokio::test]
async fn the_most_wanted_offer_that_can_be_met_is_taken() {
    let api = with_widget().await;
    let cases = [
        (MAPS, format!("{PROTOBUF}, */*"), 200, PROTOBUF),
        (MAPS, format!("*/*, {PROTOBUF}"), 200, PROTOBUF),
        (MAPS, format!("{JSON}, {PROTOBUF}"), 200, JSON),
        (MAPS, format!("{JSON};q=0.5, {PROTOBUF}"), 200, PROTOBUF),
        (MAPS, format!("{PROTOBUF}{TABLE}, {JSON}{TABLE}"), 200, JSON),
        (MAPS, format!("{PROTOBUF}{TABLE}"), 406, JSON),
        (WIDGETS, format!("{PROTOBUF}, {JSON}"), 200, JSON),
        (&format!("{WIDGETS}/absent"), format!("{PROTOBUF}, {JSON}"), 404, PROTOBUF),
        (&format!("{WIDGETS}/absent"), format!("{PROTOBUF}{METADATA}, {JSON}"), 404, JSON),
        ("/version", format!("{PROTOBUF}, */*"), 200, JSON),
        ("/version", PROTOBUF.to_owned(), 406, PROTOBUF),
    ];
    for (path, accept, code, content_type) in cases {
        let answer = ask(&api, "GET", path, &accept, &Value::Null).await;
        assert_eq!((answer.0, answer.1.as_str()), (code, content_type), "{path} accepting {accept}");
    }
}

#[tokio::test]
async fn discovery_is_served_in_both_its_forms() {
    let api = with_widget().await;
    for path in ["/api", "/api/v1", "/apis", "/apis/example.com", "/apis/example.com/v1"] {
        assert!(alike(&api, "GET", path, "").await["kind"].text().starts_with("API"), "{path}");
    }
    for path in ["/api", "/apis"] {
        let document = alike(&api, "GET", path, ";g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList").await;
        assert_eq!(document["kind"], "APIGroupDiscoveryList");
    }
}
