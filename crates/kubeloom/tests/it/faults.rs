//! Retries and watches against a cluster that misbehaves on request, in process and over TLS.

use std::time::Duration;

use futures_util::{FutureExt, TryStreamExt};
use kubeloom::cluster::{Cluster, Fault};
use kubeloom::k8s_openapi::api::core::v1::ConfigMap;
use kubeloom::{Client, ClientBuilder, ErrorKind, Event, JobState, Submission, Watch};
use serde_json::json;
use tokio::time::Instant;

use crate::harness::{deployment, typed};
use crate::jobs::job;
use crate::jobs::job_scheduler::Scheduler;

/// A cluster and its client in process, and another with one over TLS.
async fn both_ways(builder: fn() -> ClientBuilder) -> [(Cluster, Client); 2] {
    let (near, far) = (start().await, start().await);
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&kubeconfig, far.listen(0).await.unwrap().kubeconfig()).unwrap();
    let (in_process, over_tls) = (builder().embedded(&near), builder().kubeconfig(kubeconfig.path()).connect().await);
    [(near, in_process), (far, over_tls.unwrap())]
}

async fn start() -> Cluster {
    Cluster::builder().nodes(0).start().await.unwrap()
}

async fn create(client: &Client, name: &str) -> kubeloom::Result<ConfigMap> {
    client.config_maps().create(&typed(json!({"metadata": {"name": name, "labels": {"by": "test"}}}))).await
}

fn codes(cluster: &Cluster, verb: &str) -> Vec<Option<u16>> {
    cluster.requests().iter().filter(|request| request.verb() == verb).map(|request| request.code()).collect()
}

async fn next(watch: &mut Watch<ConfigMap>) -> String {
    let name = |object: ConfigMap| object.metadata.name.unwrap();
    match watch.try_next().await.unwrap().unwrap() {
        Event::Listed(all) => format!("listed {}", Vec::from_iter(all.into_iter().map(name)).join(" ")),
        Event::Added(object) => format!("added {}", name(object)),
        other => panic!("{other:?}"),
    }
}

/// A watch that has its connection.
async fn open_watch(client: &Client) -> Watch<ConfigMap> {
    let mut watch = client.config_maps().labelled("by", "test").watch();
    assert_eq!(next(&mut watch).await, "listed ");
    create(client, "a").await.unwrap();
    assert_eq!(next(&mut watch).await, "added a");
    watch
}

#[tokio::test]
async fn a_read_is_repeated_until_it_succeeds_or_its_retries_are_spent() {
    for (cluster, client) in both_ways(|| Client::builder().retries(2)).await {
        cluster.inject(Fault::status(500).times(1)).unwrap();
        cluster.inject(Fault::lost_reply().times(1)).unwrap();
        assert!(client.namespaces().named("default").exists().await.unwrap());
        assert_eq!(codes(&cluster, "get"), [Some(500), None, Some(200)]);

        let outage = cluster.inject(Fault::status(503)).unwrap();
        assert_eq!(client.jobs().named("a").get().await.unwrap_err().kind(), ErrorKind::Unavailable);
        assert_eq!(outage.fired(), 3);
    }
}

#[tokio::test]
async fn a_write_that_may_have_happened_is_not_repeated() {
    for (cluster, client) in both_ways(Client::builder).await {
        cluster.inject(Fault::status(500).name("refused")).unwrap();
        cluster.inject(Fault::lost_reply().verb("create").name("stored")).unwrap();
        assert_eq!(create(&client, "refused").await.unwrap_err().kind(), ErrorKind::Unavailable);
        assert_eq!(create(&client, "stored").await.unwrap_err().kind(), ErrorKind::Connection);
        assert_eq!(codes(&cluster, "create"), [Some(500), None]);
        assert_eq!(next(&mut client.config_maps().labelled("by", "test").watch()).await, "listed stored");
    }
}

#[tokio::test]
async fn a_throttled_write_waits_as_long_as_it_is_told() {
    let cluster = start().await;
    let client = Client::embedded(&cluster);
    tokio::time::pause();
    cluster.inject(Fault::status(429).retry_after_seconds(7).times(2)).unwrap();
    let began = Instant::now();
    create(&client, "a").await.unwrap();
    assert_eq!((began.elapsed().as_secs(), codes(&cluster, "create")), (14, vec![Some(429), Some(429), Some(201)]));
}

