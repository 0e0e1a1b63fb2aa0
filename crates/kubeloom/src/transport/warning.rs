//! `Warning` headers: `299 - "text"`, perhaps several to a line.

use http::{HeaderMap, header};
use tower::ServiceExt;

use super::{Request, Response, Settings, Transport};
use crate::Result;

/// The code of a warning that is meant for the user. Caches use others.
const PERSISTENT: &str = "299";

pub(super) async fn report(request: Request, next: Transport) -> Result<Response> {
    let on_warning = Settings::of(&request).on_warning.clone();
    let response = next.oneshot(request).await?;
    tracing::debug!(status = response.status().as_u16(), "answered");
    texts(response.headers()).for_each(|text| on_warning(&text));
    Ok(response)
}

fn texts(headers: &HeaderMap) -> impl Iterator<Item = String> {
    headers.get_all(header::WARNING).iter().flat_map(|line| parse(&String::from_utf8_lossy(line.as_bytes())))
}

fn parse(mut line: &str) -> Vec<String> {
    let mut texts = Vec::new();
    while let Some((head, quoted)) = line.split_once('"')
        && let Some((text, rest)) = unquote(quoted)
    {
        if head.split([' ', ',']).find(|word| !word.is_empty()) == Some(PERSISTENT) {
            texts.push(text);
        }
        line = rest;
    }
    texts
}

/// The text up to the closing quote, and what follows it.
fn unquote(quoted: &str) -> Option<(String, &str)> {
    let (mut text, mut chars) = (String::new(), quoted.chars());
    loop {
        match chars.next()? {
            '"' => return Some((text, chars.as_str())),
            '\\' => text.push(chars.next()?),
            other => text.push(other),
        }
    }
}
