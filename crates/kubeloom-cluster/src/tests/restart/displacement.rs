//! Pods that lose their node to a more important pod or to a taint.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::play;
use super::step::{Step, advance, create, patch};

const NODES: &str = "/api/v1/nodes";
const PRIORITY_CLASSES: &str = "/apis/scheduling.k8s.io/v1/priorityclasses";

/// A simulated node has 10,000.
fn pod_with_cpus(name: &str, cpus: &str, class: Option<&str>) -> Step {
    let mut spec = pod_spec("web:1");
    spec["containers"].items_mut()[0]["resources"] = json!({"requests": {"cpu": cpus}});
    spec["priorityClassName"] = class.into();
    create(PODS, named(name, spec))
}

#[tokio::test]
async fn a_pod_preempts_no_more_than_it_must() {
    let set_up = [
        create(PRIORITY_CLASSES, json!({"metadata": {"name": "high"}, "value": 100})),
        pod_with_cpus("large-1", "4k", None),
        pod_with_cpus("large-2", "4k", None),
        pod_with_cpus("small", "1k", None),
    ];
    let [end] = play(&set_up, [pod_with_cpus("urgent", "8k", Some("high"))]).await;
    assert_eq!(end.each("pods/", "metadata.name"), json!(["small", "urgent"]));
    assert_eq!(end.each("pods/", "status.phase"), json!(["Running", "Running"]));
}

/// The first eviction is a commit in the middle of the second pod's stay, which a restart must not prolong.
async fn evict_by(taint: Value) {
    let pod = |name: &str, seconds: Option<u32>| {
        let mut spec = pod_spec("web:1");
        spec["tolerations"] = json!([{"key": "drain", "effect": "NoExecute", "tolerationSeconds": seconds}]);
        create(PODS, named(name, spec))
    };
    let set_up = [pod("brief", Some(10)), pod("longer", Some(30)), pod("staying", None), advance(60)];
    let steps = [patch(NODES, "node-1", json!({"spec": {"taints": [taint]}})), advance(29), advance(1)];
    let names = play(&set_up, steps).await.map(|state| state.each("pods/", "metadata.name"));
    assert_eq!(names, [json!(["brief", "longer", "staying"]), json!(["longer", "staying"]), json!(["staying"])]);
}

#[tokio::test]
async fn a_taint_evicts_each_pod_when_its_toleration_ends() {
    evict_by(json!({"key": "drain", "effect": "NoExecute", "timeAdded": "2030-01-01T00:01:00Z"})).await;
}

#[tokio::test]
async fn a_taint_that_does_not_say_when_it_came_evicts_on_time_too() {
    evict_by(json!({"key": "drain", "effect": "NoExecute"})).await;
}
