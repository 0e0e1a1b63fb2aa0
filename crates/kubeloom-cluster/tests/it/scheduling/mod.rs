//! Where the scheduler puts pods, and when it tries again. `cargo xtask differential scheduling` compares its verdicts
//! and messages with kube-scheduler's.

mod churn;
mod constraints;
mod hints;
mod preemption;
mod views;
mod volumes;

use kubeloom_api::json::ValueExt;
use kubeloom_api::patch;
use serde_json::{Value, json};

use crate::harness::Harness;

const PODS: &str = "/api/v1/namespaces/default/pods";
const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// A node for each of the `zones`, from `node-1` on.
async fn in_zones(zones: &[&str]) -> Harness {
    let cluster = Harness::with_nodes(zones.len()).await;
    for (index, zone) in zones.iter().enumerate() {
        label(&cluster, &format!("/api/v1/nodes/node-{}", index + 1), ZONE, zone).await;
    }
    cluster
}

async fn label(cluster: &Harness, path: &str, key: &str, value: &str) {
    cluster.patch(path, json!({"metadata": {"labels": {key: value}}})).await.ok();
}

/// Its label `app` is its name up to the first dash.
fn pod(name: &str, parts: &[Value]) -> Value {
    let mut spec = json!({"containers": [{"name": "main", "image": "app"}]});
    parts.iter().for_each(|part| patch::merge(&mut spec, part));
    json!({"metadata": {"name": name, "labels": {"app": name.split('-').next()}}, "spec": spec})
}

/// Makes a [`pod`], and gives its [`fate`].
async fn run(cluster: &Harness, name: &str, parts: &[Value]) -> String {
    cluster.post(PODS, pod(name, parts)).await.ok();
    fate(cluster, name).await
}

async fn deploy(cluster: &Harness, name: &str, replicas: usize, parts: &[Value]) {
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod(name, parts)});
    let deployment = json!({"metadata": {"name": name}, "spec": spec});
    cluster.post("/apis/apps/v1/namespaces/default/deployments", deployment).await.ok();
    cluster.settle().await;
}

async fn remove(cluster: &Harness, name: &str) {
    cluster.delete(&format!("{PODS}/{name}")).await.ok();
    cluster.settle().await;
}

/// A pod's node, or else what is wrong with the nodes.
async fn fate(cluster: &Harness, name: &str) -> String {
    cluster.settle().await;
    fate_of(&cluster.get(&format!("{PODS}/{name}")).await.ok())
}

fn fate_of(pod: &Value) -> String {
    let why = message(pod).split_once("available: ").and_then(|(_, why)| why.split(". ").next());
    pod["spec"]["nodeName"].as_str().or(why).unwrap_or(message(pod)).to_owned()
}

fn message(pod: &Value) -> &str {
    let scheduled = pod["status"]["conditions"].items().iter().find(|condition| condition["type"] == "PodScheduled");
    scheduled.map_or("", |condition| condition["message"].text())
}

/// The fates of an app's pods, sorted.
async fn fates(cluster: &Harness, app: &str) -> Vec<String> {
    cluster.settle().await;
    let mut fates: Vec<_> =
        cluster.list(&format!("{PODS}?labelSelector=app={app}")).await.iter().map(fate_of).collect();
    fates.sort();
    fates
}

fn term(app: &str, key: &str) -> Value {
    json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}})
}

fn near(term: Value) -> Value {
    json!({"affinity": {"podAffinity": {REQUIRED: [term]}}})
}

fn apart(term: Value) -> Value {
    json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}})
}

fn spread(term: Value) -> Value {
    let constraint = with(term, json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}));
    json!({"topologySpreadConstraints": [constraint]})
}

fn on(node: &str) -> Value {
    json!({"nodeSelector": {HOST: node}})
}

/// Of the ten thousand cores that a node has.
fn tenths(count: usize) -> Value {
    json!({"resources": {"requests": {"cpu": format!("{count}k")}}})
}

fn port(port: Value) -> Value {
    let ports = [with(json!({"containerPort": 80, "hostPort": 80}), port)];
    json!({"containers": [{"name": "main", "image": "app", "ports": ports}]})
}

fn with(mut base: Value, more: Value) -> Value {
    patch::merge(&mut base, &more);
    base
}

/// Makes the PriorityClasses `p1` to `p3`, and `polite`, which is as high as `p3` and never preempts.
async fn add_priorities(cluster: &Harness) {
    for (name, value) in [("p1", 1), ("p2", 2), ("p3", 3), ("polite", 3)] {
        let policy = (name == "polite").then_some("Never");
        let class = json!({"metadata": {"name": name}, "value": value, "preemptionPolicy": policy});
        cluster.post("/apis/scheduling.k8s.io/v1/priorityclasses", class).await.ok();
    }
}

fn priority(class: &str) -> Value {
    json!({"priorityClassName": class})
}
