//! `debug` where kubectl is no oracle: on the embedded cluster's nodes, and where it crashes or hangs.

use serde_json::{Value, json};

use crate::served::Served;

#[test]
fn an_ephemeral_container_runs_once_and_leaves_the_pod_as_it_is() {
    let server = Served::start("");
    server.start_pod("web", &["--", "sleep", "600"]);
    let ended =
        server.run_with("debug web -i --image=local -c once -- sh -c", &["read -r line; echo $line; exit 3"], "hi\n");
    assert_eq!(ended.code, 0, "{ended:?}");
    server.ask("wait pod/web --for=jsonpath={.status.ephemeralContainerStatuses[0].state.terminated.exitCode}=3");
    assert_eq!(server.ask("logs web -c once"), "hi\n");
    assert_eq!(server.ask("debug web --attach --image=local -c quick -- echo hello"), "hello\n");

    let status = &serde_json::from_str::<Value>(&server.ask("get pod web -o json")).unwrap()["status"];
    let once = &status["ephemeralContainerStatuses"][0];
    assert_eq!(json!([once["restartCount"], once["ready"], status["phase"]]), json!([0, false, "Running"]));
    server.ask("wait --for=condition=Ready --timeout=0 pod/web");
}

#[test]
fn ephemeral_containers_keep_their_processes_when_the_list_is_reordered() {
    let server = Served::start("");
    server.start_pod("web", &[]);
    server.ask("debug web --image=local -c real -- sleep 600");
    server.ask("wait pod/web --for=jsonpath={.status.ephemeralContainerStatuses[0].state.running}");
    let mut pod: Value = serde_json::from_str(&server.ask("get pod web -o json")).unwrap();
    let simulated = json!({"name": "simulated", "image": "shell", "stdin": true});
    pod["spec"]["ephemeralContainers"].as_array_mut().unwrap().insert(0, simulated);
    let ended = server.run_with(
        "replace --raw /api/v1/namespaces/default/pods/web/ephemeralcontainers -f -",
        &[],
        &pod.to_string(),
    );
    assert_eq!(ended.code, 0, "{ended:?}");
    server.ask("wait pod/web --for=jsonpath={.status.ephemeralContainerStatuses[1].state.running}");
    assert_eq!(server.ask("exec web -c real -- echo alive"), "alive\n");
}

#[test]
fn a_copy_and_a_node_are_joined() {
    let server = Served::start("");
    server.start_pod("web", &["--restart=Never", "--", "sleep", "600"]);
    assert_eq!(server.ask("debug web --attach -q --copy-to=copy -c web -- echo copied"), "copied\n");
    assert_eq!(server.ask("debug node/node-1 --attach -q --image=local -- echo placed"), "placed\n");
}

#[test]
fn a_pod_that_has_ended_is_not_waited_for() {
    let server = Served::start("");
    server.ask("run web --attach --image=local --restart=Never -- true");
    server.run_with("debug web -i --image=local -c late", &[], "").assert_refused(&["late"]);
}

#[test]
fn a_manifest_needs_no_security_context() {
    let server = Served::start("");
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}";
    assert_eq!(server.run_with("debug -f - --copy-to=copy --image=tools -c tools", &[], pod).code, 0);
    assert_eq!(server.ask("get pod copy -o jsonpath={.spec.containers[*].name}"), "app tools");
}

#[test]
fn what_will_not_work_as_asked_is_warned_of() {
    let server = Served::start("");
    server.ask_with("run web --image=web", &[r#"--overrides={"spec": {"securityContext": {"runAsUser": 7}}}"#]);
    let custom = server.folder().join("custom.yaml");
    std::fs::write(&custom, "workdir: /").unwrap();
    let cases = [
        ("--image=tools -c tools --profile=netadmin", "runs as user 7"),
        ("--image=other -c tools", "stays as it is"),
        ("--image=tools --copy-to=a --keep-liveness=false", "--profile=general"),
        ("--set-image=*=web:2 --copy-to=b", "keeps its labels"),
        (&format!("--image=tools --custom={}", custom.display()), "no field workdir"),
    ];
    for (flags, warning) in cases {
        let ended = server.run_with(&format!("debug web {flags}"), &[], "");
        assert!(ended.code == 0 && ended.stderr.contains(warning), "{flags}: {ended:?}");
    }
}

#[test]
fn replace_deletes_only_the_pod_that_was_copied() {
    let server = Served::start("");
    server.ask("run web --image=web");
    let policy = "---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: by-uid}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [DELETE]}]},
  validations: [{expression: request.options.preconditions.uid == oldObject.metadata.uid}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: by-uid},
  spec: {policyName: by-uid, validationActions: [Deny]}}";
    assert_eq!(server.run_with("create -f -", &[], policy).code, 0);
    assert!((0..1000).any(|_| server.run_with("delete pod web --dry-run=server", &[], "").stderr.contains("by-uid")));
    server.ask("debug web --image=tools --copy-to=copy --replace");
    assert_eq!(server.ask("get pods -o name"), "pod/copy\n");
}
