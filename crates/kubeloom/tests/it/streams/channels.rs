//! The port-forward protocol of Fabric8, kube-rs and the official Java and Python clients, which ours does not speak.

use futures_util::{SinkExt, StreamExt};
use http::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use kubeloom::Method;
use kubeloom::kube::client::Body;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::{ClientRequestBuilder, IntoClientRequest};
use tokio_tungstenite::tungstenite::protocol::Role;

use super::Node;
use super::port_forward::{closed_port, listen};

fn path(node: &Node, query: &str) -> String {
    format!("/api/v1/namespaces/{}/pods/web/portforward?{query}", node.client.namespace())
}

async fn offer(node: &Node, query: &str) -> Response<Body> {
    let offer = ClientRequestBuilder::new("ws://localhost/".parse().unwrap()).with_sub_protocol("v4.channel.k8s.io");
    let mut request = offer.into_client_request().unwrap().map(|()| Body::empty());
    *request.uri_mut() = path(node, query).parse().unwrap();
    kubeloom::kube::Client::from(node.client.clone()).send(request).await.unwrap()
}

#[tokio::test]
async fn each_port_has_a_channel_for_its_data_and_one_for_its_error() {
    let (node, (server, open), (_held, closed)) = (Node::new().await, listen().await, closed_port());
    drop(node.pod("web", json!({})).await);
    let connection = hyper::upgrade::on(offer(&node, &format!("ports={closed},{open}")).await).await.unwrap();
    let mut socket = WebSocketStream::from_raw_socket(TokioIo::new(connection), Role::Client, None).await;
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
    let mut rest = socket.map(Result::unwrap).filter(|message| std::future::ready(!message.is_ping()));
    assert_eq!(rest.next().await, Some(Message::binary(vec![2, 42])));
    assert!(rest.next().await.unwrap().is_close());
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
        let error = node.client.request(Method::GET, path(&node, query)).await.unwrap_err();
        assert!(error.message().starts_with(refusal), "{error}");
    }
    for query in ["", "ports=0"] {
        assert_eq!(offer(&node, query).await.status(), StatusCode::BAD_REQUEST);
    }
}
