//! The request log, and the roles that a user needed.

use http::StatusCode;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_apiserver::server::reply::{self, Reply};
use kubeloom_apiserver::server::{Body, Request};
use serde::Deserialize;

use crate::control_plane::ControlPlane;
use crate::traffic::Pattern;

pub fn list(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let pattern: Pattern = request.query.decode()?;
    pattern.check().map_err(Status::bad_request)?;
    Ok(reply::json(StatusCode::OK, &plane.traffic.log.read(&pattern)))
}

pub fn clear(plane: &ControlPlane) -> Reply {
    plane.traffic.forget_requests();
    reply::json(StatusCode::OK, &reply::success())
}

pub fn rbac_report(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Options {
        user: Option<String>,
        name: Option<String>,
    }

    let Options { user, name } = request.query.decode()?;
    let mut report = plane.traffic.rights.report(&plane.store, &user.unwrap_or_else(|| User::admin().name));
    if let Some(name) = name {
        report = report.named(name);
    }
    Ok(reply::new(StatusCode::OK, "application/yaml", Body::whole(report.to_string())))
}
