//! Pods whose volumes decide where they go.

use super::*;

const CLAIMS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";
pub const VOLUMES: &str = "/api/v1/persistentvolumes";

pub async fn add_delayed_class(cluster: &Harness, name: &str, provisioner: &str, more: Value) {
    let class =
        json!({"metadata": {"name": name}, "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"});
    cluster.post("/apis/storage.k8s.io/v1/storageclasses", with(class, more)).await.ok();
}

/// One that only `node` can use.
pub fn local_volume(class: &str, node: &str) -> Value {
    let term = json!({"matchExpressions": [{"key": HOST, "operator": "In", "values": [node]}]});
    let spec = json!({
        "storageClassName": class, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "local": {"path": "/disk"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    });
    json!({"metadata": {"name": node}, "spec": spec})
}

pub async fn add_volume(cluster: &Harness, class: &str, node: &str) {
    cluster.post(VOLUMES, local_volume(class, node)).await.ok();
}

fn claim_spec(class: Option<&str>) -> Value {
    json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
}

/// Gives the part of a pod's spec that uses it.
async fn add_claim(cluster: &Harness, name: &str, spec: Value) -> Value {
    cluster.post(CLAIMS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]})
}

pub fn ephemeral(class: Option<&str>) -> Value {
    json!({"volumes": [{"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec(class)}}}]})
}

#[tokio::test]
async fn a_pod_goes_where_its_volume_is() {
    let cluster = in_zones(&["north", "south", "west"]).await;
    add_volume(&cluster, "", "node-3").await;
    let data = add_claim(&cluster, "data", claim_spec(Some(""))).await;
    assert_eq!(run(&cluster, "db-1", std::slice::from_ref(&data)).await, "node-3");
    label(&cluster, &format!("{VOLUMES}/node-3"), ZONE, "north__south").await;
    assert_eq!(
        run(&cluster, "db-2", &[data]).await,
        "1 node(s) had no available volume zone, 2 node(s) didn't match PersistentVolume's node affinity"
    );
    label(&cluster, &format!("{VOLUMES}/node-3"), ZONE, "north__west").await;
    assert_eq!(fate(&cluster, "db-2").await, "node-3");
}

#[tokio::test]
async fn pods_that_come_together_take_a_local_volume_each_and_the_rest_wait_for_more() {
    let cluster = Harness::with_nodes(3).await;
    add_delayed_class(&cluster, "local", "kubernetes.io/no-provisioner", json!({})).await;
    add_volume(&cluster, "local", "node-2").await;
    add_volume(&cluster, "local", "node-3").await;
    deploy(&cluster, "db", 3, &[ephemeral(Some("local"))]).await;
    let waits = "3 node(s) didn't find available persistent volumes to bind";
    assert_eq!(fates(&cluster, "db").await, [waits, "node-2", "node-3"]);
    add_volume(&cluster, "local", "node-1").await;
    assert_eq!(fates(&cluster, "db").await, ["node-1", "node-2", "node-3"]);
}

#[tokio::test]
async fn a_delayed_claim_that_is_named_twice_has_to_find_two_volumes() {
    let cluster = Harness::with_nodes(1).await;
    add_delayed_class(&cluster, "local", "kubernetes.io/no-provisioner", json!({})).await;
    add_volume(&cluster, "local", "node-1").await;
    let once = &add_claim(&cluster, "data", claim_spec(Some("local"))).await["volumes"][0];
    let twice = json!({"volumes": [once, with(once.clone(), json!({"name": "again"}))]});
    assert_eq!(run(&cluster, "db", &[twice]).await, "1 node(s) didn't find available persistent volumes to bind");
    let spec = &cluster.list(VOLUMES).await[0]["spec"];
    cluster.post(VOLUMES, json!({"metadata": {"name": "spare"}, "spec": spec})).await.ok();
    assert_eq!(fate(&cluster, "db").await, "node-1");
    assert_eq!(cluster.list(VOLUMES).await[1]["status"]["phase"], "Available");
}

#[tokio::test]
async fn a_volume_is_provisioned_where_its_class_allows_and_before_its_pod_is_bound() {
    let cluster = in_zones(&["north", "south", "south"]).await;
    let south = json!({"allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE, "values": ["south"]}]}]});
    add_delayed_class(&cluster, "zonal", "example.com/disk", south).await;
    deploy(&cluster, "db", 2, &[ephemeral(Some("zonal")), apart(term("db", HOST))]).await;
    assert_eq!(fates(&cluster, "db").await, ["node-2", "node-3"]);
    for claim in cluster.list(CLAIMS).await {
        let pod = cluster.get(&format!("{PODS}/{}", claim["metadata"]["ownerReferences"][0]["name"].text())).await.ok();
        assert_eq!(claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"], pod["spec"]["nodeName"]);
        assert_eq!(claim["status"]["phase"], "Bound");
    }
    let terms = cluster.list(VOLUMES).await[0].at("spec.nodeAffinity.required.nodeSelectorTerms").clone();
    assert_eq!(terms, json!([{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["south"]}]}]));
}

#[tokio::test]
async fn a_pod_whose_volume_never_comes_is_never_bound_and_gives_up_its_room_with_its_claim() {
    let cluster = Harness::with_nodes(1).await;
    add_delayed_class(&cluster, "late", "example.com/disk", json!({})).await;
    let picky = with(claim_spec(Some("late")), json!({"selector": {"matchLabels": {"a": "b"}}}));
    let data = add_claim(&cluster, "data", picky).await;
    assert_eq!(run(&cluster, "db", &[data, tenths(6)]).await, "");
    assert_eq!(run(&cluster, "web", &[tenths(6)]).await, "1 Insufficient cpu");
    cluster.advance(600).await;
    let timeout = r#"running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded"#;
    assert_eq!(fate(&cluster, "db").await, timeout);
    cluster.delete(&format!("{CLAIMS}/data")).await.ok();
    assert_eq!(fate(&cluster, "db").await, r#"persistentvolumeclaim "data" not found"#);
    assert_eq!(fate(&cluster, "web").await, "node-1");
}

#[tokio::test]
async fn one_pod_at_a_time_has_a_read_write_once_pod_claim() {
    for class in [None, Some("late")] {
        let cluster = Harness::with_nodes(2).await;
        add_delayed_class(&cluster, "late", "example.com/disk", json!({})).await;
        let spec = with(claim_spec(class), json!({"accessModes": ["ReadWriteOncePod"]}));
        deploy(&cluster, "db", 2, &[add_claim(&cluster, "data", spec).await]).await;
        let fates = fates(&cluster, "db").await;
        assert!(fates[0].contains("ReadWriteOncePod") && fates[1] == "node-1", "{fates:?}");
        let pods = cluster.list(PODS).await;
        let (waiting, running): (Vec<_>, Vec<_>) = pods.iter().partition(|pod| pod["spec"]["nodeName"].is_null());
        let [waiting, running] = [waiting[0], running[0]].map(|pod| pod["metadata"]["name"].text());
        remove(&cluster, running).await;
        assert_eq!(fate(&cluster, waiting).await, "node-1");
    }
}

#[tokio::test]
async fn an_ephemeral_volume_has_a_claim_of_the_pods_own_that_goes_with_it() {
    let cluster = Harness::with_nodes(1).await;
    add_claim(&cluster, "db-data", claim_spec(None)).await;
    let foreign = "PVC default/db-data was not created for pod default/db (pod is not owner)";
    assert_eq!(run(&cluster, "db", &[ephemeral(None)]).await, foreign);
    cluster.delete(&format!("{CLAIMS}/db-data")).await.ok();
    assert_eq!(fate(&cluster, "db").await, "node-1");
    remove(&cluster, "db").await;
    assert!(cluster.list(CLAIMS).await.is_empty() && cluster.list(VOLUMES).await.is_empty());
}
