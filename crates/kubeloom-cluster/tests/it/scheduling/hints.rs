//! A waiting pod is tried again for each change that helps it, and left alone by the others.

use fastrand::Rng;
use kubeloom_cluster::SimulatedNode;

use super::churn::{APPS, ZONES, constraint, pick, retry_all};
use super::volumes::{VOLUMES, add_delayed_class, add_volume, ephemeral, local_volume};
use super::*;

const NODES: &str = "/api/v1/nodes";

fn demand_of_nodes(rng: &mut Rng) -> Value {
    let requirement = |operator: &str, values: &[&str]| json!({"key": "rack", "operator": operator, "values": values});
    let required = |requirement: Value| json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [requirement]}]}}}});
    let by_team = json!({"namespaceSelector": {"matchLabels": {"team": "a"}}});
    match rng.u8(..12) {
        0 => json!({"nodeSelector": {"rack": pick(rng, &["1", "2"])}}),
        1 => required(requirement(pick(rng, &["In", "NotIn", "Gt"]), &["1"])),
        2 => required(requirement(pick(rng, &["Exists", "DoesNotExist"]), &[])),
        3 => json!({"tolerations": [{"key": pick(rng, &["a", "b"]), "operator": "Exists"}]}),
        4 => near(with(term(pick(rng, &APPS), ZONE), by_team)),
        5 => apart(with(term(pick(rng, &APPS), ZONE), by_team)),
        6 => spread(with(term(pick(rng, &APPS), ZONE), json!({"nodeTaintsPolicy": "Honor"}))),
        7 => ephemeral(Some("local")),
        _ => constraint(rng),
    }
}

async fn change_something(cluster: &Harness, rng: &mut Rng, step: usize) {
    let (pods, nodes) = (cluster.list(PODS).await, cluster.list(NODES).await);
    let name = nodes[rng.usize(..nodes.len())]["metadata"]["name"].text();
    let (node, maybe) =
        (format!("{NODES}/{name}"), |rng: &mut Rng, values| (rng.u8(..4) > 0).then(|| pick(rng, values)));
    let labels = |key: &str, value: Option<&str>| json!({"metadata": {"labels": {key: value}}});
    let answer = match (rng.u8(..20), rng.choice(&pods)) {
        (0..3, Some(pod)) => cluster.delete(&format!("{PODS}/{}", pod["metadata"]["name"].text())).await,
        (3 | 4, _) => cluster.patch(&node, labels("rack", maybe(rng, &["1", "2"]))).await,
        (5, _) => cluster.patch(&node, labels(ZONE, maybe(rng, &ZONES))).await,
        (6 | 7, _) => {
            let taints = ["a", "b"].into_iter().filter(|_| rng.u8(..3) == 0);
            let taints = Vec::from_iter(taints.map(|key| json!({"key": key, "effect": "NoSchedule"})));
            cluster.patch(&node, json!({"spec": {"taints": taints}})).await
        }
        (8, _) => cluster.patch(&node, json!({"spec": {"unschedulable": rng.u8(..3) == 0}})).await,
        (9, _) => {
            let allocatable = json!({"cpu": format!("{}k", rng.u8(4..16))});
            cluster.patch(&format!("{node}/status"), json!({"status": {"allocatable": allocatable}})).await
        }
        (10, _) => cluster.patch("/api/v1/namespaces/default", labels("team", maybe(rng, &["a", "b"]))).await,
        (11, _) if nodes.len() > 3 => cluster.delete(&node).await,
        (11, _) => {
            let node = SimulatedNode::named(format!("new-{step}")).label(ZONE, pick(rng, &ZONES));
            return cluster.cluster.add_node(node).await.unwrap();
        }
        (12, _) => return add_volume_named(cluster, &format!("disk-{step}"), name).await,
        _ => {
            let parts = [demand_of_nodes(rng), demand_of_nodes(rng), constraint(rng)];
            cluster.post(PODS, pod(&format!("{}-{step}", pick(rng, &APPS)), &parts)).await
        }
    };
    answer.ok();
}

async fn add_volume_named(cluster: &Harness, name: &str, node: &str) {
    cluster.post(VOLUMES, with(local_volume("local", node), json!({"metadata": {"name": name}}))).await.ok();
}

#[tokio::test]
async fn no_change_to_nodes_namespaces_or_volumes_leaves_a_pod_waiting_that_another_try_would_place() {
    let places = |pods: &[Value]| {
        Vec::from_iter(pods.iter().map(|pod| (pod["metadata"]["name"].clone(), pod["spec"]["nodeName"].clone())))
    };
    for seed in 0..6 {
        let (cluster, rng) = (in_zones(&ZONES).await, &mut Rng::with_seed(seed));
        add_priorities(&cluster).await;
        add_delayed_class(&cluster, "local", "kubernetes.io/no-provisioner", json!({})).await;
        for step in 1..=25 {
            // Another try renews a pod's hints, so several changes come between two.
            for turn in 0..4 {
                change_something(&cluster, rng, step * 4 + turn).await;
                cluster.settle().await;
            }
            let (before, after) = (cluster.list(PODS).await, retry_all(&cluster, step).await);
            assert_eq!(places(&before), places(&after), "seed {seed}, step {step}");
        }
    }
}

#[tokio::test]
async fn pods_are_written_to_only_for_a_new_reason_to_wait() {
    let cluster = Harness::with_nodes(3).await;
    deploy(&cluster, "web", 3, &[json!({"nodeSelector": {"pool": "web"}})]).await;
    let (before, taint) =
        (cluster.list(PODS).await, json!({"spec": {"taints": [{"key": "a", "effect": "NoSchedule"}]}}));
    label(&cluster, &format!("{NODES}/node-1"), "rack", "a").await;
    cluster.patch(&format!("{NODES}/node-2"), taint).await.ok();
    cluster.cluster.add_node(SimulatedNode::named("node-4")).await.unwrap();
    cluster.settle().await;
    assert_eq!(cluster.list(PODS).await, before);

    label(&cluster, &format!("{NODES}/node-2"), "pool", "web").await;
    let why = "1 node(s) had untolerated taint(s), 3 node(s) didn't match Pod's node affinity/selector";
    assert_eq!(fates(&cluster, "web").await, [why; 3]);
    cluster.patch(&format!("{NODES}/node-2"), json!({"spec": {"taints": null}})).await.ok();
    assert_eq!(fates(&cluster, "web").await, ["node-2"; 3]);
}

#[tokio::test]
async fn a_pod_finds_the_volume_that_came_while_it_waited_for_a_label() {
    let cluster = Harness::with_nodes(1).await;
    add_delayed_class(&cluster, "local", "kubernetes.io/no-provisioner", json!({})).await;
    run(&cluster, "db", &[ephemeral(Some("local")), json!({"nodeSelector": {"pool": "db"}})]).await;
    add_volume(&cluster, "local", "node-1").await;
    cluster.settle().await;
    label(&cluster, &format!("{NODES}/node-1"), "pool", "db").await;
    assert_eq!(fate(&cluster, "db").await, "node-1");
}
