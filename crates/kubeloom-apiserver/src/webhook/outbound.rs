//! What the API server needs of its host to call a webhook.

use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;

use super::ServiceReference;

/// The most bytes that a webhook may answer with: an object of the greatest size, in base64, several times over.
pub const MAX_ANSWER: usize = 32 << 20;

/// Why a call got no answer.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A webhook in this process.
pub type Handler = Arc<
    dyn Fn(Request<Bytes>) -> BoxFuture<'static, Result<Response<UnsyncBoxBody<Bytes, BoxError>>, BoxError>>
        + Send
        + Sync,
>;

/// The one way out of a cluster.
#[async_trait]
pub trait Outbound: Send + Sync {
    /// Sends `request` and reads the answer, up to [`MAX_ANSWER`]. It follows no redirect and uses no proxy.
    async fn send(&self, to: Destination, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError>;
}

/// Where a call goes.
pub enum Destination {
    /// To a handler, with no socket.
    InProcess(Handler),
    /// Over TLS to the first of `addresses` that accepts. Its certificate has to be for the host in the request's URL.
    Loopback {
        /// All on loopback.
        addresses: Vec<SocketAddr>,
        /// The certificates that vouch for it, in PEM.
        ca_bundle: Bytes,
    },
}

/// Tells what stands behind the Service of a webhook.
pub trait ServiceResolver: Send + Sync {
    /// The error is upstream's text for a Service that cannot be reached.
    fn resolve(&self, service: &ServiceReference) -> Result<Backend, String>;
}

/// What stands behind a Service.
pub enum Backend {
    /// A handler of the test's.
    InProcess(Handler),
    /// A server, which is called only if `host` is this machine.
    Server {
        /// A name or an address.
        host: String,
        /// Its port.
        port: u16,
    },
    /// A pod that runs no program.
    Simulated {
        /// Its name.
        pod: String,
        /// The message with which its outcome has it deny.
        denial: Option<String>,
    },
}

pub(super) struct Nowhere;

impl ServiceResolver for Nowhere {
    fn resolve(&self, service: &ServiceReference) -> Result<Backend, String> {
        Err(format!("service {:?} not found", service.name))
    }
}

#[async_trait]
impl Outbound for Nowhere {
    async fn send(&self, _: Destination, _: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
        Err("this cluster calls no webhooks".into())
    }
}
