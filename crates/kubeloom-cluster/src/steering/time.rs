//! Reading and moving the clock.

use http::StatusCode;
use jiff::SignedDuration;
use kubeloom_api::status::Status;
use kubeloom_apiserver::server::Request;
use kubeloom_apiserver::server::reply::{self, Reply};
use serde_json::json;

use crate::control_plane::ControlPlane;

pub fn tell(plane: &ControlPlane) -> Reply {
    let clock = &plane.clock;
    reply::json(StatusCode::OK, &json!({"now": clock.now(), "manual": clock.is_manual()}))
}

pub async fn advance(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let text = request.query.text("by");
    let by = text.parse::<SignedDuration>().ok().and_then(|by| by.try_into().ok()).ok_or_else(|| {
        Status::bad_request(format!("by={text:?} is not a duration to advance by, such as 90s or 24h"))
    })?;
    plane.advance(by).await;
    Ok(tell(plane))
}

pub async fn settle(plane: &ControlPlane) -> Reply {
    plane.settle().await;
    tell(plane)
}
