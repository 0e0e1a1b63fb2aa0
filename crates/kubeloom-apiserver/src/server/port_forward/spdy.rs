//! Port-forward as kubectl and client-go speak it: over SPDY, which may itself be tunnelled through a WebSocket.
//!
//! The client opens a pair of streams whenever it wants a connection, and gives both the same `requestid`.

use std::collections::HashMap;
use std::future::ready;
use std::io;
use std::num::NonZeroU16;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio_tungstenite::tungstenite::Message;
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

use super::{BACKLOG, Outbox, Outgoing, Pair, Target, next_to_send, wind_down};
use crate::server::spdy::{Frame, Headers, Reader, Writer};
use crate::server::websocket::Socket;
use crate::server::websocket::upgrade::Connection;

/// How many connections one client may have open, or half open.
const MAX_CONNECTIONS: usize = 1024;

pub async fn serve_plain(target: Arc<Target>, connection: Connection) {
    let (reader, writer) = tokio::io::split(connection);
    serve(target, reader, writer).await;
}

pub async fn serve_tunnel(target: Arc<Target>, socket: Socket) {
    let (sink, source) = socket.split();
    let source = source.try_filter(|it| ready(it.is_binary())).map_ok(Message::into_data).map_err(io::Error::other);
    let sink = sink.sink_map_err(io::Error::other).with(|bytes: Bytes| ready(io::Result::Ok(Message::Binary(bytes))));
    serve(target, StreamReader::new(source), SinkWriter::new(CopyToBytes::new(sink))).await;
}

async fn serve(target: Arc<Target>, reader: impl AsyncRead + Unpin, writer: impl AsyncWrite + Unpin) {
    let (outbox, outgoing) = mpsc::channel(BACKLOG);
    let (halves, open, tasks) = Default::default();
    let mut client = Client { target, outbox, halves, open, tasks };
    tokio::select! {
        _ = client.listen(Reader::new(reader)) => {}
        _ = write(Writer::new(writer), outgoing) => {}
    }
    drop(client.open);
    wind_down(client.tasks).await;
}

async fn write(mut writer: Writer<impl AsyncWrite + Unpin>, mut outgoing: mpsc::Receiver<Outgoing>) -> io::Result<()> {
    while let Some(next) = next_to_send(&mut outgoing).await {
        match next {
            Outgoing::Accept(stream) => writer.accept(stream).await?,
            Outgoing::Refuse(stream) => writer.refuse(stream).await?,
            Outgoing::Data(stream, bytes) => writer.data(stream, &bytes).await?,
            Outgoing::End(stream) => writer.end(stream).await?,
            Outgoing::Ping(id) => writer.ping(id).await?,
        }
    }
    Ok(())
}

/// What one client has opened.
struct Client {
    target: Arc<Target>,
    outbox: Outbox,
    /// The error streams that await their data stream, by `requestid`. Every client opens them in that order.
    halves: HashMap<String, u32>,
    /// By data stream.
    open: HashMap<u32, Forwarded>,
    tasks: JoinSet<()>,
}

struct Forwarded {
    /// None once the client has ended it.
    input: Option<mpsc::Sender<Bytes>>,
    error_stream: u32,
    task: AbortHandle,
}

impl Client {
    /// Fails when the client has gone.
    async fn listen(&mut self, mut reader: Reader<impl AsyncRead + Unpin>) -> io::Result<()> {
        loop {
            match reader.next().await? {
                Frame::Open { stream, headers } => self.open(stream, &headers).await?,
                Frame::Data { stream, bytes, is_last } => {
                    let Some(Forwarded { input, .. }) = self.open.get_mut(&stream) else { continue };
                    if let Some(input) = input {
                        let _ = input.send(bytes).await;
                    }
                    input.take_if(|_| is_last);
                }
                // client-go resets the data stream when it is done with it, and then waits for the other to end.
                Frame::Reset(stream) => {
                    if let Some(forwarded) = self.open.remove(&stream) {
                        forwarded.task.abort();
                        self.send(Outgoing::End(forwarded.error_stream)).await?;
                    }
                }
                // To wait for room would hold up the client's input behind output that it has yet to read.
                Frame::Ping(id) => drop(self.outbox.try_send(Outgoing::Ping(id))),
                Frame::Other => {}
            }
        }
    }

    async fn open(&mut self, stream: u32, headers: &Headers) -> io::Result<()> {
        if std::iter::from_fn(|| self.tasks.try_join_next()).count() > 0 {
            self.open.retain(|_, forwarded| !forwarded.task.is_finished());
        }
        let (request, port) = (headers.get("requestid"), headers.get("port").parse::<NonZeroU16>());
        match (headers.get("streamtype"), port, self.halves.remove(request)) {
            ("error", Ok(_), None) if self.halves.len() + self.tasks.len() < MAX_CONNECTIONS => {
                self.halves.insert(request.into(), stream);
                self.send(Outgoing::Accept(stream)).await
            }
            ("data", Ok(port), Some(error)) => {
                self.send(Outgoing::Accept(stream)).await?;
                let ((input, pieces), pair) = (mpsc::channel(BACKLOG), Pair { data: stream, error });
                let task =
                    self.tasks.spawn(Arc::clone(&self.target).forward(port.get(), pair, pieces, self.outbox.clone()));
                self.open.insert(stream, Forwarded { input: Some(input), error_stream: error, task });
                Ok(())
            }
            _ => self.send(Outgoing::Refuse(stream)).await,
        }
    }

    async fn send(&self, outgoing: Outgoing) -> io::Result<()> {
        self.outbox.send(outgoing).await.map_err(io::Error::other)
    }
}
