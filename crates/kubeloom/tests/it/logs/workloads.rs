//! Which pods are read, and when the stream ends.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use kubeloom::build::{self, Builder, RestartPolicy, Workload};
use kubeloom::cluster::{Cluster, Fault};
use kubeloom::{Client, ErrorKind, LabelSelector, LogLine, LogLines};
use serde_json::json;

use super::network::flaky;
use super::{next, rest};
use crate::harness::Fixture;

const OUTCOME: &str = "kubeloom.dev/outcome";

async fn start() -> (Cluster, Client) {
    let cluster = Cluster::builder().manual_clock().start().await.unwrap();
    let client = Client::embedded(&cluster);
    (cluster, client)
}

fn playing<K: Workload>(workload: Builder<K>, outcome: &str) -> Builder<K> {
    workload.container("main", "app:1", |c| c).pod_annotation(OUTCOME, outcome)
}

async fn sorted(lines: impl futures_util::Stream<Item = kubeloom::Result<LogLine>>) -> Vec<String> {
    let mut shown: Vec<_> = lines.map_ok(|line| line.to_string()).try_collect().await.unwrap();
    shown.sort();
    shown
}

async fn refusal(mut lines: LogLines) -> ErrorKind {
    let error = lines.try_next().await.unwrap_err();
    assert!(lines.has_ended());
    error.kind()
}

#[tokio::test]
async fn a_jobs_stream_has_every_pod_and_container_and_ends_with_it_on_a_bad_network() {
    let (cluster, client) = start().await;
    let job = playing(build::job("nightly"), "run=10s log=same log=same log=done").completions(3);
    let job = job.init_container("setup", "app:1", |c| c).pod_annotation(format!("{OUTCOME}.setup"), "log=ready");
    client.jobs().create(&job.build()).await.unwrap();
    cluster.inject(Fault::status(503).subresource("log").times(5)).unwrap();

    let lines = flaky(client.clone(), 1, 400).jobs().named("nightly").logs().follow().lines();
    let mut lines = lines.report_after(Duration::MAX);
    let mut read = Vec::new();
    for _ in 0..3 {
        read.extend(lines.by_ref().take(4).try_collect::<Vec<_>>().await.unwrap());
        cluster.advance(Duration::from_secs(12)).await;
    }
    assert_eq!(rest(lines).await, [""; 0]);
    for pod in client.pods().untyped().list().await.unwrap() {
        let of = |container| {
            read.iter()
                .filter(|it| it.pod == pod.name() && it.container == container)
                .map(|it| &it.text)
                .collect::<Vec<_>>()
        };
        assert_eq!(of("setup"), ["ready"]);
        assert_eq!(of("main"), ["same", "same", "done"]);
    }
}

#[tokio::test]
async fn restarts_are_followed_and_counted() {
    let (cluster, client) = start().await;
    let job = playing(build::job("flaky"), "run=5s exit=1 times=3 log=trying").restart_policy(RestartPolicy::OnFailure);
    client.jobs().create(&job.build()).await.unwrap();
    let mut lines = client.jobs().named("flaky").logs().follow().lines();
    for (run, seconds) in [5, 15, 60].into_iter().enumerate() {
        assert_eq!(next(&mut lines, 1).await, [format!("{run} trying")]);
        cluster.advance(Duration::from_secs(seconds)).await;
    }
    assert_eq!(rest(lines).await, [""; 0]);
}

#[tokio::test]
async fn a_workloads_stream_takes_new_pods_leaves_out_strangers_and_ends_when_it_is_deleted() {
    let (cluster, client) = start().await;
    client.pods().create(&playing(build::pod("stranger"), "log=no").label("app", "db").build()).await.unwrap();
    client.deployments().create(&playing(build::deployment("db"), "log=other").build()).await.unwrap();
    client.stateful_sets().create(&playing(build::stateful_set("db"), "log=up").build()).await.unwrap();
    cluster.settle().await;
    assert_eq!(rest(client.deployments().named("db").logs().lines()).await, ["0 other"]);

    let db = client.stateful_sets().named("db");
    let mut lines = db.logs().follow().lines();
    assert_eq!(sorted(lines.by_ref().take(1)).await, ["[db-0/main] up"]);
    cluster.inject(Fault::expired_revision().resource("pods").times(1)).unwrap();
    db.scale(2).await.unwrap();
    client.pods().named("db-0").delete().await.unwrap();
    cluster.advance(Duration::from_secs(60)).await;
    assert_eq!(sorted(lines.by_ref().take(2)).await, ["[db-0/main] up", "[db-1/main] up"]);

    db.delete().await.unwrap();
    cluster.advance(Duration::from_secs(60)).await;
    assert_eq!(rest(lines).await, [""; 0]);
}

