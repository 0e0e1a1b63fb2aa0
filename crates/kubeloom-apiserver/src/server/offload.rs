//! Keeping long computations off the runtime's workers, where one would hold up every connection of its thread.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use http::header::CONTENT_TYPE;
use kubeloom_api::status::Status;
use kubeloom_store::Key;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;

use super::accept::media_type;
use super::encoding::PROTOBUF;
use super::reply::{self, Reply};
use super::write::{APPLY_PATCH, MERGE_PATCH, STRATEGIC_PATCH};
use super::{ApiServer, Head, Request, RequestInfo};
use crate::admission::runs_expressions;

/// A write whose body and whose object are both within this takes about a millisecond at most.
const SMALL: usize = 16 << 10;
/// Few label selectors are longer.
const SHORT: usize = 128;

/// Whether `request` may take long. To change threads costs as much as a small write does, so those stay.
pub fn is_costly(server: &ApiServer, request: &Request<'_>) -> bool {
    let RequestInfo { verb, path, group, version, namespace, resource, subresource, name, .. } = request.info;
    match verb {
        _ if resource.is_empty() => return path.starts_with("/openapi/") || path == "/metrics",
        // A WebSocket's `exec` is a get, and is admitted.
        "get" => return subresource == "exec" && runs_expressions(&server.registry.store),
        // Their answers are written a piece at a time, so only a selector can take long.
        "list" | "watch" => {
            let [labels, fields] = ["labelSelector", "fieldSelector"].map(|name| request.query.text(name));
            return !fields.is_empty() || labels.len() > SHORT;
        }
        "deletecollection" => return true,
        _ if runs_expressions(&server.registry.store) => return true,
        _ => {}
    }
    let catalog = server.registry.catalog();
    let Some(served) = catalog.route(group, version, resource) else { return false };
    // YAML's aliases and a JSON patch's copies can make much of little.
    let is_literal = match media_type(request.header(CONTENT_TYPE)) {
        "" | reply::JSON | PROTOBUF | MERGE_PATCH | STRATEGIC_PATCH => true,
        APPLY_PATCH => request.body.starts_with(b"{\""),
        _ => false,
    };
    let key = || Key::new(if served.info.namespaced { namespace } else { "" }, name);
    let is_large = || server.registry.store.get(&served.stored_as, &key()).is_some_and(|it| it.size() > SMALL);
    served.strategy.traits().is_costly || !is_literal || request.body.len() > SMALL || (!name.is_empty() && is_large())
}

/// Routes a copy of `request` on the runtime's blocking threads.
pub async fn route(server: &Arc<ApiServer>, request: &Request<'_>) -> Reply {
    let (server, parts) = (Arc::clone(server), request.head.clone());
    let (user, body, serial) = (Arc::clone(request.user), request.body.clone(), request.serial);
    let routed = off_the_workers(async move {
        let head = Head::new(&parts);
        let copy = Request { serial, ..Request::new(&head, head.info(), &user, body) };
        (server.route(&copy).await, copy.name_in_body.into_inner())
    });
    let Some((reply, name)) = routed.await else {
        return reply::failure(&Status::internal("the cluster has stopped"), request.head);
    };
    name.map(|name| request.name_in_body.set(name));
    reply
}

/// Each poll of `work` borrows a blocking thread, so work that waits holds none. None if the runtime is ending.
async fn off_the_workers<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Option<T> {
    let (mut work, signal) = (Box::pin(work), Arc::new(Signal::default()));
    loop {
        let waker = Waker::from(Arc::clone(&signal));
        match spawn_blocking(move || (work.as_mut().poll(&mut Context::from_waker(&waker)), work)).await {
            Ok((Poll::Ready(outcome), _)) => return Some(outcome),
            Ok((Poll::Pending, rest)) => work = rest,
            Err(error) => resume_unwind(error.try_into_panic().ok()?),
        }
        signal.0.notified().await;
    }
}

#[derive(Default)]
struct Signal(Notify);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}
