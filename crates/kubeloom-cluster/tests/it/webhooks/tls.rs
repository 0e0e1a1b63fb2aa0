//! Webhooks on a socket, and the certificates that they are held to.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Request;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kubeloom_api::tls::CRYPTO;
use kubeloom_cluster::Route;
use rustls::ServerConfig;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::{answered, create_secret, gate, register};
use crate::harness::Harness;

/// It admits everything, with its path as a warning. Its certificate is its own authority, as envtest's may be.
struct Server {
    port: u16,
    ca_bundle: String,
    connections: Arc<AtomicUsize>,
}

async fn serve(name: &str) -> Server {
    let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let config = ServerConfig::builder_with_provider(CRYPTO.clone()).with_safe_default_protocol_versions().unwrap();
    let key = made.signing_key.serialize_der().try_into().unwrap();
    let config = config.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    let (acceptor, listener) = (TlsAcceptor::from(Arc::new(config)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (port, connections) = (listener.local_addr().unwrap().port(), Arc::new(AtomicUsize::new(0)));
    let server = Server { port, ca_bundle: BASE64_STANDARD.encode(made.cert.pem()), connections: connections.clone() };
    let admit = async |request: Request<Incoming>| {
        let response = json!({"allowed": true, "warnings": [request.uri().path()]});
        Ok::<_, hyper::Error>(answered(request.collect().await?.to_bytes(), async |_| response.clone()).await)
    };
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            connections.fetch_add(1, Relaxed);
            let Ok(stream) = acceptor.accept(stream).await else { continue };
            tokio::spawn(
                hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(admit)),
            );
        }
    });
    server
}

#[tokio::test]
async fn a_url_is_called_over_one_connection_and_only_under_its_own_bundle() {
    let (api, server, stranger) = (Harness::start().await, serve("localhost").await, serve("localhost").await);
    let url = format!("https://localhost:{}//check it", server.port);
    register(&api, "secrets", json!({"url": url, "caBundle": server.ca_bundle}), json!({})).await;
    for _ in 0..5 {
        assert_eq!(create_secret(&api).await.warnings(), ["/check%20it"]);
    }
    assert_eq!(server.connections.load(Relaxed), 1);

    for (bundle, why) in [(&*stranger.ca_bundle, "invalid peer certificate"), ("Cg==", "unable to parse bytes as PEM")]
    {
        register(&api, "secrets", json!({"url": url, "caBundle": bundle}), json!({})).await;
        let refusal = create_secret(&api).await.refused(500);
        assert!(refusal.contains(why), "{refusal}");
    }
}

#[tokio::test]
async fn a_routed_port_is_checked_for_the_name_of_the_service_also_for_a_controller() {
    let api = Harness::start().await;
    for (name, pods) in [("localhost", 0), ("gate.default.svc", 1)] {
        let server = serve(name).await;
        api.cluster.add_route(Route::to_port("default", "gate", server.port));
        register(&api, "pods", gate(), json!({"clientConfig": {"caBundle": server.ca_bundle}})).await;
        api.deploy(&name.replace('.', "-"), 1).await;
        assert_eq!(api.list("/api/v1/pods?labelSelector=app!=localhost").await.len(), pods);
        if pods == 0 {
            let status = api.list("/apis/apps/v1/replicasets").await[0]["status"].to_string();
            assert!(status.contains("certificate not valid for name"), "{status}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn paused_time_stands_for_a_server_on_another_thread() {
    let (api, elsewhere) = (Harness::start().await, tokio::runtime::Runtime::new().unwrap());
    let server = elsewhere.spawn(serve("localhost")).await.unwrap();
    let url = format!("https://localhost:{}/check", server.port);
    register(&api, "secrets", json!({"url": url, "caBundle": server.ca_bundle}), json!({})).await;
    let (began, answer) = (api.cluster.now(), create_secret(&api).await);
    elsewhere.shutdown_background();
    assert_eq!((answer.warnings(), api.cluster.now()), (vec!["/check".to_owned()], began));
}
