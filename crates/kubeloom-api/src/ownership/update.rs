//! Ownership after a write that is not an apply.

use std::collections::HashMap;

use super::compare::Changes;
use super::managers::{Manager, Managers, Operation};
use super::set::FieldSet;
use super::shape::Shape;
use super::writer::{Rendition, Writer};
use crate::json::ValueExt;
use crate::value::Value;

/// Past this many Update entries, the oldest are folded into one.
const MAX_UPDATERS: usize = 10;
const FOLDED: &str = "ancient-changes";

impl Managers {
    /// The field managers of a new object. Its creator has all that it set, and others what the `managedFields` that it
    /// `sent` give them besides.
    pub fn of_new(writer: &Writer<'_>, object: &Value, sent: &Value) -> Self {
        let mut managers = Self::parse(sent).unwrap_or_default();
        managers.record(writer, &writer.blank(), object, &[]);
        managers
    }

    /// The field managers once `writer` has the fields that it changed from `old` to `new`. If it `sent`
    /// `managedFields`, those are the starting point. An object with no entries is not tracked until someone applies to
    /// it.
    #[must_use]
    pub fn updated(&self, writer: &Writer<'_>, old: &Value, new: &Value, sent: &Value) -> Self {
        self.updated_across(writer, old, new, sent, &[])
    }

    /// As [`Self::updated`], for a kind whose versions differ: there is a rendition for each other one that has managers.
    #[must_use]
    pub fn updated_across(
        &self,
        writer: &Writer<'_>,
        old: &Value,
        new: &Value,
        sent: &Value,
        renditions: &[Rendition<'_>],
    ) -> Self {
        let (mut managers, is_tracked) = match Self::parse(sent) {
            Some(requested) => (requested, !sent[0].is_blank()),
            None => (self.clone(), !self.is_empty()),
        };
        if is_tracked {
            managers.record(writer, old, new, renditions);
        }
        managers
    }

    pub(super) fn record(&mut self, writer: &Writer<'_>, old: &Value, new: &Value, renditions: &[Rendition<'_>]) {
        let changes = Changes::between(Some(old), Some(new), Shape::of(writer.ty));
        if changes.written.has_keyless_item() {
            // Upstream cannot name such an item, and lets the write through untracked.
            return;
        }
        let changes = writer.across(writer.ownable(changes), renditions);
        if changes.own.written.is_empty() {
            self.release(&changes);
        } else {
            let manager = Manager::of(writer, Operation::Update);
            let (_, mut fields) = self.take(&manager);
            self.release(&changes);
            fields.subtract(&changes.own.removed);
            fields.add(changes.own.written);
            self.push(manager, Some(writer.now), &fields);
            self.sort();
        }
        self.fold_oldest();
    }

    /// Sets of different API versions cannot be joined, so each version has its own folded entry.
    fn fold_oldest(&mut self) {
        let updaters = self.entries.iter().filter(|entry| entry.manager.operation == Operation::Update);
        let mut surplus = updaters.clone().count().saturating_sub(MAX_UPDATERS);
        if surplus == 0 {
            return;
        }
        let mut by_version = HashMap::<_, Vec<_>>::new();
        for entry in updaters {
            let group = by_version.entry(entry.manager.api_version.clone()).or_default();
            surplus -= usize::from(!group.is_empty());
            group.push(entry.manager.clone());
            if surplus == 0 {
                break;
            }
        }
        for (api_version, group) in by_version.into_iter().filter(|(_, group)| group.len() > 1) {
            let folded =
                Manager { name: FOLDED.into(), operation: Operation::Update, api_version, subresource: "".into() };
            let (mut time, earlier) = self.take(&folded);
            let mut sets = vec![earlier];
            for manager in &group {
                let (since, owned) = self.take(manager);
                time = since.or(time);
                sets.push(owned);
            }
            self.push(folded, time, &FieldSet::union(sets));
        }
        self.sort();
    }
}
