//! Credentials that change while a client lives.

use std::fs;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join_all;
use kubeloom::cluster::{Cluster, User};
use kubeloom::k8s_openapi::api::core::v1::Namespace;
use kubeloom::{Client, ErrorKind, Overrides, kube};
use kubeloom_api::yaml;
use serde_json::{Value, json};

use super::{connect, kubeconfig};

fn user_in(kubeconfig: &str) -> Value {
    yaml::parse(kubeconfig).unwrap()["users"][0]["user"].clone()
}

async fn name_of(client: &Client) -> Value {
    client.who_am_i().await.unwrap()["status"]["userInfo"]["username"].clone()
}

#[tokio::test]
async fn a_new_certificate_gets_new_connections() {
    let (cluster, folder) = (Cluster::start().await.unwrap(), tempfile::tempdir().unwrap());
    let endpoint = cluster.listen(0).await.unwrap();
    let issue = |name| {
        let user = user_in(&endpoint.kubeconfig_for(&User::named(name)).unwrap());
        for file in ["client-certificate", "client-key"] {
            let content = BASE64_STANDARD.decode(user[format!("{file}-data")].as_str().unwrap()).unwrap();
            fs::write(folder.path().join(file), content).unwrap();
        }
    };
    let a_minute_passes = async || {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(60)).await;
        tokio::time::resume();
    };
    issue("ann");
    let (certificate, key) = (folder.path().join("client-certificate"), folder.path().join("client-key"));
    let user = json!({"client-certificate": certificate, "client-key": key});
    let client = connect(Client::builder(), kubeconfig(&endpoint.url(), user)).await.unwrap();
    assert_eq!(name_of(&client).await, "ann");

    fs::remove_file(key).unwrap();
    a_minute_passes().await;
    assert_eq!(name_of(&client).await, "ann");

    issue("bob");
    a_minute_passes().await;
    assert_eq!(name_of(&client).await, "bob");
}

#[tokio::test]
async fn a_plugin_runs_once_for_many_requests_and_again_after_a_refusal() {
    let (cluster, folder) = (Cluster::start().await.unwrap(), tempfile::tempdir().unwrap());
    let endpoint = cluster.listen(0).await.unwrap();
    let version = "client.authentication.k8s.io/v1beta1";
    let script = r#"cd "$0"; echo >>runs; cat next"#;
    let exec = json!({"apiVersion": version, "command": "sh", "args": ["-c", script, folder.path()]});
    let will_print = |status: Value| {
        fs::write(folder.path().join("next"), json!({"apiVersion": version, "status": status}).to_string()).unwrap();
    };
    let runs = || fs::read(folder.path().join("runs")).unwrap_or_default().len();
    let client = connect(Client::builder(), kubeconfig(&endpoint.url(), json!({"exec": exec}))).await.unwrap();
    assert_eq!(runs(), 0);

    will_print(json!({"token": "revoked"}));
    assert_eq!(client.pods().list().await.unwrap_err().kind(), ErrorKind::Unauthorized);
    assert_eq!(runs(), 2);

    will_print(user_in(&endpoint.kubeconfig()));
    let namespaces = kube::Api::<Namespace>::all(client.into());
    try_join_all((0..10).map(|_| namespaces.get("default"))).await.unwrap();
    assert_eq!(runs(), 3);
}

/// kubectl refuses the certificate, and passes over the token.
#[tokio::test]
async fn overrides_displace_what_the_kubeconfig_has_in_another_form() {
    let (cluster, folder) = (Cluster::start().await.unwrap(), tempfile::tempdir().unwrap());
    let endpoint = cluster.listen(0).await.unwrap();
    let [ann, bob] = ["ann", "bob"].map(|name| user_in(&endpoint.kubeconfig_for(&User::named(name)).unwrap()));
    let file = |name: &str, content: &[u8]| {
        fs::write(folder.path().join(name), content).unwrap();
        Some(folder.path().join(name).to_str().unwrap().to_owned())
    };
    let bobs = |field| file(field, &BASE64_STANDARD.decode(bob[field].as_str().unwrap()).unwrap());
    let mut overrides = Overrides::default();
    (overrides.client_certificate, overrides.client_key) = (bobs("client-certificate-data"), bobs("client-key-data"));
    let client = connect(Client::builder().overrides(overrides), kubeconfig(&endpoint.url(), ann)).await.unwrap();
    assert_eq!(name_of(&client).await, "bob");

    let admin = user_in(&endpoint.kubeconfig());
    let config =
        kubeconfig(&endpoint.url(), json!({"tokenFile": file("token", admin["token"].as_str().unwrap().as_bytes())}));
    let mut overrides = Overrides::default();
    overrides.token = Some("mine".into());
    let client = connect(Client::builder().overrides(overrides), config).await.unwrap();
    assert_eq!(client.pods().list().await.unwrap_err().kind(), ErrorKind::Unauthorized);
}
