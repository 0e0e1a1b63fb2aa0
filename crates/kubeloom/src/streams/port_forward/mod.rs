//! TCP connections to a pod, by way of the API server.

mod frame;
mod listener;
mod ports;
mod spdy;
mod stream;
mod target;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Pod, ReplicationController, Service};
use tokio::net::TcpStream;

pub use listener::Listener;
pub use stream::PortStream;
use target::Target;

use crate::debug::debug_by;
use crate::{Error, Named, Result};

/// The way to a TCP port of a pod. Awaiting it gives one connection, and [`listen`](Self::listen) serves many.
///
/// It needs Kubernetes 1.31 or later, and the right to `get` `pods/portforward`.
///
/// ```no_run
/// # use tokio::io::{AsyncReadExt, AsyncWriteExt};
/// # async fn example(client: kubeloom::Client) -> Result<(), Box<dyn std::error::Error>> {
/// let mut connection = client.pods().named("web-0").port_forward(8080).await?;
/// connection.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").await?;
/// let mut answer = String::new();
/// connection.read_to_string(&mut answer).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a connection is made when it is awaited"]
pub struct PortForward {
    target: Target,
    on_error: Arc<dyn Fn(&Error) + Send + Sync>,
}

debug_by!(PortForward { target });

impl Named<Pod> {
    /// Reaches one of its TCP ports.
    pub fn port_forward(&self, port: u16) -> PortForward {
        PortForward::to(Target::Pod(self.untyped(), port))
    }
}

impl Named<Service> {
    /// Reaches the target of one of its TCP ports, on a ready pod that is chosen anew for each connection.
    pub fn port_forward(&self, port: u16) -> PortForward {
        PortForward::to(Target::Service(self.untyped(), port))
    }
}

macro_rules! workloads {
    ($($kind:ty),*) => {$(
        impl Named<$kind> {
            /// Reaches a TCP port of one of its ready pods, which is chosen anew for each connection.
            pub fn port_forward(&self, port: u16) -> PortForward {
                PortForward::to(Target::Workload(self.untyped(), port))
            }
        }
    )*};
}

workloads!(DaemonSet, Deployment, Job, ReplicaSet, ReplicationController, StatefulSet);

impl PortForward {
    fn to(target: Target) -> Self {
        Self { target, on_error: Arc::new(|error| tracing::warn!(%error, "a forwarded connection failed")) }
    }

    /// Tells `listener` why a connection of [`listen`](Self::listen) failed. By default that is logged.
    pub fn on_error(mut self, listener: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.on_error = Arc::new(listener);
        self
    }

    /// Forwards every connection to this port of 127.0.0.1, or with 0 to a free one, until the listener is dropped.
    ///
    /// It fails at once if there is no pod to reach, or no right to. **Any program on this machine can connect.**
    pub async fn listen(self, local_port: u16) -> Result<Listener> {
        self.target.tunnel().await?;
        Listener::bind(local_port, self).await
    }

    /// Forwards one connection that the caller has accepted, to its end, and resets it if that is no clean one. A failure
    /// on this machine's side is [`Io`](crate::ErrorKind::Io).
    pub async fn relay(self, socket: TcpStream) -> Result<()> {
        listener::relay(socket, self).await
    }

    /// Opens a way to the pod that carries no connection, which shows that there is a pod to reach and the right to. The
    /// future that it gives holds it open, and ends with the cause when the API server or the node is lost.
    pub async fn monitor(&self) -> Result<impl Future<Output = Error> + Send + use<>> {
        Ok(self.target.tunnel().await?.idle())
    }
}

impl IntoFuture for PortForward {
    type Output = Result<PortStream>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.target.tunnel().await.map(PortStream::through) })
    }
}
