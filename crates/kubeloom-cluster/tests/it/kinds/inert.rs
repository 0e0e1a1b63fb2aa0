//! The warnings for what is stored but not acted on.

use kubeloom_api::patch;
use serde_json::json;

use crate::harness::Harness;

#[tokio::test]
async fn only_a_write_that_asks_for_what_is_missing_is_warned() {
    let api = Harness::start().await;
    let services = "/apis/apiregistration.k8s.io/v1/apiservices";
    let group = |name, version, service| {
        let mut spec = json!({"group": "a.test", "version": version, "groupPriorityMinimum": 1, "versionPriority": 1});
        spec["service"] = service;
        json!({"metadata": {"name": name}, "spec": spec})
    };
    let remote = json!({"namespace": "default", "name": "web"});
    let inert = "kubeloom stores this APIService, but does not forward requests to aggregated APIs";
    assert_eq!(api.post(services, group("v1.a.test", "v1", remote.clone())).await.warnings(), [inert]);
    let local = api.post(services, group("v2.a.test", "v2", json!(null))).await;
    assert_eq!((local.code, local.warnings().len()), (201, 0));
    let refused = api.post(services, group("misnamed", "v3", remote)).await;
    assert_eq!((refused.code, refused.warnings().len()), (422, 0));
    let label = json!({"metadata": {"labels": {"a": "b"}}});
    assert_eq!(api.patch(&format!("{services}/v1.a.test"), label.clone()).await.warnings(), [inert]);

    let ingresses = "/apis/networking.k8s.io/v1/namespaces/default/ingresses";
    let spec = json!({"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}});
    assert_eq!(api.post(ingresses, json!({"metadata": {"name": "web"}, "spec": spec})).await.warnings().len(), 1);
    assert!(api.patch(&format!("{ingresses}/web/status"), label).await.warnings().is_empty());
}

#[tokio::test]
async fn a_hard_constraint_that_the_scheduler_ignores_is_warned_in_pods_and_templates() {
    let api = Harness::start().await;
    let term = json!({"topologyKey": "zone", "labelSelector": {}});
    let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
    let claims = json!([{"name": "a", "resourceClaimName": "a"}]);
    for (extra, ignored) in [
        (json!({"resourceClaims": claims}), Some("resource claims")),
        (json!({"resourceClaims": claims, "schedulerName": "mine"}), None),
        (json!({"affinity": {"podAffinity": required, "podAntiAffinity": required}, "hostNetwork": true}), None),
    ] {
        let container = json!({"name": "a", "image": "a", "ports": [{"containerPort": 80}]});
        let mut spec = json!({"restartPolicy": "Never", "containers": [container]});
        patch::merge(&mut spec, &extra);
        for (path, field, spec) in [
            ("/api/v1/namespaces/default/pods", "spec", spec.clone()),
            ("/apis/batch/v1/namespaces/default/jobs", "spec.template.spec", json!({"template": {"spec": spec}})),
        ] {
            let answer =
                api.post(&format!("{path}?dryRun=All"), json!({"metadata": {"name": "a"}, "spec": spec})).await;
            let expected = ignored.map(|what| format!("{field}: kubeloom's scheduler ignores {what}"));
            assert_eq!(answer.warnings(), expected.as_slice(), "{extra}");
            answer.ok();
        }
    }
}

#[tokio::test]
async fn an_expression_that_never_runs_is_still_checked() {
    let api = Harness::start().await;
    let classes = "/apis/resource.k8s.io/v1/deviceclasses?dryRun=All";
    let class = |source| json!({"metadata": {"name": "a"}, "spec": {"selectors": [{"cel": {"expression": source}}]}});
    for source in ["device.driver == 'a'", "cel.bind(a, 1, a == 1)"] {
        api.post(classes, class(source)).await.ok();
    }
    for (source, why) in [
        ("1", "must evaluate to bool or the unknown type, not int"),
        ("web", "undeclared reference to 'web'"),
        ("device.driver ==", "compilation failed"),
        ("", "compilation failed"),
    ] {
        let refusal = api.post(classes, class(source)).await.refused(422);
        assert!(refusal.contains(why), "{refusal}");
    }
}
