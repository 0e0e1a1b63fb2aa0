//! A watch or a log, sent over a WebSocket.
//!
//! Its verb answers as it would in plain HTTP, and the body becomes messages only at the very end, after any fault has
//! been laid over it. So the two transports cannot differ in what they send, or in how they treat a slow reader.

use std::error::Error;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use http::Response;
use http::header::ORIGIN;
use http::request::Parts;
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use kubeloom_api::protobuf;
use kubeloom_api::status::{Reason, Status};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};

use super::upgrade::FAREWELL;
use super::{Handshake, Sink, Socket, goodbye};
use crate::server::{ApiServer, Body, Encoding};

type AnyBody = UnsyncBoxBody<Bytes, Box<dyn Error + Send + Sync>>;

const BINARY: &str = "binary.k8s.io";
const BASE64: &str = "base64.binary.k8s.io";

/// A client's request to have a reply's body as messages. It travels among the extensions of that reply.
#[derive(Clone)]
pub struct Relay {
    handshake: Handshake,
    framing: Framing,
}

/// What one message holds.
#[derive(Clone, Copy, PartialEq)]
enum Framing {
    /// An event, as a line of text or as a protobuf frame without its length.
    Event(Encoding),
    /// Any piece of the body.
    Binary,
    /// The same, encoded as text.
    Base64,
}

impl Relay {
    /// Upstream's watches want an `Origin`, whatever it is, and agree to any one subprotocol without heeding it.
    pub fn of_watch(head: &Parts, encoding: Encoding) -> Result<Option<Self>, Status> {
        let Some(mut handshake) = Handshake::read(head)? else { return Ok(None) };
        if !head.headers.contains_key(ORIGIN) {
            return Err(Status::new(Reason::Forbidden, "a watch over WebSocket needs an Origin header"));
        }
        if handshake.offered.len() > 1 {
            return Err(Status::bad_request("a watch over WebSocket takes at most one subprotocol"));
        }
        handshake.choose(|_| true);
        Ok(Some(Self { handshake, framing: Framing::Event(encoding) }))
    }

    pub fn of_log(head: &Parts) -> Result<Option<Self>, Status> {
        let Some(mut handshake) = Handshake::read(head)? else { return Ok(None) };
        let is_indifferent = handshake.offered.is_empty();
        let framing = match handshake.choose(|protocol| matches!(protocol, BINARY | BASE64)) {
            Some(BASE64) => Framing::Base64,
            None if !is_indifferent => {
                let why = format!("a log over WebSocket takes the subprotocol {BINARY}, {BASE64} or none");
                return Err(Status::new(Reason::Forbidden, why));
            }
            _ => Framing::Binary,
        };
        Ok(Some(Self { handshake, framing }))
    }

    /// `reply` itself, or the switch of protocols if it carries a relay.
    pub fn begin<B>(server: &ApiServer, mut reply: Response<B>) -> Response<B>
    where
        B: http_body::Body<Data = Bytes, Error: Error + Send + Sync> + From<Body> + Unpin + Send + 'static,
    {
        match reply.extensions_mut().remove::<Option<Self>>().flatten() {
            Some(Self { handshake, framing }) => handshake
                .accept(server, move |socket| {
                    framing.serve(reply.into_body().map_err(Into::into).boxed_unsync(), socket)
                })
                .map(B::from),
            None => reply,
        }
    }
}

impl Framing {
    async fn serve(self, body: AnyBody, socket: Socket) {
        let (mut sink, mut source) = socket.split();
        // What the client says means nothing, but reading is what answers its pings and its close.
        let mut listening = std::pin::pin!(async { while let Some(Ok(_)) = source.next().await {} });
        tokio::select! {
            () = &mut listening => {}
            sent = self.send(body, &mut sink) => if sent.is_ok() {
                timeout(FAREWELL, listening).await.ok();
            },
        }
    }

    /// Fails if the body or the socket breaks, and then the client is left with no close message.
    async fn send(self, mut body: AnyBody, sink: &mut Sink) -> Result<(), Box<dyn Error + Send + Sync>> {
        if !matches!(self, Self::Event(_)) {
            // As upstream, a log begins with an empty message.
            self.send_chunk(Bytes::new(), sink).await?;
        }
        while let Some(frame) = body.frame().await {
            self.send_chunk(frame?.into_data().unwrap_or_default(), sink).await?;
        }
        Ok(sink.send(goodbye()).await?)
    }

    async fn send_chunk(self, chunk: Bytes, sink: &mut Sink) -> Result<(), tokio_tungstenite::tungstenite::Error> {
        match self {
            Self::Event(Encoding::Json) => {
                for line in chunk.split_inclusive(|byte| *byte == b'\n') {
                    sink.feed(Message::Text(Utf8Bytes::try_from(chunk.slice_ref(line))?)).await?;
                }
                sink.flush().await
            }
            Self::Event(Encoding::Protobuf) => {
                for event in protobuf::events(&chunk) {
                    sink.feed(Message::Binary(chunk.slice_ref(event))).await?;
                }
                sink.flush().await
            }
            Self::Binary => sink.send(Message::Binary(chunk)).await,
            Self::Base64 => sink.send(Message::text(STANDARD.encode(chunk))).await,
        }
    }
}
