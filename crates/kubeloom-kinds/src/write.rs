//! The two stages of a write that are a kind's own, with what all kinds share in them.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use crate::strategy::Write;
use crate::{check, gated, metadata};

/// Makes the changes that are the server's to make.
pub fn prepare(object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
    if !write.is_custom {
        gated::drop_gated_fields(&write.info.kind, object, write.old.unwrap_or(&Value::Null));
    }
    write.strategy.prepare(object, write)
}

/// Refuses an object that is about to be stored, with every fault in it.
pub fn validate(object: &Value, write: &Write<'_>) -> Result<(), Status> {
    let earlier_warnings = write.warnings.count();
    let faults = check::faults(object, write.ty, write.old, |object| {
        metadata::validate(object.at("metadata"), write);
        write.strategy.validate(object, write);
    });
    if faults.is_empty() {
        return Ok(());
    }
    // Upstream has doubts only about what it accepts, but tells of the rules that a custom object was spared.
    if !write.is_custom {
        write.warnings.truncate(earlier_warnings);
    }
    Err(Status::invalid(write.qualified_kind(), object["metadata"]["name"].text(), &faults))
}
