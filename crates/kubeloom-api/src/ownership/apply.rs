//! Server-side apply.

use serde_json::Value;

use super::conflict::Conflicts;
use super::last_applied;
use super::managers::{Manager, Managers, Operation};
use super::merge::{merge, prune};
use super::set::FieldSet;
use super::shape::Shape;
use super::writer::{Writer, drop_identity};
use crate::status::Status;

/// Owns what an object that was not tracked has when it is first applied to.
const EARLIER_WRITERS: &str = "before-first-apply";

impl Managers {
    /// `live` with the fields of `intent`, and without those that `writer` alone applied before and now leaves out.
    /// `intent` has passed [`check_intent`](super::check_intent); the result is still to be decoded.
    ///
    /// # Errors
    ///
    /// A conflict, if that would change a field that another manager owns and `force` is not set. The field managers
    /// are then as they were.
    pub fn apply(&mut self, writer: &Writer<'_>, live: &Value, intent: &Value, force: bool) -> Result<Value, Status> {
        let (shape, manager) = (Shape::of(writer.ty), Manager::of(writer, Operation::Apply));
        let mut others = self.clone();
        if others.is_empty() {
            others.record(&Writer { manager: EARLIER_WRITERS, ..*writer }, &writer.blank(), live);
        }
        let (time, applied_before) = others.take(&manager);
        let mut claimed = FieldSet::claimed_by(intent, shape);
        writer.drop_ignored(&mut claimed);

        let mut merged = live.clone();
        merge(&mut merged, intent, shape);
        let mut dropped = applied_before.clone();
        dropped.subtract(&claimed);
        if !dropped.is_empty() {
            let mut owned = claimed.clone();
            owned.add(FieldSet::at("metadata"));
            others.entries.iter().for_each(|entry| owned.add(entry.fields.unpack()));
            prune(&mut merged, &applied_before, &owned, shape);
        }

        let changes = writer.changes(live, &merged);
        if !force {
            let mut conflicts = Conflicts::over(&changes.written, &others);
            if !conflicts.is_empty() {
                conflicts.excuse(&last_applied::inherited(writer, live));
            }
            conflicts.conclude()?;
        }
        others.release(&changes);
        drop_identity(&mut claimed);
        others.push(manager, if merged == *live { time } else { Some(writer.now) }, &claimed);
        others.sort();
        *self = others;
        last_applied::refresh(writer, &mut merged, intent);
        Ok(merged)
    }
}
