//! Starting a cluster, and what dropping it or shutting it down ends.

use std::collections::HashSet;

use kubeloom_cluster::{Cluster, Error, SimulatedNode};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tower_service::Service;

use crate::harness::{EPOCH, Harness, names};

#[tokio::test]
async fn a_new_cluster_is_furnished() {
    let api = Harness::with_nodes(2).await;
    assert_eq!(
        names(&api.list("/api/v1/namespaces").await),
        ["default", "kube-node-lease", "kube-public", "kube-system"]
    );
    assert_eq!(names(&api.list("/api/v1/nodes").await), ["node-1", "node-2"]);
    assert_eq!(api.get("/api/v1/namespaces/default/services/kubernetes").await.ok()["spec"]["clusterIP"], "10.96.0.1");
    api.get("/api/v1/namespaces/default/serviceaccounts/default").await.ok();
    assert_eq!(api.get("/readyz").await.ok(), "ok");
}

#[tokio::test]
async fn dropping_a_cluster_ends_its_watches_services_and_connections() {
    let api = Harness::start().await;
    let mut service = api.cluster.service();
    let mut watch = api.watch("/api/v1/secrets?watch=true").await;
    let endpoint = api.cluster.listen(0).await.unwrap();
    let mut connection = TcpStream::connect(endpoint.address()).await.unwrap();
    drop(api);
    assert_eq!(watch.next().await, None);
    assert!(matches!(service.call(http::Request::new(String::new())).await, Err(Error::Stopped)));
    assert_eq!(connection.read(&mut [0]).await.unwrap_or(0), 0);
}

#[tokio::test]
async fn a_taken_port_and_too_many_nodes_are_refused() {
    let cluster = Cluster::start().await.unwrap();
    let port = cluster.listen(0).await.unwrap().address().port();
    assert!(matches!(cluster.listen(port).await, Err(Error::Listen { .. })));
    assert!(matches!(Cluster::builder().nodes(5001).start().await, Err(Error::TooManyNodes(5001))));
}

#[tokio::test]
async fn after_a_shutdown_the_port_and_the_folder_are_free() {
    let folder = tempfile::tempdir().unwrap();
    let start = async || Harness::of(Cluster::builder().data_dir(folder.path().join("data")).start().await.unwrap());
    let api = start().await;
    api.deploy("web", 2).await;
    let address = api.cluster.listen(0).await.unwrap().address();
    let _open = TcpStream::connect(address).await.unwrap();
    api.cluster.shutdown().await;

    let api = start().await;
    assert_eq!(api.cluster.listen(0).await.unwrap().address(), address);
    assert_eq!(api.list("/api/v1/pods").await.len(), 2);
}

#[tokio::test]
async fn a_seed_repeats_a_run() {
    let run = async |seed| {
        let clock = EPOCH.parse::<jiff::Timestamp>().unwrap();
        let api = Harness::of(Cluster::builder().seed(seed).manual_clock_at(clock).start().await.unwrap());
        let service =
            json!({"metadata": {"name": "web"}, "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}});
        api.post("/api/v1/namespaces/default/services", service).await.ok();
        api.settle().await;
        api.deploy("web", 12).await;
        let deployment = "/apis/apps/v1/namespaces/default/deployments/web";
        api.patch(deployment, json!({"spec": {"template": {"metadata": {"annotations": {"round": "2"}}}}})).await.ok();
        api.settle().await;
        api.cluster.remove_node("node-2").await.unwrap();
        let mut objects = Vec::new();
        for path in ["api/v1/pods", "api/v1/services", "api/v1/events", "apis/discovery.k8s.io/v1/endpointslices"] {
            objects.extend(api.list(&format!("/{path}")).await);
        }
        objects
    };
    let first = run(1).await;
    assert!(first == run(1).await);
    assert!(first != run(2).await);
}

#[tokio::test]
async fn a_seeded_cluster_repeats_no_uid_after_a_restart() {
    let (folder, mut uids) = (tempfile::tempdir().unwrap(), HashSet::new());
    for round in 0..3 {
        let api = Harness::of(Cluster::builder().seed(1).data_dir(folder.path().join("data")).start().await.unwrap());
        let namespace = json!({"metadata": {"name": format!("round-{round}")}});
        assert!(uids.insert(api.post("/api/v1/namespaces", namespace).await.ok()["metadata"]["uid"].to_string()));
        api.cluster.shutdown().await;
    }
}

#[tokio::test]
async fn a_cluster_can_be_run_from_a_spawned_task() {
    let life = tokio::spawn(async {
        let cluster = Cluster::start().await?;
        cluster.listen(0).await?;
        cluster.add_node(SimulatedNode::named("extra")).await?;
        cluster.set_node_ready("extra", false).await?;
        cluster.remove_node("extra").await?;
        cluster.clear_pod_rules().await;
        cluster.shutdown().await;
        Ok::<_, Error>(())
    });
    life.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_seeded_run_repeats_where_one_change_brings_work_for_many() {
    const APPS: &str = "/apis/apps/v1/namespaces/default";
    let workload = |name: &str| {
        let pod =
            json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": "v1"}]}});
        json!({"metadata": {"name": name}, "spec": {"selector": {"matchLabels": {"app": name}}, "template": pod}})
    };
    let play = async || {
        let api = Harness::of(Cluster::builder().nodes(1).seed(1).manual_clock().start().await.unwrap());
        for name in ["a", "b", "c", "d"] {
            api.post(&format!("{APPS}/daemonsets"), workload(name)).await.ok();
            api.settle().await;
        }
        api.cluster.add_node(SimulatedNode::named("late")).await.unwrap();
        let pods = api.list("/api/v1/namespaces/default/pods").await;

        // Pods of two revisions go at once.
        let mut set = workload("db");
        set["spec"]["podManagementPolicy"] = "Parallel".into();
        set["spec"]["updateStrategy"] = json!({"type": "OnDelete"});
        api.post(&format!("{APPS}/statefulsets"), set).await.ok();
        let template = json!({"spec": {"containers": [{"name": "main", "image": "v2"}]}});
        for spec in [json!({"replicas": 2, "template": template}), json!({"replicas": 0})] {
            api.settle().await;
            api.patch(&format!("{APPS}/statefulsets/db"), json!({"spec": spec})).await.ok();
        }
        api.settle().await;
        let events = api.list("/api/v1/namespaces/default/events?fieldSelector=reason%3DSuccessfulDelete").await;
        assert_eq!((pods.len(), events.len()), (8, 2));
        let names = pods.iter().map(|pod| pod["metadata"]["name"].clone());
        Vec::from_iter(names.chain(events.iter().map(|event| event["message"].clone())))
    };
    let first = play().await;
    for _ in 0..6 {
        assert_eq!(play().await, first);
    }
}
