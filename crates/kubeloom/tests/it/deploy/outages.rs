//! Pruning and rollback against a server that misbehaves, or that others write to between two requests.

use std::time::Duration;

use http::{Method, Request};
use kubeloom::apply::Apply;
use kubeloom::cluster::{Cluster, Fault, Outcome, PodRule};
use kubeloom::{Client, Patch, kube};
use parking_lot::Mutex;
use serde_json::json;

use super::{INVALID, MODES, manifests, map, names, release, web};

async fn start() -> (Cluster, Client) {
    let cluster = Cluster::builder().nodes(0).start().await.unwrap();
    let client = Client::builder().retries(0).embedded(&cluster);
    (cluster, client)
}

/// A client whose first request with this method is overtaken by `rival`.
fn overtaken(client: &Client, method: Method, rival: impl Future<Output = ()> + Send + 'static) -> Client {
    let (transport, rival) = (kube::Client::from(client.clone()), Mutex::new(Some(rival)));
    let service = tower::service_fn(move |request: Request<kube::client::Body>| {
        let (transport, rival) = (transport.clone(), rival.lock().take_if(|_| request.method() == method));
        async move {
            futures_util::future::OptionFuture::from(rival).await;
            transport.send(request).await
        }
    });
    kube::Client::new(service, client.namespace()).into()
}

#[tokio::test(start_paused = true)]
async fn an_outage_rolls_nothing_back() {
    let (cluster, client) = start().await;
    cluster.inject(Fault::status(503).resource("deployments").verb("create").times(1)).unwrap();
    cluster.inject(Fault::status(503).resource("deployments").verb("list")).unwrap();
    cluster.inject(Fault::status(503).resource("deployments").verb("watch")).unwrap();
    // First the write fails, and then the wait.
    for _ in 0..2 {
        let apply = release(&client, &[&map("a", ""), &web("app:1", 1)]).wait().timeout(Duration::from_millis(1));
        let error = apply.or_roll_back().await.unwrap_err();
        assert_eq!(error.problems().last().unwrap(), "nothing was rolled back, since the outcome is not known");
        assert!(client.config_maps().named("a").exists().await.unwrap());
    }
    assert!(client.deployments().named("web").exists().await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_rollback_outlasts_lost_replies_and_names_a_write_in_doubt() {
    let (cluster, client) = start().await;
    release(&client, &[&map("a", "k: old")]).await.unwrap();
    cluster.inject(Fault::lost_reply().verb("create").resource("secrets").times(1)).unwrap();
    cluster.inject(Fault::lost_reply().verb("delete").times(1)).unwrap();
    // The apply's own patch passes, and the rollback's first is lost.
    cluster.inject(Fault::delay(Duration::from_nanos(1)).verb("patch").times(1)).unwrap();
    let lost = cluster.inject(Fault::lost_reply().verb("patch").times(1)).unwrap();

    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: keys}}";
    let apply = release(&client, &[&map("a", "k: new"), &map("b", ""), secret, INVALID]);
    let rollback = apply.or_roll_back().await.unwrap_err().rollback.unwrap();
    assert_eq!([names(rollback.restored), names(rollback.deleted)], [["configmap/a"], ["configmap/b"]]);
    assert_eq!((names(rollback.left.iter().map(|(it, _)| it)), lost.fired()), (names(["secret/keys"]), 1));
    let restored = client.config_maps().untyped().named("a").require().await.unwrap();
    assert_eq!(restored["data"]["k"], "old");
    assert!(!restored["metadata"]["managedFields"].to_string().contains("rollback"));
}

