//! Clients that go quiet, on connections in memory and a paused clock.

use http::Request;
use http_body_util::BodyExt;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::TokioExecutor;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::task::JoinHandle;

use super::*;
use crate::Cluster;

const LONG: Duration = Duration::from_secs(600);
const ROLES: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles?watch=true";
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

fn connect(cluster: &Cluster, is_http2: bool) -> (DuplexStream, JoinHandle<hyper::Result<()>>) {
    let ((near, far), admin) = (tokio::io::duplex(1024), Peer::Known(Arc::new(User::admin())));
    (near, tokio::spawn(converse(far, is_http2, Arc::clone(&cluster.plane), admin)))
}

async fn http2_client(stream: DuplexStream) -> SendRequest<String> {
    let mut builder = Builder::new(TokioExecutor::new());
    let (sender, connection) = builder.initial_stream_window_size(1024).handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    sender
}

fn get(path: &str) -> Request<String> {
    Request::get(format!("https://localhost{path}")).body(String::new()).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_client_that_stops_sending_or_reading_is_disconnected() {
    let cluster = Cluster::start().await.unwrap();
    let unread_watch = format!("GET {ROLES} HTTP/1.1\r\n\r\n");
    let unfinished_headers = [PREFACE, b"\0\0\x01\x01\0\0\0\0\x01\x82"].concat();
    let cases: [(bool, &[u8]); 6] = [
        (false, b""),
        (false, b"GET /version HTTP/1.1\r\nAcc"),
        (false, unread_watch.as_bytes()),
        (true, b"PRI * HT"),
        (true, PREFACE),
        (true, &unfinished_headers),
    ];
    for (is_http2, sent) in cases {
        let (mut client, serving) = connect(&cluster, is_http2);
        client.write_all(sent).await.unwrap();
        assert!(timeout(LONG, serving).await.is_ok(), "{}", sent.escape_ascii());
    }
}

#[tokio::test(start_paused = true)]
async fn half_a_body_gets_a_timeout() {
    let cluster = Cluster::start().await.unwrap();
    let (mut client, mut answer) = (connect(&cluster, false).0, String::new());
    client.write_all(b"POST /api/v1/namespaces HTTP/1.1\r\nContent-Length: 9\r\n\r\n{").await.unwrap();
    client.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 504"), "{answer}");
}

#[tokio::test(start_paused = true)]
async fn an_unread_stream_is_reset_and_a_quiet_one_keeps_its_connection() {
    let cluster = Cluster::start().await.unwrap();
    let (stream, serving) = connect(&cluster, true);
    let mut client = http2_client(stream).await;
    let unread = client.send_request(get(ROLES)).await.unwrap();
    let quiet = client.send_request(get("/api/v1/pods?watch=true&timeoutSeconds=900")).await.unwrap();
    // The first chunk fits in the connection's buffer. It is the next that has to wait.
    let deletion = Request::delete("https://localhost/apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-admin");
    assert_eq!(client.send_request(deletion.body(String::new()).unwrap()).await.unwrap().status(), 200);
    sleep(LONG).await;
    assert!(timeout(Duration::from_secs(1), unread.collect()).await.unwrap().is_err());
    assert_eq!(client.send_request(get("/livez")).await.unwrap().status(), 200);
    assert!(quiet.collect().await.is_ok());
    assert!(timeout(LONG, serving).await.is_ok(), "with no stream left it is idle");
}

#[tokio::test(start_paused = true)]
async fn an_unread_websocket_is_disconnected() {
    let cluster = Cluster::start().await.unwrap();
    let (mut client, mut answer) = (connect(&cluster, false).0, Vec::new());
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a";
    client.write_all(format!("GET {ROLES} HTTP/1.1\r\n{upgrade}\r\nOrigin: a\r\n\r\n").as_bytes()).await.unwrap();
    sleep(LONG).await;
    timeout(Duration::from_secs(1), client.read_to_end(&mut answer)).await.unwrap().unwrap();
    assert!(answer.starts_with(b"HTTP/1.1 101"), "{}", answer.escape_ascii());
}
