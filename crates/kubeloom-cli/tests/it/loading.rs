//! What real releases hold, loaded by `sandbox` and `serve`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::process::{Ended, KUBELOOM, Kubeloom};

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

fn sandbox(objects: &[Value], flags: &[&str]) -> Ended {
    Kubeloom::run(&[&["sandbox", "-f", "-"], flags].concat(), &stream(objects))
}

fn config_map(metadata: Value, text: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"text": text}})
}

fn job(metadata: Value, outcome: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "work"}]});
    let template = json!({"metadata": {"annotations": {"kubeloom.dev/outcome": outcome}}, "spec": pod});
    let spec = json!({"ttlSecondsAfterFinished": 0, "backoffLimit": 0, "template": template});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
}

fn pod_with(mut volume: Value) -> Value {
    volume["name"] = json!("data");
    let container = json!({"name": "main", "image": "web", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    let spec = json!({"containers": [container], "volumes": [volume]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec})
}

fn definition(schema: Value) -> Value {
    let schema = json!({"openAPIV3Schema": schema});
    let spec = json!({
        "group": "a.test", "scope": "Namespaced", "names": {"plural": "looms", "kind": "Loom"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "looms.a.test"}, "spec": spec,
    })
}

#[test]
fn a_definition_too_large_for_the_annotation_loads_with_its_objects() {
    let definition = definition(json!({"type": "object", "description": "x".repeat(300_000)}));
    let loom = json!({"apiVersion": "a.test/v1", "kind": "Loom", "metadata": {"name": "a"}});
    let ended = sandbox(&[loom, definition], &["--", KUBELOOM, "get", "looms", "-o", "name"]);
    assert_eq!(ended.stdout, "loom.a.test/a\n", "{ended:?}");
}

#[test]
fn an_object_may_outgrow_the_annotation_and_shrink_again_between_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let (data, kubeconfig, cache) = (path("data"), path("kubeconfig"), path("cache"));
    for size in [10, 300_000, 300_001, 20] {
        let mut manifest = config_map(json!({"name": "a"}), "");
        manifest["data"] = json!({size.to_string(): "x".repeat(size)});
        let serve = ["serve", "-f", "-", "-n", "shop", "--data-dir", &data, "--write-kubeconfig", &kubeconfig];
        let mut server = Kubeloom::start(&serve, &manifest.to_string());
        server.says("Serving");
        let get = ["get", "cm", "a", "-ojsonpath={.data.*}", "--kubeconfig", &kubeconfig, "--cache-dir", &cache];
        assert_eq!(Kubeloom::run(&get, "").stdout.len(), size);
        server.stop(Signal::TERM);
    }
}

#[test]
fn generated_names_and_saved_copies_load() {
    let saved = json!({
        "name": "saved", "uid": "0a", "resourceVersion": "77", "creationTimestamp": "2020-01-01T00:00:00Z",
        "managedFields": [{"manager": "helm", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1"}],
    });
    for size in [1, 300_000] {
        let unnamed = job(json!({"generateName": "migrate-"}), "exit=0");
        let ended = sandbox(&[config_map(saved.clone(), &"x".repeat(size)), unnamed.clone(), unnamed], &[]);
        assert_eq!((ended.code, ended.stdout.matches("job.batch/migrate-").count()), (0, 2), "{ended:?}");
    }
    sandbox(&[config_map(json!({}), "")], &[]).assert_refused(&["name or generateName is required"]);
}

fn token_secret(mut annotations: Value) -> Value {
    annotations["kubernetes.io/service-account.name"] = json!("robot");
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token",
        "metadata": {"name": "token", "annotations": annotations},
    })
}

#[test]
fn a_token_secret_gets_a_new_token_even_if_it_was_saved_or_is_a_param() {
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "robot", "uid": "0a"}});
    let mut saved = token_secret(json!({"kubernetes.io/service-account.uid": "0a"}));
    saved["data"] = json!({"token": "b2xk"});
    let named = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec});
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
    let policy = json!({
        "paramKind": {"apiVersion": "v1", "kind": "Secret"},
        "matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "true"}],
    });
    let param = json!({"name": "token", "parameterNotFoundAction": "Allow"});
    let binding = json!({"policyName": "a", "validationActions": ["Deny"], "paramRef": param});
    let (policy, binding) =
        (named("ValidatingAdmissionPolicy", policy), named("ValidatingAdmissionPolicyBinding", binding));
    for objects in [vec![saved, account.clone()], vec![token_secret(json!({})), account, policy, binding]] {
        let ended = sandbox(&objects, &["--", KUBELOOM, "get", "secret", "token", "-ojsonpath={.data.token}"]);
        assert!(ended.code == 0 && ended.stdout.len() > 100, "{ended:?}");
    }
}

