//! A cluster with some of its controllers, or none. What is expected of one with none is what kube-apiserver 1.34.3 does
//! alone.

use futures_util::future::join_all;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{ApiServerOptions, Cluster, Controller};
use serde_json::{Value, json};

use crate::harness::{Harness, named, names};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";
const QUOTAS: &str = "/api/v1/namespaces/default/resourcequotas";
const NAMESPACES: &str = "/api/v1/namespaces";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

async fn with(controllers: &[Controller], nodes: usize) -> Harness {
    let builder = Cluster::builder().controllers(controllers.iter().copied()).nodes(nodes);
    Harness::of(builder.manual_clock().start().await.unwrap())
}

fn owned_by(owner: &Value) -> Value {
    let metadata = &owner["metadata"];
    let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"]});
    json!({"metadata": {"name": "dependent", "ownerReferences": [reference]}})
}

#[tokio::test]
async fn each_controller_does_its_own_work_and_no_other() {
    use Controller::*;
    for (chosen, expected) in [
        (&[][..], [true, true, false, false]),
        (&[GarbageCollector], [false, true, false, false]),
        (&[Namespace], [true, false, false, false]),
        (&[Deployment], [true, true, true, false]),
        (&[ServiceAccount], [true, true, false, true]),
    ] {
        let api = with(chosen, 0).await;
        api.post(MAPS, owned_by(&api.post(MAPS, named("owner")).await.ok())).await.ok();
        api.delete(&format!("{MAPS}/owner")).await.ok();
        api.post(NAMESPACES, named("doomed")).await.ok();
        api.delete(&format!("{NAMESPACES}/doomed")).await.ok();
        api.deploy("web", 1).await;
        let found = [
            api.get(&format!("{MAPS}/dependent")).await.code == 200,
            api.get(&format!("{NAMESPACES}/doomed")).await.code == 200,
            !api.list("/apis/apps/v1/replicasets").await.is_empty(),
            !api.list("/api/v1/serviceaccounts").await.is_empty(),
        ];
        assert_eq!(found, expected, "{chosen:?}");
        assert!(api.list(PODS).await.is_empty());
    }
}

#[tokio::test]
async fn simulated_nodes_run_pods_with_no_node_controller() {
    let api = with(&[Controller::Deployment, Controller::ReplicaSet], 1).await;
    api.deploy("web", 2).await;
    assert_eq!(api.list("/apis/apps/v1/deployments").await[0]["status"]["availableReplicas"], 2);

    let source = json!({"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.pem", "path": "ca"}]}});
    let container = json!({"name": "c", "image": "x", "volumeMounts": [{"name": "v", "mountPath": "/v"}]});
    let spec = json!({"containers": [container], "volumes": [{"name": "v", "projected": {"sources": [source]}}]});
    api.post(PODS, json!({"metadata": {"name": "misspelt"}, "spec": spec})).await.ok();
    api.settle().await;
    assert_eq!(api.get(&format!("{PODS}/misspelt")).await.ok()["status"]["phase"], "Pending");
}

