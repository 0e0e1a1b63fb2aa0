//! Whether a patch would undo what others have written since the last apply.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::apply::LAST_APPLIED;
use crate::{Error, ErrorKind, Result};

pub(super) fn refuse(patch: &Value, last: &Value, live: &Value, is_builtin: bool) -> Result<()> {
    let refusal = |problem: String| {
        Err(Error::new(ErrorKind::Invalid, problem).with_hint("allow overwriting, or apply server-side"))
    };
    match overwritten(patch, last, live) {
        Some(path) => refusal(format!("{path} was set by others, and may not be overwritten")),
        // kubectl takes its own annotation for another writer's.
        None if is_builtin && !last.is_null() => refusal("the last applied manifest may not be overwritten".into()),
        None => Ok(()),
    }
}

/// The first field of `patch` that no longer has the value which it was last given.
fn overwritten(patch: &Value, last: &Value, live: &Value) -> Option<String> {
    patch.entries().filter(|(key, _)| *key != LAST_APPLIED).find_map(|(key, change)| {
        let (last, live) = (&last[key], &live[key]);
        if change.is_object() && (live.is_object() || last.is_null()) {
            return overwritten(change, last, live).map(|path| format!("{key}.{path}"));
        }
        (last != live).then(|| key.to_owned())
    })
}
