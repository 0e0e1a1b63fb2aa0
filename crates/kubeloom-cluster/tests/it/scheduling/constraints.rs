//! Pod affinity, anti-affinity, spread and host ports.

use kubeloom_cluster::SimulatedNode;

use super::*;

const ANTI_AFFINITY: &str = "node(s) didn't match pod anti-affinity rules";
const REPELLED: &str = "1 node(s) didn't satisfy existing pods anti-affinity rules";

#[tokio::test]
async fn replicas_that_need_a_node_each_wait_for_more_nodes() {
    let cluster = Harness::with_nodes(3).await;
    deploy(&cluster, "web", 5, &[apart(term("web", HOST))]).await;
    let waits = format!("3 {ANTI_AFFINITY}");
    assert_eq!(fates(&cluster, "web").await, [&waits, &waits, "node-1", "node-2", "node-3"]);
    assert_eq!(
        cluster.list("/api/v1/events?fieldSelector=reason=FailedScheduling").await[0]["message"],
        "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, \
         preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod."
    );
    cluster.cluster.add_node(SimulatedNode::named("node-4")).await.unwrap();
    assert_eq!(fates(&cluster, "web").await, [&format!("4 {ANTI_AFFINITY}"), "node-1", "node-2", "node-3", "node-4"]);
}

#[tokio::test]
async fn a_pod_is_kept_away_by_anothers_anti_affinity_until_that_goes_or_it_is_relabelled() {
    let cluster = Harness::with_nodes(1).await;
    run(&cluster, "db", &[apart(term("web", HOST)), json!({"nodeName": "node-1"})]).await;
    assert_eq!([run(&cluster, "web-1", &[]).await, run(&cluster, "web-2", &[]).await], [REPELLED; 2]);
    assert_eq!(run(&cluster, "cache", &[]).await, "node-1");
    label(&cluster, &format!("{PODS}/web-2"), "app", "other").await;
    assert_eq!([fate(&cluster, "web-1").await, fate(&cluster, "web-2").await], [REPELLED, "node-1"]);
    remove(&cluster, "db").await;
    assert_eq!(fate(&cluster, "web-1").await, "node-1");
}

#[tokio::test]
async fn a_pod_waits_for_the_one_it_must_be_near_unless_it_is_the_first_of_its_group() {
    let cluster = in_zones(&["north", "south", "south"]).await;
    assert_eq!(run(&cluster, "web", &[near(term("db", ZONE))]).await, "3 node(s) didn't match pod affinity rules");
    run(&cluster, "db", &[on("node-3")]).await;
    assert_eq!(fate(&cluster, "web").await, "node-2");
    deploy(&cluster, "flock", 3, &[near(term("flock", HOST))]).await;
    assert_eq!(fates(&cluster, "flock").await, ["node-1"; 3]);
}

#[tokio::test]
async fn a_term_sees_the_namespaces_that_it_names_or_selects() {
    let cluster = Harness::with_nodes(1).await;
    cluster.post("/api/v1/namespaces", json!({"metadata": {"name": "other", "labels": {"team": "a"}}})).await.ok();
    cluster.post("/api/v1/namespaces/other/pods", pod("db", &[])).await.ok();
    let waits = format!("1 {ANTI_AFFINITY}");
    let cases = [
        ("own", json!({}), "node-1"),
        ("named", json!({"namespaces": ["other"]}), &waits),
        ("all", json!({"namespaceSelector": {}}), &waits),
        ("theirs", json!({"namespaceSelector": {"matchLabels": {"team": "b"}}}), "node-1"),
        ("selected", json!({"namespaceSelector": {"matchLabels": {"team": "a"}}}), &waits),
    ];
    for (name, scope, expected) in cases {
        assert_eq!(run(&cluster, name, &[apart(with(term("db", HOST), scope))]).await, expected, "{name}");
    }
    label(&cluster, "/api/v1/namespaces/other", "team", "c").await;
    assert_eq!(fate(&cluster, "selected").await, "node-1");
}

