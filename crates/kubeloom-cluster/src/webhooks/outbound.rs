//! The way out: a handler in process, or HTTPS to addresses that are given, so that no name is looked up.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use async_trait::async_trait;
use bytes::{BufMut, Bytes};
use futures_util::future::BoxFuture;
use http::header::HOST;
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kubeloom_api::tls::{CRYPTO, Trust};
use kubeloom_apiserver::webhook::{BoxError, Destination, Handler, MAX_ANSWER, Outbound};
use parking_lot::Mutex;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tower::Service;

use crate::host::in_no_time;

/// Each rotation of a `caBundle` leaves a pool behind. Past this many, all are begun anew.
const MOST_POOLS: usize = 64;

type Pool = Client<HttpsConnector<Dialer>, Full<Bytes>>;

pub struct Caller {
    /// That of the host program, where its handlers expect to run. The controllers' own has no sockets.
    runtime: Option<Handle>,
    /// By addresses and CA bundle, so that no connection is trusted for the sake of another webhook's bundle.
    pools: Mutex<HashMap<(Vec<SocketAddr>, Bytes), Pool>>,
}

impl Caller {
    pub fn new() -> Self {
        Self { runtime: Handle::try_current().ok(), pools: Mutex::default() }
    }

    fn pool(&self, addresses: Vec<SocketAddr>, ca_bundle: Bytes) -> Result<Pool, BoxError> {
        let (mut pools, key) = (self.pools.lock(), (addresses, ca_bundle));
        if let Some(pool) = pools.get(&key) {
            return Ok(pool.clone());
        }
        let connector = HttpsConnector::from((Dialer(key.0.as_slice().into()), trusting(&key.1)?));
        let pool = Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector);
        if pools.len() >= MOST_POOLS {
            pools.clear();
        }
        pools.insert(key, pool.clone());
        Ok(pool)
    }
}

#[async_trait]
impl Outbound for Caller {
    async fn send(&self, to: Destination, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
        const GONE: &str = "the Tokio runtime that the cluster was started in is not running";
        // Dropping the set ends the call, as a timeout does.
        let (mut call, runtime) = (JoinSet::new(), self.runtime.as_ref().ok_or(GONE)?);
        match to {
            Destination::InProcess(handler) => call.spawn_on(in_process(handler, request), runtime),
            Destination::Loopback { addresses, ca_bundle } => {
                call.spawn_on(in_no_time(over_tls(self.pool(addresses, ca_bundle)?, request)), runtime)
            }
        };
        match call.join_next().await {
            Some(Ok(answer)) => answer,
            Some(Err(error)) if error.is_panic() => Err(format!("its handler failed: {error}").into()),
            _ => Err(GONE.into()),
        }
    }
}

/// The handler gets the request as a server would, with the host in a header.
async fn in_process(handler: Handler, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
    let (mut head, body) = request.into_parts();
    head.headers.insert(HOST, HeaderValue::from_str(head.uri.host().unwrap_or_default())?);
    head.uri = head.uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
    read(handler(Request::from_parts(head, body)).await?).await
}

async fn over_tls(pool: Pool, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
    // The client's own error only names the step; its source has the cause.
    let cause = |error: hyper_util::client::legacy::Error| match std::error::Error::source(&error) {
        Some(source) => source.to_string(),
        None => error.to_string(),
    };
    read(pool.request(request.map(Full::new)).await.map_err(cause)?).await
}

async fn read<B: http_body::Body<Data = Bytes, Error: Into<BoxError>>>(
    response: Response<B>,
) -> Result<Response<Bytes>, BoxError> {
    let (head, body) = response.into_parts();
    let is_unsized = body.size_hint().exact().is_none();
    let mut body = pin!(Limited::new(body, MAX_ANSWER));
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await.map(|frame| frame.map(|it| it.into_data().ok())) {
        match frame {
            Ok(data) => data.into_iter().for_each(|data| bytes.put(data)),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(format!("the answer is longer than the limit of {} MiB", MAX_ANSWER >> 20).into());
            }
            // Python's server ends such a body by closing the socket, with no goodbye in TLS. A cut one is no JSON.
            Err(error) if is_unsized && is_hang_up(&error) => break,
            Err(error) => return Err(error),
        }
        // A handler's body may always be ready, and must still let the timeout fire.
        tokio::task::coop::consume_budget().await;
    }
    Ok(Response::from_parts(head, bytes.into()))
}

fn is_hang_up(error: &BoxError) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

fn trusting(ca_bundle: &[u8]) -> Result<rustls::ClientConfig, BoxError> {
    let trusted: Vec<_> = CertificateDer::pem_slice_iter(ca_bundle).filter_map(Result::ok).collect();
    match (trusted.is_empty(), ca_bundle.is_empty()) {
        (true, true) => Err("tls: failed to verify certificate: x509: certificate signed by unknown authority, since \
                             the webhook has no caBundle"
            .into()),
        (true, false) => Err("unable to load root certificates: unable to parse bytes as PEM block".into()),
        (false, _) => Ok(rustls::ClientConfig::builder_with_provider(CRYPTO.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Trust::Only(trusted)))
            .with_no_client_auth()),
    }
}

/// Connects to its addresses, whatever host a URL names. That is only what the certificate is checked for.
#[derive(Clone)]
struct Dialer(Arc<[SocketAddr]>);

impl Service<Uri> for Dialer {
    type Response = TokioIo<TcpStream>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let addresses = Arc::clone(&self.0);
        Box::pin(async move {
            let mut first_failure = None;
            for address in &*addresses {
                match TcpStream::connect(address).await {
                    Ok(stream) => return stream.set_nodelay(true).map(|()| TokioIo::new(stream)),
                    Err(error) => first_failure.get_or_insert(format!("dial tcp {address}: connect: {}", error.kind())),
                };
            }
            Err(io::Error::other(first_failure.unwrap_or_default()))
        })
    }
}