#[test]
fn a_token_secret_without_its_account_draws_a_warning() {
    let ended = sandbox(&[token_secret(json!({}))], &["--warnings-as-errors"]);
    assert!(ended.code == 1 && ended.stderr.contains(r#"ServiceAccount "robot" does not exist"#), "{ended:?}");
}

fn stateful_set(mut pod: Value) -> Value {
    pod["containers"] = json!([{"name": "main", "image": "db"}]);
    let template = json!({"metadata": {"labels": {"app": "db"}}, "spec": pod});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let spec = json!({
        "selector": {"matchLabels": {"app": "db"}}, "template": template,
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    });
    json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": spec})
}

#[test]
fn a_saved_namespace_loads_with_its_volumes() {
    let template = &stateful_set(json!({}))["spec"]["template"];
    let spec = json!({"selector": {"matchLabels": {"app": "db"}}, "template": template});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
    let save = ["--", KUBELOOM, "get", "pods,rs,deploy,sts,pvc,pv", "-o", "json"];
    let saved = serde_json::from_str(&sandbox(&[stateful_set(json!({})), deployment], &save).stdout).unwrap();
    let ended = sandbox(&[saved], &[]);
    assert!(ended.code == 0 && ended.stderr.contains("loaded: 4. Workloads ready or finished: 2."), "{ended:?}");
}

#[test]
fn what_waits_for_an_operator_is_not_waited_for() {
    let properties = json!({"status": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let mut loom = json!({"apiVersion": "a.test/v1", "kind": "Loom", "metadata": {"name": "a"}});
    loom["status"] = json!({"observedGeneration": -1});
    let ended = sandbox(&[definition(json!({"type": "object", "properties": properties})), loom], &["--timeout=2s"]);
    assert!(ended.code == 0 && ended.stderr.contains("Objects loaded: 2."), "{ended:?}");
}

#[test]
fn a_workload_that_is_held_back_is_named_at_once() {
    for (field, value) in [("suspend", json!(true)), ("parallelism", json!(0))] {
        let mut held = job(json!({"name": "later"}), "exit=0");
        held["spec"][field] = value.clone();
        let advice = format!("job.batch/later has `{field}: {value}`");
        sandbox(&[held], &["--timeout=1h"]).assert_refused(&[&advice, "--no-wait"]);
    }
}

#[test]
fn a_stateful_set_that_its_node_rejects_says_why() {
    let sysctls = json!({"securityContext": {"sysctls": [{"name": "net.core.somaxconn", "value": "1024"}]}});
    sandbox(&[stateful_set(sysctls)], &[]).assert_refused(&["pod db-0: SysctlForbidden"]);
}

#[test]
fn the_namespace_is_made_and_is_the_commands_too() {
    let objects = [config_map(json!({"name": "a"}), ""), config_map(json!({"name": "b", "namespace": "default"}), "")];
    let ended = sandbox(&objects, &["-n", "shop", "--", KUBELOOM, "get", "cm", "-o", "name"]);
    assert_eq!(ended.stdout, "configmap/a\nconfigmap/kube-root-ca.crt\n", "{ended:?}");
    sandbox(&objects, &["-n", "Shop"]).assert_refused(&["Shop"]);
}

#[test]
fn a_warning_can_be_an_error() {
    let policy = json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}});
    let strictly = ["--warnings-as-errors", "--", "echo", "ran"];
    assert_eq!(sandbox(&[config_map(json!({"name": "a"}), "")], &strictly).stdout, "ran\n");
    let ended = sandbox(&[policy], &strictly);
    ended.assert_refused(&["networkpolicy.networking.k8s.io/a", "--warnings-as-errors"]);
    assert_eq!(ended.stdout, "");
}

#[test]
fn a_job_that_deletes_itself_keeps_its_outcome() {
    for timeout in ["1m", "0s"] {
        let ended = sandbox(&[job(json!({"name": "hook"}), "exit=0")], &["--timeout", timeout]);
        assert!(ended.code == 0 && ended.stdout.contains("job.batch/hook   1/1    finished"), "{ended:?}");
    }
    sandbox(&[job(json!({"name": "hook"}), "exit=1")], &[]).assert_refused(&["job.batch/hook", "BackoffLimitExceeded"]);
}

#[test]
fn a_secret_that_a_job_would_make_is_named_with_both_ways_out() {
    let mut objects = vec![pod_with(json!({"secret": {"secretName": "tls"}})), job(json!({"name": "certs"}), "exit=0")];
    sandbox(&objects, &[]).assert_refused(&["the Secret default/tls", "simulated", "stand-in", "--no-wait"]);
    assert_eq!(sandbox(&objects, &["--no-wait", "--", "echo", "ran"]).stdout, "ran\n");
    objects.push(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "tls"}}));
    assert_eq!(sandbox(&objects, &[]).code, 0);
}

#[test]
fn an_unbound_claim_says_what_to_add() {
    let with_class = |class| {
        let resources = json!({"requests": {"storage": "1Gi"}});
        let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": resources});
        let claim =
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "db"}, "spec": spec});
        vec![claim, pod_with(json!({"persistentVolumeClaim": {"claimName": "db"}}))]
    };
    sandbox(&with_class(""), &[]).assert_refused(&["default/db: load a PersistentVolume"]);

    let mut objects = with_class("");
    objects[0]["spec"]["storageClassName"] = Value::Null;
    objects[0]["spec"]["dataSource"] = json!({"kind": "PersistentVolumeClaim", "name": "old"});
    sandbox(&objects, &[]).assert_refused(&["default/db is a copy of the PersistentVolumeClaim old"]);
    objects[0]["metadata"]["annotations"] = json!({"volume.beta.kubernetes.io/storage-class": "gp2"});
    sandbox(&objects, &[]).assert_refused(&["the StorageClass gp2 does not exist"]);

    let mut objects = with_class("gp3");
    let ended = sandbox(&objects, &[]);
    ended.assert_refused(&["the StorageClass gp3 does not exist"]);
    let advised = &ended.stderr[ended.stderr.find('{').unwrap()..=ended.stderr.rfind('}').unwrap()];
    objects.push(kubeloom_api::yaml::parse(advised).unwrap());
    assert_eq!(sandbox(&objects, &[]).code, 0);
}
