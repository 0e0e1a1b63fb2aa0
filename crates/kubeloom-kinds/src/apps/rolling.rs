//! What the kinds that replace their pods step by step share.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use crate::{Column, Field};

pub fn ready_column() -> Column {
    Column::string("Ready", |object| {
        format!("{}/{}", object["status"]["readyReplicas"].int(), object["spec"]["replicas"].int())
    })
}

/// An update strategy as upstream's messages quote it.
pub fn quoted_strategy(strategy: Field<'_>) -> String {
    strategy.quoted_struct(&[("Type", ""), ("RollingUpdate", "null")])
}

/// The count of clashes between the names of revisions only grows.
pub fn collision_count(status: Field<'_>) {
    let collisions = status.at("collisionCount");
    if collisions.old().and_then(Value::as_i64).is_some_and(|old| collisions.as_i64().is_none_or(|new| new < old)) {
        collisions.invalid_as(collisions.int(), "cannot be decremented");
    }
}
