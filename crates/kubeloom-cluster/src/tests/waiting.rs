//! Writes that wait for admission, or compute for long, beside the rest of the cluster.

use std::pin::pin;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use http::Request;
use http_body_util::BodyExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::admission::{Attributes, Operation, Plugin};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinHandle;
use tower_service::Service as _;

use crate::{Cluster, Service};

pub(super) const CORE: &str = "/api/v1/namespaces/default";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";

/// Awaits a second for each call on an object named `slow`, but only once the test lets it. So the test can show that
/// other work ends first, however busy the machine is.
pub(super) struct Slow {
    resource: &'static str,
    arrived: watch::Sender<usize>,
    pub gate: Semaphore,
    refuses: bool,
}

#[async_trait]
impl Plugin for Slow {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        &*attributes.resource.stored_as == self.resource
    }

    fn may_wait(&self) -> bool {
        true
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        if attributes.old.unwrap_or(object)["metadata"]["name"] != "slow" {
            return Ok(());
        }
        self.arrived.send_modify(|count| *count += 1);
        self.gate.acquire().await.unwrap().forget();
        tokio::time::sleep(Duration::from_secs(1)).await;
        if self.refuses { Err(attributes.forbidden(object, "too late")) } else { Ok(()) }
    }
}

impl Slow {
    pub fn on(resource: &'static str) -> Self {
        Self { resource, arrived: watch::Sender::new(0), gate: Semaphore::new(0), refuses: false }
    }

    pub async fn has_seen(&self, calls: usize) {
        self.arrived.subscribe().wait_for(|count| *count >= calls).await.unwrap();
    }
}

pub(super) async fn start<P: Plugin + 'static>(plugin: P) -> (Cluster, Arc<P>) {
    let (mut builder, plugin) = (Cluster::builder().manual_clock(), Arc::new(plugin));
    builder.plugins.push(Arc::clone(&plugin) as _);
    (builder.start().await.unwrap(), plugin)
}

pub(super) async fn send(mut service: Service, method: &str, path: &str, body: Value) -> (u16, Value) {
    let content_type = if method == "PATCH" { "application/json-patch+json" } else { "application/json" };
    let request = Request::builder().method(method).uri(path).header("content-type", content_type);
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let (head, body) = service.call(request.body(body).unwrap()).await.unwrap().into_parts();
    (head.status.as_u16(), serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap_or_default())
}

pub(super) async fn get(cluster: &Cluster, path: &str) -> (u16, Value) {
    send(cluster.service(), "GET", path, Value::Null).await
}

pub(super) fn post(cluster: &Cluster, path: &str, body: Value) -> JoinHandle<u16> {
    let (service, path) = (cluster.service(), path.to_owned());
    tokio::spawn(async move { send(service, "POST", &path, body).await.0 })
}

