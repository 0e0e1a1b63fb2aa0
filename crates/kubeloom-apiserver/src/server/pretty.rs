//! Indented JSON, for a person at a terminal or in a browser.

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

/// Works on the text a chunk at a time, which keeps the order of fields, and a long list out of memory.
#[derive(Default)]
struct Indenter {
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    /// Just inside an object or a list, which may be empty.
    Opened,
    String,
    /// In a string, after a backslash.
    Escape,
}

impl Indenter {
    fn indent(&mut self, json: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(2 * json.len());
        for &byte in json {
            self.place = match (self.place, byte) {
                (Place::String | Place::Escape, _) => {
                    out.push(byte);
                    match (self.place, byte) {
                        (Place::String, b'\\') => Place::Escape,
                        (Place::String, b'"') => Place::Outside,
                        _ => Place::String,
                    }
                }
                (place, _) if byte.is_ascii_whitespace() => place,
                _ => self.write_syntax(byte, &mut out),
            };
        }
        out
    }

    /// Writes a byte that is in no string, and says where that leads.
    fn write_syntax(&mut self, byte: u8, out: &mut Vec<u8>) -> Place {
        let closes = matches!(byte, b'}' | b']');
        self.depth = self.depth.saturating_sub(closes.into());
        if closes != (self.place == Place::Opened) {
            self.new_line(out);
        }
        out.push(byte);
        match byte {
            b'"' => return Place::String,
            b'{' | b'[' => {
                self.depth += 1;
                return Place::Opened;
            }
            b',' => self.new_line(out),
            b':' => out.push(b' '),
            _ => {}
        }
        Place::Outside
    }

    fn new_line(&self, out: &mut Vec<u8>) {
        out.push(b'\n');
        out.resize(out.len() + 2 * self.depth, b' ');
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Indenter;

    #[test]
    fn only_what_lies_between_the_values_changes_wherever_the_chunks_end() {
        let value = json!({"a": [[], {}, [1.5, null], {"b": true}], "{, \"": "\\", "é: ": "\\\"]\n"});
        let compact = format!("{value}\n");
        for size in 1..=compact.len() {
            let mut indenter = Indenter::default();
            let indented = compact.as_bytes().chunks(size).flat_map(|chunk| indenter.indent(chunk)).collect();
            assert_eq!(String::from_utf8(indented).unwrap(), format!("{value:#}"));
        }
    }
}
