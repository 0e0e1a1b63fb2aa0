//! Exec over SPDY, which client-go's `NewSPDYExecutor` and older kubectls speak.
//!
//! The client opens a stream for each channel, and the command starts once all are open. Kubernetes' SPDY has no flow
//! control, so only the connection itself holds a sender back.

mod dictionary;
mod frame;

use std::io;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::header::{CONNECTION, UPGRADE};
use http::request::Parts;
use http::{HeaderName, HeaderValue};
use hyper::upgrade::OnUpgrade;
use tokio::io::{ReadHalf, WriteHalf};
use tokio::sync::Mutex;
use tokio::time::timeout;

use frame::{Frame, Reader, Writer};

use super::{Channel, Order, Output, Stdin, V4};
use crate::auth::lists;
use crate::server::ApiServer;
use crate::server::reply::Reply;
use crate::server::websocket::upgrade::{Connection, switch};

const SPDY: &str = "SPDY/3.1";
const STREAM_PROTOCOL: HeaderName = HeaderName::from_static("x-stream-protocol-version");
/// How long a client may take to open its streams.
const OPENING_TIMEOUT: Duration = Duration::from_secs(30);
/// A server's pings have even numbers, and a client's odd.
const OUR_PING: u32 = 2;

/// None unless `head` asks for SPDY, and offers the protocol that is served.
pub fn handshake(head: &Parts) -> Option<OnUpgrade> {
    let needs = [(CONNECTION, "upgrade"), (UPGRADE, SPDY), (STREAM_PROTOCOL, V4)];
    let is_offer = needs.into_iter().all(|(header, item)| lists(&head.headers, header, item));
    head.extensions.get::<OnUpgrade>().filter(|_| is_offer).cloned()
}

pub fn accept(server: &ApiServer, upgrade: OnUpgrade, order: Order) -> Reply {
    let mut reply = switch(server, upgrade, SPDY, |connection| serve(order, connection));
    reply.headers_mut().insert(STREAM_PROTOCOL, HeaderValue::from_static(V4));
    reply
}

async fn serve(order: Order, connection: Connection) {
    let (reader, writer) = tokio::io::split(connection);
    let mut reader = Reader::new(reader);
    let mut streams = Streams { writer: Mutex::new(Writer::new(writer)), open: Vec::new() };
    if let Ok(Ok(())) = timeout(OPENING_TIMEOUT, streams.open_all(&order.channels, &mut reader)).await {
        let stdin =
            stream::unfold(reader, |mut reader| async { Some((streams.read(&mut reader).await.ok()?, reader)) });
        order.run(stdin.flat_map(stream::iter), &streams).await;
    }
}

struct Streams {
    writer: Mutex<Writer<WriteHalf<Connection>>>,
    open: Vec<(Channel, u32)>,
}

impl Streams {
    async fn open_all(&mut self, channels: &[Channel], reader: &mut Reader<ReadHalf<Connection>>) -> io::Result<()> {
        while self.open.len() < channels.len() {
            if let Frame::Open { stream, kind } = self.next_frame(reader).await? {
                let channel = channels.iter().find(|channel| channel.name() == kind && self.id(**channel).is_none());
                self.open.push((*channel.ok_or(io::ErrorKind::InvalidData)?, stream));
                self.writer.get_mut().accept(stream).await?;
            }
        }
        Ok(())
    }

    /// What the next frame has for the command: data, the end of it, both or neither.
    async fn read(&self, reader: &mut Reader<ReadHalf<Connection>>) -> io::Result<Vec<Stdin>> {
        Ok(match self.next_frame(reader).await? {
            Frame::Data { stream, bytes, is_last } if self.id(Channel::Stdin) == Some(stream) => {
                std::iter::once(Stdin::Data(bytes)).chain(is_last.then_some(Stdin::End)).collect()
            }
            _ => Vec::new(),
        })
    }

    async fn next_frame(&self, reader: &mut Reader<ReadHalf<Connection>>) -> io::Result<Frame> {
        let frame = reader.next().await?;
        if let Frame::Ping(id) = frame
            && id % 2 == 1
        {
            self.writer.lock().await.ping(id).await?;
        }
        Ok(frame)
    }

    fn id(&self, channel: Channel) -> Option<u32> {
        self.open.iter().find(|(open, _)| *open == channel).map(|(_, stream)| *stream)
    }
}

impl Output for &Streams {
    async fn send(&mut self, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        let stream = self.id(channel).ok_or(io::ErrorKind::NotConnected)?;
        self.writer.lock().await.data(stream, bytes).await
    }

    async fn ping(&mut self) -> io::Result<()> {
        self.writer.lock().await.ping(OUR_PING).await
    }

    async fn finish(&mut self) -> io::Result<()> {
        let mut writer = self.writer.lock().await;
        for (_, stream) in &self.open {
            writer.end(*stream).await?;
        }
        Ok(())
    }
}