#[tokio::test]
async fn a_slow_request_is_answered_late_or_times_out() {
    let cluster = start().await;
    let client = Client::builder().timeout(Duration::from_secs(10)).embedded(&cluster);
    tokio::time::pause();
    cluster.inject(Fault::delay(Duration::from_secs(9)).name("late")).unwrap();
    cluster.inject(Fault::delay(Duration::from_secs(11)).name("never")).unwrap();
    let began = Instant::now();
    create(&client, "late").await.unwrap();
    assert_eq!(began.elapsed().as_secs(), 9);
    assert_eq!(create(&client, "never").await.unwrap_err().kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn a_dropped_watch_resumes_and_misses_nothing() {
    for (cluster, client) in both_ways(Client::builder).await {
        let mut watch = open_watch(&client).await;
        let drops = cluster.inject(Fault::dropped_watch().times(2)).unwrap();
        assert_eq!(drops.fired(), 1);
        create(&client, "b").await.unwrap();
        assert_eq!(next(&mut watch).await, "added b");
        assert_eq!((drops.fired(), codes(&cluster, "watch").len(), codes(&cluster, "list").len()), (2, 3, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_watch_lists_again_when_the_server_comes_back_from_a_backup() {
    let live = start().await;
    let restored = live.fork().await.unwrap();
    let server = std::sync::Arc::new(parking_lot::Mutex::new(live.service()));
    let current = server.clone();
    let balancer = tower::service_fn(move |request| tower::ServiceExt::oneshot(current.lock().clone(), request));
    let mut watch = open_watch(&Client::from(kubeloom::kube::Client::new(balancer, "default"))).await;

    live.inject(Fault::outage()).unwrap();
    let (event, ()) = tokio::join!(next(&mut watch), async {
        tokio::time::sleep(Duration::from_secs(20)).await;
        // The restored cluster passes the watch's revision, so that nothing tells the two histories apart.
        for name in ["b", "c"] {
            create(&Client::embedded(&restored), name).await.unwrap();
        }
        *server.lock() = restored.service();
    });
    assert_eq!(event, "listed b c");
}

#[tokio::test]
async fn an_expired_watch_lists_again() {
    for (cluster, client) in both_ways(Client::builder).await {
        let mut watch = open_watch(&client).await;
        cluster.inject(Fault::expired_revision().times(1)).unwrap();
        create(&client, "b").await.unwrap();
        assert_eq!(next(&mut watch).await, "listed a b");
        create(&client, "c").await.unwrap();
        assert_eq!(next(&mut watch).await, "added c");
    }
}

#[tokio::test]
async fn a_list_whose_next_page_has_expired_is_still_whole() {
    let cluster = start().await;
    let client = Client::embedded(&cluster);
    for name in ["a", "b", "c"] {
        create(&client, name).await.unwrap();
    }
    let expiry = cluster.inject(Fault::expired_revision().times(1)).unwrap();
    assert_eq!(client.config_maps().labelled("by", "test").list().page_size(2).await.unwrap().len(), 3);
    assert_eq!(expiry.fired(), 1);
}

#[tokio::test]
async fn a_watch_is_quiet_about_a_short_outage_and_reports_a_long_one_and_goes_on() {
    let cluster = start().await;
    let client = Client::embedded(&cluster);
    let mut watch = open_watch(&client).await;
    tokio::time::pause();
    cluster.inject(Fault::group_down("").verb("watch").times(10)).unwrap();
    create(&client, "b").await.unwrap();
    assert_eq!(next(&mut watch).await, "listed a b");
    let (outage, began) = (cluster.inject(Fault::group_down("")).unwrap(), Instant::now());
    while began.elapsed() < Duration::from_secs(600) {
        assert_eq!(watch.try_next().await.unwrap_err().kind(), ErrorKind::Unavailable);
        assert!(began.elapsed() >= Duration::from_secs(45) && !watch.has_ended());
    }
    outage.clear();
    create(&client, "c").await.unwrap();
    assert_eq!(next(&mut watch).await, "listed a b c");
}

#[tokio::test]
async fn a_group_that_is_down_is_unavailable_and_troubles_no_other() {
    let cluster = start().await;
    let client = Client::builder().retries(0).embedded(&cluster);
    let outage = cluster.inject(Fault::group_down("batch")).unwrap();
    assert_eq!(Vec::from_iter(client.discover().await.unwrap().unavailable()), ["batch/v1"]);
    assert_eq!(client.jobs().named("a").state().await.unwrap_err().kind(), ErrorKind::Unavailable);
    assert_eq!(client.dynamic("jobs.batch").await.err().unwrap().kind(), ErrorKind::Unavailable);
    assert!(client.dynamic("deploy").await.unwrap().list().await.unwrap().is_empty());
    outage.clear();
    assert!(client.dynamic("jobs.batch").await.unwrap().list().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_submission_whose_reply_is_lost_is_recovered() {
    for (cluster, client) in both_ways(Client::builder).await {
        cluster.inject(Fault::lost_reply().verb("create").times(1)).unwrap();
        assert!(matches!(client.jobs().submit(&job("a")).await.unwrap(), Submission::Recovered(_)));
        assert_eq!(codes(&cluster, "create"), [None]);
    }
}

#[tokio::test]
async fn somebody_elses_job_is_not_recovered() {
    for fault in [Fault::lost_reply(), Fault::status(503)] {
        let cluster = start().await;
        let jobs = Client::embedded(&cluster).jobs();
        jobs.create(&job("made")).await.unwrap();
        jobs.submit(&job("submitted")).await.unwrap();
        cluster.inject(fault.verb("create")).unwrap();
        for name in ["made", "submitted"] {
            assert!(matches!(jobs.submit(&job(name)).await.unwrap(), Submission::Existing(_)));
        }
    }
}

#[tokio::test]
async fn a_scheduler_that_dies_of_a_lost_reply_leaves_exactly_one_job() {
    for (cluster, client) in both_ways(|| Client::builder().retries(0)).await {
        // It finds no Job, creates one and hears nothing, and then cannot look.
        cluster.inject(Fault::delay(Duration::ZERO).verb("get").times(1)).unwrap();
        let loss = cluster.inject(Fault::lost_reply().verb("create").resource("jobs").times(1)).unwrap();
        cluster.inject(Fault::status(503).verb("get").times(1)).unwrap();
        Scheduler::new(&client).schedule(&["extract"]).await.unwrap_err();

        assert_eq!(Scheduler::new(&client).schedule(&["extract"]).await.unwrap(), [JobState::Pending]);
        assert_eq!((loss.fired(), codes(&cluster, "create")), (1, vec![None]));
        assert_eq!(client.jobs().list().await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_scaling_with_no_precondition_outlasts_a_conflict() {
    for (cluster, client) in both_ways(Client::builder).await {
        client.deployments().create(&deployment("web")).await.unwrap();
        cluster.inject(Fault::status(409).times(2)).unwrap();
        let scale = client.deployments().named("web").scale(4).await.unwrap();
        assert_eq!(scale.spec.unwrap().replicas, Some(4));
        assert_eq!(codes(&cluster, "patch"), [Some(409), Some(409), Some(200)]);
    }
}

#[tokio::test]
async fn an_outage_carries_nothing_out_and_breaks_a_watch_and_a_log() {
    for (cluster, client) in both_ways(|| Client::builder().retries(0)).await {
        cluster.add_node(kubeloom::cluster::SimulatedNode::named("one")).await.unwrap();
        client.pods().create(&kubeloom::build::pod("web").container("app", "app:1", |c| c).build()).await.unwrap();
        cluster.settle().await;
        let log = client.pods().named("web").logs().follow().stream().await.unwrap();
        let watch = client.request(kubeloom::Method::GET, "/api/v1/secrets?watch=true").stream().await.unwrap();

        let outage = cluster.inject(Fault::outage()).unwrap();
        for mut stream in [log, watch] {
            assert!(stream.try_next().await.unwrap_err().is_outage());
        }
        assert_eq!(create(&client, "a").await.unwrap_err().kind(), ErrorKind::Connection);
        outage.clear();
        assert!(!client.config_maps().named("a").exists().await.unwrap());
    }
}

#[tokio::test]
async fn a_held_watch_hears_nothing_and_then_all_that_it_missed() {
    for (cluster, client) in both_ways(Client::builder).await {
        let open = async || client.request(kubeloom::Method::GET, "/api/v1/secrets?watch=true").stream().await.unwrap();
        let mut old = open().await;
        let held = cluster.inject(Fault::held_watch().resource("secrets").times(2)).unwrap();
        let (mut new, mut spared) = (open().await, open().await);
        client.secrets().create(&kubeloom::build::secret("a").build()).await.unwrap();

        let event = spared.try_next().await.unwrap();
        cluster.quiesce().await.unwrap();
        assert!(old.try_next().now_or_never().is_none() && new.try_next().now_or_never().is_none());
        held.clear();
        assert_eq!([old.try_next().await.unwrap(), new.try_next().await.unwrap()], [event.clone(), event]);

        cluster.inject(Fault::held_watch()).unwrap();
        drop(cluster);
        assert!(!matches!(old.try_next().await, Ok(Some(_))));
    }
}
