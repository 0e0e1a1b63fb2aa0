//! Faults, the request log and the RBAC report.

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Fault, User};
use serde_json::{Value, json};

use crate::harness::{Harness, named};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const FAULTS: &str = "/kubeloom/v1/faults";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// Each rule of a user's report, as `namespace resource names verbs`.
fn needs(api: &Harness, user: &str) -> Vec<String> {
    let words = |list: &Value| Vec::from_iter(list.items().iter().map(|word| word.text())).join(",");
    let line = |role: &Value, rule: &Value| {
        let parts = ["resources", "nonResourceURLs", "resourceNames", "verbs"].map(|field| words(&rule[field]));
        let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
        format!("{} {}", role["metadata"]["namespace"].as_str().unwrap_or("*"), parts.join(" "))
    };
    let roles = api.cluster.rbac_report(user).roles();
    roles.iter().flat_map(|role| role["rules"].items().iter().map(|rule| line(role, rule))).collect()
}

#[tokio::test]
async fn a_fault_hits_only_what_has_each_part_that_it_names() {
    let api = Harness::start().await;
    let exact = Fault::status(418).verb("get").group("batch").resource("jobs").subresource("status");
    let exact = exact.namespace("default").name("a").user("admin");
    let others = [Fault::group, Fault::resource, Fault::subresource, Fault::namespace, Fault::name, Fault::user];
    for fault in others.map(|narrow| narrow(exact.clone(), "other")).into_iter().chain([exact.clone().verb("patch")]) {
        api.cluster.inject(fault).unwrap();
    }
    let path = "/apis/batch/v1/namespaces/default/jobs/a/status";
    api.get(path).await.refused(404);
    let fault = api.cluster.inject(exact.times(1)).unwrap();
    assert_eq!((api.get(path).await.code, api.get(path).await.code, fault.fired()), (418, 404, 1));
}

#[tokio::test]
async fn controllers_and_steering_are_never_hit() {
    let api = Harness::start().await;
    let fault = api.cluster.inject(Fault::status(500).resource("serviceaccounts")).unwrap();
    api.post("/api/v1/namespaces", named("new")).await.ok();
    api.cluster.inject(Fault::lost_reply()).unwrap();
    api.post("/kubeloom/v1/settle", json!({})).await.ok();
    api.delete(FAULTS).await.ok();
    api.get("/api/v1/namespaces/new/serviceaccounts/default").await.ok();
    assert_eq!(fault.fired(), 0);
}

#[tokio::test]
async fn faults_are_injected_counted_and_cleared_over_http() {
    let api = Harness::start().await;
    let mut order =
        json!({"effect": "status", "code": 409, "retryAfterSeconds": 3, "match": {"name": "a"}, "times": 5});
    let path = format!("{FAULTS}/{}", api.post(FAULTS, order.clone()).await.ok()["id"]);
    let answer = api.post(MAPS, named("a")).await;
    assert_eq!((answer.body["reason"].text(), &answer.headers["retry-after"]), ("AlreadyExists", &3.into()));
    order.set("id", 1);
    order.set("fired", 1);
    assert_eq!((api.get(&path).await.ok(), api.list(FAULTS).await), (order.clone(), vec![order]));
    api.delete(&path).await.ok();
    api.get(&path).await.refused(404);
    api.post(FAULTS, json!({"effect": "delay", "by": "1ms"})).await.ok();
    api.post(MAPS, named("a")).await.ok();
    api.as_user(User::named("ann")).post(FAULTS, json!({"effect": "lostReply"})).await.refused(403);
}

