//! Adding, listing and clearing the routes of webhooks' Services. Each answers with the routes that then hold.

use http::StatusCode;
use kubeloom_api::status::Status;
use kubeloom_apiserver::server::Request;
use kubeloom_apiserver::server::reply::{self, Reply};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::control_plane::ControlPlane;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    route: String,
}

pub fn list(plane: &ControlPlane) -> Reply {
    let items: Vec<_> = plane.routes.list().iter().map(|route| Item { route: route.to_string() }).collect();
    reply::json(StatusCode::OK, &json!({"items": items}))
}

pub fn add(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let Item { route } = serde_json::from_slice(&request.body).map_err(|error| {
        Status::bad_request(format!(r#"expected a body such as {{"route": "operators/webhook=9443"}}: {error}"#))
    })?;
    plane.routes.add(route.parse().map_err(Status::bad_request)?);
    Ok(list(plane))
}

pub fn clear(plane: &ControlPlane) -> Reply {
    plane.routes.clear();
    list(plane)
}
