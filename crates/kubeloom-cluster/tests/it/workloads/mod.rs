//! The workload controllers and the garbage collector, on a cluster where the tests play the nodes.

mod cron_jobs;
mod daemon_sets;
mod deployments;
mod garbage;
mod jobs;
mod replicas;
mod stateful_sets;
mod views;

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::harness::Harness;

const PODS: &str = "/api/v1/namespaces/default/pods";
const SETS: &str = "/apis/apps/v1/namespaces/default/replicasets";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const REVISIONS: &str = "/apis/apps/v1/namespaces/default/controllerrevisions";
const LONG_AGO: &str = "2001-01-01T00:00:00Z";

/// Each change returns once the controllers have dealt with it.
struct Stage(Harness);

impl Stage {
    async fn start() -> Self {
        Self(Harness::start().await)
    }

    async fn with_manual_clock(nodes: usize) -> Self {
        let start: jiff::Timestamp = crate::harness::EPOCH.parse().unwrap();
        let cluster = kubeloom_cluster::Cluster::builder().nodes(nodes).manual_clock_at(start).start().await.unwrap();
        Self(Harness::of(cluster))
    }

    async fn create(&self, collection: &str, object: Value) {
        self.0.post(collection, object).await.ok();
        self.0.settle().await;
    }

    async fn patch(&self, path: &str, patch: Value) {
        self.0.patch(path, patch).await.ok();
        self.0.settle().await;
    }

    async fn delete(&self, path: &str) {
        self.0.delete(path).await.ok();
        self.0.settle().await;
    }

    async fn get(&self, path: &str) -> Value {
        self.0.get(path).await.ok()
    }

    async fn pods(&self) -> Vec<Value> {
        self.0.list(PODS).await
    }

    async fn pending_pods(&self) -> Vec<Value> {
        self.pods().await.into_iter().filter(|pod| matches!(pod["status"]["phase"].text(), "" | "Pending")).collect()
    }

    async fn report(&self, pod: &Value, status: Value) {
        self.patch(&format!("{}/status", path_of(pod)), json!({"status": status})).await;
    }

    async fn bind(&self, pod: &Value, node: &str) {
        let binding = json!({"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": node}});
        self.create(&format!("{}/binding", path_of(pod)), binding).await;
    }

    /// The messages of the events with this reason.
    async fn events(&self, reason: &str) -> Vec<String> {
        let events = self.0.list("/api/v1/namespaces/default/events").await;
        events.iter().filter(|event| event["reason"] == reason).map(|event| event["message"].text().into()).collect()
    }
}

fn path_of(pod: &Value) -> String {
    format!("{PODS}/{}", pod["metadata"]["name"].text())
}

fn pod_spec() -> Value {
    json!({"containers": [{"name": "main", "image": "web:1"}]})
}

/// A ReplicaSet or a Deployment.
fn web(replicas: i64) -> Value {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": pod_spec()});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": template});
    json!({"metadata": {"name": "web"}, "spec": spec})
}

/// `workload` with more fields in its spec.
fn with(mut workload: Value, spec: Value) -> Value {
    spec.entries().for_each(|(field, value)| workload["spec"].set(field, value.clone()));
    workload
}

/// A patch that changes a workload's image.
fn image(image: &str) -> Value {
    json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": image}]}}}})
}

/// The image of each pod, sorted.
async fn images(stage: &Stage) -> Vec<String> {
    let image = |pod: &Value| pod["spec"]["containers"][0]["image"].text().to_owned();
    let mut images: Vec<_> = stage.pods().await.iter().map(image).collect();
    images.sort();
    images
}

fn counts<const N: usize>(workload: &Value, fields: [&str; N]) -> [i64; N] {
    fields.map(|field| workload["status"][field].int())
}

fn ready_since(time: &str) -> Value {
    json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": time}]})
}

/// Each condition as `Type=Status Reason`.
fn conditions(object: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{}={} {}", it["type"].text(), it["status"].text(), it["reason"].text());
    object["status"]["conditions"].items().iter().map(line).collect()
}
