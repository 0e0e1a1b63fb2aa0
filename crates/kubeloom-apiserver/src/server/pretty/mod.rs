//! Indented JSON, for a person at a terminal or in a browser.

mod indenter;

use std::future::ready;

use futures_util::StreamExt;
use http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use kubeloom_api::go;

use super::Body;
use super::accept::media_type;
use super::query::Query;
use super::reply::{JSON, Reply};
use super::request_info::RequestInfo;
use indenter::Indenter;

/// The `pretty` parameter decides, and without one the program that asks. As upstream, a watch keeps each event to a
/// line, and OpenAPI is never indented.
pub fn is_wanted(info: &RequestInfo<'_>, query: &Query<'_>, user_agent: &str) -> bool {
    let is_asked_for = match query.text("pretty") {
        "" => ["curl", "Wget", "Mozilla/5.0"].iter().any(|name| user_agent.starts_with(name)),
        value => go::boolean(value) == Some(true),
    };
    is_asked_for && info.verb != "watch" && !info.path.starts_with("/openapi/")
}

/// Indents an answer, if it is JSON.
pub fn print(reply: Reply) -> Reply {
    let content_type = reply.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    if content_type.map(media_type) != Some(JSON) {
        return reply;
    }
    let mut indenter = Indenter::default();
    reply.map(|body| {
        let chunks = body.into_data_stream().filter_map(|chunk| ready(chunk.ok()));
        Body::stream(chunks.map(move |chunk| indenter.indent(&chunk)))
    })
}
