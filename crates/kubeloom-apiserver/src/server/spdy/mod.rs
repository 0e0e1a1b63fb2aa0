//! SPDY, which kubectl speaks for port-forward, and client-go's `NewSPDYExecutor` and older kubectls for exec.
//!
//! Kubernetes' SPDY has no flow control, so only the connection itself holds a sender back.

mod dictionary;
mod frame;

use http::header::{CONNECTION, UPGRADE};
use http::request::Parts;
use http::{HeaderName, HeaderValue};
use hyper::upgrade::OnUpgrade;

pub use frame::{Frame, Headers, Reader, Writer};

use super::ApiServer;
use super::reply::Reply;
use super::websocket::upgrade::{Connection, switch};
use crate::auth::lists;

const SPDY: &str = "SPDY/3.1";
const STREAM_PROTOCOL: HeaderName = HeaderName::from_static("x-stream-protocol-version");
/// A server's pings have even numbers, and a client's odd.
pub const OUR_PING: u32 = 2;

/// A client's request to switch to SPDY.
pub struct Handshake {
    upgrade: OnUpgrade,
    protocol: &'static str,
}

impl Handshake {
    /// None unless `head` asks for SPDY, and offers `protocol`.
    pub fn read(head: &Parts, protocol: &'static str) -> Option<Self> {
        let needs = [(CONNECTION, "upgrade"), (UPGRADE, SPDY), (STREAM_PROTOCOL, protocol)];
        let is_offer = needs.into_iter().all(|(header, item)| lists(&head.headers, header, item));
        Some(Self { upgrade: head.extensions.get::<OnUpgrade>().filter(|_| is_offer)?.clone(), protocol })
    }

    /// The reply that accepts it. Once that is sent, `converse` has the connection until it returns or the cluster ends.
    pub fn accept<F>(self, server: &ApiServer, converse: impl FnOnce(Connection) -> F + Send + 'static) -> Reply
    where
        F: Future<Output = ()> + Send,
    {
        let mut reply = switch(server, self.upgrade, SPDY, converse);
        reply.headers_mut().insert(STREAM_PROTOCOL, HeaderValue::from_static(self.protocol));
        reply
    }
}
