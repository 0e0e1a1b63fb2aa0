//! Forks for other languages, reached by their kubeconfigs.

use std::net::SocketAddr;
use std::time::Duration;

use http::Request;
use http_body_util::BodyExt;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use kubeloom_cluster::{Endpoint, User};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::*;
use crate::tls::tls_config;

const FORKS: &str = "/kubeloom/v1/forks";

fn address(kubeconfig: &Value) -> SocketAddr {
    kubeconfig["clusters"][0]["cluster"]["server"].text().trim_start_matches("https://").parse().unwrap()
}

/// None if no cluster with the authority of `parent` answers. A port that is freed may go to another test.
async fn call(parent: &Endpoint, kubeconfig: &Value, method: &str, path: &str) -> Option<(u16, Value)> {
    let (address, user) = (address(kubeconfig), &kubeconfig["users"][0]["user"]);
    let connector = TlsConnector::from(Arc::new(tls_config(parent, user)));
    let stream = connector.connect(address.ip().into(), TcpStream::connect(address).await.ok()?).await.ok()?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await.ok()?;
    tokio::spawn(connection);
    let request = Request::builder().method(method).uri(path).header("host", address.to_string());
    let request = request.header("authorization", format!("Bearer {}", user["token"].text()));
    let (head, body) = sender.send_request(request.body(String::new()).unwrap()).await.ok()?.into_parts();
    Some((head.status.as_u16(), serde_json::from_slice(&body.collect().await.ok()?.to_bytes()).unwrap()))
}

async fn ids(api: &Harness) -> Vec<String> {
    api.list(FORKS).await.iter().map(|fork| fork["id"].text().to_owned()).collect()
}

#[tokio::test]
async fn forks_are_served_until_they_are_dropped_or_their_server_ends() {
    let api = Harness::of(Cluster::builder().kubeconfig_namespace("shop").start().await.unwrap());
    let endpoint = api.cluster.listen(0).await.unwrap();
    let call = async |kubeconfig: &Value, method, path: &str| call(&endpoint, kubeconfig, method, path).await;
    api.post(MAPS, named("loaded")).await.ok();
    let first = api.post(FORKS, json!({})).await.ok();
    let second = api.post(&format!("{FORKS}?namespace=lab"), json!({})).await.ok();
    let loaded = format!("{MAPS}/loaded");
    assert_eq!(call(&second, "DELETE", &loaded).await.unwrap().0, 200);
    let (_, third) = call(&second, "POST", FORKS).await.unwrap();
    let habits = |it: &Value| json!([it["current-context"], it["contexts"][0]["context"]["namespace"]]);
    let expected = json!([["fork-1", "shop"], ["fork-2", "lab"], ["fork-3", "lab"]]);
    assert_eq!(json!([&first, &second, &third].map(habits)), expected);
    assert_eq!(call(&first, "GET", &loaded).await.unwrap().0, 200);
    assert_eq!(ids(&api).await, ["fork-1", "fork-2", "fork-3"]);

    api.delete(&format!("{FORKS}/fork-1")).await.ok();
    assert_eq!(call(&first, "GET", FORKS).await, None);
    api.delete(&format!("{FORKS}/fork-1")).await.refused(404);
    api.delete(&format!("{FORKS}/self")).await.refused(404);
    assert_eq!(call(&second, "DELETE", &format!("{FORKS}/self")).await, Some((200, json!({"id": "fork-2"}))));
    assert_eq!(ids(&api).await, ["fork-3"]);
    while call(&second, "GET", FORKS).await.is_some() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }

    assert_eq!(call(&third, "GET", &loaded).await.unwrap().0, 404);
    api.cluster.shutdown().await;
    assert_eq!(call(&third, "GET", FORKS).await, None);
}

#[tokio::test]
async fn a_users_kubeconfig_from_a_fork_is_in_that_forks_namespace() {
    let api = Harness::of(Cluster::builder().kubeconfig_namespace("shop").start().await.unwrap());
    let endpoint = api.cluster.listen(0).await.unwrap();
    for (fork, user, namespace) in
        [("", "user=ann", "shop"), ("lab", "user=ann", "lab"), ("lab", "serviceAccount=ops/bot", "ops")]
    {
        let fork = api.post(&format!("{FORKS}?namespace={fork}"), json!({})).await.ok();
        let (_, own) = call(&endpoint, &fork, "GET", &format!("/kubeloom/v1/kubeconfig?{user}")).await.unwrap();
        assert_eq!(own["contexts"][0]["context"]["namespace"], namespace);
        assert_eq!(address(&own), address(&fork));
    }
}

#[tokio::test]
async fn a_stranger_a_bad_namespace_and_one_fork_too_many_are_refused() {
    let api = Harness::of(Cluster::builder().nodes(0).controllers([]).start().await.unwrap());
    api.as_user(User::named("ann")).post(FORKS, json!({})).await.refused(403);
    api.post(&format!("{FORKS}?namespace=Not/One"), json!({})).await.refused(400);
    for _ in 0..100 {
        api.post(FORKS, json!({})).await.ok();
    }
    assert!(api.post(FORKS, json!({})).await.refused(403).contains("more than 100 forks"));
    api.delete(&format!("{FORKS}/fork-7")).await.ok();
    assert_eq!(api.post(FORKS, json!({})).await.ok()["current-context"], "fork-101");
}
