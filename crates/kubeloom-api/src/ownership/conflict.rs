//! An apply's disagreements with other managers.

use std::fmt::{self, Display};

use super::managers::{Manager, Managers, Operation};
use super::set::FieldSet;
use super::writer::VersionedChanges;
use crate::status::{Reason, Status};

/// The contested fields of each manager who has any.
pub struct Conflicts<'a>(Vec<(&'a Manager, FieldSet)>);

impl<'a> Conflicts<'a> {
    pub fn over(changes: &VersionedChanges<'_>, others: &'a Managers) -> Self {
        let contested = others.entries.iter().filter_map(|entry| {
            let written = &changes.seen_in(&entry.manager.api_version).written;
            entry.fields.overlaps(written).then(|| (&entry.manager, entry.fields.unpack().intersection(written)))
        });
        Self(contested.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Lets the applier have `fields` without a contest.
    pub fn excuse(&mut self, fields: &FieldSet) {
        self.0.iter_mut().for_each(|(_, contested)| contested.subtract(fields));
        self.0.retain(|(_, contested)| !contested.is_empty());
    }

    /// The refusal, if there is any conflict.
    pub fn conclude(mut self) -> Result<(), Status> {
        // Of one manager's entries, upstream lists those of subresources first.
        self.0.sort_by_key(|&(manager, _)| {
            (
                &manager.name,
                manager.operation,
                &manager.api_version,
                manager.subresource.is_empty(),
                &manager.subresource,
            )
        });
        let paths: Vec<_> = self.0.iter().map(|(manager, fields)| (manager, fields.paths())).collect();
        let each: Vec<_> =
            paths.iter().flat_map(|(manager, paths)| paths.iter().map(move |path| (manager, path))).collect();
        let message = match each.as_slice() {
            [] => return Ok(()),
            [(manager, path)] => format!("Apply failed with 1 conflict: conflict with {manager}: {path}"),
            many => {
                let lists =
                    paths.iter().map(|(manager, paths)| format!("conflicts with {manager}:\n- {}", paths.join("\n- ")));
                format!("Apply failed with {} conflicts: {}", many.len(), lists.collect::<Vec<_>>().join("\n"))
            }
        };
        Err(each.iter().fold(Status::new(Reason::Conflict, message), |status, (manager, path)| {
            status.caused_by("FieldManagerConflict", format_args!("conflict with {manager}"), path)
        }))
    }
}

impl Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name)?;
        if !self.subresource.is_empty() {
            write!(f, " with subresource {:?}", self.subresource)?;
        }
        match self.operation {
            Operation::Apply => Ok(()),
            Operation::Update => write!(f, " using {}", self.api_version),
        }
    }
}