#[tokio::test(start_paused = true)]
async fn a_write_just_before_the_applys_is_not_undone_with_it() {
    for mode in MODES.into_iter().chain([Apply::recreate as fn(_) -> _]) {
        let (_cluster, client) = start().await;
        mode(release(&client, &[&map("a", "k: old")])).await.unwrap();
        let stored = client.config_maps().untyped().named("a");
        let write = stored.patch(Patch::merge(json!({"data": {"other": "theirs"}})));
        let slow = overtaken(&client, Method::PATCH, async move { drop(write.await.unwrap()) });

        mode(release(&slow, &[&map("a", "k: new"), INVALID])).or_roll_back().await.unwrap_err();
        assert_eq!(stored.require().await.unwrap()["data"], json!({"k": "old", "other": "theirs"}));
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_created_just_before_the_applys_is_not_deleted() {
    for (mode, method) in MODES.into_iter().zip([Method::POST, Method::PATCH]) {
        let (_cluster, client) = start().await;
        let write = client.apply(manifests(&[&map("a", "other: theirs")])).server_side().field_manager("them");
        let slow = overtaken(&client, method, async move { drop(write.await.unwrap()) });

        mode(release(&slow, &[&map("a", "k: new"), INVALID])).or_roll_back().await.unwrap_err();
        assert_eq!(client.config_maps().untyped().named("a").require().await.unwrap()["data"]["other"], "theirs");
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_made_anew_just_before_its_pruning_is_spared() {
    let (_cluster, client) = start().await;
    release(&client, &[&map("a", ""), &map("b", "")]).await.unwrap();
    let (delete, create) = (client.config_maps().named("b").delete(), client.apply(manifests(&[&map("b", "")])));
    let slow = overtaken(&client, Method::DELETE, async move {
        delete.await.unwrap();
        create.await.unwrap();
    });

    let report = release(&slow, &[&map("a", "")]).await.unwrap();
    assert!(report.pruned().is_empty() && report.spared()[0].1.is_conflict());
    assert!(client.config_maps().named("b").exists().await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_failure_to_prune_a_workload_keeps_what_it_uses() {
    let (cluster, client) = start().await;
    release(&client, &[&map("a", ""), &map("b", ""), &web("app:1", 0)]).await.unwrap();
    cluster.inject(Fault::status(403).verb("delete").resource("deployments")).unwrap();

    let error = release(&client, &[&map("a", "")]).await.unwrap_err();
    assert!(error.to_string().starts_with("the manifests were applied, but pruning failed"), "{error}");
    assert!(client.config_maps().named("b").exists().await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_new_webhook_with_no_server_does_not_block_the_rollback() {
    let (_cluster, client) = start().await;
    release(&client, &[&map("a", "k: old")]).await.unwrap();
    let webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
        metadata: {name: gate}, webhooks: [{name: gate.example.test, sideEffects: None, admissionReviewVersions: [v1],
            clientConfig: {service: {namespace: default, name: absent}},
            rules: [{apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: ['*']}]}]}";

    let error = release(&client, &[&map("a", "k: new"), webhook, INVALID]).or_roll_back().await.unwrap_err();
    let rollback = error.rollback.unwrap();
    assert_eq!((names(&rollback.restored), rollback.deleted.len()), (names(["configmap/a"]), 1), "{rollback:?}");
}

#[tokio::test(start_paused = true)]
async fn an_object_that_was_deleted_to_be_made_anew_is_never_passed_over() {
    for (refusals, fate) in [(1, "was created again as it was"), (2, "could not be created again")] {
        let (cluster, client) = start().await;
        let frozen = |data| map("a", data).replace(" data:", " immutable: true, data:");
        release(&client, &[&frozen("k: old")]).await.unwrap();
        // The dry run passes.
        cluster.inject(Fault::delay(Duration::from_nanos(1)).verb("create").name("a").times(1)).unwrap();
        cluster.inject(Fault::status(403).verb("create").name("a").times(refusals)).unwrap();

        let error = release(&client, &[&frozen("k: new")]).recreate().or_roll_back().await.unwrap_err();
        let last = error.problems().pop().unwrap();
        assert!(last.starts_with("not rolled back: configmap/a") && last.contains(fate), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_that_others_keep_writing_is_not_made_anew_for_a_rollbacks_sake() {
    let (cluster, client) = start().await;
    release(&client, &[&map("a", "k: old")]).await.unwrap();
    cluster.inject(Fault::status(409).verb("patch")).unwrap();
    let error = release(&client, &[&map("a", "k: new")]).recreate().or_roll_back().await.unwrap_err();
    assert_eq!(error.problems()[1..], ["nothing had been changed"]);
}

#[tokio::test(start_paused = true)]
async fn a_stateful_set_whose_stuck_pod_cannot_be_deleted_is_not_called_restored() {
    let cluster = Cluster::start().await.unwrap();
    let client = Client::embedded(&cluster);
    cluster.add_pod_rule(PodRule::new(Outcome::new().pull_error()).image("db:2")).await;
    let apply = |image| release(&client, &[&web(image, 1).replace("Deployment", "StatefulSet")]).wait();
    apply("db:1").await.unwrap();
    cluster.inject(Fault::status(403).verb("delete").resource("pods")).unwrap();

    let error = apply("db:2").or_roll_back().await.unwrap_err();
    assert!(error.problems()[1].starts_with("not rolled back: statefulset.apps/web: its spec was restored"), "{error}");
}
