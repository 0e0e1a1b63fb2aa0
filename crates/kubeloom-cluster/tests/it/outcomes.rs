//! Simulated containers that a test steers. The reference cluster has no kubelet, so these answers are not recorded.

use std::time::Duration;

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Cluster, Outcome, PodRule};
use serde_json::{Value, json};

use crate::harness::{EPOCH, Harness, STRATEGIC};

pub const PODS: &str = "/api/v1/namespaces/default/pods";
pub const WEB: &str = "/api/v1/namespaces/default/pods/web";
pub const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const RULES: &str = "/kubeloom/v1/pod-rules";

pub fn web(outcome: &str, restart_policy: &str) -> Value {
    json!({
        "metadata": {"name": "web", "labels": {"app": "web"}, "annotations": {"kubeloom.dev/outcome": outcome}},
        "spec": {"restartPolicy": restart_policy, "containers": [{"name": "main", "image": "app:1"}]},
    })
}

/// A settled cluster on a manual clock, with `pod` in it.
pub async fn running(pod: Value) -> Harness {
    let cluster = Harness::with_manual_clock().await;
    cluster.post(PODS, pod).await.ok();
    cluster.settle().await;
    cluster
}

/// The phase of `web`, and the state and restart count of each of its containers.
pub async fn summary(cluster: &Harness) -> String {
    let status = &cluster.get(WEB).await.ok()["status"];
    let containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
    containers.fold(status["phase"].text().to_owned(), |summary, container| {
        let (name, state) = container["state"].entries().next().unwrap();
        let running = if container["ready"].flag() { "ready" } else { name };
        format!("{summary} {}/{}", state["reason"].as_str().unwrap_or(running), container["restartCount"])
    })
}

async fn container(cluster: &Harness) -> Value {
    cluster.get(WEB).await.ok()["status"]["containerStatuses"][0].take()
}

async fn events(cluster: &Harness) -> Vec<String> {
    let events = cluster.list("/api/v1/namespaces/default/events?fieldSelector=source=kubelet").await;
    events
        .iter()
        .map(|event| format!("{} {} x{}", event["type"].text(), event["reason"].text(), event["count"]))
        .collect()
}

#[tokio::test]
async fn a_container_runs_for_its_time_and_ends_as_told() {
    for (outcome, ended, code) in [
        ("run=90s", "Succeeded Completed/0", 0),
        ("run=90s exit=3", "Failed Error/0", 3),
        ("run=90s oom", "Failed OOMKilled/0", 137),
    ] {
        let cluster = running(web(outcome, "Never")).await;
        cluster.advance(89).await;
        assert_eq!(summary(&cluster).await, "Running ready/0");
        cluster.advance(600).await;
        assert_eq!(summary(&cluster).await, ended);
        let state = &container(&cluster).await["state"]["terminated"];
        assert_eq!([&state["startedAt"], &state["finishedAt"]], [EPOCH, "2030-01-01T00:01:30Z"]);
        assert_eq!(state["exitCode"], code);
    }
}

#[tokio::test]
async fn a_crash_loop_backs_off_up_to_five_minutes() {
    let cluster = running(web("exit=2", "Always")).await;
    assert_eq!(
        events(&cluster).await,
        ["Normal Pulled x2", "Normal Created x2", "Normal Started x2", "Warning BackOff x1"]
    );
    let pauses = [(10, "10s"), (20, "20s"), (40, "40s"), (80, "1m20s"), (160, "2m40s"), (300, "5m0s"), (300, "5m0s")];
    for (restarts, (seconds, shown)) in (1..).zip(pauses) {
        cluster.advance(seconds - 1).await;
        assert_eq!(summary(&cluster).await, format!("Running CrashLoopBackOff/{restarts}"));
        let status = container(&cluster).await;
        let message = status["state"]["waiting"]["message"].text();
        assert!(message.starts_with(&format!("back-off {shown} restarting failed container=main pod=web_default(")));
        assert_eq!(status["lastState"]["terminated"]["exitCode"], 2);
        cluster.advance(1).await;
    }
    cluster.delete(WEB).await.ok();
    cluster.settle().await;
    assert_eq!(cluster.get(WEB).await.code, 404);
}

