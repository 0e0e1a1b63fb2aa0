//! The limits that keep a stored object readable.

use kubeloom_api::status::{Reason, Status};
use kubeloom_store::Record;

/// Twice what etcd takes, since JSON is longer than the protobuf that upstream stores.
const MAX_OBJECT_BYTES: usize = 3 << 20;
/// serde_json reads 127 levels, and a watch of Tables puts four around an object: the event, the Table, its rows, a row.
const MAX_OBJECT_DEPTH: usize = 123;

/// Refuses an object that is too deep to read back or too large to store, unless the write makes it no more so.
pub fn check_size(new: &Record, old: Option<&Record>) -> Result<(), Status> {
    if let Some(depth) = new.depth_beyond(MAX_OBJECT_DEPTH)
        && old.is_none_or(|old| old.depth_beyond(depth - 1).is_none())
    {
        return Err(Status::bad_request(format!(
            "the object is nested too deeply to be read back: with its managedFields it has {depth} levels, and \
             kubeloom's limit is {MAX_OBJECT_DEPTH}; flatten it, or keep its deep part in a string"
        )));
    }
    let size = new.size();
    if size <= old.map_or(0, Record::size).max(MAX_OBJECT_BYTES) {
        return Ok(());
    }
    // Clients know this refusal by upstream's words.
    let why = format!("etcdserver: request is too large: the object has {size} bytes, limit is {MAX_OBJECT_BYTES}");
    Err(Status::new(Reason::Unknown, why))
}
