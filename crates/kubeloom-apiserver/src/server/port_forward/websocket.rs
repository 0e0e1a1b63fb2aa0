//! Port-forward as Fabric8, kube-rs and the official Java and Python clients speak it.
//!
//! The first byte of a message names its channel. Each port has two, and each of those begins with the port's number.
//! A channel has no end of its own: the socket closes when all the connections have ended.

use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::SplitStream;
use futures_util::{SinkExt, StreamExt};
use kubeloom_api::status::Status;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{self, Message};

use super::{BACKLOG, Outgoing, Pair, Target, next_to_send, wind_down};
use crate::server::websocket::upgrade::FAREWELL;
use crate::server::websocket::{Sink, Socket, goodbye};

/// As many as a byte has pairs of channels for.
const MAX_PORTS: usize = 128;

pub fn check(ports: &[u16]) -> Result<(), Status> {
    Err(Status::bad_request(match ports.len() {
        0 => r#"query parameter "port" is required"#.into(),
        _ if ports.contains(&0) => r#"port "0" must be > 0"#.into(),
        1..=MAX_PORTS => return Ok(()),
        _ => format!("one WebSocket forwards at most {MAX_PORTS} ports"),
    }))
}

pub async fn serve(target: Arc<Target>, ports: Vec<u16>, socket: Socket) {
    let ((sink, source), (outbox, outgoing)) = (socket.split(), mpsc::channel(BACKLOG));
    let (mut connections, mut inputs) = (JoinSet::new(), Vec::new());
    for (data, port) in (0..).step_by(2).zip(&ports) {
        let (input, pieces) = mpsc::channel(BACKLOG);
        connections.spawn(Arc::clone(&target).forward(*port, Pair { data, error: data + 1 }, pieces, outbox.clone()));
        inputs.push(input);
    }
    drop(outbox);
    {
        let mut listening = pin!(listen(source, inputs));
        tokio::select! {
            () = &mut listening => {}
            _ = write(sink, &ports, outgoing) => drop(timeout(FAREWELL, listening).await),
        }
    }
    wind_down(connections).await;
}

/// Returns when the client has gone.
async fn listen(mut source: SplitStream<Socket>, inputs: Vec<mpsc::Sender<Bytes>>) {
    while let Some(Ok(message)) = source.next().await {
        let bytes = if message.is_binary() || message.is_text() { message.into_data() } else { continue };
        let channel = bytes.first().map(|channel| usize::from(*channel)).filter(|channel| channel % 2 == 0);
        if let Some(input) = channel.and_then(|channel| inputs.get(channel / 2)) {
            let _ = input.send(bytes.slice(1..)).await;
        }
    }
}

async fn write(mut sink: Sink, ports: &[u16], mut outgoing: mpsc::Receiver<Outgoing>) -> tungstenite::Result<()> {
    let on = |channel: u32, bytes: &[u8]| Message::binary([&[channel as u8], bytes].concat());
    for (channel, port) in (0..).zip(ports.iter().flat_map(|port| [port, port])) {
        sink.send(on(channel, &port.to_le_bytes())).await?;
    }
    while let Some(next) = next_to_send(&mut outgoing).await {
        match next {
            Outgoing::Data(channel, bytes) => sink.send(on(channel, &bytes)).await?,
            Outgoing::Ping(_) => sink.send(Message::Ping(Bytes::new())).await?,
            Outgoing::Accept(_) | Outgoing::Refuse(_) | Outgoing::End(_) => {}
        }
    }
    sink.send(goodbye()).await
}
