//! `pods/NAME/portforward`: TCP connections to a pod, which share the client's connection.
//!
//! Each has a pair of streams. One carries its bytes, and the other says why it failed, if it did.

mod channel;
mod spdy;
mod websocket;

use std::io;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::io::ReaderStream;

use super::handler::Handler;
use super::reply::Reply;
use super::spdy::OUR_PING;
use super::websocket::Handshake;
use super::websocket::upgrade::{FAREWELL, PING_PERIOD};
use crate::exec::Executor;

const OVER_SPDY: &str = "portforward.k8s.io";
/// The same, with SPDY's bytes as the messages of a WebSocket.
const TUNNELLED: &str = "SPDY/3.1+portforward.k8s.io";
/// One connection to each port that the URL names.
const CHANNELS: &str = "v4.channel.k8s.io";

/// How many pieces may be on their way in each direction, before the sender has to wait.
const BACKLOG: usize = 8;
const PIECE: usize = 32 << 10;

/// The pod that a request leads to.
struct Target {
    executor: Arc<dyn Executor>,
    pod: Value,
}

/// The numbers of one connection's streams.
#[derive(Clone, Copy)]
struct Pair {
    data: u32,
    error: u32,
}

/// What goes to the client. One writer sends it all, so a connection that is cut short leaves no half of a frame.
enum Outgoing {
    Accept(u32),
    Refuse(u32),
    Data(u32, Bytes),
    End(u32),
    Ping(u32),
}

type Outbox = mpsc::Sender<Outgoing>;

impl Handler<'_> {
    pub fn port_forward(&self, ports: Vec<u16>) -> Result<Reply, Status> {
        let (pod, executor, head) = (self.pod_to_connect_to("")?, self.executor()?, self.request.head);
        let target = Arc::new(Target { executor, pod });
        if let Some(mut handshake) = Handshake::read(head)? {
            if handshake.choose(|protocol| protocol == TUNNELLED).is_some() {
                return Ok(handshake.accept(self.server, |socket| spdy::serve_tunnel(target, socket)));
            }
            if handshake.choose(|protocol| protocol == CHANNELS).is_some() {
                channel::check(&ports)?;
                return Ok(handshake.accept(self.server, |socket| websocket::serve(target, ports, socket)));
            }
        } else if let Some(handshake) = super::spdy::Handshake::read(head, OVER_SPDY) {
            return Ok(handshake.accept(self.server, |connection| spdy::serve_plain(target, connection)));
        }
        let why =
            format!("Upgrade request required: to WebSocket ({TUNNELLED} or {CHANNELS}) or to SPDY ({OVER_SPDY})");
        Err(Status::bad_request(why))
    }
}

impl Target {
    /// Carries one connection until the pod ends it. The end of `input` only tells the pod that no more will come.
    async fn forward(self: Arc<Self>, port: u16, pair: Pair, input: mpsc::Receiver<Bytes>, outbox: Outbox) {
        let carried = async {
            let (reader, writer) = tokio::io::split(self.executor.dial(&self.pod, port).await?);
            let mut output = pin!(pass_output(reader, pair.data, &outbox));
            let outcome = tokio::select! {
                outcome = &mut output => outcome,
                // A pod that takes no more may still have answered.
                written = pass_input(input, writer) => output.await.and(written),
            };
            outcome.map_err(|cause| cause.to_string())
        };
        let complaint = carried.await.err().map(|why| {
            let [name, uid] = ["metadata.name", "metadata.uid"].map(|path| self.pod.at(path).text());
            Outgoing::Data(pair.error, format!("error forwarding port {port} to pod {name}, uid {uid}: {why}").into())
        });
        for last in complaint.into_iter().chain([Outgoing::End(pair.error), Outgoing::End(pair.data)]) {
            let _ = outbox.send(last).await;
        }
    }
}

async fn pass_input(mut input: mpsc::Receiver<Bytes>, mut pod: impl AsyncWrite + Unpin) -> io::Result<()> {
    while let Some(bytes) = input.recv().await {
        pod.write_all(&bytes).await?;
    }
    // This fails if the pod has closed the connection already, which loses nothing.
    pod.shutdown().await.or(Ok(()))
}

async fn pass_output(pod: impl AsyncRead + Unpin, stream: u32, outbox: &Outbox) -> io::Result<()> {
    let mut pieces = ReaderStream::with_capacity(pod, PIECE);
    while let Some(piece) = pieces.try_next().await? {
        outbox.send(Outgoing::Data(stream, piece)).await.map_err(io::Error::other)?;
    }
    Ok(())
}

/// The next thing to send, which after a silence is a ping. None once nothing can follow.
async fn next_to_send(outgoing: &mut mpsc::Receiver<Outgoing>) -> Option<Outgoing> {
    timeout(PING_PERIOD, outgoing.recv()).await.unwrap_or(Some(Outgoing::Ping(OUR_PING)))
}

/// Lets connections deliver what their client sent before it hung up.
async fn wind_down(mut connections: JoinSet<()>) {
    let _ = timeout(FAREWELL, async { while connections.join_next().await.is_some() {} }).await;
}
