//! The objects and the arguments of `cordon`, `uncordon`, `drain` and `taint`.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::case::{AWAY, Case, HOME, one_in, one_of_either, sometimes};
use super::objects::{deployment, put, typed};

const NAMES: &str = "HOME-NS-plain|HOME-NS-plain|HOME-NS-mixed|HOME-NS-mixed|HOME-NS-cordoned|node/HOME-NS-mixed";
const ODD_NAMES: &str = "| |absent|*|..|node|node/|/HOME-NS-plain|no/HOME-NS-plain|nodes/HOME-NS-plain/x|pod/web|\
    nothing/x|HOME-NS-plain,HOME-NS-mixed|HOME-NS-plain?x";
const SELECTORS: &str = "world=HOME-NS|world=HOME-NS,pool=spot|world=HOME-NS,pool!=spot| world = HOME-NS |world=none";
/// None may be valid and select the nodes of other worlds.
const ODD_SELECTORS: &str = "| | |\t|,|=|!|()|world=HOME-NS,";
const DRY_RUNS: &str = "--dry-run=client|--dry-run=server|--dry-run=server|--dry-run=none|--dry-run|--dry-run=";

pub fn stored() -> Vec<Value> {
    let taints = json!([
        {"key": "gpu", "value": "old", "effect": "NoSchedule"},
        {"key": "gpu", "effect": "NoExecute", "timeAdded": "2020-01-01T00:00:00Z"},
        {"key": "example.com/spot", "effect": "PreferNoSchedule"},
    ]);
    let owned_by = |kind: &str, name: &str| {
        let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": "0", "controller": true});
        json!({"ownerReferences": [owner]})
    };
    let replica = || owned_by("ReplicaSet", "web");
    let scratch = || json!([{"name": "tmp", "emptyDir": {}}]);
    let mut daemon_set = deployment("agent");
    daemon_set.field("spec").unset("replicas");
    let budget = json!({
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}},
        "status": {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1},
    });
    let running = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    vec![
        node("plain", json!({"world": HOME, "pool": "spot"}), json!({"taints": taints})),
        node("mixed", json!({"world": HOME}), json!({"taints": [taints[0], taints[2]]})),
        node("cordoned", json!({"world": HOME, "pool": "spot"}), json!({"unschedulable": true, "taints": taints})),
        node("guarded", json!({}), json!({})),
        typed("ServiceAccount", HOME, "default", json!({})),
        typed("ServiceAccount", AWAY, "default", json!({})),
        typed("DaemonSet", HOME, "agent", daemon_set),
        typed("PodDisruptionBudget", HOME, "db", budget),
        pod(HOME, "web", "plain", replica()),
        pod(AWAY, "web", "plain", replica()),
        pod(HOME, "mirror", "plain", json!({"annotations": {"kubernetes.io/config.mirror": "x"}})),
        with(with(pod(HOME, "ended", "plain", json!({})), "spec.volumes", scratch()), "status.phase", json!("Failed")),
        pod(HOME, "bare", "mixed", json!({})),
        pod(HOME, "agent", "mixed", owned_by("DaemonSet", "agent")),
        pod(AWAY, "orphan", "mixed", owned_by("DaemonSet", "agent")),
        with(pod(HOME, "scratch", "mixed", replica()), "spec.volumes", scratch()),
        with(pod(HOME, "db", "guarded", replica()), "status", running),
    ]
}

fn with(mut object: Value, path: &str, value: Value) -> Value {
    put(&mut object, path, value);
    object
}

fn node(name: &str, labels: Value, spec: Value) -> Value {
    typed("Node", "", &format!("{HOME}-{name}"), json!({"metadata": {"labels": labels}, "spec": spec}))
}

/// With no kubelet, only a pod that has no grace period ever goes.
fn pod(namespace: &str, name: &str, node: &str, mut metadata: Value) -> Value {
    metadata.set("labels", json!({"app": name}));
    let spec = json!({
        "nodeName": format!("{HOME}-{node}"),
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": false,
        "containers": [{"name": "main", "image": "web"}],
    });
    typed("Pod", namespace, name, json!({"metadata": metadata, "spec": spec}))
}

