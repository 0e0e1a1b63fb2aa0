//! Making, listing and dropping forks.

use std::time::Duration;

use futures_util::stream;
use http::StatusCode;
use kubeloom_api::names::dns_label;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::server::reply::{self, Reply};
use kubeloom_apiserver::server::{Body, Request};
use serde_json::json;
use tokio::sync::oneshot;

use crate::control_plane::ControlPlane;
use crate::error::Error;

/// How long a fork that has dropped itself stays, for its answer to leave the connection's buffers.
const LINGER: Duration = Duration::from_millis(250);

/// Answers with a kubeconfig, whose context is named by the fork's id.
pub async fn add(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let namespace = Some(request.query.text("namespace")).filter(|name| !name.is_empty());
    if let Some(name) = namespace.filter(|name| !dns_label(name).is_empty()) {
        return Err(Status::bad_request(format!("namespace={name:?} is not the name of a namespace, such as shop")));
    }
    let fork = plane.forks.add(plane, namespace).await.map_err(|error| match error {
        Error::ForkWithProcesses => Status::bad_request(error),
        Error::TooManyForks => Status::new(Reason::Forbidden, error.to_string()),
        _ => Status::internal(error),
    })?;
    let kubeconfig = plane.api.keys.admin_kubeconfig_named(&fork.id, &fork.server, fork.namespace.as_deref());
    Ok(reply::new(StatusCode::CREATED, reply::JSON, Body::whole(kubeconfig)))
}

pub fn list(plane: &ControlPlane) -> Reply {
    let items: Vec<_> = plane.forks.list().iter().map(|fork| json!({"id": fork.id, "server": fork.server})).collect();
    reply::json(StatusCode::OK, &json!({"items": items}))
}

/// To a fork, `self` stands for its own id.
pub async fn remove(plane: &ControlPlane, id: &str) -> Result<Reply, Status> {
    let own = plane.forks.own_id().filter(|own| id == *own || id == "self");
    let id = own.unwrap_or(id);
    let shutdown = plane.forks.remove(id).ok_or_else(|| {
        Status::new(Reason::NotFound, format!("there is no fork {id:?}; GET {}forks lists them", super::PREFIX))
    })?;
    let answer = json!({"id": id});
    if own.is_none() {
        shutdown.await;
        return Ok(reply::json(StatusCode::OK, &answer));
    }
    // Its end closes the connection that this answer has to leave by.
    let (unsent, sent) = oneshot::channel::<()>();
    tokio::spawn(async {
        sent.await.ok();
        tokio::time::sleep(LINGER).await;
        shutdown.await;
    });
    let body = stream::once(async move {
        drop(unsent);
        format!("{answer}\n").into_bytes()
    });
    Ok(reply::new(StatusCode::OK, reply::JSON, Body::stream(body)))
}