#[tokio::test]
async fn a_long_run_is_restarted_at_once() {
    let cluster = running(web("run=1h oom", "Always")).await;
    cluster.advance(3 * 3600).await;
    assert_eq!(summary(&cluster).await, "Running ready/3");
    assert_eq!(container(&cluster).await["lastState"]["terminated"]["reason"], "OOMKilled");
}

#[tokio::test]
async fn a_limited_outcome_gives_way() {
    for (outcome, ended) in
        [("exit=1 times=2", "Succeeded Completed/2"), ("pull-error times=1", "Succeeded Completed/0")]
    {
        let cluster = running(web(outcome, "OnFailure")).await;
        cluster.advance(10).await;
        assert_eq!(summary(&cluster).await, ended);
    }
}

#[tokio::test]
async fn a_pull_fails_until_the_image_is_changed() {
    let cluster = Harness::with_manual_clock().await;
    cluster.cluster.add_pod_rule(PodRule::new(Outcome::new().pull_error()).image("app:1")).await;
    let mut watch = cluster.watch(&format!("{PODS}?watch=true")).await;
    let mut pod = web("", "Always");
    pod.field("metadata").unset("annotations");
    cluster.post(PODS, pod).await.ok();
    cluster.settle().await;
    let mut reasons = Vec::new();
    for _ in 0..4 {
        let event = watch.next().await.unwrap();
        reasons.push(event["object"]["status"]["containerStatuses"][0]["state"]["waiting"]["reason"].text().to_owned());
    }
    assert_eq!(reasons, ["", "", "ErrImagePull", "ImagePullBackOff"]);
    cluster.advance(30).await;
    assert_eq!(summary(&cluster).await, "Pending ImagePullBackOff/0");
    assert_eq!(events(&cluster).await[0], "Normal Pulling x3");
    cluster.patch_as(STRATEGIC, WEB, json!({"spec": {"containers": [{"name": "main", "image": "app:2"}]}})).await.ok();
    cluster.settle().await;
    assert_eq!(summary(&cluster).await, "Running ready/0");
}

#[tokio::test]
async fn readiness_follows_the_annotation_as_it_changes() {
    let cluster = running(web("never-ready", "Always")).await;
    assert_eq!(events(&cluster).await.last().unwrap(), "Warning Unhealthy x1");
    cluster.advance(3600).await;
    assert_eq!(summary(&cluster).await, "Running running/0");
    cluster.patch(WEB, json!({"metadata": web("ready-after=2h", "")["metadata"]})).await.ok();
    cluster.advance(3599).await;
    assert_eq!(summary(&cluster).await, "Running running/0");
    cluster.advance(1).await;
    assert_eq!(summary(&cluster).await, "Running ready/0");
}

#[tokio::test]
async fn an_init_container_holds_up_the_others_and_a_sidecar_only_at_first() {
    for (pod_policy, own_policy, outcome, expected) in [
        ("Never", None, "exit=1", "Failed Error/0 PodInitializing/0"),
        ("Always", None, "exit=1", "Pending CrashLoopBackOff/1 PodInitializing/0"),
        ("Always", None, "run=1s", "Running Completed/0 ready/0"),
        ("Always", Some("Always"), "run=1s exit=1", "Running CrashLoopBackOff/1 ready/0"),
        ("Never", Some("Always"), "never-ready", "Succeeded Completed/0 Completed/0"),
    ] {
        let mut pod = web("", pod_policy);
        pod["metadata"]["annotations"] = json!({"kubeloom.dev/outcome.first": outcome});
        pod["spec"]["initContainers"] = json!([{"name": "first", "image": "app", "restartPolicy": own_policy}]);
        let cluster = running(pod).await;
        cluster.advance(5).await;
        assert_eq!(summary(&cluster).await, expected, "{outcome}");
    }
}

