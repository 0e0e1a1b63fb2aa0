//! Exec and attach over WebSocket.

use std::future::ready;
use std::io;

use futures_util::{SinkExt, StreamExt};
use http::request::Parts;
use kubeloom_api::status::Status;
use tokio_tungstenite::tungstenite::Message;

use super::{Channel, Incoming, Order, Output, V4, V5};
use crate::server::websocket::{Handshake, Sink, Socket, goodbye};

/// None unless `head` offers a protocol that is served.
pub fn handshake(head: &Parts) -> Result<Option<Handshake>, Status> {
    let Some(mut handshake) = Handshake::read(head)? else { return Ok(None) };
    Ok(handshake.choose(|protocol| matches!(protocol, V4 | V5)).is_some().then_some(handshake))
}

pub async fn serve(order: Order, socket: Socket) {
    let (mut sink, source) = socket.split();
    // As upstream, an empty message on the first channel that is written to says that the connection stands.
    let first = order.channels.iter().copied().find(|channel| *channel != Channel::Stdin);
    if Output::send(&mut sink, first.unwrap_or(Channel::Outcome), &[]).await.is_ok() {
        let messages = source.take_while(|message| ready(message.is_ok()));
        order.run(messages.filter_map(|message| ready(message.ok().and_then(incoming))), sink).await;
    }
}

fn incoming(message: Message) -> Option<Incoming> {
    // The Python client sends text as text.
    (message.is_binary() || message.is_text()).then(|| message.into_data()).and_then(Incoming::read)
}

impl Output for Sink {
    async fn send(&mut self, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        write(self, Message::binary(channel.message(bytes))).await
    }

    async fn ping(&mut self) -> io::Result<()> {
        write(self, Message::Ping(Default::default())).await
    }

    async fn finish(&mut self) -> io::Result<()> {
        write(self, goodbye()).await
    }
}

async fn write(sink: &mut Sink, message: Message) -> io::Result<()> {
    SinkExt::send(sink, message).await.map_err(io::Error::other)
}
