use std::path::Path;
use std::process::Command;

use rustix::process::Signal;

use crate::process::{Ended, KUBELOOM, Kubeloom, SHOP};

fn deployment(pod_fields: &str, container_fields: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      {pod_fields}
      containers:
      - name: web
        image: web:1
        {container_fields}
"
    )
}

fn load(manifests: &str) -> Ended {
    Kubeloom::run(&["sandbox", "-f", "-"], manifests)
}

#[test]
fn the_example_comes_up() {
    let ended = Kubeloom::run(&["sandbox", "-f", SHOP], "");
    assert_eq!(ended.code, 0, "{ended:?}");
    assert_eq!(
        ended.stdout,
        "\
NAMESPACE   NAME                         PODS   STATE
shop        job.batch/migrate            1/1    finished
shop        deployment.apps/orders       2/2    ready
shop        deployment.apps/storefront   3/3    ready
"
    );
}

#[test]
fn a_pod_rule_holds_before_the_manifests_load() {
    let with = |rule| Kubeloom::run(&["sandbox", "--timeout=1s", "--pod-rule", rule, "-f", "-"], &deployment("", ""));
    for (rule, cause) in [("image=web pull-error", "ImagePullBackOff"), ("exit=often", "a code from 0 to 255")] {
        let ended = with(rule);
        assert!(ended.code != 0 && ended.stderr.contains(cause), "{ended:?}");
    }
}

#[test]
fn what_an_object_needs_may_come_after_it() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: late},
        spec: {serviceAccountName: a, containers: [{name: c, image: i}]}}";
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: late}}";
    let ended = load(&[pod, account, "{apiVersion: v1, kind: Namespace, metadata: {name: late}}"].join("\n---\n"));
    assert_eq!(ended.code, 0, "{ended:?}");
}

#[test]
fn faulty_manifests_are_located() {
    load(&deployment("", "imagePulPolicy: Never")).assert_refused(&[
        "STDIN:13: deployment.apps/web: unknown field \"spec.template.spec.containers[0].imagePulPolicy\"",
        "did you mean \"imagePullPolicy\"?",
    ]);
    load(&deployment("restartPolicy: Never", "")).assert_refused(&["STDIN:9: deployment.apps/web", "restartPolicy"]);
    load("{apiVersion: x.io/v1, kind: Loom, metadata: {name: a}}").assert_refused(&["STDIN:1: loom.x.io/a"]);
    load("# nothing").assert_refused(&["no objects"]);
    Kubeloom::run(&["sandbox", "-f", "absent.yaml"], "").assert_refused(&["cannot read absent.yaml"]);
}

#[test]
fn a_stuck_workload_says_why() {
    for (manifest, cause) in [
        (deployment("nodeSelector: {disk: tape}", ""), "Unschedulable"),
        (deployment("serviceAccountName: nobody", ""), "serviceaccount \"nobody\" not found"),
        (deployment("", "envFrom: [configMapRef: {name: lost}]"), "configmap \"lost\" not found"),
        (deployment("", "").replace("web:1", "web:${TAG}"), "InvalidImageName"),
        (deployment("securityContext: {runAsNonRoot: true, runAsUser: 0}", ""), "breaks non-root policy"),
        (deployment("nodeName: node-1", "resources: {requests: {cpu: 100000}}"), "OutOfcpu"),
    ] {
        load(&manifest).assert_refused(&["deployment.apps/web", cause]);
    }
}

#[test]
fn the_wait_is_bounded() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j},
        spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}";
    let ended = Kubeloom::run(&["sandbox", "-f", "-", "--timeout", "1ms", "--", "echo", "ran"], job);
    ended.assert_refused(&["job.batch/j", "suspended"]);
    assert_eq!(ended.stdout, "");
}

#[test]
fn the_command_owns_the_streams_and_the_exit_code() {
    let script = r#"grep -q clusters "$KUBECONFIG" && echo "$KUBECONFIG" && cat && exit 7"#;
    let ended = Kubeloom::run(&["sandbox", "-f", SHOP, "--", "sh", "-c", script], "typed");
    let (kubeconfig, rest) = ended.stdout.split_once('\n').unwrap();
    assert_eq!((ended.code, rest), (7, "typed"));
    assert!(Path::new(kubeconfig).is_absolute() && !Path::new(kubeconfig).exists());
    assert_eq!(Kubeloom::run(&["sandbox", "--", "no-such-program"], "").code, 127);
}

#[tokio::test]
async fn signals_are_passed_on_to_the_command() {
    // If the tests run under `nohup`, this keeps the sandbox from inheriting that.
    let _caught = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).unwrap();
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        let script = r#"echo "$KUBECONFIG" >&2; exec sleep 600"#;
        let mut sandbox = Kubeloom::start(&["sandbox", "--", "sh", "-c", script], "");
        let kubeconfig = sandbox.says("/");
        assert_eq!(sandbox.stop(signal).code, code);
        assert!(!Path::new(&kubeconfig).exists());
    }
}

