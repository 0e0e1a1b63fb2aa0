//! The commands that only look, against a server that has no OpenAPI v3 and whose metrics-server is down.

use serde_json::json;

use crate::canned::Canned;

fn answer(url: &str) -> (u16, String) {
    let metrics = json!({"groupVersion": "metrics.k8s.io/v1beta1", "version": "v1beta1"});
    let body = match url.split('?').next().unwrap() {
        "/api" => json!({"kind": "APIVersions", "versions": ["v1"]}),
        "/apis" => json!({"kind": "APIGroupList", "groups": [
            {"name": "metrics.k8s.io", "versions": [metrics], "preferredVersion": metrics}]}),
        "/api/v1" => json!({"kind": "APIResourceList", "groupVersion": "v1", "resources": [
            {"name": "secrets", "singularName": "secret", "kind": "Secret", "namespaced": true, "verbs": ["list"]}]}),
        "/api/v1/namespaces/default/secrets" => {
            json!({"apiVersion": "v1", "kind": "SecretList", "metadata": {}, "items": [{"metadata": {"name": "key"}}]})
        }
        "/openapi/v2" => json!({"swagger": "2.0", "definitions": {"io.k8s.api.core.v1.Secret": {
            "x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Secret"}],
            "type": "object", "properties": {"type": {"type": "string", "description": "Its sort."}}}}}),
        path if path.starts_with("/apis/metrics.k8s.io/") => return (503, "service unavailable\n".into()),
        _ => return (404, "404 page not found\n".into()),
    };
    (200, body.to_string())
}

#[test]
fn everything_lists_the_rest_and_names_the_group_that_is_down() {
    let ended = Canned::start(answer).run("get everything -o name --ignore-not-found");
    ended.assert_refused(&["metrics.k8s.io/v1beta1"]);
    assert_eq!(ended.stdout, "secret/key\n");
}

#[test]
fn top_tells_an_outage_from_having_no_metrics() {
    for line in ["top node", "top pod -A", "top pod web"] {
        let ended = Canned::start(answer).run(line);
        ended.assert_refused(&["Metrics API not available; check metrics-server"]);
        assert_eq!(ended.stdout, "");
    }
}

#[test]
fn explain_falls_back_on_the_older_layout() {
    let behind_a_gateway = |url: &str| if url.contains("/v3") { (403, "<h1>No</h1>".into()) } else { answer(url) };
    let page = "KIND:     Secret\nVERSION:  v1\n\nFIELD:    type <string>\n\nDESCRIPTION:\n     Its sort.\n";
    for server in [Canned::start(answer), Canned::start(behind_a_gateway)] {
        let ended = server.run("explain secret.type");
        assert_eq!((ended.code, ended.stdout.as_str()), (0, page), "{ended:?}");
    }
}

#[test]
fn explain_keeps_its_layout_while_a_new_document_is_missing() {
    let lagging = |url: &str| match url.split_once("/openapi/v3") {
        Some((_, "")) => (200, r#"{"paths": {}}"#.into()),
        Some(_) => (404, String::new()),
        None => answer(url),
    };
    let ended = Canned::start(lagging).run("explain secret.type");
    assert_eq!((ended.code, ended.stdout.as_str()), (1, ""), "{ended:?}");
}
