//! The readiness of the built-in kinds that something must provide for: nodes, storage, addresses and APIs.

use serde_json::Value;

use super::convention::reading;
use super::{Readiness, condition, explanation};
use crate::json::ValueExt;

/// For a kind that is ready when one condition is true.
pub(super) fn needing(object: &Value, name: &str) -> Readiness {
    match object.at("status.conditions").items().iter().find(|condition| condition["type"] == name) {
        Some(found) if found["status"] == "True" => Readiness::Ready,
        Some(found) => Readiness::InProgress(reading(found)),
        None => Readiness::InProgress(format!("it has no {name} condition")),
    }
}

pub(super) fn claim(claim: &Value) -> Readiness {
    match claim.at("status.phase").text() {
        "Bound" => Readiness::Ready,
        "Lost" => Readiness::Failed("it has lost its volume".into()),
        _ => Readiness::InProgress("it is Pending, and not bound to a volume".into()),
    }
}

pub(super) fn volume(volume: &Value) -> Readiness {
    match volume.at("status.phase").text() {
        "Available" | "Bound" | "Released" => Readiness::Ready,
        "Failed" => Readiness::Failed(explanation(&volume["status"])),
        _ => Readiness::InProgress("it is Pending".into()),
    }
}

pub(super) fn service(service: &Value) -> Readiness {
    let has_address = |ingress: &Value| !ingress["ip"].is_blank() || !ingress["hostname"].is_blank();
    let is_served = service.at("status.loadBalancer.ingress").items().iter().any(has_address);
    match service.at("spec.type") == "LoadBalancer" && !is_served {
        true => Readiness::InProgress("its load balancer has no address".into()),
        false => Readiness::Ready,
    }
}

pub(super) fn definition(definition: &Value) -> Readiness {
    let refused = condition(definition, "Established", "False").filter(|it| it["reason"] != "Installing");
    match condition(definition, "NamesAccepted", "False").or(refused) {
        Some(conflict) => Readiness::Failed(explanation(conflict)),
        None if condition(definition, "Established", "True").is_some() => Readiness::Ready,
        None => Readiness::InProgress("it is not established yet".into()),
    }
}
