//! A redirect never takes a request elsewhere, nor turns a write into a read.

use std::io::{BufRead, BufReader, ErrorKind::WouldBlock, Write};
use std::net::TcpListener;

use http::Method;
use kubeloom::{Client, ErrorKind};
use serde_json::json;

use super::{SECRET, connect, kubeconfig};

/// A client of a server that answers its first request with this code and location, and no other.
async fn redirected(code: u16, location: String) -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://ann:{SECRET}@{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut socket = listener.accept().unwrap().0;
        BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(socket, "HTTP/1.1 {code} Moved\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n").unwrap();
    });
    connect(Client::builder(), kubeconfig(&url, json!({}))).await.unwrap()
}

#[tokio::test]
async fn another_server_is_not_asked() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let elsewhere = format!("http://{}", other.local_addr().unwrap());
    for code in [301, 302, 303, 307, 308] {
        let error = redirected(code, format!("{elsewhere}/api")).await.request(Method::GET, "/api").await.unwrap_err();
        assert!(error.kind() == ErrorKind::UnexpectedResponse && error.message().contains(&elsewhere), "{error}");
    }
    assert_eq!(other.accept().unwrap_err().kind(), WouldBlock);
}

#[tokio::test]
async fn a_delete_does_not_become_a_get() {
    for code in [301, 302, 303] {
        let error = redirected(code, "/login".into()).await.pods().named("web").delete().await.unwrap_err();
        assert!(error.message().starts_with(r#"the server redirects to "/login""#), "{error}");
    }
}
