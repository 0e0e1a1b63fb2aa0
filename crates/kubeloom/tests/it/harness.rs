//! A cluster and a namespace of its own for each test.

use std::path::PathBuf;

use kubeloom::cluster::Cluster;
use kubeloom::k8s_openapi::api::core::v1::ConfigMap;
use kubeloom::{Client, ClientBuilder};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Fixture {
    /// An administrator, whose default namespace is the test's.
    pub client: Client,
    pub namespace: String,
    backend: Backend,
}

enum Backend {
    Embedded(Box<Cluster>),
    External(PathBuf),
}

impl Backend {
    async fn connect(&self, builder: ClientBuilder) -> Client {
        match self {
            Self::Embedded(cluster) => builder.embedded(cluster),
            Self::External(kubeconfig) => builder.kubeconfig(kubeconfig).connect().await.unwrap(),
        }
    }
}

impl Fixture {
    /// The embedded cluster has no nodes, so that pods stay Pending there as they do on the reference cluster.
    pub async fn new() -> Self {
        let backend = match std::env::var_os("KUBELOOM_TEST_KUBECONFIG") {
            Some(kubeconfig) => Backend::External(kubeconfig.into()),
            None => Backend::Embedded(Cluster::builder().nodes(0).start().await.unwrap().into()),
        };
        let namespace = format!("kubeloom-test-{:x}", fastrand::u64(..));
        let client = backend.connect(Client::builder().namespace(&namespace)).await;
        client.namespaces().create(&typed(json!({"metadata": {"name": namespace}}))).await.unwrap();
        Self { client, namespace, backend }
    }

    /// Another client, with other settings.
    pub async fn connect(&self, builder: ClientBuilder) -> Client {
        self.backend.connect(builder.namespace(&self.namespace)).await
    }

    pub async fn config_map(&self, name: &str, labels: Value) -> ConfigMap {
        let object = typed(json!({"metadata": {"name": name, "labels": labels}, "data": {"mode": "slow"}}));
        self.client.config_maps().create(&object).await.unwrap()
    }
}

pub fn typed<K: DeserializeOwned>(object: Value) -> K {
    serde_json::from_value(object).unwrap()
}

pub fn deployment<K: DeserializeOwned>(name: &str) -> K {
    let containers = json!([{"name": "app", "image": "app:1"}, {"name": "proxy", "image": "proxy:1"}]);
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}});
    let spec = json!({"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": template});
    typed(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}))
}
