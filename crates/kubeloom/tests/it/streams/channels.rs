//! `v4.channel.k8s.io` as Fabric8 uses it and our client does not: to forward ports, and to end input by hanging up.

use futures_util::{SinkExt, StreamExt};
use http::{Response, StatusCode};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use kubeloom::Method;
use kubeloom::kube::client::Body;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::{ClientRequestBuilder, IntoClientRequest};
use tokio_tungstenite::tungstenite::protocol::Role;

use super::port_forward::{closed_port, listen};
use super::{Node, expect, rest};

fn path(node: &Node, query: &str) -> String {
    format!("/api/v1/namespaces/{}/pods/web/{query}", node.client.namespace())
}

async fn offer(node: &Node, query: &str) -> Response<Body> {
    let offer = ClientRequestBuilder::new("ws://localhost/".parse().unwrap()).with_sub_protocol("v4.channel.k8s.io");
    let mut request = offer.into_client_request().unwrap().map(|()| Body::empty());
    *request.uri_mut() = path(node, query).parse().unwrap();
    kubeloom::kube::Client::from(node.client.clone()).send(request).await.unwrap()
}

async fn open_socket(node: &Node, query: &str) -> WebSocketStream<TokioIo<Upgraded>> {
    let connection = hyper::upgrade::on(offer(node, query).await).await.unwrap();
    WebSocketStream::from_raw_socket(TokioIo::new(connection), Role::Client, None).await
}

#[tokio::test]
async fn a_command_gets_all_the_input_of_a_client_that_has_hung_up() {
    let node = Node::new().await;
    let pod = node.pod("web", json!({})).await;
    let mut reader = pod.exec(["sh", "-c", "mkfifo pipe && echo ready && cat pipe"]).stream().await.unwrap();
    expect(&mut reader, "ready\n").await;
    let mut socket = open_socket(&node, "exec?command=sort&command=-opipe&stdin=true&stdout=true").await;
    socket.next().await.unwrap().unwrap();
    socket.send(Message::binary("\0b\na\n")).await.unwrap();
    drop(socket);
    assert_eq!(rest(reader).await.0, "a\nb\n");
}

#[tokio::test]
async fn each_port_has_a_channel_for_its_data_and_one_for_its_error() {
    let (node, (server, open), (_held, closed)) = (Node::new().await, listen().await, closed_port());
    drop(node.pod("web", json!({})).await);
    let mut socket = open_socket(&node, &format!("portforward?ports={closed},{open}")).await;
    let mut next = async || loop {
        match socket.next().await.unwrap().unwrap() {
            Message::Ping(_) => {}
            message => break message.into_data(),
        }
    };
    for (channel, port) in (0..).zip([closed, closed, open, open]) {
        assert_eq!(next().await, [&[channel], port.to_le_bytes().as_slice()].concat());
    }
    let complaint = next().await;
    assert!(complaint.starts_with(format!("\x01error forwarding port {closed} to pod web, uid ").as_bytes()));
    assert!(complaint.ends_with(b"connect: connection refused"), "{complaint:?}");

    socket.send(Message::binary(vec![2, 41])).await.unwrap();
    let (mut accepted, _) = server.accept().await.unwrap();
    let asked = accepted.read_u8().await.unwrap();
    accepted.write_u8(asked + 1).await.unwrap();
    drop(accepted);
    let mut messages = socket.map(Result::unwrap).filter(|message| std::future::ready(!message.is_ping()));
    assert_eq!(messages.next().await, Some(Message::binary(vec![2, 42])));
    assert!(messages.next().await.unwrap().is_close());
}

#[tokio::test]
async fn a_request_needs_an_upgrade_and_valid_ports() {
    let node = Node::new().await;
    drop(node.pod("web", json!({})).await);
    for (query, refusal) in [
        ("ports=80", "Upgrade request required"),
        ("ports=80,x", r#"cannot convert to []int32: strconv.ParseUint: parsing "x": invalid syntax"#),
        ("ports=65536", r#"cannot convert to []int32: strconv.ParseUint: parsing "65536": value out of range"#),
    ] {
        let error = node.client.request(Method::GET, path(&node, &format!("portforward?{query}"))).await.unwrap_err();
        assert!(error.message().starts_with(refusal), "{error}");
    }
    for query in ["portforward", "portforward?ports=0"] {
        assert_eq!(offer(&node, query).await.status(), StatusCode::BAD_REQUEST);
    }
}
