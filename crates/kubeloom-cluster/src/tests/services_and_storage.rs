//! The controllers of Services and storage, as admission sees them.

use std::collections::BTreeSet;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::admission::{Attributes, Plugin};
use parking_lot::Mutex;

use super::waiting::{CORE, Slow, get, post, roll_out_without_settling, send, start};

/// Notes which service account writes which resource.
#[derive(Default)]
struct Witness(Mutex<BTreeSet<String>>);

#[async_trait]
impl Plugin for Witness {
    fn handles(&self, _: &Attributes<'_>) -> bool {
        true
    }

    async fn check(&self, _: &Value, Attributes { resource, user, .. }: &Attributes<'_>) -> Result<(), Status> {
        let account = user.name.strip_prefix("system:serviceaccount:kube-system:");
        self.0.lock().extend(account.map(|account| format!("{account} {}", resource.info.plural)));
        Ok(())
    }
}

fn service(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}})
}

#[tokio::test]
async fn each_writes_as_upstreams_account() {
    let (cluster, witness) = start(Witness::default()).await;
    let class = json!({"metadata": {"name": "fast"}, "provisioner": "a.test/b", "allowVolumeExpansion": true});
    let size = json!({"requests": {"storage": "1Gi"}});
    let pvc = json!({"storageClassName": "fast", "accessModes": ["ReadWriteOnce"], "resources": size});
    let volume = json!({"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": pvc}}});
    let pod =
        json!({"metadata": {"name": "db"}, "spec": {"containers": [{"name": "a", "image": "a"}], "volumes": [volume]}});
    let growth = json!([{"op": "replace", "path": "/spec/resources/requests/storage", "value": "2Gi"}]);
    for (method, path, body) in [
        ("POST", format!("{CORE}/services"), service("web")),
        ("POST", "/apis/storage.k8s.io/v1/storageclasses".into(), class),
        ("POST", format!("{CORE}/pods"), pod),
        ("PATCH", format!("{CORE}/persistentvolumeclaims/db-data"), growth),
        ("DELETE", format!("{CORE}/pods/db"), Value::Null),
    ] {
        let (code, answer) = send(cluster.service(), method, &path, body).await;
        assert!(code < 300, "{answer}");
        cluster.settle().await;
    }
    let seen = witness.0.lock().clone();
    for write in [
        "endpoint-controller endpoints",
        "endpointslice-controller endpointslices",
        "ephemeral-volume-controller persistentvolumeclaims",
        "expand-controller persistentvolumeclaims",
        "expand-controller persistentvolumes",
        "persistent-volume-binder persistentvolumeclaims",
        "persistent-volume-binder persistentvolumes",
        "pv-protection-controller persistentvolumes",
        "pvc-protection-controller persistentvolumeclaims",
    ] {
        assert!(seen.contains(write), "{write}: {seen:#?}");
    }
}

#[tokio::test]
async fn pods_that_come_while_endpoints_are_written_are_not_missed() {
    let (cluster, plugin) = start(Slow::on("endpoints")).await;
    assert_eq!(post(&cluster, &format!("{CORE}/services"), service("slow")).await.unwrap(), 201);
    plugin.has_seen(1).await;
    roll_out_without_settling(&cluster).await;
    plugin.gate.add_permits(100);
    cluster.settle().await;
    let (_, endpoints) = get(&cluster, &format!("{CORE}/endpoints/slow")).await;
    assert_eq!(endpoints["subsets"][0]["addresses"].items().len(), 3);
}

#[tokio::test]
async fn endpoints_that_are_made_after_their_service_has_gone_follow_it() {
    let (cluster, plugin) = start(Slow::on("endpoints")).await;
    assert_eq!(post(&cluster, &format!("{CORE}/services"), service("slow")).await.unwrap(), 201);
    plugin.has_seen(1).await;
    assert_eq!(send(cluster.service(), "DELETE", &format!("{CORE}/services/slow"), Value::Null).await.0, 200);
    plugin.gate.add_permits(100);
    cluster.settle().await;
    assert_eq!(get(&cluster, &format!("{CORE}/endpoints/slow")).await.0, 404);
}