#[tokio::test]
async fn a_senseless_fault_is_refused() {
    let api = Harness::start().await;
    for (order, cause) in [
        (json!({"effect": "fire"}), "unknown variant `fire`"),
        (json!({"effect": "lostReply", "match": {"kind": "Job"}}), "unknown field `kind`"),
        (json!({"effect": "lostReply", "match": {"verb": "post"}}), "no request has the verb"),
        (json!({"effect": "lostReply", "match": {"resource": "jobs.batch"}}), "is not a plural"),
        (json!({"effect": "lostReply", "match": {"resource": "job"}}), r#"use "jobs""#),
        (json!({"effect": "lostReply", "times": 0}), "0 times"),
        (json!({"effect": "lostReply", "retryAfterSeconds": 1}), "only a status"),
        (json!({"effect": "status"}), "needs \"code\""),
        (json!({"effect": "status", "code": 200}), "400 to 599"),
        (json!({"effect": "delay", "by": "-1s"}), "negative"),
        (json!({"effect": "groupDown"}), "which group"),
        (json!({"effect": "droppedWatch", "match": {"verb": "get"}}), "only a watch"),
    ] {
        let message = api.post(FAULTS, order).await.refused(400);
        assert!(message.contains(cause), "{message}");
    }
}

#[tokio::test]
async fn a_watch_that_was_closed_does_not_use_up_a_fault() {
    let api = Harness::start().await;
    let path = format!("{MAPS}?watch=true");
    drop(api.watch(&path).await);
    let fault = api.cluster.inject(Fault::expired_revision().times(1)).unwrap();
    api.list(MAPS).await;
    assert_eq!(fault.fired(), 0);
    let mut watch = api.watch(&path).await;
    assert_eq!(watch.next().await.unwrap()["object"]["code"], 410);
    assert_eq!(watch.next().await, None);
}

#[tokio::test]
async fn the_log_has_every_request_but_steering() {
    let api = Harness::with_manual_clock().await;
    api.post(MAPS, named("a")).await.ok();
    api.get("/version").await.ok();
    api.as_user(User::named("ann")).get("/apis/apps/v1/namespaces/x/deployments/web/scale").await.refused(403);
    let log = api.get("/kubeloom/v1/requests?user=ann").await.ok();
    assert_eq!((log["items"].items().len(), &log["items"][0]["time"]), (1, &json!(crate::harness::EPOCH)));
    assert_eq!(
        Vec::from_iter(api.cluster.requests().iter().map(ToString::to_string)),
        ["create configmaps default/a: 201", "get /version: 200", "get deployments.apps/scale x/web: 403"]
    );
    assert!(api.get("/kubeloom/v1/requests?kind=Job").await.refused(400).contains("unknown field `kind`"));
    api.delete("/kubeloom/v1/requests").await.ok();
    assert!(api.cluster.requests().is_empty() && needs(&api, "admin").is_empty());
}

#[tokio::test]
async fn a_log_that_overflows_says_so_and_loses_no_right() {
    let api = Harness::start().await;
    api.list(MAPS).await;
    for _ in 0..10_002 {
        api.get("/healthz").await.ok();
    }
    let log = api.cluster.requests();
    assert_eq!((log.len(), log.dropped()), (10_000, 3));
    assert_eq!(needs(&api, "admin"), ["default configmaps list"]);
}

#[tokio::test]
async fn the_report_has_what_the_authorizer_would_check() {
    let api = Harness::start().await;
    let intent = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}});
    api.patch_as("application/apply-patch+yaml", &format!("{MAPS}/a?fieldManager=m"), intent).await.ok();
    let discovery = ["/apis", "/openapi/v3", "/version"];
    let reads =
        ["/api/v1/pods", "/api/v1/namespaces/x/pods", "/api/v1/namespaces/x/pods/p/log", "/api/v1/namespaces/x"];
    for path in discovery.into_iter().chain(reads).chain(["/metrics"]) {
        api.get(path).await;
    }
    api.send("GET", "/api/v1/nodes", &[("impersonate-user", "ann")], "").await.refused(403);
    let rule = json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["key"], "verbs": ["get"]});
    api.post(&format!("{RBAC}/namespaces/default/roles"), json!({"metadata": {"name": "r"}, "rules": [rule]}))
        .await
        .ok();
    assert_eq!(
        needs(&api, "admin"),
        [
            "* /metrics get",
            "* namespaces x get",
            "* pods list",
            "* users ann impersonate",
            "default configmaps create,patch",
            "default secrets key get",
            "default roles create",
            "x pods/log get",
        ]
    );
    assert_eq!(needs(&api, "ann"), ["* nodes list"]);

    let yaml = api.get("/kubeloom/v1/rbac-report?name=mine").await.ok();
    api.post("/api/v1/namespaces", named("x")).await.ok();
    assert_eq!(yaml.text().matches("name: mine").count(), 3);
    for role in yaml.text().split("---\n").map(|text| kubeloom_api::yaml::parse(text).unwrap()) {
        let scope = role["metadata"]["namespace"].as_str().map_or("cluster".into(), |it| format!("namespaces/{it}/"));
        api.post(&format!("{RBAC}/{scope}roles"), role).await.ok();
    }
}

#[tokio::test]
async fn a_kubeconfig_is_given_for_any_user() {
    let api = Harness::start().await;
    let ask = async |query: &str| {
        api.send("GET", &format!("/kubeloom/v1/kubeconfig?{query}"), &[("host", "127.0.0.1:1")], "").await
    };
    let config = ask("serviceAccount=etl/bot").await.ok();
    assert_eq!(config["clusters"][0]["cluster"]["server"], "https://127.0.0.1:1");
    let context = json!({"cluster": "kubeloom", "user": "system:serviceaccount:etl:bot", "namespace": "etl"});
    assert_eq!(config["contexts"][0]["context"], context);
    assert_eq!(ask("user=ann&group=dev").await.ok()["users"][0]["name"], "ann");
    for query in ["", "serviceAccount=bot", "user=ann&serviceAccount=etl/bot"] {
        ask(query).await.refused(400);
    }
    api.as_user(User::named("ann")).get("/kubeloom/v1/kubeconfig?user=admin").await.refused(403);
}
