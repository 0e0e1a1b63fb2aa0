//! The API server: from an HTTP request to a verb of the registry, and back.
//!
//! A request to the API waits only for its body. The rest is one synchronous call, which gives either a whole answer or a
//! stream of it.

mod accept;
mod address;
mod apply;
mod body;
mod delete;
mod discovery;
mod eviction;
mod exchange;
mod exec;
mod input;
mod list;
mod logs;
mod metrics;
mod paths;
mod pods;
mod pretty;
mod query;
mod render;
mod reply;
mod scale;
mod selection;
mod steering;
#[cfg(test)]
mod tests;
mod visit;
mod watch;
mod websocket;
mod write;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use compact_str::CompactString;
use futures_util::FutureExt;
use http::Request;
use http::header::{HeaderName, USER_AGENT};
use http::request::Parts;
use kubeloom_api::status::Status;

pub use body::Body;
pub use metrics::Metrics;
use reply::Reply;

use crate::Error;
use crate::auth::{self, Access, Keys, Peer, User};
use crate::controllers::Pace;
use crate::processes::Processes;
use crate::registry::Registry;
use crate::traffic::Traffic;
use address::Address;
use query::Query;
use visit::Visit;

/// Answers the requests of one cluster.
pub struct Server {
    pub registry: Arc<Registry>,
    pub keys: Arc<Keys>,
    /// None unless the cluster runs commands.
    pub processes: Option<Arc<Processes>>,
    pub pace: Pace,
    pub traffic: Traffic,
    pub metrics: Metrics,
    /// Its sender is dropped with the cluster, which ends every open stream.
    pub alive: tokio::sync::watch::Receiver<()>,
}

impl Server {
    /// Fails only where a fault breaks the connection.
    pub async fn handle<B>(&self, peer: &Peer, request: Request<B>) -> Result<Reply, Error>
    where
        B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>>,
    {
        let (head, body) = request.into_parts();
        let (path, query) = (address::decode(head.uri.path()), Query::parse(head.uri.query().unwrap_or_default()));
        let address = Address::parse(&head.method, &path, &query);
        let selected = address.selected_name(&query);
        let access = Access { name: selected.as_deref().unwrap_or(address.name), ..address.access() };
        let mut visit = Visit::begin(self, &access, &head.uri);
        let outcome = async {
            // Before routing, so that a refusal does not tell what exists, and before a stranger's body is read.
            let user = auth::authenticate(&self.registry, &self.keys, &self.traffic.rights, peer, &head.headers)?;
            visit.identify(&user, &access);
            auth::authorize(&self.registry.store, &user, &access)?;
            let body = input::read(body).await?;
            let request =
                Incoming { head: &head, address, query: &query, user: &user, body, name_in_body: OnceLock::new() };
            match path.strip_prefix(steering::PREFIX) {
                Some(control) => steering::answer(self, &request, control).await.map(Some),
                None => Ok(visit.answer(&request).await.inspect(|reply| {
                    self.metrics.count(&self.registry.catalog(), &request, reply.status());
                })),
            }
        };
        let outcome = AssertUnwindSafe(outcome).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(Status::internal("the request's handler panicked")));
        // A read or a refusal waits too, since it may tell of another's write.
        let outcome = self.registry.durable().await.and(outcome);
        let reply = outcome.unwrap_or_else(|status| Some(reply::failure(&status)));
        let is_pretty = pretty::is_wanted(&address, &query, header(&head, USER_AGENT));
        visit.end(if is_pretty { reply.map(pretty::print) } else { reply })
    }

    fn route(&self, request: &Incoming<'_>) -> Reply {
        let answer = match request.address.resource {
            "" => paths::answer(self, request),
            _ => exchange::answer(self, request),
        };
        answer.unwrap_or_else(|status| reply::failure(&status))
    }
}

/// A request that has been authorized and read.
struct Incoming<'a> {
    head: &'a Parts,
    address: Address<'a>,
    query: &'a Query<'a>,
    user: &'a User,
    body: Bytes,
    /// Known once the body has been parsed, so that the log need not parse it again.
    name_in_body: OnceLock<CompactString>,
}

impl Incoming<'_> {
    /// The header's text, or `""`.
    fn header(&self, name: HeaderName) -> &str {
        header(self.head, name)
    }
}

fn header(head: &Parts, name: HeaderName) -> &str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
