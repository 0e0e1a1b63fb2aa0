//! Connecting from a pod, whose variables and mounted files a test cannot give to its own process.

use std::fs;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use kubeloom_cluster::{Cluster, Endpoint};
use serde_json::Value;

use super::{Environment, Overrides};
use crate::{Client, ClientBuilder};

struct Pod {
    cluster: Cluster,
    endpoint: Endpoint,
    account: tempfile::TempDir,
}

impl Pod {
    async fn new() -> Self {
        let cluster = Cluster::start().await.unwrap();
        cluster.settle().await;
        let pod = Self { endpoint: cluster.listen(0).await.unwrap(), cluster, account: tempfile::tempdir().unwrap() };
        let authority = pod.kubeconfig()["clusters"][0]["cluster"]["certificate-authority-data"].clone();
        pod.mount("ca.crt", BASE64_STANDARD.decode(authority.text()).unwrap());
        pod.mount("namespace", "shop");
        pod.mount("token", pod.token("default").await);
        pod
    }

    fn kubeconfig(&self) -> Value {
        yaml::parse(&self.endpoint.kubeconfig()).unwrap()
    }

    fn mount(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::write(self.account.path().join(file), content).unwrap();
    }

    /// A token of the namespace's default service account.
    async fn token(&self, namespace: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default/token");
        let request = Client::embedded(&self.cluster).request(Method::POST, path).body("application/json", "{}");
        request.json::<Value>().await.unwrap().at("status.token").text().into()
    }

    fn connect(&self, builder: ClientBuilder, variables: &[(&str, &str)]) -> Client {
        let port = self.endpoint.address().port().to_string();
        let service = [("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", &port)];
        let variables = service.iter().chain(variables).map(|&(name, value)| (name.into(), value.into())).collect();
        builder
            .connect_in(&Environment { variables, kubeconfigs: vec![], account: self.account.path().into() })
            .unwrap()
    }
}

async fn name_of(client: &Client) -> String {
    client.who_am_i().await.unwrap()["status"]["userInfo"]["username"].text().into()
}

#[tokio::test]
async fn the_namespace_is_the_programs_or_the_variables_or_the_mounted_one() {
    let (pod, variable) = (Pod::new().await, [("POD_NAMESPACE", "etl")]);
    assert_eq!(pod.connect(Client::builder().namespace("mine"), &variable).namespace(), "mine");
    assert_eq!(pod.connect(Client::builder(), &variable).namespace(), "etl");
    assert_eq!(pod.connect(Client::builder(), &[]).namespace(), "shop");
}

#[tokio::test]
async fn a_rotated_token_is_used_in_time_or_after_a_refusal() {
    let pod = Pod::new().await;
    pod.mount("token", "expired");
    let client = pod.connect(Client::builder(), &[]);
    pod.mount("token", pod.token("default").await);
    assert_eq!(name_of(&client).await, "system:serviceaccount:default:default");

    pod.mount("token", pod.token("kube-public").await);
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(10)).await;
    tokio::time::resume();
    assert_eq!(name_of(&client).await, "system:serviceaccount:kube-public:default");
}

#[tokio::test]
async fn settings_overlay_the_pods() {
    let pod = Pod::new().await;
    let token = Some(pod.kubeconfig()["users"][0]["user"]["token"].text().into());
    let builder = Client::builder().overrides(Overrides { token, ..Overrides::default() });
    assert_eq!(name_of(&pod.connect(builder.impersonate("jane"), &[])).await, "jane");

    let server = Some(pod.endpoint.url());
    let elsewhere =
        Client::builder().overrides(Overrides { server, insecure_skip_tls_verify: true, ..Overrides::default() });
    let refusal = pod.connect(elsewhere, &[]).who_am_i().await.unwrap_err();
    assert!(refusal.message().contains("system:anonymous"), "{refusal}");
}
