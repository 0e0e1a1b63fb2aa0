//! What to do next for a volume.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::{PROVISIONED_BY, fit, has_annotation};

pub enum Step {
    Wait,
    Enter(&'static str),
    /// Take its claim away, so that it is available again.
    Unbind,
    Delete,
    /// Its policy asks for a deletion that nobody can carry out.
    FailToDelete,
    /// Take on this size.
    Grow(Value),
}

/// `claim` is the one that the volume names, if that exists.
pub fn plan(volume: &Value, claim: Option<&Value>, simulates: bool) -> Step {
    let uid = volume.at("spec.claimRef.uid");
    if uid.is_blank() {
        return Step::Enter("Available");
    }
    let Some(claim) = claim.filter(|claim| claim["metadata"]["uid"] == *uid) else { return reclaim(volume, simulates) };
    let is_provisioned = has_annotation(volume, PROVISIONED_BY);
    match claim["spec"]["volumeName"].text() {
        "" => Step::Wait,
        name if volume["metadata"]["name"] != name && is_provisioned => reclaim(volume, simulates),
        name if volume["metadata"]["name"] != name => Step::Unbind,
        _ if simulates && is_provisioned && fit::request(claim) > fit::capacity(volume) => {
            Step::Grow(claim.at("spec.resources.requests.storage").clone())
        }
        _ => Step::Enter("Bound"),
    }
}

fn reclaim(volume: &Value, simulates: bool) -> Step {
    match (volume["status"]["phase"].text(), volume["spec"]["persistentVolumeReclaimPolicy"].text()) {
        ("Released", "Delete") if !has_annotation(volume, PROVISIONED_BY) => Step::FailToDelete,
        ("Released", "Delete") if simulates => Step::Delete,
        ("Released", "Recycle") if simulates => Step::Unbind,
        ("Released" | "Failed", _) => Step::Wait,
        _ => Step::Enter("Released"),
    }
}
