//! Port-forward, attach, terminals and copies.
//!
//! Their pods run on an embedded cluster, or on the one that the kubeconfig at `KUBELOOM_TEST_KUBELET` names, whose
//! node is the stand-in of `conformance/go/kubelet`. On both, a pod has this machine's files and network.

mod attach;
mod channels;
mod copy;
mod embedded;
mod hostile;
mod port_forward;
mod terminal;

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use kubeloom::cluster::Cluster;
use kubeloom::k8s_openapi::api::core::v1::Pod;
use kubeloom::{Client, ExecEvent, Named, Result};
use serde_json::{Value, json};

use crate::harness::typed;

/// A cluster whose pods run, and a namespace of the test's own.
struct Node {
    client: Client,
    _cluster: Option<Cluster>,
}

impl Node {
    async fn new() -> Self {
        let namespace = format!("kubeloom-test-{:x}", fastrand::u64(..));
        let builder = Client::builder().namespace(&namespace);
        let (client, cluster) = match std::env::var_os("KUBELOOM_TEST_KUBELET") {
            Some(kubeconfig) => (builder.kubeconfig(kubeconfig).connect().await.unwrap(), None),
            None => {
                let cluster = Cluster::builder().run_commands().start().await.unwrap();
                (builder.embedded(&cluster), Some(cluster))
            }
        };
        client.namespaces().create(&typed(json!({"metadata": {"name": namespace}}))).await.unwrap();
        client.service_accounts().named("default").wait_created().await.unwrap();
        Self { client, _cluster: cluster }
    }

    /// A running pod of one container, which by default does nothing.
    async fn pod(&self, name: &str, container: Value) -> Named<Pod> {
        let spec = json!({"restartPolicy": "Never", "containers": [main_container(container)]});
        self.client.pods().create(&typed(json!({"metadata": {"name": name}, "spec": spec}))).await.unwrap();
        let pod = self.client.pods().named(name);
        pod.wait_until(|pod| json!(pod)["status"]["phase"] == "Running").await.unwrap();
        pod
    }
}

fn main_container(mut container: Value) -> Value {
    (container["name"], container["image"]) = ("main".into(), "local".into());
    if container["command"].is_null() {
        container["command"] = json!(["sleep", "600"]);
    }
    container
}

type Events = BoxStream<'static, Result<ExecEvent>>;

/// Reads standard output until it holds `wanted`.
async fn expect(events: &mut Events, wanted: &str) {
    let mut text = String::new();
    while !text.contains(wanted) {
        match events.try_next().await.unwrap() {
            Some(ExecEvent::Stdout(bytes)) => text += str::from_utf8(&bytes).unwrap(),
            other => panic!("{other:?} after {text:?}, and no {wanted:?}"),
        }
    }
}

/// The rest of both outputs, and the exit code if one is given.
async fn rest(mut events: Events) -> (String, String, Option<i32>) {
    let (mut stdout, mut stderr, mut code) = (String::new(), String::new(), None);
    while let Some(event) = events.try_next().await.unwrap() {
        match event {
            ExecEvent::Stdout(bytes) => stdout += str::from_utf8(&bytes).unwrap(),
            ExecEvent::Stderr(bytes) => stderr += str::from_utf8(&bytes).unwrap(),
            ExecEvent::Exit(given) => code = Some(given),
            other => panic!("{other:?}"),
        }
    }
    (stdout, stderr, code)
}

/// More than every buffer on the way holds.
fn bulk() -> Vec<u8> {
    (0..=250).cycle().take(4 << 20).collect()
}
