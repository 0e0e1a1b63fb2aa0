//! Pods of higher priority taking the place of others.

use super::*;
use crate::harness::names;

async fn with_priorities(nodes: usize) -> Harness {
    let cluster = in_zones(&vec!["north"; nodes]).await;
    add_priorities(&cluster).await;
    cluster
}

#[tokio::test]
async fn the_fewest_and_least_important_pods_go() {
    let cluster = with_priorities(2).await;
    run(&cluster, "whole", &[on("node-1"), tenths(10), priority("p2")]).await;
    for (name, size, class) in [("small", 1, "p1"), ("old", 3, "p1"), ("new", 3, "p1"), ("higher", 3, "p2")] {
        run(&cluster, name, &[on("node-2"), tenths(size), priority(class)]).await;
    }
    assert_eq!(run(&cluster, "equal", &[tenths(3), priority("p1")]).await, "2 Insufficient cpu");
    assert_eq!(run(&cluster, "polite", &[tenths(9), priority("polite")]).await, "2 Insufficient cpu");
    assert_eq!(run(&cluster, "urgent", &[tenths(3), priority("p3")]).await, "node-2");
    assert_eq!(names(&cluster.list(PODS).await), ["equal", "higher", "old", "polite", "small", "urgent", "whole"]);
}

#[tokio::test]
async fn a_budget_is_spared_if_it_can_be() {
    let cluster = with_priorities(1).await;
    run(&cluster, "guarded", &[tenths(5), priority("p1")]).await;
    run(&cluster, "bare", &[tenths(5), priority("p2")]).await;
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "guarded"}}});
    let budget = json!({"metadata": {"name": "guard"}, "spec": spec});
    cluster.post("/apis/policy/v1/namespaces/default/poddisruptionbudgets", budget).await.ok();
    run(&cluster, "urgent-1", &[tenths(5), priority("p3")]).await;
    assert_eq!(names(&cluster.list(PODS).await), ["guarded", "urgent-1"]);
    assert_eq!(run(&cluster, "urgent-2", &[tenths(5), priority("p3")]).await, "node-1");
}

#[tokio::test]
async fn the_room_is_kept_for_the_nominee_while_its_victims_terminate() {
    // On a node that is not ready, a deleted pod stays.
    let (cluster, tolerant) = (with_priorities(1).await, json!({"tolerations": [{"operator": "Exists"}]}));
    run(&cluster, "victim", &[tenths(6), tolerant.clone()]).await;
    cluster.cluster.set_node_ready("node-1", false).await.unwrap();
    run(&cluster, "urgent", &[tenths(8), priority("p2"), tolerant.clone()]).await;
    let [urgent, victim] = <[Value; 2]>::try_from(cluster.list(PODS).await).unwrap();
    assert_eq!(urgent["status"]["nominatedNodeName"], "node-1");
    assert_eq!(message(&urgent), "0/1 nodes are available: 1 Insufficient cpu.");
    let disruption = victim["status"]["conditions"].items().iter().find(|it| it["type"] == "DisruptionTarget").unwrap();
    assert_eq!(disruption["reason"], "PreemptionByScheduler");
    assert_eq!(
        cluster.list("/api/v1/events?fieldSelector=reason=Preempted,involvedObject.name=victim").await[0]["message"],
        format!("Preempted by pod {} on node node-1", urgent["metadata"]["uid"].text())
    );
    assert_eq!(run(&cluster, "filler", &[tenths(3), tolerant.clone()]).await, "1 Insufficient cpu");

    run(&cluster, "usurper", &[tenths(7), priority("p3"), tolerant]).await;
    assert!(cluster.get(&format!("{PODS}/urgent")).await.ok()["status"]["nominatedNodeName"].is_null());
    remove(&cluster, "victim?gracePeriodSeconds=0").await;
    for (name, expected) in [("usurper", "node-1"), ("urgent", "1 Insufficient cpu"), ("filler", "node-1")] {
        assert_eq!(fate(&cluster, name).await, expected, "{name}");
    }
}

#[tokio::test]
async fn a_victims_replacement_does_not_get_in_first() {
    let cluster = with_priorities(2).await;
    deploy(&cluster, "batch", 1, &[]).await;
    assert_eq!(run(&cluster, "urgent", &[apart(term("batch", ZONE)), priority("p1")]).await, "node-1");
    assert_eq!(fates(&cluster, "batch").await, ["2 node(s) didn't satisfy existing pods anti-affinity rules"]);
    assert_eq!(cluster.list("/api/v1/events?fieldSelector=reason=Preempted").await.len(), 1);
}

#[tokio::test]
async fn each_of_many_replicas_preempts_one_pod() {
    let cluster = with_priorities(3).await;
    deploy(&cluster, "batch", 30, &[tenths(1)]).await;
    deploy(&cluster, "web", 20, &[tenths(1), priority("p1")]).await;
    for (app, running) in [("batch", 10), ("web", 20)] {
        assert_eq!(
            fates(&cluster, app).await.iter().filter(|fate| fate.starts_with("node-")).count(),
            running,
            "{app}"
        );
    }
    assert_eq!(cluster.list("/api/v1/events?fieldSelector=reason=Preempted").await.len(), 20);
}

#[tokio::test]
async fn a_pod_preempts_once_that_would_help() {
    let cluster = with_priorities(1).await;
    run(&cluster, "peer", &[tenths(5), priority("p1")]).await;
    run(&cluster, "batch", &[tenths(5)]).await;
    assert_eq!(run(&cluster, "large", &[tenths(8), priority("p1")]).await, "1 Insufficient cpu");
    remove(&cluster, "peer").await;
    assert_eq!(names(&cluster.list(PODS).await), ["large"]);
    assert_eq!(fate(&cluster, "large").await, "node-1");
}
