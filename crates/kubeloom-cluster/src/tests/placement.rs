//! The scheduler and the kubelet under writes that wait or are refused.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::admission::{Attributes, Plugin};
use tokio::sync::watch;

use super::waiting::{get, post, send, start};
use crate::{Cluster, SimulatedNode};

const PODS: &str = "/api/v1/namespaces/default/pods";

/// Holds up, or refuses, the writes to a subresource of pods by the users whose names begin with `user`.
struct Gate {
    subresource: &'static str,
    user: &'static str,
    is_open: watch::Sender<bool>,
    is_reached: watch::Sender<bool>,
    refuses: AtomicBool,
}

#[async_trait]
impl Plugin for Gate {
    fn handles(&self, call: &Attributes<'_>) -> bool {
        &*call.resource.stored_as == "pods"
            && call.subresource == self.subresource
            && call.user.name.starts_with(self.user)
    }

    fn may_wait(&self) -> bool {
        true
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        self.is_reached.send_replace(true);
        if self.refuses.load(Relaxed) {
            return Err(attributes.forbidden(object, "not now"));
        }
        self.is_open.subscribe().wait_for(|is_open| *is_open).await.unwrap();
        Ok(())
    }
}

impl Gate {
    fn holding(subresource: &'static str, user: &'static str) -> Self {
        let (is_open, is_reached, refuses) = Default::default();
        Self { subresource, user, is_open, is_reached, refuses }
    }

    fn refusing(subresource: &'static str, user: &'static str) -> Self {
        Self { is_open: watch::Sender::new(true), refuses: true.into(), ..Self::holding(subresource, user) }
    }

    async fn reached(&self) {
        self.is_reached.subscribe().wait_for(|is_reached| *is_reached).await.unwrap();
    }
}

/// Makes a pod that takes more than half of `node`.
async fn create(cluster: &Cluster, name: &str, node: &str) {
    let container = json!({"name": "main", "image": "app", "resources": {"requests": {"cpu": "6k"}}});
    let spec = json!({"containers": [container], "nodeSelector": {"kubernetes.io/hostname": node}});
    assert_eq!(post(cluster, PODS, json!({"metadata": {"name": name}, "spec": spec})).await.unwrap(), 201);
}

async fn pod(cluster: &Cluster, name: &str) -> Value {
    cluster.settle().await;
    get(cluster, &format!("{PODS}/{name}")).await.1
}

#[tokio::test]
async fn a_pod_that_is_replaced_while_its_binding_waits_takes_no_room() {
    let (cluster, gate) = start(Gate::holding("binding", "system:kube-scheduler")).await;
    create(&cluster, "web", "node-1").await;
    gate.reached().await;
    send(cluster.service(), "DELETE", &format!("{PODS}/web"), Value::Null).await;
    create(&cluster, "web", "node-2").await;
    create(&cluster, "db", "node-1").await;
    gate.is_open.send_replace(true);
    assert_eq!(pod(&cluster, "web").await["spec"]["nodeName"], "node-2");
    assert_eq!(pod(&cluster, "db").await["status"]["phase"], "Running");
}

#[tokio::test]
async fn a_waiting_pod_whose_binding_is_refused_is_tried_again() {
    let (cluster, gate) = start(Gate::refusing("binding", "system:kube-scheduler")).await;
    create(&cluster, "web", "late").await;
    cluster.settle().await;
    cluster.add_node(SimulatedNode::named("late")).await.unwrap();
    assert_eq!(pod(&cluster, "web").await["status"]["phase"], "Pending");
    gate.refuses.store(false, Relaxed);
    cluster.advance(Duration::from_secs(10)).await;
    assert_eq!(pod(&cluster, "web").await["status"]["phase"], "Running");
}

#[tokio::test]
async fn a_report_that_lands_after_its_node_has_failed_leaves_the_pod_unready() {
    let (cluster, gate) = start(Gate::holding("status", "system:node:")).await;
    create(&cluster, "web", "node-1").await;
    gate.reached().await;
    let failure = json!([{"op": "add", "path": "/status/conditions", "value": [{"type": "Ready", "status": "False"}]}]);
    assert_eq!(send(cluster.service(), "PATCH", "/api/v1/nodes/node-1/status", failure).await.0, 200);
    while get(&cluster, "/api/v1/nodes/node-1").await.1["spec"]["taints"][1].is_null() {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    gate.is_open.send_replace(true);
    let ready = &pod(&cluster, "web").await["status"]["conditions"][2];
    assert_eq!((&ready["type"], &ready["status"]), (&json!("Ready"), &json!("False")));
}

#[tokio::test]
async fn a_container_starts_once_however_often_its_report_is_refused() {
    let (cluster, gate) = start(Gate::refusing("status", "system:node:")).await;
    let started = kubeloom_api::time::stamp(cluster.now().try_into().unwrap());
    create(&cluster, "web", "node-1").await;
    cluster.advance(Duration::from_secs(60)).await;
    gate.refuses.store(false, Relaxed);
    cluster.advance(Duration::from_secs(300)).await;
    let status = &pod(&cluster, "web").await["status"];
    assert_eq!(status["containerStatuses"][0]["state"]["running"]["startedAt"], started);
    assert_eq!(status["podIP"], "10.128.0.1");
}

#[tokio::test]
async fn the_pod_garbage_collector_writes_as_itself() {
    let (cluster, gate) =
        start(Gate::holding("status", "system:serviceaccount:kube-system:pod-garbage-collector")).await;
    gate.is_open.send_replace(true);
    create(&cluster, "web", "node-1").await;
    cluster.settle().await;
    cluster.remove_node("node-1").await.unwrap();
    assert_eq!(pod(&cluster, "web").await["reason"], "NotFound");
    assert!(*gate.is_reached.borrow());
}
