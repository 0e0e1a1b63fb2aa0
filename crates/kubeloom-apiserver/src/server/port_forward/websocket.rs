//! Port-forward as Fabric8, kube-rs and the official Java and Python clients speak it.
//!
//! A channel has no end of its own: the socket closes when all the connections have ended.

use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::SplitStream;
use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{self, Message};

use super::channel::{self, data_in, greetings};
use super::{BACKLOG, Outgoing, Pair, Target, next_to_send, wind_down};
use crate::server::websocket::upgrade::FAREWELL;
use crate::server::websocket::{Sink, Socket, goodbye};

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
        if let Some((position, data)) = data_in(&bytes)
            && let Some(input) = inputs.get(position)
        {
            let _ = input.send(data).await;
        }
    }
}

async fn write(mut sink: Sink, ports: &[u16], mut outgoing: mpsc::Receiver<Outgoing>) -> tungstenite::Result<()> {
    for greeting in greetings(ports) {
        sink.send(Message::binary(greeting)).await?;
    }
    while let Some(next) = next_to_send(&mut outgoing).await {
        match next {
            Outgoing::Data(number, bytes) => sink.send(Message::binary(channel::message(number, &bytes))).await?,
            Outgoing::Ping(_) => sink.send(Message::Ping(Bytes::new())).await?,
            Outgoing::Accept(_) | Outgoing::Refuse(_) | Outgoing::End(_) => {}
        }
    }
    sink.send(goodbye()).await
}
