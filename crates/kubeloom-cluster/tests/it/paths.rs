//! The paths that are not resources, and indented answers.

use std::collections::HashSet;

use http_body_util::BodyExt;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::User;
use serde_json::{Value, json};

use crate::harness::Harness;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

async fn text(cluster: &Harness, path: &str, user_agent: &str) -> String {
    let body = cluster.open("GET", path, &[("user-agent", user_agent)], String::new()).await.into_body();
    String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap()
}

#[tokio::test]
async fn json_is_indented_on_request_and_for_people() {
    let cluster = Harness::start().await;
    cluster.post(MAPS, json!({"metadata": {"name": "a"}, "data": {"sky": "blue"}})).await.ok();
    for (query, user_agent, is_indented) in [
        ("", "kubectl/v1.34.3", false),
        ("pretty=true", "kubectl/v1.34.3", true),
        ("pretty=1", "", true),
        ("", "curl/8.5.0", true),
        ("pretty=", "Wget/1.21", true),
        ("", "Mozilla/5.0 (X11)", true),
        ("pretty=false", "curl/8.5.0", false),
        ("pretty=yes", "curl/8.5.0", false),
    ] {
        for path in [&format!("{MAPS}/a"), &format!("{MAPS}/absent"), MAPS, "/apis/apps"] {
            let answer = text(&cluster, &format!("{path}?{query}"), user_agent).await;
            assert_eq!(answer.starts_with("{\n  \""), is_indented, "{path}?{query} for {user_agent}");
            assert_eq!(serde_json::from_str::<Value>(&answer).unwrap(), cluster.get(path).await.body);
        }
    }
    let mut watch = cluster.open("GET", &format!("{MAPS}?watch=1&pretty=true"), &[], String::new()).await.into_body();
    assert!(watch.frame().await.unwrap().unwrap().into_data().unwrap().starts_with(b"{\""));
}

/// The value and then the labels of each series, without those that are empty.
async fn request_counts(cluster: &Harness) -> Vec<String> {
    let brief = |line: &str| {
        let (labels, count) = line.strip_prefix("apiserver_request_total{")?.split_once("} ")?;
        let values = labels.split('"').skip(1).step_by(2).filter(|value| !value.is_empty());
        Some(format!("{count}: {}", values.collect::<Vec<_>>().join(" ")))
    };
    cluster.get("/metrics").await.ok().text().lines().filter_map(brief).collect()
}

#[tokio::test]
async fn requests_are_counted_under_upstreams_labels() {
    let cluster = Harness::start().await;
    let (map, path) =
        (json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}), format!("{MAPS}/a"));
    for query in ["?dryRun=All", "?dryRun=x", "", "", ""] {
        cluster.post(&format!("{MAPS}{query}"), map.clone()).await;
    }
    cluster.patch(&path, json!({})).await.ok();
    cluster.patch_as("application/apply-patch+yaml", &format!("{path}?fieldManager=x"), map).await.ok();
    cluster.watch(&format!("{MAPS}?watch=true")).await;
    cluster.delete(MAPS).await.ok();
    for path in ["/apis/apps/v1/deployments", "/api/v1/namespaces/default/pods/a/log", "/readyz"] {
        cluster.get(path).await;
    }
    let expected = [
        "1: 200 /readyz GET",
        "1: 200 apiserver configmaps namespace DELETE v1",
        "1: 200 apiserver configmaps namespace WATCH v1",
        "1: 200 apiserver configmaps resource APPLY v1",
        "1: 200 apiserver configmaps resource PATCH v1",
        "1: 200 apiserver apps deployments cluster LIST v1",
        "1: 201 apiserver configmaps resource POST v1",
        "1: 201 apiserver All configmaps resource POST v1",
        "1: 404 apiserver pods resource log CONNECT v1",
        "2: 409 apiserver configmaps resource POST v1",
        "1: 422 apiserver invalid configmaps resource POST v1",
    ];
    assert_eq!(request_counts(&cluster).await, expected);
    let line = r#"apiserver_request_total{code="200",component="apiserver",dry_run="",group="apps",resource="deployments",scope="cluster",subresource="",verb="LIST",version="v1"} 1"#;
    assert!(cluster.get("/metrics").await.ok().text().lines().any(|own| own == line));

    for path in ["/nothing", "/api/v1/a%22b", "/apis/x/v1/pods", &format!("{path}/%0A")] {
        assert_eq!(cluster.get(path).await.code, 404);
    }
    cluster.send("BREW", MAPS, &[], "").await.refused(405);
    cluster.as_user(User::named("stranger")).get(MAPS).await.refused(403);
    assert_eq!(request_counts(&cluster).await, expected, "a client cannot make up a series");
}

