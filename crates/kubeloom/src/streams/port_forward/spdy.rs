//! One connection over SPDY, tunnelled through a WebSocket as kubectl does it.
//!
//! The plainer WebSocket protocol cannot end one direction alone, so a pod would never learn that a request is whole.
//! SPDY has no flow control, so each connection gets a tunnel of its own and none can hold up another.

use std::convert::Infallible;
use std::future::pending;
use std::io;
use std::pin::pin;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, SplitSink, SplitStream};
use futures_util::{FutureExt, SinkExt, Stream, StreamExt, TryStreamExt};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::Notify;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::io::{ReaderStream, StreamReader};

use super::frame::{DATA_STREAM, ERROR_STREAM, FIN, PING, RST_STREAM, SYN_REPLY, frame, openings, read_frame};
use crate::request::{Pulse, Socket};
use crate::streams::channel::PIECE;
use crate::{Error, ErrorKind, Request, Result};

pub const PROTOCOL: &str = "SPDY/3.1+portforward.k8s.io";

/// A client's pings have odd numbers.
const OUR_PING: [u8; 4] = 1_u32.to_be_bytes();

/// A WebSocket to a pod, on which no stream is open yet.
pub struct Tunnel {
    pub socket: Socket,
    pub port: u16,
    pub pulse: Pulse,
    pub request: Request,
}

impl Tunnel {
    /// Carries bytes between the pod and `caller`, and succeeds only if the node says that the pod has closed.
    pub async fn carry(self, caller: &mut DuplexStream) -> Result<()> {
        let Self { socket, port, pulse, request } = self;
        let ((sink, source), (input, output), accepted) = (socket.split(), tokio::io::split(caller), Notify::new());
        // The node drops what is sent on a stream before it has accepted it.
        let data = accepted.notified().map(|()| data_frames(input)).flatten_stream();
        let frames = stream::iter(openings(port).map_err(broken)?).chain(data).map(Message::binary).boxed();
        let source = pin!(payloads(source, &pulse));
        tokio::select! {
            never = send(sink, frames, &pulse) => match never {},
            outcome = receive(StreamReader::new(source), output, &accepted) => outcome.map_err(|it| request.blame(it)),
        }
    }

    /// Opens no stream, and tells why the tunnel ended.
    pub async fn idle(self) -> Error {
        let Self { socket, pulse, request, .. } = self;
        let (sink, source) = socket.split();
        let ended = tokio::select! {
            never = send(sink, stream::empty().boxed(), &pulse) => match never {},
            ended = payloads(source, &pulse).try_for_each(async |_| Ok(())) => ended,
        };
        request.blame(broken(ended.err().unwrap_or(io::ErrorKind::UnexpectedEof.into())))
    }
}

/// A failure to send is left to the reader, which may yet learn its cause.
async fn send(mut sink: SplitSink<Socket, Message>, frames: BoxStream<'_, Message>, pulse: &Pulse) -> Infallible {
    // A ping of SPDY's own goes all the way to the node.
    let ping = || Message::binary(frame(PING, 0, &OUR_PING));
    let mut frames = pulse.among(frames).map(|it| Ok(if it.is_ping() { ping() } else { it }));
    sink.send_all(&mut frames).await.ok();
    pending().await
}

async fn receive(
    mut source: impl AsyncRead + Unpin,
    mut caller: impl AsyncWrite + Unpin,
    accepted: &Notify,
) -> Result<()> {
    let (mut replies, mut has_all_data, mut is_free_of_error) = (0_u8, false, false);
    // A runtime ends the data before it says what went wrong, so that alone is no clean end.
    while !(has_all_data && is_free_of_error) {
        match read_frame(&mut source).await.map_err(broken)? {
            (SYN_REPLY, ..) => {
                replies = replies.saturating_add(1);
                if replies == 2 {
                    accepted.notify_one();
                }
            }
            (DATA_STREAM, flags, bytes) => {
                caller.write_all(&bytes).await.map_err(broken)?;
                has_all_data |= flags & FIN != 0;
            }
            (ERROR_STREAM, flags, why) if why.is_empty() => is_free_of_error |= flags & FIN != 0,
            (ERROR_STREAM, _, why) => return Err(Error::new(ErrorKind::Connection, String::from_utf8_lossy(&why))),
            (RST_STREAM, ..) => return Err(Error::new(ErrorKind::Connection, "the node reset the connection")),
            _ => {}
        }
    }
    Ok(())
}

fn broken(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| {
        Error::new(ErrorKind::Connection, "the connection broke before the pod closed it").with_source(cause)
    })
}

fn payloads(source: SplitStream<Socket>, pulse: &Pulse) -> impl Stream<Item = io::Result<Bytes>> {
    stream::try_unfold(source, move |mut source| async move {
        let message = pulse.listen(source.next()).await.map_err(io::Error::other)?;
        let message = message.transpose().map_err(io::Error::other)?;
        Ok(message.map(|it| (if it.is_binary() { it.into_data() } else { Bytes::new() }, source)))
    })
}

fn data_frames(input: impl AsyncRead) -> impl Stream<Item = Vec<u8>> {
    let pieces = ReaderStream::with_capacity(input, PIECE).flat_map(stream::iter);
    pieces.map(|piece| frame(DATA_STREAM, 0, &piece)).chain(stream::iter([frame(DATA_STREAM, FIN, &[])]))
}
