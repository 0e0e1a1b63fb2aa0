//! The answers that the proxy gives by itself, in the words of Go's server.

use std::error::Error;
use std::fmt::Display;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::header::{self, HeaderName, HeaderValue};
use http::{Method, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;

use crate::html;

pub const HTML: &str = "text/html; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

type Failure = Box<dyn Error + Send + Sync>;
pub type Body = UnsyncBoxBody<Bytes, Failure>;
pub type Answer = http::Response<Body>;

pub fn whole(text: String) -> Body {
    Full::from(text).map_err(Failure::from).boxed_unsync()
}

pub fn streamed(pieces: impl Stream<Item = Result<Bytes, impl Into<Failure> + 'static>> + Send + 'static) -> Body {
    StreamBody::new(pieces.map_ok(Frame::data).map_err(Into::into)).boxed_unsync()
}

pub fn with<'a>(status: StatusCode, headers: impl IntoIterator<Item = (HeaderName, &'a str)>, body: Body) -> Answer {
    let mut answer = Answer::new(body);
    *answer.status_mut() = status;
    let headers = headers.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?)));
    answer.headers_mut().extend(headers);
    answer
}

pub fn refusal(status: StatusCode, text: impl Display) -> Answer {
    let headers = [(header::CONTENT_TYPE, TEXT), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    with(status, headers, whole(format!("{text}\n")))
}

pub fn not_found() -> Answer {
    refusal(StatusCode::NOT_FOUND, "404 page not found")
}

/// Sends the caller to `path`, with the query that it had.
pub fn redirect(request: &http::request::Parts, path: &str) -> Answer {
    let location = request.uri.query().map_or_else(|| path.to_owned(), |query| format!("{path}?{query}"));
    let link = (request.method == Method::GET).then(|| format!("{}.\n\n", link(&location, "Moved Permanently")));
    let headers = [(header::LOCATION, location.as_str()), (header::CONTENT_TYPE, HTML)];
    with(StatusCode::MOVED_PERMANENTLY, headers, whole(link.unwrap_or_default()))
}

pub fn link(target: &str, text: &str) -> String {
    format!("<a href=\"{}\">{}</a>", html::escape(target), html::escape(text))
}
