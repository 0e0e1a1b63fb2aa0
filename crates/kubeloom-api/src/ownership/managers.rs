//! The record of who owns what: `metadata.managedFields`.

use compact_str::CompactString;
use jiff::Timestamp;
use serde::Deserialize;

use super::packed::Packed;
use super::set::FieldSet;
use super::writer::{VersionedChanges, Writer};
use crate::json::{self, ValueExt};
use crate::time::{stamp, to_the_second};
use crate::value::{Value, write_string};

/// Who owns which fields of an object. It is written as `metadata.managedFields`, and is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Managers {
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub manager: Manager,
    /// When it last changed the object, to the second.
    pub time: Option<Timestamp>,
    pub fields: Packed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Manager {
    pub name: CompactString,
    pub operation: Operation,
    pub api_version: CompactString,
    pub subresource: CompactString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) enum Operation {
    Apply,
    Update,
}

impl Entry {
    /// All but the set of fields, in upstream's order. `time` is its own, as text.
    fn head<'a>(&'a self, time: &'a str) -> impl Iterator<Item = (&'static str, &'a str)> {
        let Manager { name, operation, api_version, subresource } = &self.manager;
        let operation = if *operation == Operation::Apply { "Apply" } else { "Update" };
        let all = [
            ("manager", name.as_str()),
            ("operation", operation),
            ("apiVersion", api_version),
            ("subresource", subresource),
            ("time", time),
            ("fieldsType", "FieldsV1"),
        ];
        all.into_iter().filter(|(key, text)| !text.is_empty() || *key == "apiVersion")
    }

    /// Every get and list does this for each entry, so it goes through no serializer.
    fn write_json(&self, out: &mut Vec<u8>) {
        out.push(b'{');
        for (key, text) in self.head(&self.time.map(stamp).unwrap_or_default()) {
            write_string(out, key);
            out.push(b':');
            write_string(out, text);
            out.push(b',');
        }
        out.extend_from_slice(br#""fieldsV1":"#);
        self.fields.0.append_to(out);
        out.push(b'}');
    }

    fn to_value(&self) -> Value {
        let mut entry: Value = self.head(&self.time.map(stamp).unwrap_or_default()).collect();
        entry.set("fieldsV1", json::parse::<Value>(&self.fields.0.bytes()).unwrap_or_default());
        entry
    }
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
                    (entry["fieldsType"] == "FieldsV1").then_some(())?;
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
        self.entries.iter().map(|entry| ENTRY_HEAD + entry.fields.0.size()).sum()
    }

    /// How many levels they give their object, if that is more than `limit`.
    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        // The object, its metadata, the list and an entry.
        const AROUND: usize = 4;
        let depths = self.entries.iter().filter_map(|entry| entry.fields.depth_beyond(limit.saturating_sub(AROUND)));
        depths.max().map(|depth| depth + AROUND)
    }

    /// Saves memory by sharing each set of fields with its like in `other`, and says whether all had one.
    pub fn share_with(&mut self, other: &Self) -> bool {
        let pairs = self.entries.iter_mut().zip(&other.entries);
        let shared =
            pairs.filter_map(|(ours, theirs)| ours.fields.0.against(&theirs.fields.0).map(|it| ours.fields.0 = it));
        shared.count() == self.entries.len()
    }

    /// Dates every entry to `now`.
    pub fn renew(&mut self, now: Timestamp) {
        self.entries.iter_mut().for_each(|entry| entry.time = Some(to_the_second(now)));
    }

    /// When the latest of them last changed the object.
    pub fn last_change(&self) -> Option<Timestamp> {
        self.entries.iter().filter_map(|entry| entry.time).max()
    }

    /// Appends the entries as a JSON list.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (position, entry) in self.entries.iter().enumerate() {
            out.extend_from_slice(if position == 0 { b"" } else { b"," });
            entry.write_json(out);
        }
        out.push(b']');
    }

    /// The entries as a list.
    pub fn to_value(&self) -> Value {
        self.entries.iter().map(Entry::to_value).collect()
    }

    /// Puts the entries into `object`'s metadata.
    pub fn show_in(&self, object: &mut Value) {
        if !self.is_empty() {
            object.field("metadata").set("managedFields", self.to_value());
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
            let time = time.map(to_the_second);
            self.entries.reserve_exact(1);
            self.entries.push(Entry { manager, time, fields });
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
