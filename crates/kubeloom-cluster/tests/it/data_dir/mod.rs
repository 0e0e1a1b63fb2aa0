//! A cluster that is kept in a folder, and started again.

#![cfg(unix)]

mod folder;

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Builder, Cluster, Error, SimulatedNode};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::harness::{EPOCH, Harness, named, names};
use crate::outcomes::{JOBS, PODS};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const SERVICES: &str = "/api/v1/namespaces/default/services";
const SLICES: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const PROBES: &str = "/apis/a.test/v1/namespaces/default/probes";
const SCALERS: &str = "/apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers";

async fn start(folder: &Path) -> Harness {
    start_as(Cluster::builder(), folder).await
}

async fn start_as(builder: Builder, folder: &Path) -> Harness {
    Harness::of(builder.data_dir(folder).start().await.unwrap())
}

async fn revision(cluster: &Harness) -> u64 {
    cluster.get(MAPS).await.ok()["metadata"]["resourceVersion"].text().parse().unwrap()
}

async fn define_probes(cluster: &Harness) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({
        "group": "a.test", "scope": "Namespaced", "names": {"plural": "probes", "kind": "Probe"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    cluster.post(DEFINITIONS, json!({"metadata": {"name": "probes.a.test"}, "spec": spec})).await.ok();
}

fn probe(metadata: Value, spec: Value) -> Value {
    json!({"apiVersion": "a.test/v1", "kind": "Probe", "metadata": metadata, "spec": spec})
}

#[tokio::test]
async fn objects_and_their_indexes_come_back_and_nothing_is_made_twice() {
    let folder = tempdir().unwrap();
    let cluster = start(folder.path()).await;
    cluster.deploy("web", 3).await;
    define_probes(&cluster).await;
    let uid = cluster.post(MAPS, named("owner")).await.ok()["metadata"]["uid"].take();
    let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}]);
    cluster.post(PROBES, probe(json!({"name": "a", "ownerReferences": owners}), json!({"ratio": 0.5}))).await.ok();
    let spec = json!({"clusterIP": "10.96.0.50", "selector": {"app": "web"}, "ports": [{"port": 80}]});
    cluster.post(SERVICES, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let scaler = json!({"metadata": {"name": "web"}, "spec": {"scaleTargetRef": target, "maxReplicas": 3}});
    cluster.post(SCALERS, scaler).await.ok();
    for (sets, own) in [("statefulsets", json!({"replicas": 2})), ("daemonsets", json!({}))] {
        let (mut spec, labels) = (own, json!({"app": sets}));
        let pod = json!({"containers": [{"name": "main", "image": "a"}]});
        spec.set("template", json!({"metadata": {"labels": labels}, "spec": pod}));
        spec.set("selector", json!({"matchLabels": labels}));
        let path = format!("/apis/apps/v1/namespaces/default/{sets}");
        cluster.post(&path, json!({"metadata": {"name": sets}, "spec": spec})).await.ok();
    }
    cluster.settle().await;
    let lists = async |cluster: &Harness| {
        let paths = [PODS, MAPS, SERVICES, PROBES, SCALERS, "/api/v1/nodes", "/apis/events.k8s.io/v1/events"];
        futures_util::future::join_all(paths.map(async |path| cluster.list(path).await)).await
    };
    let before = lists(&cluster).await;
    drop(cluster);

    let cluster = start_as(Cluster::builder().nodes(7), folder.path()).await;
    assert_eq!(lists(&cluster).await, before);
    assert_eq!(cluster.list(SLICES).await.len(), 2, "those of `kubernetes` and `web`");
    let rival = cluster.post(SERVICES, json!({"metadata": {"name": "rival"}, "spec": spec})).await;
    assert!(rival.refused(422).contains("already allocated"));
    cluster.delete(&format!("{MAPS}/owner")).await.ok();
    cluster.settle().await;
    assert!(cluster.list(PROBES).await.is_empty());
}

