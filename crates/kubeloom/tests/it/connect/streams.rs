//! Long streams behind a load balancer.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::Method;
use kubeloom::{Client, ErrorKind, Result};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use super::connect;
use crate::processes::Machine;

/// Passes bytes on until it is dead, and from then on drops them without a word.
#[derive(Default)]
struct Balancer {
    connections: AtomicUsize,
    traffic: Notify,
    is_dead: AtomicBool,
}

impl Balancer {
    async fn before(machine: &Machine) -> (Arc<Self>, Client) {
        let (endpoint, listener) =
            (machine.cluster.listen(0).await.unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let config =
            endpoint.kubeconfig().replace(&endpoint.url(), &format!("https://{}", listener.local_addr().unwrap()));
        let balancer = Arc::new(Self::default());
        let serving = balancer.clone();
        tokio::spawn(async move { serving.serve(listener, endpoint.address()).await });
        (balancer, connect(Client::builder().keep_alive(Duration::from_millis(500)), config).await.unwrap())
    }

    async fn serve(self: Arc<Self>, listener: TcpListener, server: SocketAddr) {
        while let Ok((near, _)) = listener.accept().await {
            self.connections.fetch_add(1, SeqCst);
            let (near, far) = (near.into_split(), TcpStream::connect(server).await.unwrap().into_split());
            tokio::spawn(self.clone().relay(near.0, far.1));
            tokio::spawn(self.clone().relay(far.0, near.1));
        }
    }

    async fn relay(self: Arc<Self>, mut from: OwnedReadHalf, mut to: OwnedWriteHalf) {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = from.read(&mut buffer).await {
            if !self.is_dead.load(SeqCst) && to.write_all(&buffer[..count]).await.is_ok() {
                self.traffic.notify_one();
            }
        }
        // Hanging up would tell the other side.
        to.forget();
    }

    /// The stream has nothing to say for longer than its patience, yet bytes flow. Without them it ends.
    async fn outlives<T: std::fmt::Debug>(&self, mut stream: BoxStream<'_, Result<T>>) {
        let pings_and_pongs = async {
            for _ in 0..24 {
                self.traffic.notified().await;
            }
        };
        tokio::select! {
            item = stream.next() => panic!("{item:?}"),
            () = pings_and_pongs => self.is_dead.store(true, SeqCst),
        }
        assert_eq!(stream.try_next().await.unwrap_err().kind(), ErrorKind::Connection);
    }
}

async fn quiet_pod() -> Machine {
    let machine = Machine::start().await;
    machine.serve("web", json!({"command": ["sleep", "600"]})).await;
    machine
}

#[tokio::test]
async fn a_quiet_log_is_kept_alive_until_its_peer_dies() {
    let machine = quiet_pod().await;
    let (balancer, client) = Balancer::before(&machine).await;
    balancer.outlives(client.pods().named("web").logs().follow().stream().await.unwrap()).await;
}

#[tokio::test]
async fn a_quiet_command_is_kept_alive_until_its_peer_dies() {
    let machine = quiet_pod().await;
    let (balancer, client) = Balancer::before(&machine).await;
    balancer.outlives(client.pods().named("web").exec(["sleep", "600"]).stream().await.unwrap()).await;
}

#[tokio::test]
async fn streams_share_connections_within_the_limit_that_servers_set() {
    let machine = Machine::start().await;
    let (balancer, client) = Balancer::before(&machine).await;
    let mut streams = Vec::new();
    for _ in 0..201 {
        streams.push(client.request(Method::GET, "/api/v1/pods?watch=true").stream().await.unwrap());
    }
    assert_eq!(balancer.connections.load(SeqCst), 3);
}
