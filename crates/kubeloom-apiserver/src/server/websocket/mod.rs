//! Turning a request into a WebSocket.

mod relay;
pub mod upgrade;

use futures_util::stream::SplitSink;
use http::header::{SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION};
use http::request::Parts;
use http::{HeaderValue, Method};
use hyper::upgrade::OnUpgrade;
use kubeloom_api::status::Status;
use kubeloom_api::websocket::accept_key;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};

pub use relay::Relay;
pub use upgrade::Cutter;
use upgrade::{Connection, switch};

use super::ApiServer;
use super::reply::Reply;
use crate::auth::WebSocketOffer;

pub type Socket = WebSocketStream<Connection>;
pub type Sink = SplitSink<Socket, Message>;

/// Every socket allocates this much at once, and most clients send next to nothing.
const READ_BUFFER: usize = 4 << 10;

/// A client's request to switch protocols.
#[derive(Clone)]
pub struct Handshake {
    upgrade: OnUpgrade,
    proof: HeaderValue,
    /// The subprotocols that it speaks, the most wanted first.
    offered: Vec<String>,
    chosen: Option<HeaderValue>,
}

impl Handshake {
    /// None if `head` asks for no WebSocket.
    pub fn read(head: &Parts) -> Result<Option<Self>, Status> {
        let upgrade = head.extensions.get::<OnUpgrade>().filter(|_| head.method == Method::GET);
        let (Some(upgrade), Some(offer)) = (upgrade, WebSocketOffer::read(&head.headers)) else { return Ok(None) };
        if head.headers.get(SEC_WEBSOCKET_VERSION).is_none_or(|version| version != "13") {
            return Err(Status::bad_request("a WebSocket request needs Sec-WebSocket-Version: 13"));
        }
        let proof = head.headers.get(SEC_WEBSOCKET_KEY).map(|key| accept_key(key.as_bytes()));
        let proof = proof.and_then(|proof| proof.try_into().ok());
        Ok(Some(Self {
            upgrade: upgrade.clone(),
            proof: proof.ok_or_else(|| Status::bad_request("a WebSocket request needs a Sec-WebSocket-Key"))?,
            offered: offer.protocols.into_iter().map(String::from).collect(),
            chosen: None,
        }))
    }

    /// Settles on the first subprotocol that the client offers and `is_served`, if there is one.
    pub fn choose(&mut self, is_served: impl Fn(&str) -> bool) -> Option<&str> {
        let protocol = self.offered.iter().find(|protocol| is_served(protocol))?;
        self.chosen = protocol.parse().ok();
        Some(protocol)
    }

    /// The reply that accepts it. Once that is sent, `converse` has the socket until it returns or the cluster ends.
    pub fn accept<F>(self, server: &ApiServer, converse: impl FnOnce(Socket) -> F + Send + 'static) -> Reply
    where
        F: Future<Output = ()> + Send,
    {
        let Self { upgrade, proof, chosen, .. } = self;
        let mut reply = switch(server, upgrade, "websocket", async |connection| {
            let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER);
            converse(Socket::from_raw_socket(connection, Role::Server, Some(config)).await).await;
        });
        reply.headers_mut().insert(SEC_WEBSOCKET_ACCEPT, proof);
        reply.headers_mut().extend(chosen.map(|protocol| (SEC_WEBSOCKET_PROTOCOL, protocol)));
        reply
    }
}

/// The last message of a conversation that was not cut short.
pub fn goodbye() -> Message {
    Message::Close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() }))
}