#[tokio::test]
async fn the_deepest_object_that_is_accepted_comes_back() {
    let folder = tempdir().unwrap();
    let cluster = start(folder.path()).await;
    define_probes(&cluster).await;
    for depth in [90, 118, 125, 126] {
        let spec = (0..depth).fold(json!(1), |inner, _| json!({"a": inner}));
        cluster.post(PROBES, probe(json!({"name": format!("p{depth}")}), spec)).await;
    }
    let before = cluster.get(PROBES).await.ok();
    assert!(before.to_string().contains("p90"));
    drop(cluster);
    assert_eq!(start(folder.path()).await.get(PROBES).await.ok(), before);
}

#[tokio::test]
async fn revisions_go_on_and_what_came_before_the_restart_has_expired() {
    let folder = tempdir().unwrap();
    let cluster = start(folder.path()).await;
    cluster.post(MAPS, named("gone")).await.ok();
    cluster.delete(&format!("{MAPS}/gone")).await.ok();
    let last = revision(&cluster).await;
    drop(cluster);

    let cluster = start(folder.path()).await;
    assert_eq!(revision(&cluster).await, last);
    for path in [MAPS, PODS] {
        let mut watch = cluster.watch(&format!("{path}?watch=true&resourceVersion={}", last - 1)).await;
        assert_eq!(watch.next().await.unwrap()["object"]["code"], 410);
        cluster.get(&format!("{path}?resourceVersionMatch=Exact&resourceVersion={}", last - 1)).await.refused(410);
    }
    let mut watch = cluster.watch(&format!("{MAPS}?watch=true&resourceVersion={last}")).await;
    cluster.post(MAPS, named("next")).await.ok();
    assert_eq!(watch.summary().await, "ADDED next");
}

#[tokio::test]
async fn the_kubeconfig_and_tokens_stay_good() {
    let folder = tempdir().unwrap();
    let cluster = start(folder.path()).await;
    let endpoint = cluster.cluster.listen(0).await.unwrap();
    let (kubeconfig, address) = (endpoint.kubeconfig(), endpoint.address());
    assert_ne!(cluster.cluster.listen(0).await.unwrap().address(), address);
    let token = cluster.post("/api/v1/namespaces/default/serviceaccounts/default/token", json!({"spec": {}})).await;
    let bearer = format!("Bearer {}", token.ok()["status"]["token"].text());
    drop((cluster, endpoint));

    let cluster = start(folder.path()).await;
    cluster.send("GET", "/api", &[("authorization", &bearer)], "").await.ok();
    let squatter = loop {
        // The old listener closes when its task next runs.
        tokio::task::yield_now().await;
        if let Ok(listener) = std::net::TcpListener::bind(address) {
            break listener;
        }
    };
    assert!(matches!(cluster.cluster.listen(0).await, Err(Error::KeptPort { .. })));
    drop(squatter);
    let endpoint = loop {
        match cluster.cluster.listen(0).await {
            // A child that another test is spawning shares the squatter's socket for a moment.
            Err(Error::KeptPort { .. }) => tokio::task::yield_now().await,
            outcome => break outcome.unwrap(),
        }
    };
    assert_eq!(endpoint.kubeconfig(), kubeconfig);
}

#[tokio::test]
async fn an_added_node_carries_on_and_gives_no_address_twice() {
    let folder = tempdir().unwrap();
    let cluster = start_as(Cluster::builder().nodes(0), folder.path()).await;
    cluster.cluster.add_node(SimulatedNode::named("added")).await.unwrap();
    cluster.deploy("old", 3).await;
    drop(cluster);

    let cluster = start(folder.path()).await;
    cluster.deploy("new", 3).await;
    let pods = cluster.list(&format!("{PODS}?fieldSelector=status.phase=Running,spec.nodeName=added")).await;
    assert_eq!(pods.iter().map(|pod| pod["status"]["podIP"].text()).collect::<HashSet<_>>().len(), 6);
}

#[tokio::test]
async fn a_node_is_on_disk_when_it_has_been_added() {
    let (folder, crashed) = (tempdir().unwrap(), tempdir().unwrap());
    let cluster = start_as(Cluster::builder().nodes(0), folder.path()).await;
    cluster.cluster.add_node(SimulatedNode::named("added")).await.unwrap();
    // A copy of the open files is what a crash would leave.
    for file in ["cluster.redb", "format"] {
        std::fs::copy(folder.path().join(file), crashed.path().join(file)).unwrap();
    }
    assert_eq!(names(&start(crashed.path()).await.list("/api/v1/nodes").await), ["added"]);
}

