//! Ownership through the `scale` subresource, whose one field stands for one field of the workload.

use super::compare::Changes;
use super::managers::{Manager, Managers};
use super::set::FieldSet;

/// Where a Scale has its count.
const REPLICAS: &str = "spec.replicas";
const SCALE_VERSION: &str = "autoscaling/v1";

impl Manager {
    fn in_version(&self, api_version: &str) -> Self {
        Self { api_version: api_version.into(), ..self.clone() }
    }
}

impl Managers {
    /// The field managers of the Scale of a workload that has its count at the dotted path `replicas`.
    #[must_use]
    pub fn of_scale(&self, replicas: &str) -> Self {
        let (count, mut scale) = (FieldSet::at(replicas), Self::default());
        for entry in self.entries.iter().filter(|entry| entry.fields.overlaps(&count)) {
            scale.push(entry.manager.in_version(SCALE_VERSION), entry.time, &FieldSet::at(REPLICAS));
        }
        scale
    }

    /// Gives the count at `replicas` to those who own it in `scale`, and takes it from all others. Their times stay
    /// as they are, so a new entry has none.
    pub fn adopt_scale(&mut self, scale: &Self, replicas: &str, api_version: &str) {
        let (count, in_scale) = (FieldSet::at(replicas), FieldSet::at(REPLICAS));
        let owners = scale.entries.iter().filter(|entry| entry.fields.overlaps(&in_scale));
        let owners: Vec<_> =
            owners.map(|entry| entry.manager.in_version(api_version)).map(|owner| (self.take(&owner), owner)).collect();
        self.release(&Changes { written: count.clone(), removed: FieldSet::EMPTY }.into());
        for ((time, mut fields), manager) in owners {
            fields.add(count.clone());
            self.push(manager, time, &fields);
        }
        self.sort();
    }
}
