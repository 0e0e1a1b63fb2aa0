//! What lies past each limit is refused, and the cluster carries on.

use std::time::Duration;

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Cluster;
use serde_json::{Value, json};

use crate::custom::{PROBES, cluster_with, probe, version};
use crate::harness::{Harness, JSON_PATCH, MERGE, STRATEGIC};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";
const HUGE: i64 = 2_000_000_000;

fn template(restart: &str) -> Value {
    let spec = json!({"restartPolicy": restart, "containers": [{"name": "main", "image": "web"}]});
    json!({"metadata": {"labels": {"app": "web"}}, "spec": spec})
}

#[tokio::test]
async fn no_workload_grows_past_the_pod_limit() {
    let set = json!({"replicas": HUGE, "selector": {"matchLabels": {"app": "web"}}, "template": template("Always")});
    let job = json!({"parallelism": HUGE, "completions": HUGE, "template": template("Never")});
    let claims = json!([{
        "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }]);
    let cases = [
        ("apis/apps/v1", "deployments", &set, json!({})),
        ("apis/apps/v1", "replicasets", &set, json!({})),
        ("apis/apps/v1", "statefulsets", &set, json!({})),
        (
            "apis/apps/v1",
            "statefulsets",
            &set,
            json!({"podManagementPolicy": "Parallel", "volumeClaimTemplates": claims}),
        ),
        ("api/v1", "replicationcontrollers", &set, json!({"selector": {"matchLabels": null, "app": "web"}})),
        ("apis/batch/v1", "jobs", &job, json!({})),
        ("apis/batch/v1", "jobs", &job, json!({"parallelism": 2})),
        ("apis/batch/v1", "jobs", &job, json!({"parallelism": 100_000, "completionMode": "Indexed"})),
    ];
    for (version, plural, spec, changes) in cases {
        let cluster = Harness::of(Cluster::builder().manual_clock().max_pods(5).start().await.unwrap());
        let (path, mut spec) = (format!("/{version}/namespaces/default/{plural}"), spec.clone());
        kubeloom_api::patch::merge(&mut spec, &changes);
        cluster.post(&path, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
        cluster.advance(5).await;
        assert_eq!(cluster.list(PODS).await.len(), 5, "{plural} {changes}");
        let events = cluster.list("/api/v1/events?fieldSelector=reason=FailedCreate").await;
        assert!(events[0]["message"].text().contains("its limit of 5 pods"), "{plural} {changes}");

        if plural != "jobs" {
            let rollout = json!({"spec": {"template": {"metadata": {"labels": {"release": "next"}}}}});
            cluster.patch(&format!("{path}/web"), rollout).await.ok();
            cluster.advance(5).await;
            assert!(cluster.list(PODS).await.len() <= 5, "{plural} {changes}");
        }
    }
}

#[tokio::test]
async fn large_templates_fill_the_cluster_sooner() {
    let bulk = json!({"annotations": {"bulk": "x".repeat(250_000)}});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let mut claim = json!({"metadata": bulk, "spec": claim});
    claim["metadata"].set("name", "data");
    for large in [json!({"template": {"metadata": bulk}}), json!({"volumeClaimTemplates": [claim]})] {
        let cluster = Harness::of(Cluster::builder().nodes(0).manual_clock().max_pods(100).start().await.unwrap());
        let mut spec = json!({
            "replicas": HUGE, "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": {"app": "web"}}, "template": template("Always"),
        });
        kubeloom_api::patch::merge(&mut spec, &large);
        let sets = "/apis/apps/v1/namespaces/default/statefulsets";
        cluster.post(sets, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
        cluster.settle().await;
        let made = cluster.list(sets).await[0]["status"]["replicas"].int();
        assert!((65..75).contains(&made), "{made} pods in 17 MiB");
        let pod = json!({"metadata": {"name": "small"}, "spec": template("Always")["spec"]});
        let refusal = cluster.post(PODS, pod.clone()).await.refused(403);
        assert!(refusal.contains("its limit of 16 MiB for pods, claims and volumes"), "{refusal}");

        cluster.patch(&format!("{sets}/web"), json!({"spec": {"replicas": 60}})).await.ok();
        cluster.delete("/api/v1/namespaces/default/persistentvolumeclaims/data-web-61").await;
        cluster.delete("/api/v1/namespaces/default/persistentvolumeclaims/data-web-62").await;
        cluster.settle().await;
        cluster.post(PODS, pod).await.ok();
    }
}

#[tokio::test]
async fn a_full_cluster_takes_a_pod_again_once_one_is_gone() {
    let cluster = Harness::of(Cluster::builder().nodes(0).max_pods(1).start().await.unwrap());
    let pod = |name| json!({"metadata": {"name": name}, "spec": template("Always")["spec"]});
    cluster.post(PODS, pod("a")).await.ok();
    assert_eq!(
        cluster.post(PODS, pod("b")).await.refused(403),
        r#"pods "b" is forbidden: the cluster has reached its limit of 1 pods; delete some first"#
    );
    cluster.patch(&format!("{PODS}/a"), json!({"metadata": {"labels": {"still": "writable"}}})).await.ok();
    cluster.delete(&format!("{PODS}/a")).await.ok();
    cluster.post(PODS, pod("b")).await.ok();
}

#[tokio::test]
async fn patches_cannot_grow_an_object_without_end() {
    let cluster = cluster_with(version(json!({"type": "object", "additionalProperties": {"type": "string"}}))).await;
    let (path, filler) = (format!("{PROBES}/a"), "x".repeat(1_600_000));
    cluster.post(PROBES, probe(json!({"a": filler}))).await.ok();
    let refusal = cluster.patch(&path, json!({"spec": {"b": filler}})).await.refused(500);
    assert!(refusal.starts_with("etcdserver: request is too large"), "{refusal}");
    cluster.patch(&path, json!({"spec": {"a": null, "b": "small"}})).await.ok();
}

#[tokio::test]
async fn an_oversized_request_is_refused() {
    let cluster = Harness::start().await;
    let (map, yaml) = (format!("{MAPS}/a"), "application/yaml");
    cluster.post(MAPS, json!({"metadata": {"name": "a"}, "data": {"a": "x".repeat(100_000)}})).await.ok();
    let deep = format!("{}1{}", r#"{"a": "#.repeat(200), "}".repeat(200));
    let aliases = (0..40).map(|level| format!("a{0}: &a{0} [*a{level}, *a{level}]\n", level + 1)).collect::<String>();
    let operations = |operation: Value, count| Value::from(vec![operation; count]).to_string();
    let cases = [
        ("POST", "application/json", " ".repeat((3 << 20) + 1), 413, "limit is 3145728"),
        ("POST", "application/json", deep.clone(), 400, "limit"),
        ("POST", yaml, deep.clone(), 400, "limit"),
        ("POST", yaml, format!("a0: &a0 {}\n{aliases}", "x".repeat(1000)), 400, "8 MiB"),
        ("PATCH", MERGE, deep.clone(), 400, "limit"),
        ("PATCH", STRATEGIC, deep, 400, "limit"),
        ("PATCH", JSON_PATCH, operations(json!({"op": "remove", "path": "/a"}), 10_001), 413, "10000"),
        ("PATCH", JSON_PATCH, operations(json!({"op": "copy", "from": "/data/a", "path": "/data/b"}), 40), 422, ""),
    ];
    for (method, content_type, body, code, words) in cases {
        let path = if method == "POST" { MAPS } else { &map };
        let refusal = cluster.send(method, path, &[("content-type", content_type)], body).await.refused(code);
        assert!(refusal.contains(words), "{content_type}: {refusal}");
    }
}

#[tokio::test]
async fn a_rule_cannot_build_without_end() {
    let greedy = ["self.replace('x', self).size() > 0", "'%.2000000000f'.format([1.0]) != ''"];
    let modest = "(self + 'a,b').replace('x', '').split(',')[1] == 'b' && '%s'.format([[1] + [2]]) == '[1, 2]'";
    let field =
        |rule: &str| json!({"type": "string", "maxLength": 100_000, "x-kubernetes-validations": [{"rule": rule}]});
    let mut fields = json!({"modest": field(modest)});
    greedy.iter().enumerate().for_each(|(index, rule)| fields[format!("f{index}")] = field(rule));
    let cluster = cluster_with(version(json!({"type": "object", "properties": fields}))).await;
    let text = "x".repeat(100_000);
    for (index, rule) in greedy.iter().enumerate() {
        let refusal = cluster.post(PROBES, probe(json!({format!("f{index}"): text}))).await.refused(422);
        assert!(refusal.contains("actual cost limit exceeded"), "{rule}: {refusal}");
    }
    cluster.post(PROBES, probe(json!({"modest": text}))).await.ok();
}

#[tokio::test]
async fn settling_does_not_wait_for_an_advance_by_centuries() {
    let cluster = Harness::with_manual_clock().await;
    let spec = json!({"schedule": "* * * * *", "jobTemplate": {"spec": {"template": template("Never")}}});
    let cron_job = json!({"metadata": {"name": "often"}, "spec": spec});
    cluster.post("/apis/batch/v1/namespaces/default/cronjobs", cron_job).await.ok();
    let runs = async {
        while cluster.list(PODS).await.is_empty() {
            cluster.settle().await;
        }
    };
    tokio::select! {
        biased;
        () = cluster.cluster.advance(Duration::from_secs(10_000_000_000)) => panic!("settling waited"),
        () = runs => {}
    }
}
