//! Server-side apply.

use jiff::Timestamp;

use super::compare::Changes;
use super::conflict::Conflicts;
use super::last_applied;
use super::managers::{Manager, Managers, Operation};
use super::merge::{merge, prune, remove};
use super::set::FieldSet;
use super::shape::Shape;
use super::writer::{Rendition, Writer, drop_identity};
use crate::go::reread;
use crate::schema::Type;
use crate::status::Status;
use crate::value::Value;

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
        let apply = Apply::new(self, *writer, live, intent);
        let (object, managers) = apply.finish(force)?;
        *self = managers;
        Ok(object)
    }
}

/// An apply that is under way. Where a webhook converts between the versions of the managers, the caller converts
/// between these steps; otherwise [`Managers::apply`] takes them all.
pub struct Apply<'a> {
    /// The live object with the intent's fields, in the writer's version.
    pub merged: Value,
    writer: Writer<'a>,
    live: &'a Value,
    intent: &'a Value,
    others: Managers,
    claimed: FieldSet,
    /// What the writer applied last, and when.
    before: FieldSet,
    time: Option<Timestamp>,
}

impl<'a> Apply<'a> {
    /// Merges `intent` into `live`, whose fields have these `managers`.
    pub fn new(managers: &Managers, writer: Writer<'a>, live: &'a Value, intent: &'a Value) -> Self {
        let (shape, mut others) = (Shape::of(writer.ty), managers.clone());
        if others.is_empty() {
            others.record(&Writer { manager: EARLIER_WRITERS, ..writer }, &writer.blank(), live, &[]);
        }
        let (time, before) = others.take(&Manager::of(&writer, Operation::Apply));
        let mut claimed = FieldSet::claimed_by(intent, shape);
        writer.drop_ignored(&mut claimed);
        let mut merged = live.clone();
        // Upstream reads an intent as YAML, which it first writes out as JSON.
        merge(&mut merged, &reread(intent), shape);
        Self { merged, writer, live, intent, others, claimed, before, time }
    }

    /// `merged`, which is in the version that the writer last applied in, without what it applied then and nobody owns
    /// in that version now.
    pub fn pruned(&self, mut merged: Value, api_version: &str, ty: &Type) -> Value {
        prune(&mut merged, &self.before, &self.owned(|version| version == api_version), Shape::of(ty));
        merged
    }

    /// `merged` without what `pruned` lacks, but for what is owned in the version that both are in.
    pub fn restored(&self, mut merged: Value, pruned: &Value, api_version: &str, ty: &Type) -> Value {
        let shape = Shape::of(ty);
        let removed = Changes::between(Some(&merged), Some(pruned), shape).removed;
        remove(&mut merged, &removed, &self.owned(|version| version == api_version), shape);
        merged
    }

    /// The object and its managers, once [`Self::merged`] has been pruned. `renditions` are those of that object.
    ///
    /// # Errors
    ///
    /// As [`Managers::apply`].
    pub fn conclude(self, renditions: &[Rendition<'_>], force: bool) -> Result<(Value, Managers), Status> {
        let Self { mut merged, writer, live, intent, mut others, mut claimed, time, .. } = self;
        let changes = writer.across(writer.changes(live, &merged), renditions);
        if !force {
            let mut conflicts = Conflicts::over(&changes, &others);
            if !conflicts.is_empty() {
                conflicts.excuse(&last_applied::inherited(&writer, live));
            }
            conflicts.conclude()?;
        }
        others.release(&changes);
        drop_identity(&mut claimed);
        let time = if merged == *live { time } else { Some(writer.now) };
        others.push(Manager::of(&writer, Operation::Apply), time, &claimed);
        others.sort();
        last_applied::refresh(&writer, &mut merged, intent);
        Ok((merged, others))
    }

    /// The remaining steps, where a field has one path in all versions.
    fn finish(mut self, force: bool) -> Result<(Value, Managers), Status> {
        let mut dropped = self.before.clone();
        dropped.subtract(&self.claimed);
        if !dropped.is_empty() {
            let owned = self.owned(|_| true);
            prune(&mut self.merged, &self.before, &owned, Shape::of(self.writer.ty));
        }
        self.conclude(&[], force)
    }

    /// What the writer now claims and the others have, as far as their versions count.
    fn owned(&self, counts: impl Fn(&str) -> bool) -> FieldSet {
        let mut owned = FieldSet::at("metadata");
        if counts(self.writer.api_version) {
            owned.add(self.claimed.clone());
        }
        let entries = self.others.entries.iter().filter(|entry| counts(&entry.manager.api_version));
        owned.add(FieldSet::union(entries.map(|entry| entry.fields.unpack()).collect()));
        owned
    }
}