#[tokio::test]
async fn the_api_server_does_nothing_in_a_controllers_place() {
    let api = with(&[], 0).await;
    let node = json!({"metadata": {"name": "n"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    let taint = json!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"});
    assert_eq!(api.post("/api/v1/nodes", node).await.ok()["spec"]["taints"], json!([taint]));

    let roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
    assert_eq!(api.get(&format!("{roles}/admin")).await.ok()["rules"], Value::Null);
    assert!(!api.get(&format!("{roles}/system:aggregate-to-admin")).await.ok()["rules"].is_blank());
}

#[tokio::test]
async fn a_pod_needs_its_default_account_only_if_the_plugin_is_named() {
    let pod = json!({"metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": "x"}]}});
    with(&[], 0).await.post(PODS, pod.clone()).await.ok();
    let mut options = ApiServerOptions::default();
    options.enable_admission_plugins.push("ServiceAccount".into());
    let strict = Harness::of(Cluster::builder().controllers([]).api_server(options).start().await.unwrap());
    assert!(strict.post(PODS, pod).await.refused(403).ends_with(r#"serviceaccount "default" not found"#));
}

#[tokio::test]
async fn endpoints_go_with_their_service() {
    let api = with(&[], 0).await;
    let [services, endpoints] = ["services", "endpoints"].map(|plural| format!("{NAMESPACES}/default/{plural}"));
    for (name, finalizers) in [("plain", json!([])), ("held", json!(["a.test/hold"]))] {
        let metadata = json!({"name": name, "finalizers": finalizers});
        api.post(&services, json!({"metadata": metadata, "spec": {"ports": [{"port": 1}]}})).await.ok();
        api.post(&endpoints, named(name)).await.ok();
    }
    api.delete(&format!("{services}/plain?dryRun=All")).await.ok();
    api.delete(&format!("{services}/held")).await.ok();
    assert_eq!(names(&api.list(&endpoints).await), ["held", "kubernetes", "plain"]);
    api.delete(&format!("{services}/plain")).await.ok();
    api.patch(&format!("{services}/held"), json!({"metadata": {"finalizers": null}})).await.ok();
    assert_eq!(names(&api.list(&endpoints).await), ["kubernetes"]);
}

#[tokio::test]
async fn what_outlasts_its_namespace_can_only_be_deleted() {
    let (api, left) = (with(&[], 0).await, format!("{NAMESPACES}/z/configmaps"));
    api.post(NAMESPACES, named("z")).await.ok();
    api.post(&left, named("a")).await.ok();
    let mut namespace = api.delete(&format!("{NAMESPACES}/z")).await.ok();
    namespace.unset("spec");
    api.put(&format!("{NAMESPACES}/z/finalize"), namespace).await.ok();
    let refusal = api.patch(&format!("{left}/a"), json!({"data": {"a": "b"}})).await.refused(404);
    assert_eq!(refusal, r#"namespaces "z" not found"#);
    api.delete(&format!("{left}/a")).await.ok();
}

#[tokio::test]
async fn a_pvc_stays_protected_until_its_namespace_is_emptied() {
    let (api, claims) = (with(&[Controller::Namespace], 0).await, format!("{NAMESPACES}/z/persistentvolumeclaims"));
    api.post(NAMESPACES, named("z")).await.ok();
    for name in ["deleted", "kept"] {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        api.post(&claims, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
    }
    api.delete(&format!("{claims}/deleted")).await.ok();
    api.settle().await;
    assert_eq!(names(&api.list(&claims).await), ["deleted", "kept"]);
    api.delete(&format!("{NAMESPACES}/z")).await.ok();
    api.settle().await;
    api.get(&format!("{NAMESPACES}/z")).await.refused(404);
}

#[tokio::test]
async fn a_deleted_crd_takes_its_objects_and_leaves_their_dependents() {
    let api = with(&[], 0).await;
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let spec = json!({"group": "a.test", "scope": "Cluster", "names": {"plural": "probes", "kind": "Probe"}, "versions": [version]});
    api.post(CRDS, json!({"metadata": {"name": "probes.a.test"}, "spec": spec})).await.ok();
    api.settle().await;
    let probe = json!({"apiVersion": "a.test/v1", "kind": "Probe", "metadata": {"name": "owner"}});
    api.post(MAPS, owned_by(&api.post("/apis/a.test/v1/probes", probe).await.ok())).await.ok();
    // Upstream takes no notice of the policy for a CRD.
    api.delete(&format!("{CRDS}/probes.a.test?propagationPolicy=Foreground")).await.ok();
    api.settle().await;
    assert!(api.list(CRDS).await.is_empty());
    assert_eq!(names(&api.list(MAPS).await), ["dependent"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_quota_binds_only_as_its_status_says() {
    let (api, status) = (with(&[], 0).await, format!("{QUOTAS}/q/status"));
    api.post(QUOTAS, json!({"metadata": {"name": "q"}, "spec": {"hard": {"configmaps": "0"}}})).await.ok();
    api.post(MAPS, named("free")).await.ok();

    api.patch(&status, json!({"status": {"hard": {"configmaps": "3"}}})).await.ok();
    assert!(
        api.post(MAPS, named("a")).await.refused(403).ends_with("status unknown for quota: q, resources: configmaps")
    );

    api.patch(&status, json!({"status": {"used": {"configmaps": "0"}}})).await.ok();
    api.post(&format!("{MAPS}?dryRun=All"), named("a")).await.ok();
    let racers = (0..20).map(|index| {
        let api = (*api).clone();
        tokio::spawn(async move { api.post(MAPS, named(&format!("m{index}"))).await.code })
    });
    assert_eq!(join_all(racers).await.into_iter().filter(|code| matches!(code, Ok(201))).count(), 3);

    api.delete(MAPS).await.ok();
    let exceeded = "exceeded quota: q, requested: configmaps=1, used: configmaps=3, limited: configmaps=3";
    assert!(api.post(MAPS, named("a")).await.refused(403).ends_with(exceeded));
}
