//! Answers that are huge, endless, late or malformed.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::stream;
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{Full, StreamBody};
use kubeloom_cluster::Route;
use serde_json::json;
use tower::service_fn;

use super::{create_secret, gate, register, route};
use crate::harness::Harness;

/// Why a create fails through `route`. Under `Ignore` it has to succeed.
async fn failure_of(route: Route) -> String {
    let api = Harness::start().await;
    api.cluster.add_route(route);
    register(&api, "secrets", gate(), json!({"failurePolicy": "Ignore", "timeoutSeconds": 1})).await;
    create_secret(&api).await.ok();
    register(&api, "secrets", gate(), json!({"timeoutSeconds": 1})).await;
    let message = create_secret(&api).await.refused(500);
    message.strip_prefix(r#"Internal error occurred: failed calling webhook "gate.example.test": "#).unwrap().into()
}

fn repeating(piece: Bytes) -> Route {
    let handler = service_fn(move |_: Request<Full<Bytes>>| {
        let piece = piece.clone();
        let pieces = stream::repeat_with(move || Ok::<_, Infallible>(Frame::data(piece.clone())));
        async { Ok::<_, Infallible>(Response::new(StreamBody::new(pieces))) }
    });
    Route::to_handler("default", "gate", handler)
}

#[tokio::test]
async fn an_answer_that_is_no_review_fails_the_call() {
    let deep = "[".repeat(100_000);
    for (code, body, why) in [
        (200, "", "0-length response"),
        (200, "<html>", "json parse error: expected value"),
        (200, "[]", "the answer is not an object"),
        (200, &deep, "recursion limit exceeded"),
        (200, "{}", "received invalid webhook response: webhook response was absent"),
        (200, r#"{"response": {"allowed": "yes"}}"#, "cannot unmarshal"),
        (200, r#"{"response": {"allowed": true, "status": "ok"}}"#, "cannot unmarshal"),
        (200, r#"{"response": {"allowed": true, "status": {"code": "200"}}}"#, "cannot unmarshal"),
        (200, r#"{"response": {"allowed": true, "auditAnnotations": {"a": 1}}}"#, "cannot unmarshal"),
        (200, r#"{"response": {"allowed": true, "patch": [{"op": "remove"}]}}"#, "cannot unmarshal"),
        (207, r#"{"response": {"allowed": true}}"#, "the server responded with the status code 207"),
        (307, "", "307 Temporary Redirect, and no redirect is followed"),
        (404, "404 page not found", "the server could not find the requested resource"),
        (500, "out of luck\n", r#"an error on the server ("out of luck") has prevented the request from succeeding"#),
    ] {
        let body = Bytes::from(body.to_owned());
        let handler = service_fn(move |_: Request<Full<Bytes>>| {
            std::future::ready(Response::builder().status(code).header("location", "/").body(Full::new(body.clone())))
        });
        let failure = failure_of(Route::to_handler("default", "gate", handler)).await;
        assert!(failure.contains(why), "{failure}");
    }
}

#[tokio::test]
async fn a_huge_answer_is_cut_off() {
    let failure = failure_of(repeating(vec![b' '; 1 << 20].into())).await;
    assert!(failure.ends_with("the answer is longer than the limit of 32 MiB"), "{failure}");
}

#[tokio::test]
async fn an_answer_that_never_ends_or_never_begins_times_out() {
    let late =
        r#"failed to call webhook: Post "https://gate.default.svc:443/check?timeout=1s": context deadline exceeded"#;
    let (endless, silent) = (repeating(Bytes::new()), route(|_| std::future::pending()));
    assert_eq!(tokio::join!(failure_of(endless), failure_of(silent)), (late.into(), late.into()));
}

#[tokio::test]
async fn a_handler_that_panics_fails_only_its_call() {
    assert!(failure_of(route(async |_| panic!("no such site"))).await.contains("no such site"));
}

#[tokio::test]
async fn a_flood_of_warnings_is_bounded() {
    let api = Harness::start().await;
    let flood = || Vec::from_iter((0..1000).map(|number| format!("{number:\n<1000}")));
    api.cluster.add_route(route(move |_| async move { json!({"allowed": true, "warnings": flood()}) }));
    register(&api, "secrets", gate(), json!({})).await;
    assert_eq!(create_secret(&api).await.warnings().iter().map(String::len).collect::<Vec<_>>(), [256; 16]);
}
