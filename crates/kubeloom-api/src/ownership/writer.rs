//! Who writes, and what they can come to own.

use jiff::Timestamp;

use super::compare::Changes;
use super::set::FieldSet;
use super::shape::Shape;
use crate::decode::decode;
use crate::schema::Type;
use crate::value::{Value, json};

/// One write, as ownership sees it.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    /// The name that its fields are owned under.
    pub manager: &'a str,
    /// The version that it addresses.
    pub api_version: &'a str,
    /// Empty for the object itself.
    pub subresource: &'a str,
    /// The object's type in that version.
    pub ty: &'a Type,
    /// The dotted paths of the fields that the server keeps it from changing, and so from owning.
    pub ignored: &'a [&'a str],
    /// When it happens.
    pub now: Timestamp,
}

/// A write as it looks in another version, where the fields of that version's managers may have other paths.
#[derive(Clone, Debug)]
pub struct Rendition<'a> {
    /// The version.
    pub api_version: &'a str,
    /// The object's type in it.
    pub ty: &'a Type,
    /// The object before the write, converted.
    pub old: Value,
    /// The object after it.
    pub new: Value,
}

/// What a write changed, for the managers of each version.
pub(super) struct VersionedChanges<'a> {
    pub own: Changes,
    others: Vec<(&'a str, Changes)>,
}

impl From<Changes> for VersionedChanges<'_> {
    fn from(own: Changes) -> Self {
        Self { own, others: Vec::new() }
    }
}

impl VersionedChanges<'_> {
    /// A version with no rendition has the writer's paths.
    pub fn seen_in(&self, api_version: &str) -> &Changes {
        self.others.iter().find(|(version, _)| *version == api_version).map_or(&self.own, |(_, changes)| changes)
    }
}

impl Writer<'_> {
    /// The object with nothing set, which a create is a change to.
    pub fn blank(&self) -> Value {
        let make = || {
            let mut blank = json!({"metadata": {}});
            decode(&mut blank, self.ty).map(|_| blank).unwrap_or_default()
        };
        self.ty.blank_cell().map_or_else(make, |kept| kept.get_or_init(make).clone())
    }

    pub(super) fn drop_ignored(&self, set: &mut FieldSet) {
        self.ignored.iter().for_each(|path| set.cut(path));
    }

    pub(super) fn changes(&self, old: &Value, new: &Value) -> Changes {
        self.ownable(Changes::between(Some(old), Some(new), Shape::of(self.ty)))
    }

    pub(super) fn across<'a>(&self, own: Changes, renditions: &[Rendition<'a>]) -> VersionedChanges<'a> {
        let changes = |it: &Rendition<'a>| (it.api_version, Writer { ty: it.ty, ..*self }.changes(&it.old, &it.new));
        VersionedChanges { own, others: renditions.iter().map(changes).collect() }
    }

    pub(super) fn ownable(&self, mut changes: Changes) -> Changes {
        for set in [&mut changes.written, &mut changes.removed] {
            self.drop_ignored(set);
            drop_identity(set);
        }
        changes
    }
}

/// Takes out the fields that say which object this is, since no one owns those.
pub(super) fn drop_identity(set: &mut FieldSet) {
    const IDENTITY: [&str; 7] =
        ["name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink"];
    set.member = false;
    set.children.edit(|step, child| match step.field_name() {
        Some("apiVersion" | "kind") => *child = FieldSet::EMPTY,
        Some("metadata") => {
            child.member = false;
            child.children.edit(|step, field| {
                if step.field_name().is_some_and(|name| IDENTITY.contains(&name)) {
                    *field = FieldSet::EMPTY;
                }
            });
        }
        _ => {}
    });
}
