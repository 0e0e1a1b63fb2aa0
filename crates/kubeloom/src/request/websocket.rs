//! A request that becomes a WebSocket.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{
    CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use kubeloom_api::websocket::accept_key;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::Request;
use crate::{Error, ErrorKind, Result};

pub(crate) type Socket = WebSocketStream<TokioIo<Upgraded>>;

/// The client's half of the handshake.
pub(super) struct Offer {
    protocol: &'static str,
    key: String,
}

impl Offer {
    pub fn add_to(&self, request: http::request::Builder) -> http::request::Builder {
        request
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, &self.key)
            .header(SEC_WEBSOCKET_PROTOCOL, self.protocol)
    }

    fn is_accepted_by(&self, headers: &http::HeaderMap) -> bool {
        let has = |header, value: &str| headers.get(header).is_some_and(|given| given == value);
        has(SEC_WEBSOCKET_ACCEPT, &accept_key(self.key.as_bytes())) && has(SEC_WEBSOCKET_PROTOCOL, self.protocol)
    }
}

impl Request {
    /// Offers this subprotocol. Such a GET has effects, so it is not repeated.
    pub(crate) fn for_websocket(mut self, protocol: &'static str) -> Self {
        // The key is no secret: it only tells a fresh answer from a cached one.
        self.offer = Some(Offer { protocol, key: BASE64_STANDARD.encode(fastrand::u128(..).to_le_bytes()) });
        self.retries(0)
    }

    /// Sends it, and gives the socket if the server takes the offer.
    pub(crate) async fn websocket(&self) -> Result<Socket> {
        let refused = || {
            Error::new(ErrorKind::UnexpectedResponse, "the server did not switch to a WebSocket")
                .with_hint("a proxy on the way has to allow upgrades")
        };
        let response = self.open(None).await?;
        if !self.offer.as_ref().is_some_and(|offer| offer.is_accepted_by(response.headers())) {
            return Err(self.blame(refused()));
        }
        let connection =
            hyper::upgrade::on(response).await.map_err(|cause| self.blame(refused().with_source(cause)))?;
        Ok(Socket::from_raw_socket(TokioIo::new(connection), Role::Client, None).await)
    }
}