#[tokio::test]
async fn each_kind_finds_its_own_pods_among_those_with_its_labels() {
    let (cluster, client) = start().await;
    client.replica_sets().create(&playing(build::replica_set("a"), "log=set").build()).await.unwrap();
    let controller = playing(build::replication_controller("a"), "log=controller").build();
    client.replication_controllers().create(&controller).await.unwrap();
    let spec = playing(build::deployment("a"), "log=daemon").build().spec;
    client.daemon_sets().named("a").apply(&json!({"spec": spec})).await.unwrap();
    cluster.settle().await;

    assert_eq!(rest(client.replica_sets().named("a").logs().lines()).await, ["0 set"]);
    assert_eq!(rest(client.replication_controllers().named("a").logs().lines()).await, ["0 controller"]);
    let nodes = client.nodes().list().await.unwrap().len();
    assert_eq!(rest(client.daemon_sets().named("a").logs().lines()).await, vec!["0 daemon"; nodes]);
}

#[tokio::test]
async fn a_pod_that_leaves_a_selection_and_returns_is_not_repeated() {
    let (cluster, client) = start().await;
    let create = async |name: &str| {
        let pod = playing(build::pod(name), "log=up").label("role", "leader");
        client.pods().create(&pod.build()).await.unwrap()
    };
    let first = client.object(&create("a").await);
    let mut lines = client.pods().everywhere().labelled("role", "leader").logs().follow().lines();
    assert_eq!(sorted(lines.by_ref().take(1)).await, ["[a/main] up"]);
    first.unlabel("role").await.unwrap();
    first.label("role", "leader").await.unwrap();
    create("b").await;
    cluster.settle().await;
    assert_eq!(sorted(lines.take(1)).await, ["[b/main] up"]);
}

#[tokio::test]
async fn an_age_goes_by_the_clusters_clock() {
    let (cluster, client) = start().await;
    for name in ["old", "new"] {
        client.pods().create(&playing(build::pod(name), "log=up").build()).await.unwrap();
        cluster.advance(Duration::from_secs(3600)).await;
    }
    assert_eq!(sorted(client.pods().all().logs().since(Duration::from_secs(4000)).lines()).await, ["[new/main] up"]);
    assert_eq!(sorted(client.pods().all().logs().since(Duration::MAX).lines()).await.len(), 2);
}

#[tokio::test]
async fn the_server_takes_only_the_whole_second_of_a_time() {
    let (cluster, client) = start().await;
    client.pods().create(&playing(build::pod("web"), "log=up").build()).await.unwrap();
    cluster.settle().await;
    let now = jiff::Timestamp::try_from(cluster.now()).unwrap();
    let later = jiff::Timestamp::new(now.as_second(), 999_999_999).unwrap();
    assert_eq!(client.pods().named("web").logs().since_time(later).await.unwrap(), "up\n");
}

#[cfg(unix)]
#[tokio::test]
async fn the_output_of_a_process_arrives_whole() {
    let cluster = Cluster::builder().run_commands().start().await.unwrap();
    let jobs = Client::embedded(&cluster).jobs();
    let job = build::job("count").container("main", "local", |c| c.command(["sh", "-c", r"seq 5000; printf 'a\377'"]));
    jobs.create(&job.build()).await.unwrap();
    let expected: Vec<_> = (1..=5000).map(|n| format!("0 {n}")).chain(["0 a\u{fffd}".into()]).collect();
    assert_eq!(rest(jobs.named("count").logs().follow().lines()).await, expected);
}

#[tokio::test]
async fn what_names_no_log_is_refused_and_a_pod_with_no_node_has_no_lines() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.jobs().create(&build::job("idle").container("main", "app:1", |c| c).build()).await.unwrap();
    let pods = client.pods().all().untyped().wait_created().await.unwrap();
    let (job, pod) = (client.jobs().named("idle"), client.pods().named(pods[0].name()));
    assert_eq!(rest(job.logs().lines()).await, [""; 0]);

    assert_eq!(refusal(client.jobs().named("other").logs().follow().lines()).await, ErrorKind::NotFound);
    assert_eq!(refusal(job.logs().container("typo").lines()).await, ErrorKind::Invalid);
    assert_eq!(refusal(pod.logs().limit_bytes(9).lines()).await, ErrorKind::Invalid);
    assert_eq!(refusal(client.pods().matching(&LabelSelector::default()).logs().lines()).await, ErrorKind::Invalid);
}
