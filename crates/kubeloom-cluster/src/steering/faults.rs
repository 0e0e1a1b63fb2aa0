//! Injecting, counting and clearing faults.

use http::StatusCode;
use jiff::SignedDuration;
use kubeloom_api::json::{ValueExt, without_nulls};
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::server::Request;
use kubeloom_apiserver::server::reply::{self, Reply};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::control_plane::ControlPlane;
use crate::traffic::{Effect, Fault, InjectedFault, Pattern};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Order {
    effect: Kind,
    code: Option<u16>,
    retry_after_seconds: Option<u32>,
    by: Option<SignedDuration>,
    #[serde(default, rename = "match")]
    pattern: Pattern,
    times: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Status,
    Delay,
    LostReply,
    DroppedWatch,
    ExpiredRevision,
    GroupDown,
    Outage,
    HeldWatch,
}

pub fn inject(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let refuse = |why: &dyn std::fmt::Display| Status::bad_request(crate::error::Error::InvalidFault(why.to_string()));
    let order: Order = serde_json::from_slice(&request.body).map_err(|why| refuse(&why))?;
    let effect = match (order.effect, order.code, order.by) {
        (Kind::Status, Some(code), None) => Effect::Status(code),
        (Kind::Delay, None, Some(by)) => Effect::Delay(by.try_into().map_err(|_| refuse(&"its delay is negative"))?),
        (Kind::LostReply, None, None) => Effect::LostReply,
        (Kind::DroppedWatch, None, None) => Effect::DroppedWatch,
        (Kind::ExpiredRevision, None, None) => Effect::ExpiredRevision,
        (Kind::GroupDown, None, None) => Effect::GroupDown,
        (Kind::Outage, None, None) => Effect::Outage,
        (Kind::HeldWatch, None, None) => Effect::HeldWatch,
        _ => return Err(refuse(&r#"a status needs "code" and a delay needs "by"; no other effect takes either"#)),
    };
    let Order { retry_after_seconds, pattern, times, .. } = order;
    let injected = plane.traffic.faults.inject(Fault { effect, retry_after_seconds, pattern, times });
    Ok(reply::json(StatusCode::CREATED, &describe(&injected.map_err(Status::bad_request)?)))
}

pub fn list(plane: &ControlPlane) -> Reply {
    let items: Value = plane.traffic.faults.injected().iter().map(describe).collect();
    reply::json(StatusCode::OK, &json!({"items": items}))
}

pub fn clear_all(plane: &ControlPlane) -> Reply {
    let last_counts = list(plane);
    plane.traffic.faults.clear();
    last_counts
}

pub fn tell(plane: &ControlPlane, id: &str) -> Result<Reply, Status> {
    Ok(reply::json(StatusCode::OK, &describe(&find(plane, id)?)))
}

pub fn clear(plane: &ControlPlane, id: &str) -> Result<Reply, Status> {
    let injected = find(plane, id)?;
    injected.clear();
    Ok(reply::json(StatusCode::OK, &describe(&injected)))
}

fn find(plane: &ControlPlane, id: &str) -> Result<InjectedFault, Status> {
    let found = plane.traffic.faults.injected().into_iter().find(|fault| id.parse() == Ok(fault.id()));
    found.ok_or_else(|| Status::new(Reason::NotFound, format!("there is no fault {id:?}; it may have been cleared")))
}

/// The fault as it was ordered, with its id and its count.
fn describe(injected: &InjectedFault) -> Value {
    let Fault { effect, retry_after_seconds, pattern, times } = injected.fault();
    let mut fault = match *effect {
        Effect::Status(code) => json!({"effect": "status", "code": code, "retryAfterSeconds": retry_after_seconds}),
        Effect::Delay(by) => json!({"effect": "delay", "by": format!("{by:?}")}),
        Effect::LostReply => json!({"effect": "lostReply"}),
        Effect::DroppedWatch => json!({"effect": "droppedWatch"}),
        Effect::ExpiredRevision => json!({"effect": "expiredRevision"}),
        Effect::GroupDown => json!({"effect": "groupDown"}),
        Effect::Outage => json!({"effect": "outage"}),
        Effect::HeldWatch => json!({"effect": "heldWatch"}),
    };
    fault.set("match", json!(pattern));
    fault.set("times", *times);
    fault.set("id", injected.id());
    fault.set("fired", injected.fired());
    without_nulls(fault)
}
