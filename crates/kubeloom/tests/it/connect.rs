//! Kubeconfigs, and the credentials in them.

mod redirects;
mod renewal;
#[cfg(unix)]
mod streams;

use std::time::Duration;

use kubeloom::cluster::Cluster;
use kubeloom::{Client, ClientBuilder, ErrorKind, Result};
use serde_json::{Value, json};

const SECRET: &str = "s3cr3t";

async fn connect(builder: ClientBuilder, kubeconfig: impl ToString) -> Result<Client> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    builder.kubeconfig(file.path()).connect().await
}

fn kubeconfig(server: &str, user: Value) -> Value {
    let context = |name: &str| json!({"name": name, "context": {"cluster": "c", "user": "u", "namespace": name}});
    json!({
        "clusters": [{"name": "c", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "u", "user": user}],
        "contexts": [context("first"), context("second")],
        "current-context": "first",
    })
}

#[tokio::test]
async fn a_kubeconfig_works_however_it_was_saved() {
    let cluster = Cluster::start().await.unwrap();
    let endpoint = cluster.listen(0).await.unwrap();
    let clean = endpoint.kubeconfig().to_string();
    for text in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean] {
        let client = connect(Client::builder(), text).await.unwrap();
        assert_eq!(client.server(), Some(endpoint.url().as_str()));
        assert!(client.namespaces().named("default").exists().await.unwrap());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let utf16 = format!("\u{feff}{}", endpoint.kubeconfig());
    std::fs::write(&file, utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let client = Client::builder().kubeconfig(file.path()).connect().await.unwrap();
    assert!(client.namespaces().named("default").exists().await.unwrap());
}

#[tokio::test]
async fn the_context_and_the_namespace_can_be_chosen() {
    let cluster = Cluster::start().await.unwrap();
    let endpoint = cluster.listen(0).await.unwrap();
    let config = kubeconfig(&endpoint.url(), json!({}));
    for (builder, namespace) in [
        (Client::builder(), "first"),
        (Client::builder().context("second"), "second"),
        (Client::builder().context("second").namespace("third"), "third"),
    ] {
        assert_eq!(connect(builder, &config).await.unwrap().namespace(), namespace);
    }
    let error = connect(Client::builder().context("nonesuch"), &config).await.unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Config, "the kubeconfig has no context \"nonesuch\""));
}

#[tokio::test]
async fn credentials_appear_in_no_error_and_no_debug_output() {
    let cluster = Cluster::start().await.unwrap();
    let endpoint = cluster.listen(0).await.unwrap();
    let url = endpoint.url();
    let plugin = |script: String| {
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": "sh", "args": ["-c", script]});
        kubeconfig(&url, json!({"exec": exec})).to_string()
    };
    for (config, kind) in [
        (kubeconfig(&url, json!({"token": SECRET})).to_string(), ErrorKind::Unauthorized),
        (kubeconfig(&url.replace("//", &format!("//u:{SECRET}@")), json!({})).to_string(), ErrorKind::Forbidden),
        (kubeconfig(&url, json!({"token": format!("{SECRET}\n")})).to_string(), ErrorKind::Config),
        (kubeconfig(&url, json!({"token": [SECRET]})).to_string(), ErrorKind::Config),
        (kubeconfig(&url, json!({"client-key-data": format!("{SECRET}!")})).to_string(), ErrorKind::Config),
        (kubeconfig(&format!("ftp://u:{SECRET}@host"), json!({})).to_string(), ErrorKind::Config),
        (format!("users:\n- name: u\n  user: {{token: {SECRET}]\n"), ErrorKind::Config),
        (plugin(format!("echo {SECRET}; exit 1")), ErrorKind::Config),
        (plugin(format!("echo '{{\"status\": \"{SECRET}\"'")), ErrorKind::Config),
    ] {
        let (shown, error) = match connect(Client::builder(), config).await {
            Ok(client) => (format!("{:?}", client.pods()), client.pods().list().await.unwrap_err()),
            Err(error) => (String::new(), error),
        };
        assert_eq!(error.kind(), kind, "{error}");
        assert!(!format!("{shown} {error} {error:?}").contains(SECRET), "{error:?}");
    }
}

#[tokio::test]
async fn an_exec_plugin_supplies_the_token() {
    let cluster = Cluster::start().await.unwrap();
    let endpoint = cluster.listen(0).await.unwrap();
    let admin = kubeloom_api::yaml::parse(&endpoint.kubeconfig()).unwrap();
    let version = "client.authentication.k8s.io/v1";
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": admin["users"][0]["user"]});
    let env = json!([{"name": "CREDENTIAL", "value": credential.to_string()}]);
    let exec = json!({"apiVersion": version, "interactiveMode": "Never", "command": "printenv", "args": ["CREDENTIAL"], "env": env});
    let client = connect(Client::builder(), kubeconfig(&endpoint.url(), json!({"exec": exec}))).await.unwrap();
    assert!(client.namespaces().named("default").exists().await.unwrap());
}

/// A process cannot safely change its own environment, so this test runs itself again for each case.
#[tokio::test]
async fn the_environment_names_the_kubeconfigs_to_merge() {
    const EXPECTED: &str = "KUBELOOM_TEST_EXPECTED";
    if let Ok(expected) = std::env::var(EXPECTED) {
        let found = Client::connect().await.map_or_else(|error| error.to_string(), |it| it.namespace().to_owned());
        return assert!(found.starts_with(&expected), "{found}");
    }
    let cluster = Cluster::start().await.unwrap();
    let endpoint = cluster.listen(0).await.unwrap();
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("full"), kubeconfig(&endpoint.url(), json!({})).to_string()).unwrap();
    std::fs::write(home.path().join("choice"), "current-context: second").unwrap();
    std::fs::write(home.path().join("empty"), "").unwrap();
    for (files, expected) in [
        (&["choice", "missing", "empty", "full"][..], "second"),
        (&["full", "choice"], "first"),
        (&["choice"], "the kubeconfig has no context"),
        (&["missing"], "there is no kubeconfig with a context, and no pod's service account"),
    ] {
        let list = std::env::join_paths(files.iter().map(|file| home.path().join(file))).unwrap();
        let done = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "connect::the_environment_names_the_kubeconfigs_to_merge"])
            .env_clear()
            .envs([("HOME", home.path().as_os_str()), ("KUBECONFIG", &list), (EXPECTED, expected.as_ref())])
            .output()
            .unwrap();
        let output = String::from_utf8_lossy(&done.stdout);
        assert!(output.contains("ok. 1 passed"), "{files:?}: {output}");
    }
}

#[tokio::test]
async fn a_handshake_that_stalls_ends_even_with_no_timeout() {
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("https://{}", mute.local_addr().unwrap());
    let client = connect(Client::builder().timeout(Duration::MAX), kubeconfig(&server, json!({}))).await.unwrap();
    tokio::time::pause();
    assert_eq!(client.pods().list().await.unwrap_err().kind(), ErrorKind::Connection);
}

#[tokio::test]
async fn a_certificate_that_is_refused_is_no_outage() {
    let cluster = Cluster::builder().start().await.unwrap();
    let endpoint = cluster.listen(0).await.unwrap();
    let mut file = kubeconfig(&endpoint.url(), json!({}));
    file["clusters"][0]["cluster"]["insecure-skip-tls-verify"] = json!(false);
    let client = connect(Client::builder(), file).await.unwrap();
    let error = client.pods().named("web").wait_ready().await.unwrap_err();
    assert!(error.kind() == ErrorKind::Connection && !error.is_outage(), "{error}");
}
