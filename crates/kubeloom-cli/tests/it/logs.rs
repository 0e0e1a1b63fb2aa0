//! `logs`: its flags against a server whose every log is the request for it, and `--follow-new` against real pods.

use serde_json::{Value, json};

use crate::canned::Canned;
use crate::served::Served;

fn pod(name: &str, annotations: Value) -> Value {
    let spec = json!({"initContainers": [{"name": "init"}], "containers": [{"name": "app"}, {"name": "side"}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "annotations": annotations}, "spec": spec})
}

fn answer(url: &str) -> String {
    let (a, b) = (pod("a", json!({})), pod("b", json!({"kubectl.kubernetes.io/default-container": "side"})));
    match url.strip_prefix("/api/v1/namespaces/default/pods").unwrap() {
        "/a" => a.to_string(),
        "/b" => b.to_string(),
        list if list.starts_with('?') => json!({"kind": "PodList", "metadata": {}, "items": [a, b]}).to_string(),
        log => format!("{log}\n"),
    }
}

#[test]
fn flags_choose_the_logs_and_their_part() {
    let server = Canned::start(|url| (200, answer(url)));
    let cases: [(&str, &[&str]); 7] = [
        ("a", &["/a/log?container=app"]),
        ("b --tail -1", &["/b/log?container=side"]),
        ("b init -p --tail=0", &["/b/log?container=init&previous=true&tailLines=0"]),
        ("a --since=1m --limit-bytes=9", &["/a/log?container=app&limitBytes=9&sinceSeconds=60"]),
        ("a --all-containers", &["/a/log?container=app", "/a/log?container=init", "/a/log?container=side"]),
        ("-l x=y", &["/a/log?container=app&tailLines=10", "/b/log?container=side&tailLines=10"]),
        (
            "-l x=y -f --prefix --tail=-1",
            &["[pod/a/app] /a/log?container=app&follow=true", "[pod/b/side] /b/log?container=side&follow=true"],
        ),
    ];
    for (line, expected) in cases {
        let ended = server.run(&format!("logs {line}"));
        let mut lines: Vec<_> = ended.stdout.lines().collect();
        lines.sort_unstable();
        assert_eq!(lines, expected, "{line}: {ended:?}");
    }
}

#[test]
fn follow_new_picks_up_later_pods() {
    let cluster = Served::start(
        "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
    template: {metadata: {labels: {app: web}}, spec: {containers: [
      {name: main, image: local, command: [sh, -c, 'echo up; exec sleep 600']},
      {name: side, image: local, command: [sh, -c, 'echo beside; exec sleep 600']}]}}}}",
    );
    cluster.ask("rollout status sts/web");
    let follow = |words| cluster.spawn(&format!("logs --follow-new {words}"));
    let (mut all, mut one) =
        (["sts/web --prefix", "svc/web --prefix", "-l app=web --prefix"].map(follow), follow("web-0 side"));
    let mut expect = |line| all.iter_mut().for_each(|logs| assert_eq!(logs.line(), line));
    expect("[pod/web-0/main] up");
    assert_eq!(one.line(), "beside");
    cluster.ask("scale sts/web --replicas=2");
    expect("[pod/web-1/main] up");
    cluster.ask("delete pod web-0");
    expect("[pod/web-0/main] up");
    assert_eq!(one.line(), "beside");

    let [of_workload, ..] = all;
    cluster.ask("delete sts/web");
    assert_eq!(of_workload.code(), Some(0));
    cluster.run(&["logs", "--follow-new", "sts/web"]).assert_refused(&["not found"]);
    cluster.run(&["logs", "--follow-new", "sa/default"]).assert_refused(&["selects no pods"]);
    cluster.run(&["logs", "--follow-new", "svc/web", "-p"]).assert_refused(&["--previous"]);
}

#[test]
fn follow_new_takes_the_flags_that_choose_and_mark_lines() {
    let cluster = Served::start(
        "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {
          initContainers: [{name: setup, image: local, command: [echo, ready]}],
          containers: [{name: main, image: local, command: [sh, -c, 'seq 15; exec sleep 600']}]}}",
    );
    cluster.ask("wait pod/web --for=condition=Ready");
    let first = |count, flags| {
        let mut logs = cluster.spawn(&format!("logs --follow-new {flags}"));
        Vec::from_iter((0..count).map(|_| logs.line()))
    };
    // The log is whole after this.
    assert_eq!(first(15, "-l app=web --tail=-1"), Vec::from_iter((1..=15).map(|number| number.to_string())));
    assert_eq!(first(1, "-l app=web"), ["6"]);
    let flags = "web --tail=2 --timestamps --prefix";
    assert_eq!(first(2, flags), Vec::from_iter(cluster.ask(&format!("logs {flags}")).lines()));
    let mut lasts = first(2, "-l app=web --all-containers --tail=1 --prefix");
    lasts.sort_unstable();
    assert_eq!(lasts, ["[pod/web/main] 15", "[pod/web/setup] ready"]);
}