fn named(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

/// It takes the deployment and ReplicaSet controllers, the scheduler and the kubelet.
pub(super) async fn roll_out_without_settling(cluster: &Cluster) {
    let pod = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let spec = json!({"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": pod});
    assert_eq!(post(cluster, DEPLOYMENTS, json!({"metadata": {"name": "web"}, "spec": spec})).await.unwrap(), 201);
    while get(cluster, &format!("{DEPLOYMENTS}/web")).await.1["status"]["readyReplicas"] != 3 {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[tokio::test]
async fn a_request_that_waits_delays_no_other_and_settling_waits_for_it() {
    let (cluster, plugin) = start(Slow::on("secrets")).await;
    let secrets = format!("{CORE}/secrets");
    let slow = post(&cluster, &secrets, named("slow"));
    plugin.has_seen(1).await;
    let mut settled = pin!(cluster.settle());
    assert!((&mut settled).now_or_never().is_none());

    assert_eq!(post(&cluster, &secrets, named("quick")).await.unwrap(), 201);
    roll_out_without_settling(&cluster).await;
    assert!(!slow.is_finished() && (&mut settled).now_or_never().is_none());

    plugin.gate.add_permits(1);
    settled.await;
    assert_eq!(get(&cluster, &format!("{secrets}/slow")).await.0, 200);
}

#[tokio::test]
async fn a_controller_that_waits_delays_no_other_and_time_waits_for_it() {
    let (cluster, plugin) = start(Slow::on("secrets")).await;
    plugin.gate.add_permits(1);
    post(&cluster, "/api/v1/namespaces", named("shop")).await.unwrap();
    assert_eq!(post(&cluster, "/api/v1/namespaces/shop/secrets", named("slow")).await.unwrap(), 201);
    let (before, mut advanced) = (cluster.now(), pin!(cluster.plane.controllers.advance(Duration::from_secs(60))));
    send(cluster.service(), "DELETE", "/api/v1/namespaces/shop", Value::Null).await;
    plugin.has_seen(2).await;
    assert!((&mut advanced).now_or_never().is_none());

    roll_out_without_settling(&cluster).await;
    assert_eq!((cluster.now(), get(&cluster, "/api/v1/namespaces/shop").await.0), (before, 200));

    plugin.gate.add_permits(1);
    cluster.settle().await;
    assert_eq!(get(&cluster, "/api/v1/namespaces/shop").await.0, 404);
    advanced.await;
    assert_eq!(cluster.now(), before + Duration::from_secs(60));
}

#[tokio::test]
async fn an_address_is_kept_while_its_write_waits_and_free_if_that_fails() {
    let (cluster, plugin) = start(Slow { refuses: true, ..Slow::on("services") }).await;
    let service = |name| {
        let spec = json!({"type": "NodePort", "clusterIP": "10.96.0.9", "ports": [{"port": 80, "nodePort": 30009}]});
        post(&cluster, &format!("{CORE}/services"), json!({"metadata": {"name": name}, "spec": spec}))
    };
    let slow = service("slow");
    plugin.has_seen(1).await;
    assert_eq!(service("rival").await.unwrap(), 422);
    plugin.gate.add_permits(1);
    assert_eq!(slow.await.unwrap(), 403);
    assert_eq!(service("rival").await.unwrap(), 201);
}

#[tokio::test]
async fn a_write_that_loses_a_race_for_its_own_port_tries_again_and_settling_waits_for_that() {
    let (cluster, plugin) = start(Slow::on("services")).await;
    plugin.gate.add_permits(1);
    let service = json!({"metadata": {"name": "slow"}, "spec": {"type": "NodePort", "ports": [{"port": 80}]}});
    post(&cluster, &format!("{CORE}/services"), service).await.unwrap();
    let patches = ["a", "b"].map(|label| {
        let patch = json!([
            {"op": "replace", "path": "/spec/ports/0/nodePort", "value": 30001},
            {"op": "add", "path": "/metadata/labels", "value": {"by": label}},
        ]);
        let service = cluster.service();
        tokio::spawn(async move { send(service, "PATCH", &format!("{CORE}/services/slow"), patch).await.0 })
    });
    plugin.has_seen(3).await;
    let mut settled = pin!(cluster.settle());
    assert!((&mut settled).now_or_never().is_none());
    plugin.gate.add_permits(2);
    plugin.has_seen(4).await;
    assert!(tokio::time::timeout(Duration::from_millis(100), &mut settled).await.is_err());
    plugin.gate.add_permits(1);
    settled.await;
    for patch in patches {
        assert_eq!(patch.await.unwrap(), 200);
    }
}

#[tokio::test]
async fn a_write_that_waits_does_not_land_in_a_namespace_that_has_gone() {
    let (cluster, plugin) = start(Slow::on("secrets")).await;
    post(&cluster, "/api/v1/namespaces", named("shop")).await.unwrap();
    let slow = post(&cluster, "/api/v1/namespaces/shop/secrets", named("slow"));
    plugin.has_seen(1).await;
    send(cluster.service(), "DELETE", "/api/v1/namespaces/shop", Value::Null).await;
    cluster.plane.controllers.settle().await;
    plugin.gate.add_permits(1);
    assert_eq!(slow.await.unwrap(), 404);
}

#[tokio::test]
async fn a_shutdown_ends_the_writes_that_wait() {
    let (cluster, plugin) = start(Slow::on("secrets")).await;
    let request = Request::post(format!("{CORE}/secrets")).body(named("slow").to_string()).unwrap();
    let slow = tokio::spawn(cluster.service().call(request));
    plugin.has_seen(1).await;
    cluster.shutdown().await;
    assert!(matches!(slow.await.unwrap(), Err(crate::Error::Stopped)));
}

/// Holds its thread on the update of a ConfigMap, as a long computation would.
struct Busy {
    arrived: watch::Sender<bool>,
    done: Barrier,
}

#[async_trait]
impl Plugin for Busy {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes("configmaps") && attributes.operation == Operation::Update
    }

    fn may_wait(&self) -> bool {
        true
    }

    async fn check(&self, _: &Value, _: &Attributes<'_>) -> Result<(), Status> {
        self.arrived.send_replace(true);
        self.done.wait();
        Ok(())
    }
}

/// A cluster in which a patch has reached [`Busy`].
async fn start_busy() -> (Cluster, Arc<Busy>, JoinHandle<u16>) {
    let (cluster, plugin) = start(Busy { arrived: watch::Sender::new(false), done: Barrier::new(2) }).await;
    post(&cluster, &format!("{CORE}/configmaps"), named("a")).await.unwrap();
    let (service, patch) = (cluster.service(), json!([{"op": "add", "path": "/data", "value": {"a": "b"}}]));
    let slow = tokio::spawn(async move { send(service, "PATCH", &format!("{CORE}/configmaps/a"), patch).await.0 });
    plugin.arrived.subscribe().wait_for(|arrived| *arrived).await.unwrap();
    (cluster, plugin, slow)
}

/// The test's runtime has one thread, so it would hang if the patch ran there.
#[tokio::test]
async fn a_long_computation_leaves_the_runtime_free() {
    let (cluster, plugin, slow) = start_busy().await;
    assert_eq!(get(&cluster, "/readyz").await.0, 200);
    roll_out_without_settling(&cluster).await;
    plugin.done.wait();
    assert_eq!(slow.await.unwrap(), 200);
}

/// A webhook on another thread can hear of a write before that has come to its first await.
#[tokio::test]
async fn a_write_is_in_flight_as_soon_as_a_plugin_that_may_wait_has_it() {
    let (cluster, plugin, _) = start_busy().await;
    let is_drained = cluster.plane.api.registry.drained().now_or_never().is_some();
    plugin.done.wait();
    assert!(!is_drained);
    cluster.settle().await;
    assert_eq!(get(&cluster, &format!("{CORE}/configmaps/a")).await.1["data"]["a"], "b");
}

/// Notes who does what to pods.
#[derive(Default)]
struct Witness(Mutex<Vec<String>>);

#[async_trait]
impl Plugin for Witness {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        &*attributes.resource.stored_as == "pods"
    }

    async fn check(
        &self,
        _: &Value,
        Attributes { operation, subresource, user, .. }: &Attributes<'_>,
    ) -> Result<(), Status> {
        self.0.lock().push(format!("{operation:?} {subresource} {}", user.name));
        Ok(())
    }
}

#[tokio::test]
async fn admission_hears_every_operation_from_the_user_that_upstream_has_for_it() {
    let (cluster, witness) = start(Witness::default()).await;
    roll_out_without_settling(&cluster).await;
    get(&cluster, &format!("{CORE}/pods/any/exec?command=ls")).await;
    send(cluster.service(), "DELETE", &format!("{DEPLOYMENTS}/web"), Value::Null).await;
    cluster.settle().await;
    for call in [
        "Create  system:serviceaccount:kube-system:replicaset-controller",
        "Create binding system:kube-scheduler",
        "Update status system:node:node-1",
        "Connect exec admin",
        "Delete  system:serviceaccount:kube-system:generic-garbage-collector",
    ] {
        assert!(witness.0.lock().iter().any(|seen| seen == call), "{call}: {:#?}", witness.0.lock());
    }
}

struct AlwaysInConflict;

#[async_trait]
impl Plugin for AlwaysInConflict {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates("serviceaccounts")
    }

    async fn check(&self, _: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        Err(Status::conflict(attributes.resource.qualified(), "default", "try again"))
    }
}

#[tokio::test]
async fn a_cluster_settles_though_admission_always_answers_with_a_conflict() {
    let (cluster, _) = start(AlwaysInConflict).await;
    cluster.advance(Duration::from_secs(60)).await;
    assert_eq!(get(&cluster, &format!("{CORE}/serviceaccounts/default")).await.0, 404);
}
