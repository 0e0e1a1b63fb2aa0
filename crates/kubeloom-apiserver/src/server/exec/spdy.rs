//! Exec and attach over SPDY. The client opens a stream for each channel, and the work begins once all are open.

use std::io;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::io::{ReadHalf, WriteHalf};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::{Channel, Incoming, Order, Output};
use crate::server::spdy::{Frame, OUR_PING, Reader, Writer};
use crate::server::websocket::upgrade::Connection;

/// How long a client may take to open its streams.
const OPENING_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn serve(order: Order, connection: Connection) {
    let (reader, writer) = tokio::io::split(connection);
    let mut reader = Reader::new(reader);
    let mut streams = Streams { writer: Mutex::new(Writer::new(writer)), open: Vec::new() };
    if let Ok(Ok(())) = timeout(OPENING_TIMEOUT, streams.open_all(&order.channels, &mut reader)).await {
        let incoming =
            stream::unfold(reader, |mut reader| async { Some((streams.read(&mut reader).await.ok()?, reader)) });
        order.run(incoming.flat_map(stream::iter), &streams).await;
    }
}

struct Streams {
    writer: Mutex<Writer<WriteHalf<Connection>>>,
    open: Vec<(Channel, u32)>,
}

impl Streams {
    async fn open_all(&mut self, channels: &[Channel], reader: &mut Reader<ReadHalf<Connection>>) -> io::Result<()> {
        while self.open.len() < channels.len() {
            if let Frame::Open { stream, headers } = self.next_frame(reader).await? {
                let kind = headers.get("streamtype");
                let channel = channels.iter().find(|channel| channel.name() == kind && self.id(**channel).is_none());
                self.open.push((*channel.ok_or(io::ErrorKind::InvalidData)?, stream));
                self.writer.get_mut().accept(stream).await?;
            }
        }
        Ok(())
    }

    /// What the next frame has for the process, which may be both input and the end of it.
    async fn read(&self, reader: &mut Reader<ReadHalf<Connection>>) -> io::Result<Vec<Incoming>> {
        Ok(match self.next_frame(reader).await? {
            Frame::Data { stream, bytes, is_last } if self.id(Channel::Stdin) == Some(stream) => {
                std::iter::once(Incoming::Stdin(bytes)).chain(is_last.then_some(Incoming::EndOfStdin)).collect()
            }
            Frame::Data { stream, bytes, .. } if self.id(Channel::Resize) == Some(stream) => {
                vec![Incoming::Resize(bytes)]
            }
            _ => Vec::new(),
        })
    }

    async fn next_frame(&self, reader: &mut Reader<ReadHalf<Connection>>) -> io::Result<Frame> {
        let frame = reader.next().await?;
        if let Frame::Ping(id) = frame {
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
