//! Putting answers into HTTP.

use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WARNING};
use http::request::Parts;
use http::{HeaderValue, Response, StatusCode};
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use serde::Serialize;

pub use super::encoding::JSON;
use super::encoding::{Encoding, STATUS, append};
use super::request::header;
use super::{Body, accept};
use crate::catalog::Catalog;

const MAX_WARNING_CHARS: usize = 4096;
const CUT_WARNING_CHARS: usize = 256;

/// An answer.
pub type Reply = Response<Body>;

/// An answer with any body.
pub fn new(code: StatusCode, content_type: &'static str, body: Body) -> Reply {
    let mut reply = Response::new(body);
    *reply.status_mut() = code;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}

/// An answer in JSON.
pub fn json(code: StatusCode, value: &impl Serialize) -> Reply {
    let mut bytes = Vec::new();
    append(&mut bytes, value);
    bytes.push(b'\n');
    new(code, JSON, Body::whole(bytes))
}

/// An answer in plain text.
pub fn text(code: StatusCode, text: impl Into<String>) -> Reply {
    new(code, "text/plain; charset=utf-8", Body::whole(text.into()))
}

/// An answer of one object that is not stored, and that names its own kind.
pub(super) fn object(code: StatusCode, encoding: Encoding, object: &Value) -> Result<Reply, Status> {
    let mut bytes = Vec::new();
    encoding.write(&mut bytes, (object["apiVersion"].text(), object["kind"].text()), |out| append(out, object))?;
    Ok(new(code, encoding.content_type(), Body::whole(bytes)))
}

/// The answer that carries `status` to the request with this `head`. It has it among its extensions too.
pub fn failure(status: &Status, head: &Parts) -> Reply {
    let (encoding, mut bytes) = (accept::for_failure(header(head, ACCEPT)), Vec::new());
    // A Status always fits its type.
    let _ = encoding.write(&mut bytes, STATUS, |out| append(out, &status.to_object()));
    let code = StatusCode::from_u16(status.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut reply = new(code, encoding.content_type(), Body::whole(bytes));
    if let Some(seconds) = status.details.as_ref().and_then(|details| details.retry_after_seconds) {
        reply.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    reply.extensions_mut().insert(status.clone());
    reply
}

/// The Status object for a request that went well, to which the caller adds details.
pub fn success() -> Value {
    json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"})
}

/// Warnings that together pass [`MAX_WARNING_CHARS`] are each cut short, and those that still find no room are left out.
pub(super) fn add_warnings(reply: &mut Reply, warnings: &[String]) {
    let mut total = 0;
    let overflow = warnings.iter().position(|text| {
        total += text.chars().count();
        total > MAX_WARNING_CHARS
    });
    let Some(overflow) = overflow else { return warnings.iter().for_each(|text| add_warning(reply, text)) };
    let mut written = 0;
    for (index, text) in warnings.iter().enumerate() {
        if index > overflow && written >= MAX_WARNING_CHARS {
            break;
        }
        let cut: String = text.chars().take(CUT_WARNING_CHARS).collect();
        written += cut.chars().count();
        add_warning(reply, &cut);
    }
}

/// Adds a `Warning` header.
pub fn add_warning(reply: &mut Reply, text: &str) {
    let quoted = text.replace('\\', r"\\").replace('"', "\\\"").replace(char::is_control, " ");
    if let Ok(value) = HeaderValue::from_bytes(format!("299 - \"{quoted}\"").as_bytes()) {
        reply.headers_mut().append(WARNING, value);
    }
}

/// The 404 for what `group` does not serve, which upstream words as a Status only in a built-in group.
pub(super) fn not_served_in(group: &str) -> Result<Reply, Status> {
    let is_builtin = Catalog::builtin().groups().iter().any(|builtin| builtin.name == group);
    if is_builtin { Err(no_such_resource()) } else { Ok(no_such_page()) }
}

/// The answer to a path outside every served group and version, which is no Status.
pub(super) fn no_such_page() -> Reply {
    text(StatusCode::NOT_FOUND, "404 page not found\n")
}

pub(super) fn no_such_resource() -> Status {
    generic(Reason::NotFound, "the server could not find the requested resource")
}

pub(super) fn no_such_method() -> Status {
    generic(Reason::MethodNotAllowed, "the server does not allow this method on the requested resource")
}

pub(super) fn only_as(content_type: &str) -> Status {
    generic(Reason::NotAcceptable, &format!("406: Not Acceptable\n\nAvailable representations: {content_type}"))
}

fn generic(reason: Reason, message: &str) -> Status {
    let mut status = Status::new(reason, message);
    status.details = Some(Box::default());
    status
}