#[tokio::test]
async fn the_failures_of_an_index_outlive_restarts_and_their_pods() {
    for deletes_pods in [false, true] {
        let folder = tempdir().unwrap();
        let restart = async || start_as(Cluster::builder().manual_clock(), folder.path()).await;
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "a"}]});
        let template = json!({"metadata": {"annotations": {"kubeloom.dev/outcome": "exit=1"}}, "spec": pod});
        let spec =
            json!({"completionMode": "Indexed", "completions": 1, "backoffLimitPerIndex": 2, "template": template});
        let mut cluster = restart().await;
        cluster.post(JOBS, json!({"metadata": {"name": "job"}, "spec": spec})).await.ok();
        for (delay, failed) in [(10, 1), (20, 3)] {
            cluster.settle().await;
            if deletes_pods {
                cluster.delete(PODS).await.ok();
            }
            drop(cluster);
            cluster = restart().await;
            cluster.advance(delay).await;
            assert_eq!(cluster.list(JOBS).await[0]["status"]["failed"], failed, "{deletes_pods}");
        }
        assert_eq!(cluster.list(JOBS).await[0]["status"]["failedIndexes"], "0", "{deletes_pods}");
    }
}

#[tokio::test]
async fn the_clock_does_not_go_back() {
    let folder = tempdir().unwrap();
    let cluster = start_as(Cluster::builder().manual_clock(), folder.path()).await;
    cluster.advance(86_400).await;
    cluster.post(MAPS, named("tomorrow")).await.ok();
    let tomorrow = cluster.cluster.now();
    drop(cluster);

    assert_eq!(start_as(Cluster::builder().manual_clock(), folder.path()).await.cluster.now(), tomorrow);
    assert!(start(folder.path()).await.cluster.now() >= tomorrow);
}

#[tokio::test]
async fn events_keep_their_order_and_no_name_comes_twice_on_a_stopped_clock() {
    let (folder, events) = (tempdir().unwrap(), "/api/v1/namespaces/default/events");
    let mut seen = HashSet::new();
    for _ in 0..2 {
        let cluster =
            start_as(Cluster::builder().manual_clock_at(EPOCH.parse::<Timestamp>().unwrap()), folder.path()).await;
        let spec = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "a"}]});
        cluster.post(PODS, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
        cluster.settle().await;
        cluster.delete(PODS).await.ok();
        let told = cluster.list(events).await;
        assert_eq!(Vec::from_iter(told.iter().map(|it| &it["reason"])), ["Scheduled", "Pulled", "Created", "Started"]);
        assert!(names(&told).into_iter().all(|name| seen.insert(name.to_owned())), "{seen:?}");
        cluster.delete(events).await.ok();
    }
}

#[tokio::test]
async fn a_command_that_was_running_has_failed() {
    let folder = tempdir().unwrap();
    let cluster = start_as(Cluster::builder().run_commands(), folder.path()).await;
    let containers = json!([{"name": "main", "image": "local", "command": ["sleep", "600"]}]);
    let spec = json!({"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": containers}}});
    cluster.post(JOBS, json!({"metadata": {"name": "job"}, "spec": spec})).await.ok();
    cluster.settle().await;
    drop(cluster);

    let cluster = start_as(Cluster::builder().run_commands(), folder.path()).await;
    let pods = cluster.list(PODS).await;
    assert_eq!(pods[0]["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"], 137);
    assert_eq!(cluster.list(JOBS).await[0]["status"]["failed"], 1);
}

#[tokio::test]
async fn endpoints_whose_service_went_just_before_the_end_are_cleared_away() {
    let (folder, endpoints) = (tempdir().unwrap(), "/api/v1/namespaces/default/endpoints");
    let cluster = start(folder.path()).await;
    let labels = json!({"endpoints.kubernetes.io/managed-by": "endpoint-controller"});
    cluster.post(endpoints, json!({"metadata": {"name": "left", "labels": labels}})).await.ok();
    cluster.post(endpoints, named("own")).await.ok();
    drop(cluster);
    assert_eq!(names(&start(folder.path()).await.list(endpoints).await), ["kubernetes", "own"]);
}
