//! Watches and logs over WebSocket.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Body, Fault};
use serde_json::{Value, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use crate::harness::{Api, Harness};
use crate::lists::{OVER_THE_HISTORY, write_megabytes};
use crate::outcomes::{WEB, running, web};

const SECRETS: &str = "/api/v1/namespaces/default/secrets";
const WATCH: &str = "/api/v1/namespaces/default/secrets?watch=true";
const PROTOCOL: &str = "sec-websocket-protocol";

/// Asks for a WebSocket. Each of `changes` replaces a usual header, or removes it if it is empty.
async fn ask(api: &Api, path: &str, changes: &[(&str, &str)]) -> http::Response<Body> {
    let mut headers = vec![
        ("connection", "keep-alive, Upgrade"),
        ("upgrade", "websocket"),
        ("origin", "https://localhost"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ=="),
    ];
    headers.retain(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    headers.extend(changes.iter().filter(|(_, value)| !value.is_empty()));
    api.open("GET", path, &headers, String::new()).await
}

struct Socket(WebSocketStream<TokioIo<Upgraded>>);

impl Socket {
    async fn open(api: &Api, path: &str) -> Self {
        Self::of(ask(api, path, &[]).await).await
    }

    async fn of(response: http::Response<Body>) -> Self {
        assert_eq!(response.status(), 101);
        assert_eq!(response.headers()["sec-websocket-accept"], "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
        let connection = TokioIo::new(hyper::upgrade::on(response).await.unwrap());
        Self(WebSocketStream::from_raw_socket(connection, Role::Client, None).await)
    }

    async fn message(&mut self) -> Message {
        self.0.next().await.unwrap().unwrap()
    }

    /// The next message, which must be one line of text.
    async fn event(&mut self) -> Value {
        let Message::Text(text) = self.message().await else { panic!("an event is text") };
        serde_json::from_str(text.strip_suffix('\n').unwrap()).unwrap()
    }

    async fn summary(&mut self) -> String {
        let event = self.event().await;
        format!("{} {}", event["type"].text(), event["object"]["metadata"]["name"].text())
    }

    async fn expect_close(&mut self) {
        let last = self.message().await;
        assert!(matches!(&last, Message::Close(Some(frame)) if frame.code == CloseCode::Normal), "{last:?}");
    }

    async fn expect_expiry(&mut self) {
        let last = self.event().await;
        assert_eq!((last["type"].text(), last["object"]["code"].int()), ("ERROR", 410));
        self.expect_close().await;
    }
}

async fn with_secrets(names: &[&str]) -> Harness {
    let api = Harness::start().await;
    for name in names {
        api.post(SECRETS, json!({"metadata": {"name": name, "annotations": {"note": "two\nlines"}}})).await.ok();
    }
    api
}

#[tokio::test]
async fn each_event_is_one_message() {
    let api = with_secrets(&["a", "b"]).await;
    let mut socket = Socket::open(&api, WATCH).await;
    api.patch(&format!("{SECRETS}/a"), json!({"stringData": {"key": "value"}})).await.ok();
    api.delete(&format!("{SECRETS}/b")).await.ok();
    for expected in ["ADDED a", "ADDED b", "MODIFIED a", "DELETED b"] {
        assert_eq!(socket.summary().await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn bookmarks_come_until_the_timeout_closes_it() {
    let api = Harness::start().await;
    let mut socket = Socket::open(&api, &format!("{WATCH}&allowWatchBookmarks=true&timeoutSeconds=90")).await;
    assert_eq!([socket.summary().await, socket.summary().await], ["BOOKMARK "; 2]);
    socket.expect_close().await;
}

#[tokio::test]
async fn a_client_may_talk_ping_and_close() {
    let api = Harness::start().await;
    let mut socket = Socket::open(&api, WATCH).await;
    socket.0.send(Message::text("ignored")).await.unwrap();
    socket.0.send(Message::Ping("there?".into())).await.unwrap();
    assert_eq!(socket.message().await, Message::Pong("there?".into()));
    socket.0.close(None).await.unwrap();
    assert!(socket.message().await.is_close());
    assert!(socket.0.next().await.is_none());
    let fault = api.cluster.inject(Fault::dropped_watch()).unwrap();
    assert_eq!(fault.fired(), 0, "the watch is no longer open");
}

#[tokio::test]
async fn it_ends_with_the_cluster() {
    let api = Harness::start().await;
    let mut socket = Socket::open(&api, WATCH).await;
    drop(api);
    assert!(!matches!(socket.0.next().await, Some(Ok(Message::Text(_)))));
}

#[tokio::test]
async fn a_slow_reader_misses_nothing_and_a_late_one_gets_a_410() {
    let api = with_secrets(&["a"]).await;
    let since =
        format!("{WATCH}&resourceVersion={}", api.get(SECRETS).await.ok()["metadata"]["resourceVersion"].text());
    let mut slow = Socket::open(&api, &since).await;
    write_megabytes(&api, OVER_THE_HISTORY).await;
    for round in 0..OVER_THE_HISTORY {
        assert_eq!(slow.event().await["object"]["metadata"]["labels"]["round"], round.to_string());
    }
    // The history was kept for that reader alone.
    write_megabytes(&api, 1).await;
    Socket::open(&api, &since).await.expect_expiry().await;
}

#[tokio::test]
async fn faults_hit_it_whether_it_is_open_or_new() {
    let api = Harness::start().await;
    let open = Socket::open(&api, WATCH).await;
    api.cluster.inject(Fault::expired_revision().times(2)).unwrap();
    for mut socket in [open, Socket::open(&api, WATCH).await] {
        socket.expect_expiry().await;
    }

    let open = Socket::open(&api, WATCH).await;
    api.cluster.inject(Fault::dropped_watch().times(2)).unwrap();
    for mut socket in [open, Socket::open(&api, WATCH).await] {
        assert!(socket.0.next().await.unwrap().is_err(), "it breaks with no close message");
    }

    api.cluster.inject(Fault::status(503).verb("watch")).unwrap();
    assert_eq!(ask(&api, WATCH, &[]).await.status(), 503);
}

#[tokio::test]
async fn it_is_logged_as_a_watch() {
    let api = Harness::start().await;
    Socket::open(&api, WATCH).await;
    let log = api.cluster.requests();
    assert_eq!((log.len(), log[0].verb(), log[0].code()), (1, "watch", Some(101)));
    assert_eq!(api.cluster.rbac_report("admin").roles()[0]["rules"][0]["verbs"], json!(["watch"]));
}

#[tokio::test]
async fn handshakes_are_judged_as_upstream_judges_them() {
    let api = Harness::start().await;
    for (change, code) in [
        (("origin", ""), 403),
        (("sec-websocket-key", ""), 400),
        (("sec-websocket-version", "8"), 400),
        ((PROTOCOL, "a, b"), 400),
        (("connection", ""), 200),
    ] {
        assert_eq!(ask(&api, WATCH, &[change]).await.status(), code, "{change:?}");
    }
    assert_eq!(ask(&api, SECRETS, &[]).await.status(), 200);
    assert_eq!(ask(&api, &format!("{WATCH}&labelSelector=%21%21"), &[]).await.status(), 400);
    assert_eq!(ask(&api, WATCH, &[(PROTOCOL, "any")]).await.headers()[PROTOCOL], "any");
    assert!(!ask(&api, WATCH, &[]).await.headers().contains_key(PROTOCOL));
}

#[tokio::test]
async fn a_token_may_come_as_a_subprotocol() {
    let api = Harness::start().await;
    let offer = |token: &str| format!("base64url.bearer.authorization.k8s.io.{}", URL_SAFE_NO_PAD.encode(token));
    let issued = api.post("/api/v1/namespaces/default/serviceaccounts/default/token", json!({})).await.ok();
    let token = offer(issued["status"]["token"].text());
    let with_another = format!("{token}, any");
    assert_eq!(ask(&api, WATCH, &[(PROTOCOL, &with_another)]).await.status(), 403);

    let binding = json!({
        "metadata": {"name": "edit"},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "default"}],
    });
    api.post("/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings", binding).await.ok();
    for authorization in ["", "Bearer bad"] {
        let accepted = ask(&api, WATCH, &[(PROTOCOL, &with_another), ("authorization", authorization)]).await;
        assert_eq!(accepted.headers()[PROTOCOL], "any", "the token is never repeated");
    }
    for bad in [format!("{token},{with_another}"), format!("{token}=,any"), format!("{},any", offer("bad")), token] {
        assert_eq!(ask(&api, WATCH, &[(PROTOCOL, &bad)]).await.status(), 401, "{bad}");
    }
}

#[tokio::test]
async fn a_log_is_sent_as_bytes_or_base64() {
    let (api, path) = (running(web("log=hello", "Always")).await, format!("{WEB}/log"));
    for (offer, expected) in [
        ("", [Message::binary(""), Message::binary("hello\n")]),
        ("binary.k8s.io", [Message::binary(""), Message::binary("hello\n")]),
        ("other, base64.binary.k8s.io", [Message::text(""), Message::text("aGVsbG8K")]),
    ] {
        let mut socket = Socket::of(ask(&api, &path, &[(PROTOCOL, offer)]).await).await;
        assert_eq!([socket.message().await, socket.message().await], expected);
        socket.expect_close().await;
    }
    assert_eq!(ask(&api, &path, &[(PROTOCOL, "other")]).await.status(), 403);
}
