//! Adding and removing nodes, and taking them out of service.

use http::StatusCode;
use kubeloom_api::status::Status;
use kubeloom_apiserver::server::Request;
use kubeloom_apiserver::server::reply::{self, Reply};
use kubeloom_controllers::NodeDescription;
use serde_json::json;

use crate::control_plane::ControlPlane;

/// Answers for the path that goes on with `rest` after `nodes`, once the cluster has settled.
pub async fn answer(plane: &ControlPlane, request: &Request<'_>, rest: &str) -> Result<Reply, Status> {
    let steps: Vec<_> = rest.split('/').collect();
    let name = match (request.info.verb, steps.as_slice()) {
        ("post", [""]) => {
            let wanted: NodeDescription = serde_json::from_slice(&request.body)
                .map_err(|error| Status::bad_request(format!("the body is not a node to add: {error}")))?;
            plane.fleet.add(&wanted).await.map(|()| wanted.name)
        }
        ("delete", ["", name]) => plane.fleet.remove(name).await.map(|()| name.to_string()),
        ("post", ["", name, state @ ("ready" | "not-ready")]) => {
            plane.fleet.set_ready(name, *state == "ready").await.map(|()| name.to_string())
        }
        (verb, _) => Err(super::no_such_control(verb, &format!("nodes{rest}"))),
    }?;
    plane.settle().await;
    Ok(reply::json(StatusCode::OK, &json!({"name": name})))
}
