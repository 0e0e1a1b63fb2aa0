//! The limits that keep a cluster within a machine's memory, and its objects readable.

use kubeloom_api::status::{Reason, Status};
use serde_json::Value;

use super::refusal;
use crate::registry::Write;
use crate::resources::{CLAIMS, PODS, VOLUMES};
use crate::store::Object;

/// Upstream's own limit for one cluster.
pub const MAX_PODS: usize = 150_000;
/// Pods may take this much for each that the cluster may hold, which is about twice the size of a plain one...
const BYTES_PER_POD: usize = 10 << 10;
/// ...and this much more, so that a cluster for few pods has room for large ones.
const SPARE_BYTES: usize = 16 << 20;
/// Twice what etcd takes, since JSON is longer than the protobuf that upstream stores.
const MAX_OBJECT_BYTES: usize = 3 << 20;
/// serde_json reads 127 levels, and a watch of Tables puts four around an object: the event, the Table, its rows, a row.
const MAX_OBJECT_DEPTH: usize = 123;

/// Refuses a new pod in a full cluster. It takes no lock, so creates that race may each get the last place.
pub(super) fn check_room(pod: &Value, write: &Write<'_>) -> Result<(), Status> {
    let (store, most) = (&write.registry.store, write.registry.max_pods);
    let room = most.saturating_mul(BYTES_PER_POD).saturating_add(SPARE_BYTES);
    // A StatefulSet multiplies its claim templates as it does its pod template.
    let taken: usize = [PODS, CLAIMS, VOLUMES].into_iter().map(|resource| store.bytes(resource)).sum();
    let limit = if store.count(PODS) >= most {
        format!("{most} pods; delete some first")
    } else if taken >= room {
        format!("{} MiB for pods, claims and volumes; delete some first, or raise its limit on pods", room >> 20)
    } else {
        return Ok(());
    };
    Err(refusal(pod, write, format_args!("the cluster has reached its limit of {limit}")))
}

/// Refuses an object that is too deep to read back or too large to store, unless the write makes it no more so.
pub fn check_size(new: &Object, old: Option<&Object>) -> Result<(), Status> {
    if let Some(depth) = new.depth_beyond(MAX_OBJECT_DEPTH)
        && old.is_none_or(|old| old.depth_beyond(depth - 1).is_none())
    {
        return Err(Status::bad_request(format!(
            "the object is nested too deeply to be read back: with its managedFields it has {depth} levels, and \
             kubeloom's limit is {MAX_OBJECT_DEPTH}; flatten it, or keep its deep part in a string"
        )));
    }
    let size = new.size();
    if size <= old.map_or(0, Object::size).max(MAX_OBJECT_BYTES) {
        return Ok(());
    }
    // Clients know this refusal by upstream's words.
    let why = format!("etcdserver: request is too large: the object has {size} bytes, limit is {MAX_OBJECT_BYTES}");
    Err(Status::new(Reason::Unknown, why))
}
