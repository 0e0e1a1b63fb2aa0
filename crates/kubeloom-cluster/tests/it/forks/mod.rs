//! Snapshots and forks: what a fork has of its parent, and that the two then go their own ways.

mod runtimes;
mod serving;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Cluster, Error, Fault};
use serde_json::{Value, json};

use crate::custom::{PROBES, cluster_with, probe, sized};
use crate::harness::{EPOCH, Harness, named, names};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";
const QUOTAS: &str = "/api/v1/namespaces/default/resourcequotas";
const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const CRON_JOBS: &str = "/apis/batch/v1/namespaces/default/cronjobs";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";

async fn fork_of(api: &Harness) -> Harness {
    Harness::of(api.cluster.fork().await.unwrap())
}

fn pod(app: &str, restart_policy: &str) -> Value {
    let spec = json!({"restartPolicy": restart_policy, "containers": [{"name": "main", "image": app}]});
    json!({"metadata": {"name": app, "labels": {"app": app}}, "spec": spec})
}

/// Whole lists, with their revisions.
async fn everything(api: &Harness) -> Vec<Value> {
    let mut lists = Vec::new();
    for path in [PODS, JOBS, CRON_JOBS, DEPLOYMENTS, "/api/v1/nodes", "/api/v1/endpoints", "/api/v1/events"] {
        lists.push(api.get(path).await.ok());
    }
    lists
}

