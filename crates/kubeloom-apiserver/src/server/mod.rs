//! From an HTTP request to a verb of the registry, and back.
//!
//! The steps are public one by one, so that whoever runs the server can watch and disturb a request between them. Their
//! types leave no way to [`ApiServer::serve`] but through [`ApiServer::authorize`].

mod accept;
mod apply;
mod body;
mod delete;
mod discovery;
mod encoding;
mod exec;
mod handler;
mod input;
mod list;
mod login;
mod logs;
mod metrics;
mod offload;
mod openapi;
mod openid;
mod paths;
mod pods;
mod port_forward;
mod pretty;
mod query;
mod render;
pub mod reply;
mod request;
mod request_info;
mod scale;
mod selection;
mod spdy;
mod watch;
mod websocket;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::Response;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;

pub use body::{Body, Panicked};
pub use encoding::Encoding;
pub use login::Login;
pub use metrics::Metrics;
pub use query::Query;
use reply::Reply;
pub use request::{Head, Request};
pub use request_info::RequestInfo;
pub use websocket::Cutter;
use websocket::Relay;

use crate::auth::{self, Keys, RightsRecorder};
use crate::exec::Executor;
use crate::logs::Logs;
use crate::registry::Registry;

/// Answers the requests of one cluster.
pub struct ApiServer {
    /// Its objects.
    pub registry: Arc<Registry>,
    /// What it signs and verifies with.
    pub keys: Arc<Keys>,
    /// Hears of each right that a user needs beyond that of a request itself.
    pub rights: Arc<dyn RightsRecorder>,
    /// What its containers have printed.
    pub logs: Arc<Logs>,
    /// None unless the cluster runs commands.
    pub executor: Option<Arc<dyn Executor>>,
    /// None for a cluster that lives in memory.
    pub durability: Option<Arc<dyn Durability>>,
    /// What `/metrics` shows.
    pub metrics: Metrics,
    /// Its sender is dropped with the cluster, which ends every open stream.
    pub alive: tokio::sync::watch::Receiver<()>,
}

/// How far something that outlasts a crash has followed the store.
#[async_trait]
pub trait Durability: Send + Sync {
    /// Returns once `revision` is durable, or with the answer for a client if it never will be.
    async fn reach(&self, revision: u64) -> Result<(), Status>;
}

impl ApiServer {
    /// Reads the `body`, if `user` may make the request. That comes before routing, so that a refusal does not tell
    /// what exists.
    pub async fn authorize<'a, B>(
        &self,
        head: &'a Head<'a>,
        info: RequestInfo<'a>,
        user: &'a Arc<User>,
        body: B,
    ) -> Result<Request<'a>, Status>
    where
        B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>>,
    {
        auth::authorize(&self.registry.store, user, &head.access(&info))?;
        Ok(Request::new(head, info, user, input::read(body).await?))
    }

    /// Carries out `request`. One that may compute for long does so away from the runtime's workers.
    pub async fn serve(self: &Arc<Self>, request: &Request<'_>) -> Reply {
        if offload::is_costly(self, request) { offload::route(self, request).await } else { self.route(request).await }
    }

    /// Returns once no crash can undo what has been read or written so far, so that a client may hear of it.
    pub async fn durable(&self) -> Result<(), Status> {
        match &self.durability {
            Some(durability) => durability.reach(self.registry.store.revision()).await,
            None => Ok(()),
        }
    }

    /// `reply` itself; or, for a watch or a log that was asked for over WebSocket, the switch of protocols after which
    /// its body follows as messages.
    pub fn relay<B>(&self, reply: Response<B>) -> Response<B>
    where
        B: http_body::Body<Data = Bytes, Error: std::error::Error + Send + Sync> + From<Body> + Unpin + Send + 'static,
    {
        Relay::begin(self, reply)
    }

    async fn route(self: &Arc<Self>, request: &Request<'_>) -> Reply {
        let answer = match request.info.resource {
            "" => paths::answer(self, request),
            _ => handler::answer(self, request).await,
        };
        answer.unwrap_or_else(|status| reply::failure(&status, request.head))
    }
}