#[test]
fn a_hangup_that_is_ignored_stays_ignored() {
    let mut command = Command::new("sh");
    command.args(["-c", r#"trap '' HUP; exec "$0" "$@""#, KUBELOOM]);
    let ended =
        Kubeloom::start_through(command, &["sandbox", "--", "sh", "-c", "kill -HUP $PPID $$; echo on"], "").end();
    assert_eq!((ended.code, ended.stdout.as_str()), (0, "on\n"));
}

#[test]
fn nothing_is_left_in_the_users_discovery_cache() {
    let (home, kubeloom) = (tempfile::tempdir().unwrap(), KUBELOOM);
    let mut command = Command::new(kubeloom);
    command.env("HOME", home.path()).env_remove("KUBECACHEDIR");
    let ended = Kubeloom::start_through(command, &["sandbox", "--", kubeloom, "api-resources"], "").end();
    assert_eq!((ended.code, home.path().read_dir().unwrap().count()), (0, 0), "{ended:?}");
}

#[test]
fn the_rbac_report_is_of_the_command_alone_even_if_it_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (report, kubeloom) = (folder.path().join("rbac.yaml"), KUBELOOM);
    let command = ["--", kubeloom, "get", "secret", "absent", "--cache-dir", folder.path().to_str().unwrap()];
    let run = |file| Kubeloom::run(&[&["sandbox", "-f", SHOP, "--rbac-report", file][..], &command].concat(), "");
    run(report.to_str().unwrap()).assert_refused(&["not found"]);
    let role = kubeloom_api::yaml::parse(&std::fs::read_to_string(&report).unwrap()).unwrap();
    assert_eq!(role["rules"], serde_json::json!([{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]));
    run(folder.path().to_str().unwrap()).assert_refused(&["cannot write the RBAC report"]);
}

#[test]
fn the_timeout_counts_a_manual_clocks_time() {
    let slow = deployment("", "").replace("  selector:", "  minReadySeconds: 20\n  selector:");
    let code = |timeout| Kubeloom::run(&["sandbox", "-f", "-", "--manual-clock", "--timeout", timeout], &slow).code;
    assert_eq!([code("10s"), code("1m")], [1, 0]);
}

#[test]
fn a_manual_clock_moves_only_as_far_as_the_workloads_need() {
    let slow = deployment("", "").replace("  selector:", "  minReadySeconds: 1\n  selector:");
    let command = ["--", KUBELOOM, "get", "--raw", "/kubeloom/v1/clock"];
    let arguments = [&["sandbox", "-f", "-", "--manual-clock=2030-01-01T00:00:00Z"][..], &command].concat();
    for (manifest, now) in [(deployment("", ""), "2030-01-01T00:00:00Z"), (slow, "2030-01-01T00:00:0")] {
        let ended = Kubeloom::run(&arguments, &manifest);
        assert!(ended.code == 0 && ended.stdout.contains(now), "{ended:?}");
    }
    Kubeloom::run(&["sandbox", "--manual-clock=noon"], "").assert_refused(&["--manual-clock"]);
    Kubeloom::run(&["sandbox", "--manual-clock", "2030-01-01T00:00:00Z"], "")
        .assert_refused(&["did you mean --manual-clock=2030-01-01T00:00:00Z?"]);
}

#[test]
fn a_custom_object_with_no_status_is_not_judged_and_an_unused_claim_is_not_waited_for() {
    let manifests =
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: looms.x.io},
  spec: {group: x.io, scope: Cluster, names: {kind: Loom, plural: looms},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
---
{apiVersion: x.io/v1, kind: Loom, metadata: {name: a}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unused},
  spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    for options in [&[][..], &["--run-commands"]] {
        let ended = Kubeloom::run(&[&["sandbox", "-f", "-"], options].concat(), manifests);
        assert!(ended.code == 0 && ended.stderr.contains("loom.x.io/a is not judged: it has no status"), "{ended:?}");
    }
}

/// Runs a script in a sandbox with no nodes. `fault JSON` injects one, and `watching` returns once a watch is open.
fn script(text: &str) -> Ended {
    let prelude = r#"
        k() { "$0" "$@"; }
        fault() { k create --raw /kubeloom/v1/faults -f - <<< "$1" >/dev/null; }
        watching() { until k get --raw '/kubeloom/v1/requests?verb=watch' | grep -q '"watch"'; do sleep 0.05; done; }
    "#;
    let command = ["--", "bash", "-ec", &format!("{prelude}{text}"), KUBELOOM];
    Kubeloom::run(&[&["sandbox", "--nodes=0"][..], &command].concat(), "")
}

#[test]
fn waits_outlast_an_outage_from_their_first_request() {
    let ended = script(
        r#"k create deployment web --image=web:1 --replicas=0 >/dev/null
        for command in 'wait --for=condition=Available' 'rollout status'; do
          for verb in get list; do
            fault '{"effect": "status", "code": 503, "match": {"verb": "'$verb'", "resource": "deployments"}, "times": 6}'
          done
          k $command deployment/web --timeout=5m
          k delete --raw /kubeloom/v1/faults >/dev/null
        done"#,
    );
    let said = "deployment.apps/web condition met\ndeployment \"web\" successfully rolled out\n";
    assert!(ended.code == 0 && ended.stdout == said && ended.stderr.contains("trying again"), "{ended:?}");
}

#[test]
fn get_watch_reports_an_outage_and_goes_on() {
    let ended = script(
        r#"exec 3< <(exec "$0" get secrets --watch -o name); watcher=$!
        watching
        fault '{"effect": "groupDown", "match": {"group": "", "verb": "watch"}, "times": 8}'
        k create secret generic late >/dev/null
        head -1 <&3; kill $watcher"#,
    );
    assert!(ended.stdout == "secret/late\n" && ended.stderr.contains("trying again"), "{ended:?}");
}

#[test]
fn wait_fails_at_once_for_the_last_of_many() {
    let ended = script(
        r#"for n in $(seq 10 50); do
          echo "--- {apiVersion: v1, kind: Pod, metadata: {name: p$n}, spec: {containers: [{name: c, image: i}]}}" | sed 's/ /\n/'
        done | k create -f - >/dev/null
        k wait pods --all --for=condition=Ready --timeout=-1s & watching
        k patch pod p50 --subresource=status -p '{"status": {"phase": "Failed", "reason": "Evicted"}}' >/dev/null
        wait $!"#,
    );
    ended.assert_refused(&["p50", "Evicted"]);
    assert!(!ended.stderr.contains("p10"), "{ended:?}");
}