#[tokio::test]
async fn a_job_fails_twice_and_then_succeeds() {
    let rule = PodRule::new(Outcome::new().exit(1)).labelled("job-name", "flaky").first(2);
    let cluster = Harness::of(Cluster::builder().manual_clock().pod_rule(rule).start().await.unwrap());
    for name in ["flaky", "sound"] {
        let template = json!({"spec": web("", "Never")["spec"]});
        cluster.post(JOBS, json!({"metadata": {"name": name}, "spec": {"template": template}})).await.ok();
    }
    cluster.cluster.advance(Duration::from_secs(3600)).await;
    let jobs = cluster.list(JOBS).await;
    let counts: Vec<_> =
        jobs.iter().map(|job| ["failed", "succeeded"].map(|count| job["status"][count].int())).collect();
    assert_eq!(counts, [[2, 1], [0, 1]]);
}

#[tokio::test]
async fn rules_over_http_reach_pods_that_already_run() {
    let mut pod = web("", "Always");
    pod.field("metadata").unset("annotations");
    let cluster = running(pod).await;
    let rules = [json!({"rule": "selector=app=web never-ready"}), json!({"rule": "oom"})];
    for rule in &rules {
        cluster.post(RULES, rule.clone()).await.ok();
        assert_eq!(summary(&cluster).await, "Running running/0");
    }
    assert_eq!(cluster.get(RULES).await.ok(), json!({"items": rules}));
    assert_eq!(cluster.delete(RULES).await.ok(), json!({"items": []}));
    assert_eq!(summary(&cluster).await, "Running ready/0");
    assert!(cluster.post(RULES, json!({"rules": ""})).await.refused(400).contains("unknown field `rules`"));
    assert!(cluster.post(RULES, json!({"rule": "crash"})).await.refused(400).contains("`crash`: expected selector="));
}

#[tokio::test]
async fn a_malformed_annotation_is_refused_in_a_pod_and_in_a_template() {
    let cluster = Harness::start().await;
    let pod = web("exit=many", "Never");
    let job = json!({"metadata": {"name": "job"}, "spec": {"template": pod}});
    for (path, object) in [(PODS, &pod), (JOBS, &job)] {
        let refusal = cluster.post(path, object.clone()).await.refused(422);
        assert!(refusal.contains("cannot read `exit=many`: expected a code from 0 to 255"), "{refusal}");
    }
    let mut pod = pod;
    pod["metadata"]["annotations"] = json!({"kubeloom.dev/outcome.other": "oom"});
    assert!(cluster.post(PODS, pod).await.refused(422).contains("for a container of the pod"));
}

#[tokio::test]
async fn a_plain_pod_costs_one_write_of_its_status() {
    let mut pod = web("", "Always");
    pod.field("metadata").unset("annotations");
    pod["spec"]["initContainers"] = json!([{"name": "first", "image": "app"}]);
    let cluster = Harness::with_manual_clock().await;
    let mut watch = cluster.watch(&format!("{PODS}?watch=true")).await;
    cluster.post(PODS, pod).await.ok();
    cluster.advance(3600).await;
    let (_created, _bound, started) = (watch.next().await, watch.next().await, watch.next().await.unwrap());
    assert_eq!(started["object"], cluster.get(WEB).await.ok());
}

#[tokio::test]
async fn a_container_that_is_slow_to_stop_has_its_grace_period_and_no_more() {
    for (outcome, grace, seconds, code) in
        [("stop-after=20s", 30, 20, 0), ("stop-after=40s", 30, 30, 137), ("never-stop", 5, 5, 137)]
    {
        let mut pod = web(outcome, "Always");
        pod["metadata"]["finalizers"] = json!(["example.com/hold"]);
        let cluster = running(pod).await;
        cluster.delete(WEB).await.ok();
        cluster.advance(1).await;
        cluster.delete(&format!("{WEB}?gracePeriodSeconds={grace}")).await.ok();
        cluster.advance(seconds - 2).await;
        assert_eq!(summary(&cluster).await, "Running ready/0", "{outcome}");
        cluster.advance(1).await;
        assert_eq!(container(&cluster).await["state"]["terminated"]["exitCode"], code, "{outcome}");
    }
}
