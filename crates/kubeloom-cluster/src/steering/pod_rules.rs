//! Adding, listing and clearing the rules for pods' outcomes. Each answers with the rules that then hold.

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
    rule: String,
}

pub fn list(plane: &ControlPlane) -> Reply {
    let items: Vec<_> = plane.pod_rules.list().iter().map(|rule| Item { rule: rule.to_string() }).collect();
    reply::json(StatusCode::OK, &json!({"items": items}))
}

pub async fn add(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let Item { rule } = serde_json::from_slice(&request.body).map_err(|error| {
        Status::bad_request(format!(r#"expected a body such as {{"rule": "image=app exit=1"}}: {error}"#))
    })?;
    plane.add_pod_rule(rule.parse().map_err(Status::bad_request)?).await;
    Ok(list(plane))
}

pub async fn clear(plane: &ControlPlane) -> Reply {
    plane.clear_pod_rules().await;
    list(plane)
}
