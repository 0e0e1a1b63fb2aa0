//! The subprotocols of a WebSocket request. A browser cannot set `Authorization` there, so one of them may be a token.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::header::{CONNECTION, SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use http::{HeaderMap, HeaderName};

const TOKEN_PREFIX: &str = "base64url.bearer.authorization.k8s.io.";

pub struct WebSocketOffer<'a> {
    /// Those that are no tokens, and so may be repeated in the answer.
    pub protocols: Vec<&'a str>,
    tokens: Vec<&'a str>,
}

impl<'a> WebSocketOffer<'a> {
    /// None unless `headers` ask for a WebSocket.
    pub fn read(headers: &'a HeaderMap) -> Option<Self> {
        (lists(headers, UPGRADE, "websocket") && lists(headers, CONNECTION, "upgrade")).then(|| {
            let (tokens, protocols) =
                items(headers, SEC_WEBSOCKET_PROTOCOL).partition(|item| item.starts_with(TOKEN_PREFIX));
            Self { protocols, tokens }
        })
    }

    pub(super) fn has_token(&self) -> bool {
        !self.tokens.is_empty()
    }

    /// None unless there is one token, well encoded, and another subprotocol for the answer to name.
    pub(super) fn token(&self) -> Option<Vec<u8>> {
        let ([token], [_, ..]) = (self.tokens.as_slice(), self.protocols.as_slice()) else { return None };
        URL_SAFE_NO_PAD.decode(token.strip_prefix(TOKEN_PREFIX)?).ok()
    }
}

/// Whether `wanted` is among the comma-separated items of a header.
pub fn lists(headers: &HeaderMap, name: HeaderName, wanted: &str) -> bool {
    items(headers, name).any(|item| item.eq_ignore_ascii_case(wanted))
}

fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|item| !item.is_empty())
}
