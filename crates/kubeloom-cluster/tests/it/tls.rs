//! The listener, reached as a kubeconfig says: over TLS, in both versions of HTTP.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Request;
use http_body_util::BodyExt;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Cluster, Endpoint, User};
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::harness::Harness;

fn pem<T: PemObject>(data: &Value) -> T {
    T::from_pem_slice(&BASE64_STANDARD.decode(data.text()).unwrap()).unwrap()
}

pub fn credentials(kubeconfig: &str) -> Value {
    serde_json::from_str::<Value>(kubeconfig).unwrap()["users"][0]["user"].take()
}

#[expect(deprecated, reason = "the server uses ring too")]
pub fn tls_config(endpoint: &Endpoint, credentials: &Value) -> ClientConfig {
    let kubeconfig: Value = serde_json::from_str(&endpoint.kubeconfig()).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(pem(&kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"])).unwrap();
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    match credentials.get("client-certificate-data") {
        Some(data) => builder.with_client_auth_cert(vec![pem(data)], pem(&credentials["client-key-data"])).unwrap(),
        None => builder.with_no_client_auth(),
    }
}

pub async fn connect(endpoint: &Endpoint, protocol: &str, credentials: &Value) -> TokioIo<TlsStream<TcpStream>> {
    let mut config = tls_config(endpoint, credentials);
    config.alpn_protocols = vec![protocol.into()];
    let socket = TcpStream::connect(endpoint.address()).await.unwrap();
    TokioIo::new(TlsConnector::from(Arc::new(config)).connect(endpoint.address().ip().into(), socket).await.unwrap())
}

/// The code and body of the answer to "who am I?".
pub async fn whoami(endpoint: &Endpoint, protocol: &str, credentials: &Value) -> (u16, Value) {
    let stream = connect(endpoint, protocol, credentials).await;
    let mut request = Request::post(format!("{}/apis/authentication.k8s.io/v1/selfsubjectreviews", endpoint.url()));
    if let Some(token) = credentials["token"].as_str() {
        request = request.header("authorization", format!("Bearer {token}"));
    }
    let request = request.body("{}".to_owned()).unwrap();
    let response = if protocol == "h2" {
        let (mut sender, connection) = http2::handshake(TokioExecutor::new(), stream).await.unwrap();
        tokio::spawn(connection);
        sender.send_request(request).await.unwrap()
    } else {
        let (mut sender, connection) = http1::handshake(stream).await.unwrap();
        tokio::spawn(connection);
        sender.send_request(request).await.unwrap()
    };
    (response.status().as_u16(), serde_json::from_slice(&response.collect().await.unwrap().to_bytes()).unwrap())
}

#[tokio::test]
async fn each_credential_proves_its_user_in_its_own_cluster_only() {
    let (api, other) = (Harness::start().await, Cluster::start().await.unwrap());
    let (endpoint, elsewhere) = (api.cluster.listen(0).await.unwrap(), other.listen(0).await.unwrap());
    let issued = api.post("/api/v1/namespaces/default/serviceaccounts/default/token", json!({})).await.ok();
    let ann = User::new("ann", ["dev", "ops"]);
    let cases = [
        (credentials(&endpoint.kubeconfig()), "system:masters"),
        (credentials(&endpoint.kubeconfig_for(&ann).unwrap()), "ops"),
        (json!({"token": issued["status"]["token"]}), "system:serviceaccounts:default"),
    ];
    for protocol in ["http/1.1", "h2"] {
        for (credentials, group) in &cases {
            let (code, review) = whoami(&endpoint, protocol, credentials).await;
            assert_eq!(code, 201, "{protocol}: {review}");
            assert!(review["status"]["userInfo"]["groups"].items().contains(&json!(group)), "{protocol}: {review}");
            assert_eq!(whoami(&elsewhere, protocol, credentials).await.0, 401, "{protocol}: {group}");
        }
        let (code, refusal) = whoami(&endpoint, protocol, &json!({})).await;
        assert_eq!(code, 403);
        assert!(refusal["message"].text().contains(r#"User "system:anonymous" cannot create"#), "{refusal}");
    }
}