#[tokio::test]
async fn label_keys_narrow_a_term_to_the_pods_own_version_or_to_the_others() {
    for (keys, placed) in [("matchLabelKeys", [true, false, true]), ("mismatchLabelKeys", [true, true, false])] {
        let cluster = Harness::with_nodes(1).await;
        for (index, version) in ["1", "1", "2"].into_iter().enumerate() {
            let name = format!("web-{index}");
            let pod = pod(&name, &[apart(with(term("web", HOST), json!({keys: ["version"]})))]);
            cluster.post(PODS, with(pod, json!({"metadata": {"labels": {"version": version}}}))).await.ok();
            assert_eq!(fate(&cluster, &name).await == "node-1", placed[index], "{keys} {name}");
        }
    }
}

#[tokio::test]
async fn a_spread_counts_the_domains_that_its_policies_allow() {
    let cases = [
        (json!({}), 3),
        (json!({"nodeAffinityPolicy": "Ignore", "nodeTaintsPolicy": "Honor"}), 3),
        (json!({"nodeTaintsPolicy": "Honor"}), 0),
        (json!({"nodeTaintsPolicy": "Honor", "minDomains": 3}), 3),
    ];
    for (policies, waiting) in cases {
        let cluster = in_zones(&["north", "south", "tainted", "unwanted"]).await;
        let taint = json!({"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}});
        cluster.patch("/api/v1/nodes/node-3", taint).await.ok();
        let wanted = json!({"matchExpressions": [{"key": ZONE, "operator": "NotIn", "values": ["unwanted"]}]});
        let affinity = json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [wanted]}}}});
        deploy(&cluster, "web", 5, &[affinity, spread(with(term("web", ZONE), policies.clone()))]).await;
        let fates = fates(&cluster, "web").await;
        assert_eq!(fates.iter().filter(|fate| fate.contains("topology spread")).count(), waiting, "{policies}");
    }
}

#[tokio::test]
async fn a_spread_goes_on_once_the_emptiest_domain_fills() {
    let cluster = in_zones(&["north", "south"]).await;
    run(&cluster, "hog", &[on("node-2"), tenths(10)]).await;
    deploy(&cluster, "web", 4, &[tenths(1), spread(term("web", ZONE))]).await;
    let waits = "1 Insufficient cpu, 1 node(s) didn't match pod topology spread constraints";
    assert_eq!(fates(&cluster, "web").await, [waits, waits, waits, "node-1"]);
    remove(&cluster, "hog").await;
    assert_eq!(fates(&cluster, "web").await, ["node-1", "node-1", "node-2", "node-2"]);
}

#[tokio::test]
async fn host_ports_clash_by_number_protocol_and_address() {
    let init = |policy: Option<&str>| {
        let container = with(port(json!({}))["containers"][0].take(), json!({"name": "init", "restartPolicy": policy}));
        json!({"initContainers": [container]})
    };
    let cases = [
        (port(json!({})), false),
        (port(json!({"hostIP": "10.0.0.1"})), false),
        (port(json!({"hostIP": "10.0.0.2"})), true),
        (port(json!({"protocol": "UDP"})), true),
        (port(json!({"hostPort": 81})), true),
        (with(port(json!({"hostPort": null})), json!({"hostNetwork": true})), false),
        (init(Some("Always")), false),
        (init(None), true),
    ];
    for (spec, fits) in cases {
        let cluster = Harness::with_nodes(1).await;
        run(&cluster, "first", &[port(json!({"hostIP": "10.0.0.1"}))]).await;
        let expected = if fits { "node-1" } else { "1 node(s) didn't have free ports for the requested pod ports" };
        assert_eq!(run(&cluster, "second", std::slice::from_ref(&spec)).await, expected, "{spec}");
        remove(&cluster, "first").await;
        assert_eq!(fate(&cluster, "second").await, "node-1");
    }
}

#[tokio::test]
async fn terms_still_count_after_many_others_have_come_and_gone() {
    let cluster = Harness::with_nodes(1).await;
    run(&cluster, "db", &[apart(term("web", HOST))]).await;
    run(&cluster, "web", &[]).await;
    for round in 0..3 {
        let terms: Vec<_> = (0..200).map(|index| term(&format!("app{round}x{index}"), HOST)).collect();
        run(&cluster, "passing", &[json!({"affinity": {"podAntiAffinity": {REQUIRED: terms}}})]).await;
        remove(&cluster, "passing").await;
    }
    assert_eq!(run(&cluster, "web-2", &[]).await, REPELLED);
    remove(&cluster, "db").await;
    assert_eq!(fates(&cluster, "web").await, ["node-1"; 2]);
}
