//! The objects that the pieces of work are made of.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

pub const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
pub const CRON_JOBS: &str = "/apis/batch/v1/namespaces/default/cronjobs";
pub const DAEMON_SETS: &str = "/apis/apps/v1/namespaces/default/daemonsets";
pub const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
pub const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
pub const PODS: &str = "/api/v1/namespaces/default/pods";
pub const PVCS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";
pub const SERVICES: &str = "/api/v1/namespaces/default/services";
pub const STATEFUL_SETS: &str = "/apis/apps/v1/namespaces/default/statefulsets";

/// The path of a pod's image, for [`State::each`](super::State::each).
pub const IMAGE: &str = "spec.containers.0.image";

pub fn named(name: &str, spec: Value) -> Value {
    json!({"metadata": {"name": name}, "spec": spec})
}

pub fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "main", "image": image}]})
}

/// A Deployment, a StatefulSet or a DaemonSet named `web`, with these fields in its spec too.
pub fn workload(mut spec: Value) -> Value {
    spec.set("selector", json!({"matchLabels": {"app": "web"}}));
    spec.set("template", json!({"metadata": {"labels": {"app": "web"}}, "spec": pod_spec("web:1")}));
    named("web", spec)
}

/// A patch to a workload.
pub fn new_image() -> Value {
    json!({"spec": {"template": {"spec": pod_spec("web:2")}}})
}

pub fn job(mut spec: Value) -> Value {
    spec.field("template").set("spec", pod_spec("etl"));
    spec["template"]["spec"].set("restartPolicy", "Never");
    named("etl", spec)
}

pub fn pvc(class: Option<&str>) -> Value {
    let size = json!({"requests": {"storage": "1Gi"}});
    named("data", json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": size}))
}