/// A cluster in the middle of a run, a backoff, a TTL, a schedule, a crash-loop and an eviction.
async fn busy() -> Harness {
    let rules = ["image=slow run=10m", "image=flaky first=4 exit=1", "image=crash run=5s exit=1 log=oops"];
    let builder = Cluster::builder().seed(7).manual_clock_at(EPOCH.parse::<Timestamp>().unwrap());
    let builder = rules.into_iter().fold(builder, |builder, rule| builder.pod_rule(rule.parse().unwrap()));
    let api = Harness::of(builder.start().await.unwrap());
    let job = |name| json!({"template": pod(name, "Never"), "ttlSecondsAfterFinished": 900});
    let cron = json!({"schedule": "*/5 * * * *", "jobTemplate": {"spec": job("tick")}});
    let service = json!({"selector": {"app": "web"}, "ports": [{"port": 80}]});
    for (path, name, spec) in [
        (JOBS, "slow", job("slow")),
        (JOBS, "flaky", job("flaky")),
        (JOBS, "quick", job("quick")),
        (CRON_JOBS, "tick", cron),
        (PODS, "crash", pod("crash", "Always")["spec"].take()),
        ("/api/v1/namespaces/default/services", "web", service),
    ] {
        api.post(path, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
        api.settle().await;
    }
    api.deploy("web", 3).await;
    api.advance(25).await;
    let node = api.list(&format!("{PODS}?labelSelector=app%3Dweb")).await[0]["spec"]["nodeName"].take();
    api.cluster.set_node_ready(node.text(), false).await.unwrap();
    api.advance(3).await;
    api
}

#[tokio::test]
async fn a_fork_goes_on_exactly_as_its_parent_does() {
    let (parent, untouched) = (busy().await, busy().await);
    let before = everything(&parent).await;
    let mut fork = fork_of(&parent).await;
    assert_eq!(everything(&fork).await, before);
    let log = format!("{PODS}/crash/log?previous=true&timestamps=true");
    assert_eq!(fork.get(&log).await.ok(), parent.get(&log).await.ok());

    for (round, seconds) in [1, 60, 250, 400, 1000].into_iter().enumerate() {
        for api in [&parent, &fork, &untouched] {
            api.deploy(&format!("app-{round}"), 1).await;
            api.advance(seconds).await;
        }
        let expected = everything(&untouched).await;
        assert!(everything(&parent).await == expected, "the parent differs in round {round}");
        assert!(everything(&fork).await == expected, "the fork differs in round {round}");
        fork = fork_of(&fork).await;
    }
    fork.get(&format!("{JOBS}/quick")).await.refused(404);
}

#[tokio::test]
async fn nothing_done_in_one_shows_in_the_other() {
    let parent = Harness::with_nodes(1).await;
    parent.deploy("web", 1).await;
    let snapshot = parent.cluster.snapshot().await.unwrap();
    let (fork, before) = (Harness::of(snapshot.fork().await.unwrap()), everything(&parent).await);
    fork.cluster.add_pod_rule("exit=1".parse().unwrap()).await;
    fork.deploy("other", 1).await;
    fork.advance(3600).await;
    assert_eq!(everything(&parent).await, before);

    let changed = everything(&fork).await;
    parent.delete(&format!("{DEPLOYMENTS}/web")).await.ok();
    parent.deploy("healthy", 1).await;
    assert_eq!(parent.get(&format!("{DEPLOYMENTS}/healthy")).await.ok()["status"]["readyReplicas"], 1);
    drop(parent);
    assert_eq!(everything(&fork).await, changed);
    assert_eq!(everything(&Harness::of(snapshot.fork().await.unwrap())).await, before);
}

#[tokio::test]
async fn a_watch_starts_from_before_the_fork_and_ends_only_with_its_own_crd() {
    let parent = cluster_with(sized()).await;
    let listed = parent.get(PROBES).await.ok()["metadata"]["resourceVersion"].take();
    parent.post(PROBES, probe(json!({"size": 1}))).await.ok();
    let fork = fork_of(&parent).await;
    let path = format!("{PROBES}?watch=true&resourceVersion={}", listed.text());
    let mut watch = fork.watch(&path).await;
    assert_eq!(watch.summary().await, "ADDED a");

    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/probes.a.test";
    parent.delete(crd).await.ok();
    parent.settle().await;
    parent.get(PROBES).await.refused(404);
    assert!(futures_util::FutureExt::now_or_never(watch.next()).is_none());
    fork.patch(&format!("{PROBES}/a"), json!({"spec": {"size": "large"}})).await.refused(422);
    fork.delete(crd).await.ok();
    assert_eq!(watch.summary().await, "DELETED a");
    assert_eq!(watch.next().await, None);
}

#[tokio::test]
async fn each_has_its_own_room_in_a_quota() {
    let parent = Harness::start().await;
    parent.post(QUOTAS, json!({"metadata": {"name": "few"}, "spec": {"hard": {"pods": "2"}}})).await.ok();
    parent.settle().await;
    parent.post(PODS, pod("a", "Never")).await.ok();
    for api in [&fork_of(&parent).await, &parent] {
        api.post(PODS, pod("b", "Never")).await.ok();
        api.post(PODS, pod("c", "Never")).await.refused(403);
        api.delete(&format!("{PODS}/a")).await.ok();
        api.settle().await;
        assert_eq!(api.get(&format!("{QUOTAS}/few")).await.ok()["status"]["used"]["pods"], "1");
    }
}

#[tokio::test]
async fn faults_and_logged_requests_stay_behind() {
    let parent = Harness::start().await;
    let _fault = parent.cluster.inject(Fault::status(500).resource("configmaps")).unwrap();
    parent.get(MAPS).await.refused(500);
    let fork = fork_of(&parent).await;
    assert!(fork.cluster.requests().is_empty());
    fork.get(MAPS).await.ok();
}

#[tokio::test]
async fn a_fork_leaves_the_data_folder_alone() {
    let folder = tempfile::tempdir().unwrap();
    let open = async || Harness::of(Cluster::builder().data_dir(folder.path()).start().await.unwrap());
    let parent = open().await;
    parent.post(MAPS, named("kept")).await.ok();
    let fork = fork_of(&parent).await;
    fork.post(MAPS, named("early")).await.ok();
    parent.cluster.shutdown().await;
    let reopened = open().await;
    fork.post(MAPS, named("late")).await.ok();
    assert_eq!(names(&fork.list(MAPS).await), ["early", "kept", "kube-root-ca.crt", "late"]);
    assert_eq!(names(&reopened.list(MAPS).await), ["kept", "kube-root-ca.crt"]);
}

#[tokio::test]
async fn a_fork_can_be_left_in_a_folder_of_its_own() {
    let (parent, folder) = (Harness::with_nodes(1).await, tempfile::tempdir().unwrap());
    parent.deploy("web", 1).await;
    let fork = fork_of(&parent).await;
    fork.deploy("other", 1).await;
    let pods = fork.list(PODS).await;
    fork.cluster.shutdown_into(folder.path()).await.unwrap();
    let reopened = Harness::of(Cluster::builder().data_dir(folder.path()).start().await.unwrap());
    assert_eq!(reopened.list(PODS).await, pods);
}

#[tokio::test]
async fn a_forks_custom_watch_outlives_its_parent() {
    let parent = cluster_with(sized()).await;
    let fork = fork_of(&parent).await;
    let mut watch = fork.watch(&format!("{PROBES}?watch=true")).await;
    parent.cluster.shutdown().await;
    fork.post(PROBES, probe(json!({"size": 1}))).await.ok();
    assert_eq!(watch.summary().await, "ADDED a");
}

#[cfg(unix)]
#[tokio::test]
async fn a_cluster_that_runs_commands_is_refused() {
    let api = Harness::of(Cluster::builder().run_commands().start().await.unwrap());
    assert!(matches!(api.cluster.snapshot().await, Err(Error::ForkWithProcesses)));
    assert!(api.post("/kubeloom/v1/forks", json!({})).await.refused(400).contains("--run-commands"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_snapshot_is_consistent_while_clients_write() {
    let (parent, is_done) = (Harness::with_nodes(1).await, Arc::new(AtomicBool::new(false)));
    parent.post(QUOTAS, json!({"metadata": {"name": "all"}, "spec": {"hard": {"pods": "1M"}}})).await.ok();
    parent.deploy("web", 1).await;
    let (client, stop) = ((*parent).clone(), Arc::clone(&is_done));
    let writer = tokio::spawn(async move {
        for replicas in (1..=4).cycle().take_while(|_| !stop.load(Relaxed)) {
            client.patch(&format!("{DEPLOYMENTS}/web"), json!({"spec": {"replicas": replicas}})).await.ok();
            tokio::task::yield_now().await;
        }
    });
    for _ in 0..8 {
        let fork = fork_of(&parent).await;
        fork.advance(60).await;
        let (web, pods) = (fork.get(&format!("{DEPLOYMENTS}/web")).await.ok(), fork.list(PODS).await.len());
        assert_eq!([&web["spec"]["replicas"], &web["status"]["readyReplicas"]], [pods; 2]);
        assert_eq!(web["status"]["observedGeneration"], web["metadata"]["generation"]);
        assert_eq!(fork.get(&format!("{QUOTAS}/all")).await.ok()["status"]["used"]["pods"], pods.to_string());
    }
    is_done.store(true, Relaxed);
    writer.await.unwrap();
}