#[tokio::test]
async fn openapi_v2_describes_built_in_and_custom_resources() {
    let cluster = Harness::start().await;
    let schema = json!({"type": "object", "properties": {"size": {"type": "integer", "default": 1}}});
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": schema},
    });
    let names = json!({"plural": "carts", "kind": "Cart", "listKind": "Carts"});
    let spec = json!({"group": "shop.example.com", "scope": "Namespaced", "names": names, "versions": [version]});
    let definition = json!({"metadata": {"name": "carts.shop.example.com"}, "spec": spec});
    cluster.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).await.ok();
    cluster.settle().await;

    let document = cluster.get("/openapi/v2").await.ok();
    let (definitions, paths) = (&document["definitions"], &document["paths"]);
    assert_eq!(document["swagger"], "2.0");
    for rest in document.to_string().split(r#""$ref":""#).skip(1) {
        let target = rest.split('"').next().unwrap();
        assert!(document.pointer(&target[1..]).is_some(), "{target}");
    }
    let to = |name: &str| json!({"$ref": format!("#/definitions/{name}")});
    assert_eq!(
        definitions["io.k8s.api.apps.v1.Deployment"]["properties"]["spec"],
        to("io.k8s.api.apps.v1.DeploymentSpec")
    );
    assert_eq!(definitions["io.k8s.apimachinery.pkg.api.resource.Quantity"], json!({"type": "string"}));
    let scale = json!([{"group": "autoscaling", "version": "v1", "kind": "Scale"}]);
    assert_eq!(definitions["io.k8s.api.autoscaling.v1.Scale"]["x-kubernetes-group-version-kind"], scale);
    assert_eq!(definitions["com.example.shop.v1.Cart"]["properties"]["size"], json!({"type": "integer"}));
    let carts = &paths["/apis/shop.example.com/v1/carts"]["get"];
    assert_eq!(carts["responses"]["200"]["schema"], to("com.example.shop.v1.Carts"));

    for (path, method, id) in [
        ("/api/v1/namespaces/{namespace}/pods/{name}/exec", "post", "connectCoreV1PostNamespacedPodExec"),
        ("/apis/apps/v1/watch/deployments", "get", "watchAppsV1DeploymentListForAllNamespaces"),
        ("/apis/rbac.authorization.k8s.io/v1/clusterroles", "delete", "deleteRbacAuthorizationV1CollectionClusterRole"),
        (
            "/apis/shop.example.com/v1/namespaces/{namespace}/carts/{name}/status",
            "put",
            "replaceShopExampleComV1NamespacedCartStatus",
        ),
    ] {
        assert_eq!(paths[path][method]["operationId"], id);
    }
    let operations = paths.entries().flat_map(|(_, item)| item.entries());
    let ids: Vec<_> = operations.filter_map(|(_, operation)| operation["operationId"].as_str()).collect();
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
}

#[tokio::test]
async fn openapi_v2_is_empty_in_protobuf_and_has_no_other_form() {
    let cluster = Harness::start().await;
    let protobuf = [("accept", "application/com.github.proto-openapi.spec.v2@v1.0+protobuf")];
    assert_eq!(cluster.send("GET", "/openapi/v2", &protobuf, "").await.ok(), "");
    cluster.send("GET", "/openapi/v2", &[("accept", "text/html")], "").await.refused(406);
}
