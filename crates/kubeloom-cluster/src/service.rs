//! Reaching a cluster with no socket.

use std::fmt;
use std::future::pending;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::SystemTime;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use http::{Request, Response};
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kubeloom_api::user::User;
use kubeloom_apiserver::auth::{Peer, has_token};
use kubeloom_apiserver::{Clock, server};

use crate::body::Body;
use crate::control_plane::ControlPlane;
use crate::dispatch::handle;
use crate::error::Error;

/// How many bytes a connection in memory holds in each direction.
const PIPE_CAPACITY: usize = 64 << 10;

/// A cluster's API as a tower service. Its requests need only a path, and are those of one user.
#[derive(Clone)]
pub struct Service {
    plane: Weak<ControlPlane>,
    clock: Arc<Clock>,
    user: Arc<User>,
    lifeline: Option<Weak<()>>,
}

/// Once it is dropped, the requests of its service are neither carried out nor answered.
pub(crate) type Lifeline = Arc<()>;

impl Service {
    pub(crate) fn new(plane: &Arc<ControlPlane>, user: User) -> Self {
        Self { plane: Arc::downgrade(plane), clock: Arc::clone(&plane.clock), user: Arc::new(user), lifeline: None }
    }

    pub(crate) fn on_lifeline(self) -> (Self, Lifeline) {
        let lifeline = Lifeline::default();
        (Self { lifeline: Some(Arc::downgrade(&lifeline)), ..self }, lifeline)
    }

    /// Whose requests these are.
    pub fn user(&self) -> &User {
        &self.user
    }

    /// The time on the cluster's clock.
    pub fn now(&self) -> SystemTime {
        self.clock.now().into()
    }
}

impl<B> tower_service::Service<Request<B>> for Service
where
    B: http_body::Body<Data: Send, Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Response<Body>, Error>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        if self.lifeline.as_ref().is_some_and(|lifeline| lifeline.strong_count() == 0) {
            return Box::pin(pending());
        }
        let plane = self.plane.upgrade().filter(|plane| plane.api.alive.has_changed().is_ok());
        // A request that brings a token is judged by it, as it would be on a socket.
        let brings_token = request.headers().contains_key(http::header::AUTHORIZATION) || has_token(request.headers());
        let peer = if brings_token { Peer::Unknown } else { Peer::Known(Arc::clone(&self.user)) };
        if request.headers().contains_key(http::header::UPGRADE) {
            let request = request.map(drop);
            return Box::pin(async move {
                upgrade(plane.ok_or(Error::Stopped)?, peer, request).await.map_err(|_| Error::Disconnected)
            });
        }
        Box::pin(async move { handle(&*plane.ok_or(Error::Stopped)?, &peer, request).await })
    }
}

/// Only a connection can change its protocol, so such a request gets one of its own, in memory. It then looks to
/// `hyper::upgrade::on` as it would on a socket.
async fn upgrade(plane: Arc<ControlPlane>, peer: Peer, request: Request<()>) -> hyper::Result<Response<Body>> {
    let ((near, far), connection) = (tokio::io::duplex(PIPE_CAPACITY), Arc::new((plane, peer)));
    let service = service_fn(move |request| {
        let connection = Arc::clone(&connection);
        async move { handle(&connection.0, &connection.1, request).await }
    });
    tokio::spawn(
        hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(far), service).with_upgrades(),
    );
    let (mut sender, client) = hyper::client::conn::http1::handshake(TokioIo::new(near)).await?;
    tokio::spawn(client.with_upgrades());
    let response = sender.send_request(request.map(|()| Empty::<Bytes>::new())).await?;
    let pieces = |body: Incoming| body.into_data_stream().filter_map(async |piece| piece.ok().map(Vec::from));
    Ok(response.map(|body| server::Body::stream(pieces(body)).into()))
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("user", &self.user.name).finish_non_exhaustive()
    }
}
