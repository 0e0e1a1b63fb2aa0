//! Handing a request's connection over to another protocol.

use std::time::Duration;

use http::header::{CONNECTION, UPGRADE};
use http::{HeaderValue, StatusCode};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::sync::watch;

use crate::server::reply::Reply;
use crate::server::{ApiServer, Body};

pub type Connection = TokioIo<Upgraded>;

/// How long a client has to hang up. To do so first could reset the connection, and lose the end of the output.
pub const FAREWELL: Duration = Duration::from_secs(10);
/// While a pod leaves its input unread, only a write can show that the client has gone.
pub const PING_PERIOD: Duration = Duration::from_secs(5);

/// Among the extensions of a reply that switches protocols. To send is to break the connection, and it closes with that.
#[derive(Clone)]
pub struct Cutter(pub watch::Sender<()>);

/// The reply that switches to `protocol`. Once that is sent, `converse` has the connection until it returns, is
/// [cut](Cutter) or the cluster ends.
pub fn switch<F>(
    server: &ApiServer,
    upgrade: OnUpgrade,
    protocol: &'static str,
    converse: impl FnOnce(Connection) -> F + Send + 'static,
) -> Reply
where
    F: Future<Output = ()> + Send,
{
    let (mut alive, (cutter, mut cut)) = (server.alive.clone(), watch::channel(()));
    let conversation = async move {
        if let Ok(connection) = upgrade.await {
            converse(TokioIo::new(connection)).await;
        }
    };
    tokio::spawn(async move {
        tokio::select! {
            _ = alive.changed() => {}
            Ok(()) = cut.changed() => {}
            () = conversation => {}
        }
    });
    let mut reply = Reply::new(Body::whole(""));
    *reply.status_mut() = StatusCode::SWITCHING_PROTOCOLS;
    reply.extensions_mut().insert(Cutter(cutter));
    let headers = [(CONNECTION, "Upgrade"), (UPGRADE, protocol)];
    reply.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    reply
}
