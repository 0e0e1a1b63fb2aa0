//! The record of who owns what: `metadata.managedFields`.

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::packed::Packed;
use super::set::FieldSet;
use super::writer::{VersionedChanges, Writer};
use crate::json::ValueExt;

/// Who owns which fields of an object. It serialises as `metadata.managedFields`, and is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Managers {
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(flatten)]
    pub manager: Manager,
    /// When it last changed the object, to the second.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "serialize_time")]
    pub time: Option<Timestamp>,
    fields_type: FieldsType,
    #[serde(rename = "fieldsV1")]
    pub fields: Packed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manager {
    #[serde(rename = "manager", skip_serializing_if = "str::is_empty")]
    pub name: CompactString,
    pub operation: Operation,
    pub api_version: CompactString,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub subresource: CompactString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Operation {
    Apply,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum FieldsType {
    FieldsV1,
}

fn serialize_time<S: serde::Serializer>(time: &Option<Timestamp>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{:.0}", time.unwrap_or_default()))
}

impl Manager {
    pub fn of(writer: &Writer<'_>, operation: Operation) -> Self {
        Self {
            name: writer.manager.into(),
            operation,
            api_version: writer.api_version.into(),
            subresource: writer.subresource.into(),
        }
    }

    /// An applier is the same in any version; an updater has an entry for each.
    pub fn is(&self, other: &Self) -> bool {
        (&self.name, self.operation, &self.subresource) == (&other.name, other.operation, &other.subresource)
            && (self.operation == Operation::Apply || self.api_version == other.api_version)
    }
}

impl Managers {
    /// Reads `managedFields` as a client means them: these entries, or none for `[]` or `[{}]`. Where it sent nothing
    /// or nothing readable, the answer is `None` and the stored entries stand.
    pub fn parse(sent: &Value) -> Option<Self> {
        let mut managers = Self::default();
        match sent.as_array()?.as_slice() {
            [only] if only.is_blank() => {}
            entries => {
                for entry in entries {
                    FieldsType::deserialize(&entry["fieldsType"]).ok()?;
                    let manager = Manager {
                        name: entry["manager"].text().into(),
                        operation: Operation::deserialize(&entry["operation"]).ok()?,
                        api_version: entry["apiVersion"].as_str()?.into(),
                        subresource: entry["subresource"].text().into(),
                    };
                    let fields = entry.get("fieldsV1").map_or(Some(FieldSet::EMPTY), FieldSet::parse)?;
                    managers.push(manager, entry["time"].text().parse().ok(), &FieldSet { member: false, ..fields });
                }
            }
        }
        // Of two entries for one manager, the later stands.
        managers.entries.reverse();
        managers.entries.sort_by(|one, other| one.manager.cmp(&other.manager));
        managers.entries.dedup_by(|one, other| one.manager.is(&other.manager));
        managers.sort();
        Some(managers)
    }

    /// Whether no field has a manager.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The name in each entry.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.manager.name.as_str())
    }

    /// About how many bytes it serialises to.
    pub fn size(&self) -> usize {
        const ENTRY_HEAD: usize = 160;
        self.entries.iter().map(|entry| ENTRY_HEAD + entry.fields.size()).sum()
    }

    /// How many levels they give their object, if that is more than `limit`.
    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        // The object, its metadata, the list and an entry.
        const AROUND: usize = 4;
        let depths = self.entries.iter().filter_map(|entry| entry.fields.depth_beyond(limit.saturating_sub(AROUND)));
        depths.max().map(|depth| depth + AROUND)
    }

    /// Saves memory by keeping one copy of each set of fields that `other` has too.
    pub fn share_with(&mut self, other: &Self) {
        for (ours, theirs) in self.entries.iter_mut().zip(&other.entries) {
            if ours.fields == theirs.fields {
                ours.fields = theirs.fields.clone();
            }
        }
    }

    /// Puts the entries into `object`'s metadata.
    pub fn show_in(&self, object: &mut Value) {
        if !self.is_empty() {
            object.field("metadata").set("managedFields", serde_json::to_value(self).unwrap_or_default());
        }
    }

    /// Whether the two differ in nothing but their times.
    pub fn is_same_but_for_times(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|all| all.entries.iter().map(|entry| (&entry.manager, &entry.fields)));
        ours.eq(theirs)
    }

    /// Removes the entry of `manager`, and gives its time and fields.
    pub(super) fn take(&mut self, manager: &Manager) -> (Option<Timestamp>, FieldSet) {
        let found = self.entries.iter().position(|entry| entry.manager.is(manager));
        let entry = found.map(|position| self.entries.remove(position));
        entry.map(|entry| (entry.time, entry.fields.unpack())).unwrap_or_default()
    }

    /// Adds an entry, unless it would own nothing.
    pub(super) fn push(&mut self, manager: Manager, time: Option<Timestamp>, fields: &FieldSet) {
        if let Some(fields) = Packed::new(fields) {
            let time = time.and_then(|time| Timestamp::from_second(time.as_second()).ok());
            self.entries.reserve_exact(1);
            self.entries.push(Entry { manager, time, fields_type: FieldsType::FieldsV1, fields });
        }
    }

    /// Takes what has changed away from those who owned it.
    pub(super) fn release(&mut self, changes: &VersionedChanges<'_>) {
        self.entries.retain_mut(|entry| {
            let changes = changes.seen_in(&entry.manager.api_version);
            if !entry.fields.overlaps(&changes.written) && !entry.fields.overlaps(&changes.removed) {
                return true;
            }
            let mut fields = entry.fields.unpack();
            fields.subtract(&changes.written);
            fields.subtract(&changes.removed);
            Packed::new(&fields).map(|left| entry.fields = left).is_some()
        });
    }

    /// Appliers first, and then the oldest first.
    pub(super) fn sort(&mut self) {
        fn rank(entry: &Entry) -> (Operation, Option<Timestamp>, &Manager) {
            (entry.manager.operation, entry.time, &entry.manager)
        }
        self.entries.sort_by(|one, other| rank(one).cmp(&rank(other)));
    }
}
