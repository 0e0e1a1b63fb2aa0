//! Pods that come and go under a Service, a PDB or a node.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{Step, advance, create, delete, eviction, patch, rule};
use super::{Folder, State, play, play_on};

const PDBS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";

#[tokio::test]
async fn a_services_endpoints_follow_its_pods() {
    let service = named("web", json!({"selector": {"app": "web"}, "ports": [{"port": 80}]}));
    let scale = patch(DEPLOYMENTS, "web", json!({"spec": {"replicas": 2}}));
    let set_up = [create(DEPLOYMENTS, workload(json!({"replicas": 1})))];
    let [_, scaled, end] = play(&set_up, [create(SERVICES, service), scale, delete(SERVICES, "web")]).await;
    let (endpoints, slices) = ("endpoints/default/web", "endpointslices.discovery.k8s.io/default/web");
    assert_eq!(scaled.each(endpoints, "subsets.0.addresses")[0].items().len(), 2);
    assert_eq!(scaled.each(slices, "endpoints")[0].items().len(), 2);
    assert_eq!((end.all(endpoints).len(), end.all(slices).len()), (0, 0));
}

#[tokio::test]
async fn a_pdb_lets_one_pod_be_evicted_at_a_time() {
    let pdb = named("web", json!({"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}));
    let set = workload(json!({"replicas": 2, "podManagementPolicy": "Parallel"}));
    let set_up = [rule("ready-after=10s"), create(STATEFUL_SETS, set), create(PDBS, pdb), advance(10)];
    let [evicted, _, end] = play(&set_up, [Step::Evict("web-0"), eviction("web-1", 429), advance(10)]).await;
    let allowed = |state: &State| state.each("poddisruptionbudgets.", "status.disruptionsAllowed");
    assert_eq!((allowed(&evicted), allowed(&end)), (json!([0]), json!([1])));
    assert_eq!(end.each("pods/", "status.startTime"), json!(["2030-01-01T00:00:10Z", "2030-01-01T00:00:00Z"]));
}

#[tokio::test]
async fn the_pods_of_a_removed_node_are_replaced() {
    let origin = Folder::of_new_cluster(2).await.without_bystanders();
    let set_up = [create(STATEFUL_SETS, workload(json!({"replicas": 2})))];
    let [end] = play_on(origin, &set_up, [Step::RemoveNode("node-1")]).await;
    assert_eq!(end.each("pods/", "spec.nodeName"), json!(["node-2", "node-2"]));
    assert_eq!(end.each("statefulsets.", "status.readyReplicas"), json!([2]));
}

/// An earlier release removed a pod in two commits, so its folders may hold the state between them.
#[tokio::test]
async fn a_pod_that_is_marked_and_held_by_nothing_is_removed() {
    for nodes in [0, 1] {
        let cluster = Folder::of_new_cluster(nodes).await.without_bystanders().start([]).await;
        create(STATEFUL_SETS, workload(json!({"replicas": 1}))).take(&cluster).await;
        let (mut folder, expected) = (Folder::of(&cluster, nodes), State::of(&cluster));
        let row = folder.rows.get_mut("pods/default/web-0").unwrap();
        let mut pod: Value = serde_json::from_slice(row).unwrap();
        pod["metadata"].set("deletionTimestamp", "2030-01-01T00:00:00Z");
        pod["metadata"].set("deletionGracePeriodSeconds", 0);
        if nodes > 0 {
            pod["status"].set("phase", "Succeeded");
        }
        *row = pod.to_string().into();
        // This pod alone has to be replaced.
        folder.uids.remove(pod["metadata"]["uid"].text());
        State::of(&folder.start([]).await).assert_same(&expected, &folder.uids, &format!("with {nodes} nodes"));
    }
}
