//! A request's way through the cluster: the API server's own steps, with a test's log, faults and controls around them.

use std::panic::AssertUnwindSafe;
use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::{Either, select};
use http::{Request, Response};
use kubeloom_api::status::Status;
use kubeloom_apiserver::auth::Peer;
use kubeloom_apiserver::server::{Head, reply};

use crate::body::Body;
use crate::control_plane::ControlPlane;
use crate::error::Error;
use crate::steering;

/// Fails only where a fault breaks the connection, or the cluster ends first.
pub async fn handle<B>(plane: &ControlPlane, peer: &Peer, request: Request<B>) -> Result<Response<Body>, Error>
where
    B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>>,
{
    let (api, (parts, body)) = (&plane.api, request.into_parts());
    let head = Head::new(&parts);
    let info = head.info();
    let (access, control) = (head.access(&info), info.path.strip_prefix(steering::PREFIX));
    // To steer the cluster is no part of the traffic under test.
    let mut interception = control.is_none().then(|| plane.traffic.intercept(plane.clock.now(), &access, &parts.uri));
    let mut warning = None;
    let outcome = async {
        let login = api.authenticate(peer, &parts.headers).await;
        warning = login.warning;
        let user = login.user?;
        interception.iter_mut().for_each(|interception| interception.identify(&user, &access));
        let mut request = api.authorize(&head, info, &user, body).await?;
        let Some(interception) = &mut interception else {
            return Box::pin(steering::answer(plane, &request, control.unwrap_or_default())).await.map(Some);
        };
        let reply = interception.serve(api, &mut request).await;
        Ok(reply.inspect(|reply| api.metrics.count(&api.registry, &request, reply.status())))
    };
    let stopped = async { api.alive.clone().changed().await };
    let outcome = match select(pin!(AssertUnwindSafe(outcome).catch_unwind()), pin!(stopped)).await {
        // A write that ends after the cluster has may be missing from the folder that it is left in.
        Either::Left((outcome, _)) if api.alive.has_changed().is_ok() => {
            outcome.unwrap_or_else(|_| Err(Status::internal("the request's handler panicked")))
        }
        _ => return Err(Error::Stopped),
    };
    // A read or a refusal waits too, since it may tell of another's write.
    let reply = api.durable().await.and(outcome).unwrap_or_else(|status| Some(reply::failure(&status, &parts)));
    let mut reply = reply.ok_or(Error::Disconnected)?;
    warning.iter().for_each(|warning| reply::add_warning(&mut reply, warning));
    Ok(match interception {
        Some(interception) => interception.end(api, head.present(&info, reply)),
        None => reply.map(Body::from),
    })
}
