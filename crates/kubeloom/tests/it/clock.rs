//! One clock for the cluster, the client and the test's own controllers, and the wait for all of them.

use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::runtime::controller::{Action, Controller};
use kube::{Api, ResourceExt};
use kubeloom::cluster::{Cluster, Error, Fault, Outcome, PodRule};
use kubeloom::{Client, ErrorKind, JobState, generate};
use serde_json::json;

use crate::harness::{deployment, typed};

const MINUTE: Duration = Duration::from_secs(60);

/// Runs `reconcile` for the ConfigMaps that are labelled as sites.
fn operate<F>(client: &Client, reconcile: impl Fn(Arc<ConfigMap>, Client) -> F + Send + 'static)
where
    F: Future<Output = kubeloom::Result<Action>> + Send + 'static,
{
    let (sites, client) = (kube::runtime::watcher::Config::default().labels("site"), client.clone());
    let controller = Controller::new(Api::default_namespaced(client.clone().into()), sites);
    let reconcile = move |site, _| reconcile(site, client.clone());
    tokio::spawn(controller.run(reconcile, |_, _, _| Action::requeue(MINUTE), Arc::new(())).count());
}

async fn create_site(client: &Client, name: impl serde::Serialize) {
    client.config_maps().create(&typed(json!({"metadata": {"name": name, "labels": {"site": ""}}}))).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_hour_plays_a_requeue_of_five_minutes_twelve_times() {
    for builder in [Cluster::builder(), Cluster::builder().manual_clock_at(SystemTime::UNIX_EPOCH)] {
        let cluster = builder.start().await.unwrap();
        let (client, seen) = (Client::embedded(&cluster), Arc::new(parking_lot::Mutex::new(Vec::new())));
        let times = Arc::clone(&seen);
        operate(&client, move |_, client| {
            times.lock().push(client.now().as_second());
            ready(Ok(Action::requeue(5 * MINUTE)))
        });
        create_site(&client, "shop").await;
        cluster.settle().await;
        let (began, first) = (cluster.now(), seen.lock().pop().unwrap());

        cluster.advance(60 * MINUTE).await;
        assert_eq!(cluster.now(), began + 60 * MINUTE);
        let minutes: Vec<_> = seen.lock().iter().map(|time| (time - first + 1) / 60).collect();
        assert_eq!(minutes, Vec::from_iter((5..=60).step_by(5)));
    }
}

#[tokio::test(start_paused = true)]
async fn waits_take_the_clusters_time_and_none_of_the_machines() {
    let rule = PodRule::new(Outcome::new().run_for(20 * MINUTE));
    let cluster = Cluster::builder().manual_clock().pod_rule(rule).start().await.unwrap();
    let (jobs, began) = (Client::embedded(&cluster).jobs(), cluster.now());
    jobs.untyped().create(&generate::job("nightly", "etl:1", &[])).await.unwrap();

    assert_eq!(jobs.named("nightly").wait().await.unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(cluster.now(), began + 5 * MINUTE);
    assert_eq!(jobs.named("nightly").wait().timeout(60 * MINUTE).await.unwrap(), JobState::Succeeded);
    assert_eq!(cluster.now(), began + 20 * MINUTE);
}

#[tokio::test(start_paused = true)]
async fn a_disk_takes_no_time() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = Cluster::builder().data_dir(folder.path().join("data")).start().await.unwrap();
    let (client, began) = (Client::embedded(&cluster), cluster.now());
    client.deployments().create(&deployment("web")).await.unwrap();
    client.deployments().named("web").scale(3).wait().await.unwrap();
    assert_eq!(cluster.now(), began);
    cluster.shutdown().await;
}

#[tokio::test(start_paused = true)]
async fn processes_are_refused_in_paused_time() {
    assert!(matches!(Cluster::builder().run_commands().start().await, Err(Error::ProcessesInPausedTime)));
}

/// Each site gets a Deployment, and counts itself in one ConfigMap, which makes the reconciles conflict.
async fn quiescing_waits_for_an_operator() {
    let cluster = Cluster::start().await.unwrap();
    let client = Client::embedded(&cluster);
    client.config_maps().create(&typed(json!({"metadata": {"name": "index"}}))).await.unwrap();
    operate(&client, async |site, client| {
        let (name, mut web) = (site.name_any(), deployment::<serde_json::Value>(&site.name_any()));
        web["spec"]["replicas"] = 2.into();
        client.deployments().named(&name).apply(&web).await?;
        let index = client.config_maps().named("index");
        index.edit(|index| drop(index.data.get_or_insert_default().insert(name.clone(), String::new()))).await?;
        Ok(Action::await_change())
    });
    for round in 1..=5 {
        join_all((0..3).map(|site| create_site(&client, format!("site-{round}-{site}")))).await;
        cluster.quiesce().await.unwrap();
        assert_eq!(client.config_maps().named("index").require().await.unwrap().data.unwrap().len(), 3 * round);
        assert_eq!(client.pods().with_field("status.phase", "Running").list().await.unwrap().len(), 6 * round);
    }
}

#[tokio::test(start_paused = true)]
async fn quiescing_waits_for_an_operator_in_paused_time() {
    quiescing_waits_for_an_operator().await;
}

#[tokio::test]
async fn quiescing_waits_for_an_operator_in_real_time() {
    quiescing_waits_for_an_operator().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn quiescing_waits_for_an_operator_on_other_threads() {
    quiescing_waits_for_an_operator().await;
}

#[tokio::test(start_paused = true)]
async fn an_operator_that_wakes_itself_is_named() {
    let cluster = Cluster::start().await.unwrap();
    let (client, looks) = (Client::embedded(&cluster), AtomicU32::new(0));
    operate(&client, move |site, client| {
        let write =
            client.config_maps().named(site.name_any()).annotate("look", &looks.fetch_add(1, Relaxed).to_string());
        write.into_future().map(|written| written.map(|_| Action::await_change()))
    });
    join_all((0..8).map(|site| create_site(&client, format!("shop-{site}")))).await;
    let error = cluster.quiesce().await.unwrap_err().to_string();
    assert!(error.contains("admin has repeated `patch configmaps default/shop-"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn quiescing_waits_for_the_retry_of_a_conflict_that_came_before() {
    let cluster = Cluster::start().await.unwrap();
    let client = Client::embedded(&cluster);
    create_site(&client, "shop").await;
    let conflicts = cluster.inject(Fault::status(409).verb("patch").times(9)).unwrap();
    let edit = tokio::spawn(client.config_maps().named("shop").edit(|map| map.immutable = Some(true)).into_future());
    while conflicts.fired() == 0 {
        tokio::task::yield_now().await;
    }
    cluster.quiesce().await.unwrap();
    assert!(edit.is_finished());
}
