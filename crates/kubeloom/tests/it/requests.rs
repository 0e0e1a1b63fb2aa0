//! What every request gets: escaping, retries, a timeout and warnings.

use std::time::Duration;

use http::Method;
use kubeloom::k8s_openapi::api::core::v1::Pod;
use kubeloom::{Client, ErrorKind, kube};
use serde_json::json;

use crate::harness::{Fixture, typed};
use crate::scripted::{Reply, Scripted, ok, status, text};

#[tokio::test]
async fn odd_names_reach_their_object() {
    let it = Fixture::new().await;
    let roles = it.client.roles();
    for name in ["a b", "a?b=c", "a#b", "system:a+b", "a,b", "ünï"] {
        roles.create(&typed(json!({"metadata": {"name": name}}))).await.unwrap();
        assert_eq!(roles.named(name).require().await.unwrap().metadata.name.unwrap(), name);
        assert_eq!(roles.named(name).selection().list().await.unwrap().len(), 1, "{name}");
    }
}

#[tokio::test]
async fn names_that_would_address_something_else_are_not_sent() {
    let server = Scripted::routing(|_| ok(json!({})));
    let pods = server.client().pods();
    for name in ["", ".", "..", "a/status", "a%2Fb"] {
        assert_eq!(pods.named(name).delete().await.unwrap_err().kind(), ErrorKind::Invalid, "{name}");
        assert_eq!(pods.within(name).list().await.unwrap_err().kind(), ErrorKind::Invalid, "{name}");
    }
    assert_eq!(server.lines(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn only_what_cannot_have_happened_is_repeated() {
    type Failure = fn() -> Reply;
    let cases: [(Failure, usize, usize); 9] = [
        (|| status(429, "TooManyRequests").with_header("retry-after", "1"), 11, 11),
        (|| status(429, "TooManyRequests"), 4, 4),
        (|| status(503, "ServiceUnavailable").with_header("retry-after", "1"), 11, 11),
        (|| status(504, "Timeout").with_header("retry-after", "1"), 11, 1),
        (|| status(503, "ServiceUnavailable"), 4, 1),
        (|| text(502, "Bad Gateway"), 4, 1),
        (|| Reply::Reset, 4, 1),
        (|| status(409, "Conflict"), 1, 1),
        // The pause that the server asks for is past the timeout.
        (|| status(429, "TooManyRequests").with_header("retry-after", "18446744073709551615"), 1, 1),
    ];
    for (case, (failure, reads, writes)) in cases.into_iter().enumerate() {
        for method in [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
            let server = Scripted::routing(move |_| failure());
            server.client().request(method.clone(), "/").await.unwrap_err();
            assert_eq!(server.lines().len(), if method == Method::GET { reads } else { writes }, "{case}: {method}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_honoured() {
    let server = Scripted::replying([status(429, "TooManyRequests").with_header("retry-after", "7"), text(200, "ok")]);
    let virtual_start = tokio::time::Instant::now();
    assert_eq!(server.client().request(Method::POST, "/").await.unwrap(), "ok");
    assert_eq!(virtual_start.elapsed().as_secs(), 7);
    assert_eq!(server.header(1, "user-agent"), concat!("kubeloom/", env!("CARGO_PKG_VERSION")));
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_times_out() {
    for timeout in [Duration::ZERO, Duration::from_secs(60)] {
        let client = Scripted::replying([]).client_with(Client::builder().timeout(timeout));
        assert_eq!(client.pods().list().await.unwrap_err().kind(), ErrorKind::Timeout);
    }
}

#[tokio::test]
async fn warnings_reach_the_handler_even_on_failure() {
    let reply = status(422, "Invalid")
        .with_header("warning", r#"299 - "a \"b\", c" "Sat, 25 Aug 2012 23:34:45 GMT", 110 - "stale", 299 - "d""#)
        .with_header("warning", r#"299 - "unfinished"#)
        .with_header("warning", r#"299 - "e""#);
    let (sender, warnings) = std::sync::mpsc::channel();
    let builder = Client::builder().on_warning(move |text| sender.send(text.to_owned()).unwrap());
    Scripted::replying([reply]).client_with(builder).pods().list().await.unwrap_err();
    assert_eq!(warnings.try_iter().collect::<Vec<_>>(), ["a \"b\", c", "d", "e"]);
}

#[tokio::test(start_paused = true)]
async fn a_converted_client_keeps_its_settings() {
    let pod = ok(json!({"metadata": {"name": "web"}})).with_header("warning", r#"299 - "old""#);
    let server = Scripted::replying([Reply::Reset, status(503, "ServiceUnavailable"), pod, Reply::Reset]);
    let (sender, warnings) = std::sync::mpsc::channel();
    let builder = Client::builder().on_warning(move |text| sender.send(text.to_owned()).unwrap());
    let client = server.client_with(builder.timeout(Duration::from_secs(7)).impersonate("jane").namespace("shop"));
    let pods = kube::Api::<Pod>::default_namespaced(client.into());

    let web = pods.get("web").await.unwrap();
    assert_eq!(server.lines(), ["GET /api/v1/namespaces/shop/pods/web"; 3]);
    assert_eq!(warnings.try_iter().collect::<Vec<_>>(), ["old"]);
    assert_eq!(server.header(2, "impersonate-user"), "jane");
    assert!(server.header(2, "user-agent").starts_with("kubeloom/"));

    pods.create(&Default::default(), &web).await.unwrap_err();
    assert_eq!(server.lines().len(), 4, "a write that may have happened was repeated");
    assert!(pods.get("web").await.unwrap_err().to_string().contains("no answer within 7s"));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_is_converted_twice_repeats_and_warns_once() {
    let server = Scripted::routing(|_| status(503, "ServiceUnavailable").with_header("warning", r#"299 - "a""#));
    let (sender, warnings) = std::sync::mpsc::channel();
    let builder = || {
        let sender = sender.clone();
        Client::builder().retries(1).on_warning(move |_| sender.send(()).unwrap())
    };
    let error = builder().over(server.client_with(builder()).into()).pods().list().await.unwrap_err();
    assert_eq!((error.kind(), server.lines().len(), warnings.try_iter().count()), (ErrorKind::Unavailable, 2, 2));
}
