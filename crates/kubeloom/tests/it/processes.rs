//! Pods that really run, on an embedded cluster that runs commands.

use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use kubeloom::cluster::{Builder, Cluster};
use kubeloom::k8s_openapi::api::core::v1::Pod;
use kubeloom::{Client, Manifests, Named};
use serde_json::{Value, json};

use crate::harness::typed;

/// A cluster and its administrator.
pub struct Machine {
    pub cluster: Cluster,
    pub client: Client,
}

impl Machine {
    pub async fn start() -> Self {
        Self::with(Cluster::builder().run_commands()).await
    }

    pub async fn with(builder: Builder) -> Self {
        let cluster = builder.start().await.unwrap();
        Self { client: Client::embedded(&cluster), cluster }
    }

    /// A pod of one container, which is not restarted.
    pub async fn run(&self, name: &str, container: Value) -> Named<Pod> {
        self.create(name, container, "Never").await
    }

    /// Starts a pod of one container that is meant to keep running, and waits until it does.
    pub async fn serve(&self, name: &str, container: Value) {
        self.create(name, container, "Always").await.wait_ready().await.unwrap();
    }

    async fn create(&self, name: &str, mut container: Value, restart_policy: &str) -> Named<Pod> {
        (container["name"], container["image"]) = ("main".into(), "local".into());
        let spec = json!({"restartPolicy": restart_policy, "containers": [container]});
        let pod = typed(json!({"metadata": {"name": name, "labels": {"tier": "back"}}, "spec": spec}));
        self.client.pods().create(&pod).await.unwrap();
        self.client.pods().named(name)
    }
}

fn shell(script: &str) -> Value {
    json!({"command": ["sh", "-c", script]})
}

/// The `terminated` state of its container, once there is one.
async fn ending(pod: &Named<Pod>) -> Value {
    let state = |pod: &Pod| json!(pod)["status"]["containerStatuses"][0]["state"]["terminated"].clone();
    state(&pod.wait_until(|pod| !state(pod).is_null()).await.unwrap())
}

async fn first_line(pod: &Named<Pod>) -> String {
    pod.wait_until(|pod| json!(pod)["status"]["phase"] != "Pending").await.unwrap();
    let (mut log, mut text) = (pod.logs().follow().stream().await.unwrap(), String::new());
    while !text.contains('\n') {
        text += str::from_utf8(&log.try_next().await.unwrap().unwrap()).unwrap();
    }
    text.lines().next().unwrap().into()
}

/// A named pipe, whose reader learns that every process which held it has gone.
pub struct Lifeline(tempfile::TempDir);

impl Lifeline {
    pub fn new() -> Self {
        let lifeline = Self(tempfile::tempdir().unwrap());
        assert!(std::process::Command::new("mkfifo").arg(lifeline.path()).status().unwrap().success());
        lifeline
    }

    fn path(&self) -> String {
        self.0.path().join("pipe").to_str().unwrap().into()
    }

