//! Releases that bring their own webhooks and policies.

use std::net::TcpListener;
use std::process::{self, Command};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, iter, thread};

use kubeloom_api::json::ValueExt;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::process::{Ended, KUBELOOM, Kubeloom};
use crate::webhook_server::WebhookServer;

/// Prints the kind of each object that the webhook has labelled.
const SEEN: [&str; 6] =
    ["--", KUBELOOM, "get", "ns,cm,deploy,pods,looms", "-lseen", "-ojsonpath={range .items[*]}{.kind} {end}"];
/// With this, a wait for what cannot come would hang the test.
const PATIENTLY: &str = "--webhook-timeout=1h";

/// Its webhook fails closed and intercepts every pod, its own too.
struct Release {
    configuration: Value,
    definition: Value,
    server: Value,
    others: Vec<Value>,
}

impl Release {
    fn new(ca_bundle: &str) -> Self {
        let client_config = json!({"service": {"namespace": "ops", "name": "hook"}, "caBundle": ca_bundle});
        let resources = ["namespaces", "configmaps", "deployments", "pods", "looms"];
        let rule = json!({"operations": ["CREATE"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": resources});
        let mut configuration = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "hook");
        configuration["webhooks"] = json!([{
            "name": "label.a.test", "clientConfig": client_config, "rules": [rule],
            "failurePolicy": "Fail", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        }]);

        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let version = |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
        let webhook = json!({"clientConfig": client_config, "conversionReviewVersions": ["v1"]});
        let mut definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "looms.a.test");
        definition["spec"] = json!({
            "group": "a.test", "scope": "Namespaced", "names": {"plural": "looms", "kind": "Loom"},
            "versions": [version("v1"), version("v1beta1")], "conversion": {"strategy": "Webhook", "webhook": webhook},
        });

        let mut server = deployment("hook");
        server["spec"]["template"]["spec"]["volumes"] = json!([{"name": "tls", "secret": {"secretName": "tls"}}]);
        server["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] =
            json!([{"name": "tls", "mountPath": "/t"}]);
        let mut service = object("v1", "Service", "hook");
        service["spec"] = json!({"selector": {"app": "hook"}, "ports": [{"port": 443, "targetPort": "main"}]});
        let others = vec![
            object("a.test/v1", "Loom", "a"),
            object("v1", "ConfigMap", "settings"),
            deployment("shop"),
            service,
            object("v1", "Secret", "tls"),
            object("v1", "Namespace", "ops"),
        ];
        Self { configuration, definition, server, others }
    }

    fn with(mut self, object: Value) -> Self {
        self.others.push(object);
        self
    }

    fn without(mut self, kind: &str) -> Self {
        self.others.retain(|object| object["kind"] != kind);
        self
    }

    fn container(&mut self) -> &mut Value {
        &mut self.server["spec"]["template"]["spec"]["containers"][0]
    }

    /// In the worst order.
    fn stream(&self) -> String {
        let objects = [&self.configuration].into_iter().chain(&self.others).chain([&self.server, &self.definition]);
        objects.map(|object| format!("{object}\n")).collect()
    }

    fn sandbox(&self, flags: &[&str], command: &[&str]) -> Ended {
        Kubeloom::run(&[&["sandbox", "-n", "ops", "-f", "-"], flags, command].concat(), &self.stream())
    }
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn deployment(name: &str) -> Value {
    let container = json!({"name": "main", "image": name, "ports": [{"name": "main", "containerPort": 9443}]});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    let mut deployment = object("apps/v1", "Deployment", name);
    deployment["spec"] = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    deployment
}

/// It stays free, being below the ports that the system gives to the other tests' listeners.
fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + ((process::id() * 16 + TRIED.fetch_add(1, Relaxed)) % 20_000) as u16;
    iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

#[track_caller]
fn assert_says(ended: &Ended, words: &[&str]) {
    assert!(ended.code == 0 && words.iter().all(|word| ended.stderr.contains(word)), "{words:?} in {ended:?}");
}

#[test]
fn a_routed_webhook_sees_the_whole_release() {
    let server = WebhookServer::new();
    let listening = server.listen(0);
    let route = format!("--route=ops/hook={}", listening.port);
    let release = Release::new(&server.ca_bundle).with(object("a.test/v1beta1", "Loom", "old"));
    let ended = release.sandbox(&["--route=other/hook=1", &route, "--warnings-as-errors"], &SEEN);
    assert_eq!(ended.stdout, "Namespace ConfigMap ConfigMap Deployment Deployment Pod Pod Loom Loom ", "{ended:?}");
    assert!(!ended.stderr.contains("--route"), "{ended:?}");

    let ended = release.with(object("a.test/v1", "Loom", "bad")).sandbox(&[&route], &[]);
    ended.assert_refused(&["loom.a.test/bad", r#"admission webhook "label.a.test" denied the request: a bad name"#]);
}

#[test]
fn a_routed_webhook_sees_the_namespace_that_is_made_for_the_release() {
    let server = WebhookServer::new();
    let listening = server.listen(0);
    let release = Release::new(&server.ca_bundle).without("Namespace");
    let ended = release.sandbox(&[&format!("--route=ops/hook={}", listening.port)], &SEEN);
    assert!(ended.stdout.starts_with("Namespace "), "{ended:?}");
}

#[test]
fn a_malformed_route_is_refused_with_its_form() {
    for route in ["hook=9443", "ops/hook", "ops/hook=0", "ops/hook=70000"] {
        Kubeloom::run(&["sandbox", "--route", route], "").assert_refused(&[route, "NAMESPACE/NAME=PORT"]);
    }
}

#[test]
fn a_command_is_waited_for_until_it_listens_and_again_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let [pipe, data, kubeconfig, cache] =
        ["pipe", "data", "kubeconfig", "cache"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let server = WebhookServer::new();
    let unnamed = json!({"apiVersion": "a.test/v1", "kind": "Loom", "metadata": {"generateName": "b-"}});
    let mut release = Release::new(&server.ca_bundle).with(unnamed);
    release.container()["command"] = json!(["sh", "-c", r#"sleep 0.5; echo >"$0"; exec sleep 600"#, pipe]);
    let port = free_port();
    release.container()["ports"][0]["containerPort"] = json!(port);

    let serve = ["serve", "-n", "ops", "-f", "-", "--data-dir", &data, "--write-kubeconfig", &kubeconfig];
    let serve = [&serve[..], &["--run-commands", "--manual-clock", PATIENTLY]].concat();
    let seen = [&SEEN[2..], &["--kubeconfig", &kubeconfig, "--cache-dir", &cache]].concat();
    for looms in ["Loom Loom ", "Loom Loom Loom "] {
        let mut cluster = Kubeloom::start(&serve, &release.stream());
        // The test listens in the command's stead, and only once that has run for a moment.
        fs::read(&pipe).unwrap();
        let _listening = server.listen(port);
        cluster.says("Serving");
        assert_eq!(Kubeloom::run(&seen, "").stdout, format!("ConfigMap Deployment Pod {looms}"));
        cluster.stop(Signal::TERM);
    }
}

#[test]
fn simulated_webhooks_are_listed_and_warned_of_once() {
    let release = (0..20).fold(Release::new(""), |it, n| it.with(object("v1", "ConfigMap", &format!("map-{n}"))));
    let listed = "ops/hook are simulated: label.a.test, the conversion of looms.a.test.";
    let ended = release.sandbox(&[PATIENTLY], &[]);
    assert_says(&ended, &[listed, "pass --route ops/hook=PORT", "and 20 more: kubeloom did not call", "finished: 2."]);
    assert_eq!(ended.stderr.matches("Warning").count(), 1, "{ended:?}");
    release.sandbox(&["--warnings-as-errors"], &[]).assert_refused(&["did not call", "--warnings-as-errors"]);

    let folder = tempfile::tempdir().unwrap();
    let kubeconfig = folder.path().join("kubeconfig");
    let serve = ["serve", "-n", "ops", "-f", "-", "--write-kubeconfig", kubeconfig.to_str().unwrap()];
    assert!(Kubeloom::start(&serve, &release.stream()).says("Webhooks").contains(listed));
}

#[test]
fn a_webhook_that_has_nothing_to_see_is_no_error() {
    let mut release = Release::new("").without("Loom");
    release.configuration["webhooks"][0]["rules"][0]["apiGroups"] = json!(["a.test"]);
    assert_says(&release.sandbox(&["--warnings-as-errors"], &[]), &["are simulated: label.a.test"]);
    assert_says(&release.sandbox(&["--warnings-as-errors", "--nodes=0", "--no-wait"], &[]), &["loaded: 8."]);
}

#[test]
fn a_simulated_webhook_denies_by_rule_and_cannot_convert() {
    for rule in ["image=hook deny=closed", "image=hook ready-after=200ms deny=closed"] {
        let ended = Release::new("").sandbox(&["--pod-rule", rule, PATIENTLY], &[]);
        ended.assert_refused(&["loom.a.test/a: admission webhook", "deployment.apps/shop: admission", "closed"]);
        assert!(!ended.stderr.contains("deployment.apps/hook"), "{ended:?}");
    }
    let ended = Release::new("").with(object("a.test/v1beta1", "Loom", "old")).sandbox(&[], &[]);
    ended.assert_refused(&["loom.a.test/old", "cannot convert", "--route ops/hook=PORT"]);
}

#[test]
fn a_webhook_that_cannot_be_called_is_stored_last_with_a_warning() {
    let server = WebhookServer::new();
    let listening = server.listen(0);
    let [open, closed] = [listening.port, free_port()].map(|port| format!("--route=ops/hook={port}"));
    let (release, no_endpoints) = (|| Release::new(&server.ca_bundle), "no endpoints available");
    let cases: [(_, &[&str], _); 7] = [
        (release().without("Secret"), &[PATIENTLY], no_endpoints),
        (release().without("Service"), &[PATIENTLY], r#"service "hook" not found"#),
        (release(), &[PATIENTLY, "--nodes=0"], no_endpoints),
        (release(), &[PATIENTLY, "--manual-clock", "--pod-rule=image=hook ready-after=1s"], no_endpoints),
        (release(), &["--webhook-timeout=50ms", "--pod-rule=image=hook never-ready"], no_endpoints),
        (release(), &["--webhook-timeout=50ms", &closed], "nothing listens on port"),
        (Release::new(""), &[PATIENTLY, &open], "its caBundle holds no certificate"),
    ];
    let stored = ["--", KUBELOOM, "get", "pods,looms,mutatingwebhookconfigurations", "-ojsonpath={.items[*].kind}"];
    thread::scope(|scope| {
        for (release, flags, cause) in &cases {
            scope.spawn(move || {
                let ended = release.sandbox(&[flags, &["--no-wait"][..]].concat(), &stored);
                assert_says(&ended, &["k8s.io/hook is stored last", cause]);
                assert_eq!(ended.stdout, "Pod Pod Loom MutatingWebhookConfiguration", "{flags:?}");
                let ended = release.sandbox(&[flags, &["--warnings-as-errors"][..]].concat(), &[]);
                ended.assert_refused(&[cause, "--warnings-as-errors"]);
            });
        }
    });
}

#[test]
fn a_restart_loads_the_same_files_past_a_webhook_that_never_answered() {
    let folder = tempfile::tempdir().unwrap();
    let [data, kubeconfig] = ["data", "kubeconfig"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let serve = ["serve", "-n", "ops", "-f", "-", "--data-dir", &data, "--write-kubeconfig", &kubeconfig, PATIENTLY];
    for first_words in ["Warning: mutatingwebhookconfiguration", "Serving"] {
        let mut cluster = Kubeloom::start(&serve, &Release::new("").without("Secret").stream());
        let said = cluster.says("");
        assert!(said.starts_with(first_words), "{said}");
        if first_words != "Serving" {
            cluster.says("Serving");
        }
        assert_eq!(cluster.stop(Signal::TERM).code, 0);
    }
}

#[test]
fn the_later_of_two_versions_wins_across_waves() {
    let mut earlier = deployment("other");
    earlier["metadata"]["name"] = json!("hook");
    earlier["spec"]["selector"] = json!({"matchExpressions": [{"key": "app", "operator": "Exists"}]});
    let mut release = Release::new("").with(earlier.clone());
    release.server["spec"].copy_field("selector", &earlier["spec"]);
    let image = ["--", KUBELOOM, "get", "deploy/hook", "-ojsonpath={.spec.template.spec.containers[0].image}"];
    assert_eq!(release.sandbox(&[], &image).stdout, "hook");
}
