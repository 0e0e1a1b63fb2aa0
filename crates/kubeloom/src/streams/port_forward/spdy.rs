//! One connection over SPDY, tunnelled through a WebSocket as kubectl does it.
//!
//! The plainer WebSocket protocol cannot end one direction alone, so a pod would never learn that a request is whole.
//! SPDY has no flow control, so each connection gets a tunnel of its own and none can hold up another.

use std::convert::Infallible;
use std::future::pending;
use std::io::{self, Write};
use std::pin::pin;

use bytes::{BufMut, Bytes};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use futures_util::stream::{self, BoxStream, SplitSink, SplitStream};
use futures_util::{FutureExt, SinkExt, Stream, StreamExt, TryStreamExt};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::Notify;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::io::{ReaderStream, StreamReader};

use crate::request::{Pulse, Socket};
use crate::streams::session::PIECE;
use crate::{Error, ErrorKind, Request, Result};

pub const PROTOCOL: &str = "SPDY/3.1+portforward.k8s.io";

// A frame begins with its stream, or with a set bit, the version and a type. Then come its flags and its length.
const ERROR_STREAM: u32 = 1;
const DATA_STREAM: u32 = 3;
const SYN_STREAM: u32 = 0x8003_0001;
const SYN_REPLY: u32 = 0x8003_0002;
const RST_STREAM: u32 = 0x8003_0003;
const PING: u32 = 0x8003_0006;
const FIN: u8 = 1;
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
        let frames = stream::iter(openings(port).map_err(broken)?).chain(data).boxed();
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
    let mut frames = pulse.among(frames).map(|it| Ok(if it.is_ping() { frame(PING, 0, &OUR_PING) } else { it }));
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

async fn read_frame(source: &mut (impl AsyncRead + Unpin)) -> io::Result<(u32, u8, Vec<u8>)> {
    let (head, flags_and_length) = (source.read_u32().await?, source.read_u32().await?);
    let mut payload = vec![0; (flags_and_length & 0x00ff_ffff) as usize];
    source.read_exact(&mut payload).await?;
    Ok((head, (flags_and_length >> 24) as u8, payload))
}

fn frame(head: u32, flags: u8, payload: &[u8]) -> Message {
    let flags_and_length = u32::from(flags) << 24 | payload.len() as u32;
    Message::binary([&head.to_be_bytes(), &flags_and_length.to_be_bytes(), payload].concat())
}

fn data_frames(input: impl AsyncRead) -> impl Stream<Item = Message> {
    let pieces = ReaderStream::with_capacity(input, PIECE).flat_map(stream::iter);
    pieces.map(|piece| frame(DATA_STREAM, 0, &piece)).chain(stream::iter([frame(DATA_STREAM, FIN, &[])]))
}

/// The frames that open both streams. Their headers are pieces of one zlib stream.
fn openings(port: u16) -> io::Result<Vec<Message>> {
    let (mut zlib, port) = (ZlibEncoder::new(Vec::new(), Compression::none()), port.to_string());
    let open = |(stream, kind): (u32, &str)| {
        let (headers, mut block) = ([["streamtype", kind], ["port", &port], ["requestid", "0"]], Vec::new());
        block.put_u32(headers.len() as u32);
        for text in headers.as_flattened() {
            block.put_u32(text.len() as u32);
            block.put(text.as_bytes());
        }
        zlib.write_all(&block).and_then(|()| zlib.flush())?;
        let compressed = std::mem::take(zlib.get_mut());
        // It belongs to no other stream, and has no priority.
        let payload = [stream.to_be_bytes().as_slice(), &[0; 6], &compressed].concat();
        Ok(frame(SYN_STREAM, 0, &payload))
    };
    [(ERROR_STREAM, "error"), (DATA_STREAM, "data")].into_iter().map(open).collect()
}