pub fn cordon(case: &mut Case, rng: &mut Rng) {
    targets(case, rng);
    sometimes(case, rng, 4, DRY_RUNS);
}

pub fn drain(case: &mut Case, rng: &mut Rng) {
    case.is_unordered = true;
    // A budget costs kubectl five seconds, and a grace period the whole timeout, so both are rare.
    match rng.u32(..24) {
        0 | 1 => case.add(["HOME-NS-guarded", "--timeout=4s"]),
        2 => case.add(["HOME-NS-plain", "--grace-period=30", "--timeout=4s"]),
        _ => {
            targets(case, rng);
            sometimes(case, rng, 8, "--grace-period=0|--grace-period=-5|--timeout=0|--timeout=1m|--timeout=1");
        }
    }
    case.add(["--force", "--ignore-daemonsets", "--delete-emptydir-data"].into_iter().filter(|_| !one_in(rng, 4)));
    if one_in(rng, 4) {
        case.add([
            "--pod-selector",
            one_of_either(rng, 3, "app=web|app!=bare|app in (agent,scratch)|none", ODD_SELECTORS),
        ]);
    }
    sometimes(case, rng, 4, "--disable-eviction");
    sometimes(
        case,
        rng,
        8,
        "--chunk-size=1|--chunk-size=0|--skip-wait-for-delete-timeout=600|--force=false|-n AWAY-NS",
    );
    sometimes(case, rng, 4, DRY_RUNS);
    // kubectl waits for the pods that it has not deleted.
    if case.has("--disable-eviction") && case.has("--dry-run=server") {
        case.add(["--timeout=1s"]);
    }
}

pub fn taint(case: &mut Case, rng: &mut Rng) {
    const CHANGES: &str = "gpu-|gpu-|gpu:NoSchedule-|gpu:NoExecute-|gpu=other:NoSchedule-|example.com/spot-|absent-|\
        gpu=new:NoSchedule|gpu:NoExecute|gpu=:PreferNoSchedule|new=x:NoSchedule|new:NoExecute";
    const ODD_CHANGES: &str = "|-|:|=|gpu|gpu:|gpu:-|gpu=old-|gpu=x|gpu--|:NoSchedule|:NoSchedule-|=x:NoSchedule|\
        gpu:noschedule|gpu=a=b:NoSchedule|gpu=a:b:NoSchedule|gpu=a b:NoSchedule|a/b/c:NoSchedule|gpu-,new-|*-";
    case.add([one_of_either(rng, 10, "node|nodes|no|Node", "|pods|node/HOME-NS-plain|nodes.v1.|NO|node,node")]);
    case.is_wide = one_in(rng, 14);
    if case.is_wide {
        case.add(["--all"]);
    }
    if !case.is_wide || one_in(rng, 3) {
        targets(case, rng);
    }
    for _ in 0..1 + u32::from(one_in(rng, 3)) {
        case.add([one_of_either(rng, 10, CHANGES, ODD_CHANGES)]);
    }
    sometimes(case, rng, 2, "--overwrite");
    sometimes(case, rng, 6, "-o name|-o jsonpath={.spec}|--validate=false|--field-manager=me|--overwrite=false");
    sometimes(case, rng, 6, DRY_RUNS);
}

/// Names the nodes in one way, and now and then in both or in none.
fn targets(case: &mut Case, rng: &mut Rng) {
    let way = rng.u32(..20);
    if way < 12 {
        for _ in 0..rng.u32(1..3) {
            case.add([one_of_either(rng, 8, NAMES, ODD_NAMES)]);
        }
    }
    if (11..19).contains(&way) {
        case.add(["-l", one_of_either(rng, 3, SELECTORS, ODD_SELECTORS)]);
    }
}