    /// A command that holds it, as does that command's child. It prints its kubeconfig's path, and then runs `script`.
    pub fn holder(&self, script: &str) -> Vec<String> {
        let script = format!(r#"exec 3>"$0"; sleep 600 & echo "$KUBECONFIG"; {script}"#);
        vec!["sh".into(), "-c".into(), script, self.path()]
    }

    /// Waits for the holder to start, and gives a wait for the end of all that it started.
    pub async fn watch(&self) -> impl Future<Output = ()> + use<> {
        let path = self.path();
        let pipe = tokio::task::spawn_blocking(|| std::fs::File::open(path).unwrap()).await.unwrap();
        async move {
            let reading = tokio::task::spawn_blocking(|| std::io::read_to_string(pipe).unwrap());
            tokio::time::timeout(Duration::from_secs(60), reading).await.unwrap().unwrap();
        }
    }
}

#[tokio::test]
async fn a_command_gets_its_words_as_they_are_and_reports_its_exit() {
    let machine = Machine::start().await;
    let words = json!({"command": ["printf", "[%s]"], "args": ["a b", "$HOME; *", "$(N)", "$$(N)", "$(M)"],
        "env": [{"name": "N", "value": "1"}]});
    let pod = machine.run("words", words).await;
    assert_eq!(ending(&pod).await["exitCode"], 0);
    assert_eq!(pod.logs().await.unwrap().trim_end(), "[a b][$HOME; *][1][$(N)][$(M)]");

    let pod = machine.run("fails", json!({"args": ["sh", "-c", "pwd; echo b >&2; exit 3"], "workingDir": "/"})).await;
    assert_eq!(ending(&pod).await["exitCode"], 3);
    assert_eq!(pod.logs().await.unwrap(), "/\nb\n");
    assert_eq!(ending(&machine.run("killed", shell("kill -9 $$$$")).await).await["exitCode"], 137);
}

#[tokio::test]
async fn what_cannot_start_says_why() {
    let machine = Machine::start().await;
    for (name, container, cause) in [
        ("program", json!({"command": ["no-such-program"]}), r#""no-such-program": executable file not found"#),
        ("folder", json!({"command": ["true"], "workingDir": "/no/such"}), r#"workingDir "/no/such""#),
        ("nul", json!({"command": ["echo", "a\u{0}b"]}), "nul byte"),
    ] {
        let end = ending(&machine.run(name, container).await).await;
        assert_eq!((&end["exitCode"], &end["reason"]), (&json!(128), &json!("StartError")), "{end}");
        assert!(end["message"].as_str().unwrap().contains(cause), "{end}");
    }
}

#[tokio::test]
async fn the_environment_is_the_containers_alone() {
    let machine = Machine::start().await;
    let sources = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {A: one, B: two}}
---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {P: hush}}";
    machine.client.apply(Manifests::parse("sources", sources).unwrap()).await.unwrap();
    let from = |name: &str, source: Value| json!({"name": name, "valueFrom": source});
    let container = json!({
        "command": ["env"],
        "resources": {"requests": {"cpu": "250m"}, "limits": {"memory": "64Mi"}},
        "envFrom": [{"configMapRef": {"name": "c"}}, {"prefix": "S_", "secretRef": {"name": "s"}}],
        "env": [
            {"name": "B", "value": "$(A)+$(B)+$(KEY)"},
            from("KEY", json!({"secretKeyRef": {"name": "s", "key": "P"}})),
            from("ABSENT", json!({"configMapKeyRef": {"name": "c", "key": "Z", "optional": true}})),
            from("NS", json!({"fieldRef": {"fieldPath": "metadata.namespace"}})),
            from("TIER", json!({"fieldRef": {"fieldPath": "metadata.labels['tier']"}})),
            from("IP", json!({"fieldRef": {"fieldPath": "status.podIP"}})),
            from("CPU", json!({"resourceFieldRef": {"resource": "requests.cpu"}})),
            from("MIB", json!({"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}})),
        ],
    });
    let pod = machine.run("env", container).await;
    ending(&pod).await;
    let log = pod.logs().await.unwrap();
    let is_local = |line: &&str| ["PATH=", "HOME=", "KUBECONFIG="].iter().any(|name| line.starts_with(name));
    let (local, rest): (Vec<_>, Vec<_>) = log.lines().partition(is_local);
    assert_eq!(local.len(), 3);
    assert_eq!(
        rest.join(" "),
        "A=one B=one+two+$(KEY) CPU=1 HOSTNAME=env IP=10.128.0.1 KEY=hush MIB=64 NS=default S_P=hush TIER=back"
    );
}

#[tokio::test]
async fn the_kubeconfig_is_the_service_accounts_and_ends_with_the_pod() {
    let machine = Machine::start().await;
    let pod = machine.run("web", shell(r#"echo "$KUBECONFIG"; exec sleep 600"#)).await;
    let path = first_line(&pod).await;
    let inside = Client::builder().kubeconfig(&path).connect().await.unwrap();
    let refusal = inside.secrets().list().await.unwrap_err();
    assert!(refusal.message().contains(r#"User "system:serviceaccount:default:default""#), "{refusal}");

    pod.delete().wait().await.unwrap();
    machine.cluster.settle().await;
    assert_eq!(inside.secrets().list().await.unwrap_err().kind(), kubeloom::ErrorKind::Unauthorized);
    assert!(!Path::new(&path).exists());
}

#[tokio::test]
async fn a_command_that_ignores_sigterm_is_killed_when_its_grace_is_over() {
    let (machine, lifeline) = (Machine::with(Cluster::builder().run_commands().manual_clock()).await, Lifeline::new());
    let script = "trap 'echo asked' TERM; echo ready; while :; do wait; done";
    let pod = machine.run("deaf", json!({"command": lifeline.holder(script)})).await;
    let gone = lifeline.watch().await;
    machine.cluster.settle().await;
    let (mut log, mut text) = (pod.logs().follow().stream().await.unwrap(), String::new());
    let mut until = async |words: &str| {
        while !text.contains(words) {
            text += str::from_utf8(&log.try_next().await.unwrap().unwrap()).unwrap();
        }
    };
    until("ready").await;
    pod.delete().grace_period(Duration::from_secs(20)).await.unwrap();
    until("asked").await;
    machine.cluster.advance(Duration::from_secs(19)).await;
    assert_eq!(pod.exec(["true"]).await.unwrap().code, 0);
    machine.cluster.advance(Duration::from_secs(1)).await;
    gone.await;
    pod.wait_deleted().await.unwrap();
}

#[tokio::test]
async fn descendants_end_with_their_container() {
    let (machine, lifeline) = (Machine::start().await, Lifeline::new());
    let pod = machine.run("parent", json!({"command": lifeline.holder("exit 0")})).await;
    lifeline.watch().await.await;
    assert_eq!(ending(&pod).await["exitCode"], 0);
}

#[tokio::test]
async fn a_dropped_cluster_leaves_no_process_and_no_file() {
    let (machine, lifeline) = (Machine::start().await, Lifeline::new());
    let pod = machine.run("web", json!({"command": lifeline.holder("trap '' TERM; wait")})).await;
    let (gone, kubeconfig) = (lifeline.watch().await, first_line(&pod).await);
    let folder = Path::new(&kubeconfig).ancestors().nth(2).unwrap();
    assert!(folder.exists());
    drop(machine);
    assert!(!folder.exists());
    gone.await;
}

#[tokio::test]
async fn pods_beyond_the_limit_wait_their_turn() {
    let machine = Machine::start().await;
    for index in 0..256 {
        drop(machine.run(&format!("sleeper-{index}"), json!({"command": ["sleep", "600"]})).await);
    }
    machine.cluster.settle().await;
    let late = machine.run("late", json!({"command": ["true"]})).await;
    machine.cluster.settle().await;
    assert_eq!(json!(late.require().await.unwrap())["status"]["phase"], "Pending");
    let sleeper = machine.client.pods().named("sleeper-0");
    assert!(sleeper.exec(["true"]).await.unwrap_err().message().contains("limit of 256 processes"));
    sleeper.delete().await.unwrap();
    assert_eq!(ending(&late).await["exitCode"], 0);
}

#[tokio::test]
async fn nothing_is_executed_unless_the_cluster_was_asked_to() {
    let (machine, folder) = (Machine::with(Cluster::builder()).await, tempfile::tempdir().unwrap());
    let touch = ["touch".to_owned(), folder.path().join("ran").to_str().unwrap().into()];
    machine.serve("web", json!({"command": touch})).await;
    let refusal = machine.client.pods().named("web").exec(touch).await.unwrap_err();
    assert!(refusal.message().contains("--run-commands"), "{refusal}");
    drop(machine);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn an_outage_breaks_a_command() {
    let machine = Machine::start().await;
    machine.serve("web", json!({})).await;
    let command = machine.client.pods().named("web").exec(["sh", "-c", "echo up; sleep 600"]);
    let mut events = command.stream().await.unwrap();
    assert!(matches!(events.try_next().await, Ok(Some(kubeloom::ExecEvent::Stdout(_)))));
    machine.cluster.inject(kubeloom::cluster::Fault::outage()).unwrap();
    assert!(events.try_next().await.unwrap_err().is_outage());
}
