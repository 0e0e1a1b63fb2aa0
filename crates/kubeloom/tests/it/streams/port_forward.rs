//! Pods have this machine's network, so the test itself can be their server.

use std::io;

use futures_util::future::join_all;
use kubeloom::{Error, ErrorKind};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::mpsc;

use super::{Node, bulk, main_container};
use crate::harness::typed;

pub async fn listen() -> (TcpListener, u16) {
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = server.local_addr().unwrap().port();
    (server, port)
}

/// The port of a server that gives back what it gets, and closes when its client has.
pub async fn echo_server() -> u16 {
    let (server, port) = listen().await;
    tokio::spawn(async move {
        while let Ok((mut connection, _)) = server.accept().await {
            tokio::spawn(async move {
                let (mut reader, mut writer) = connection.split();
                tokio::io::copy(&mut reader, &mut writer).await
            });
        }
    });
    port
}

/// A port that is ours, and on which nothing listens.
pub fn closed_port() -> (TcpSocket, u16) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

pub async fn exchange(connection: impl AsyncRead + AsyncWrite, request: &[u8]) -> io::Result<Vec<u8>> {
    let ((mut reader, mut writer), mut answer) = (tokio::io::split(connection), Vec::new());
    let sending = async { writer.write_all(request).await.and(writer.shutdown().await) };
    tokio::try_join!(reader.read_to_end(&mut answer), sending)?;
    Ok(answer)
}

#[tokio::test]
async fn bytes_flow_both_ways_and_the_pod_learns_of_their_end() {
    let (node, port) = (Node::new().await, echo_server().await);
    let connection = node.pod("web", json!({})).await.port_forward(port).await.unwrap();
    assert!(exchange(connection, &bulk()).await.unwrap() == bulk());
}

#[tokio::test]
async fn the_pod_may_speak_first_and_close_first() {
    let (node, (server, port)) = (Node::new().await, listen().await);
    let mut connection = node.pod("web", json!({})).await.port_forward(port).await.unwrap();
    server.accept().await.unwrap().0.write_all(b"hello").await.unwrap();
    let mut greeting = String::new();
    connection.read_to_string(&mut greeting).await.unwrap();
    assert_eq!(greeting, "hello");
    assert_eq!(connection.write(b"late").await.unwrap_err().kind(), io::ErrorKind::BrokenPipe);
}

#[tokio::test]
async fn what_was_written_arrives_after_a_drop() {
    let (node, (server, port)) = (Node::new().await, listen().await);
    node.pod("web", json!({})).await.port_forward(port).await.unwrap().write_all(b"last words").await.unwrap();
    let mut received = String::new();
    server.accept().await.unwrap().0.read_to_string(&mut received).await.unwrap();
    assert_eq!(received, "last words");
}

#[tokio::test]
async fn a_closed_port_and_a_reset_are_errors_and_stay_so() {
    let (node, (_held, closed), (server, port)) = (Node::new().await, closed_port(), listen().await);
    let pod = node.pod("web", json!({})).await;
    let (refused, mut reset) = (pod.port_forward(closed).await.unwrap(), pod.port_forward(port).await.unwrap());
    let (mut accepted, _) = server.accept().await.unwrap();
    accepted.write_u8(1).await.unwrap();
    reset.read_u8().await.unwrap();
    accepted.set_zero_linger().unwrap();
    drop(accepted);
    for (mut connection, cause) in [(refused, "connection refused"), (reset, "reset by peer")] {
        for _ in 0..2 {
            let error: Error = connection.read(&mut [0]).await.unwrap_err().downcast().unwrap();
            assert!(error.kind() == ErrorKind::Connection && error.message().contains(cause), "{error}");
        }
    }
}

#[tokio::test]
async fn a_listener_serves_many_connections_beside_a_stalled_one_until_it_is_dropped() {
    let (node, port) = (Node::new().await, echo_server().await);
    let listener = node.pod("web", json!({})).await.port_forward(port).listen(0).await.unwrap();
    let address = listener.local_addr();
    assert!(address.ip().is_loopback());
    let mut stalled = TcpStream::connect(address).await.unwrap();
    stalled.write_u8(1).await.unwrap();
    stalled.read_u8().await.unwrap();
    let ask = async |number| exchange(TcpStream::connect(address).await.unwrap(), &[number; 1000]).await.unwrap();
    assert!(join_all((0..20).map(ask)).await == Vec::from_iter((0..20).map(|number| [number; 1000])));

    drop(listener);
    assert_eq!(stalled.read(&mut [0]).await.unwrap_err().kind(), io::ErrorKind::ConnectionReset);
}

#[tokio::test]
async fn a_listener_resets_a_connection_that_fails_and_goes_on() {
    let (node, (socket, port), (report, mut errors)) = (Node::new().await, closed_port(), mpsc::unbounded_channel());
    let forward = node.pod("web", json!({})).await.port_forward(port);
    let listener = forward.on_error(move |error| drop(report.send(error.clone()))).listen(0).await.unwrap();
    let connect = async || TcpStream::connect(listener.local_addr()).await.unwrap();
    assert_eq!(connect().await.read(&mut [0]).await.unwrap_err().kind(), io::ErrorKind::ConnectionReset);
    assert!(errors.recv().await.unwrap().message().contains("connection refused"));

    let server = socket.listen(1).unwrap();
    let mut connection = connect().await;
    server.accept().await.unwrap().0.write_u8(7).await.unwrap();
    assert_eq!(connection.read_u8().await.unwrap(), 7);
}

#[tokio::test]
async fn a_service_or_a_workload_leads_to_whichever_pod_is_ready() {
    let (node, port, labels) = (Node::new().await, echo_server().await, json!({"app": "web"}));
    let ports = json!([{"name": "a", "port": 80, "targetPort": "http"}, {"name": "b", "port": 81, "targetPort": port}]);
    let service = json!({"metadata": {"name": "web"}, "spec": {"selector": labels, "ports": ports}});
    node.client.services().create(&typed(service)).await.unwrap();
    let (service, workload) = (node.client.services().named("web"), node.client.deployments().named("web"));
    assert_eq!(service.port_forward(80).await.unwrap_err().kind(), ErrorKind::Unavailable);
    assert_eq!(service.port_forward(82).await.unwrap_err().hint(), Some("it has [80, 81]"));

    let container = main_container(json!({"ports": [{"name": "http", "containerPort": port}]}));
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    node.client.deployments().create(&typed(json!({"metadata": {"name": "web"}, "spec": spec}))).await.unwrap();
    workload.wait_ready().await.unwrap();
    for forward in [service.port_forward(80), service.port_forward(81), workload.port_forward(port)] {
        assert_eq!(exchange(forward.await.unwrap(), b"hi").await.unwrap(), b"hi");
    }

    let listener = service.port_forward(80).listen(0).await.unwrap();
    workload.scale(0).wait().await.unwrap();
    workload.scale(1).wait().await.unwrap();
    assert_eq!(exchange(TcpStream::connect(listener.local_addr()).await.unwrap(), b"hi").await.unwrap(), b"hi");
}

#[tokio::test]
async fn a_refusal_comes_before_anything_listens() {
    let (node, (_taken, port)) = (Node::new().await, listen().await);
    let (pod, absent) = (node.pod("web", json!({})).await, node.client.pods().named("absent"));
    assert_eq!(absent.port_forward(port).listen(0).await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(pod.port_forward(0).listen(0).await.unwrap_err().kind(), ErrorKind::Invalid);
    assert!(pod.port_forward(port).listen(port).await.unwrap_err().message().starts_with("cannot listen"));
}
