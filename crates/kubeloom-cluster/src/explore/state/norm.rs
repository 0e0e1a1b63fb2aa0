//! The state that undisturbed runs end in.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use kubeloom_api::value::Value;
use kubeloom_store::Record;

use super::difference::{self, Difference};
use super::names::Names;
use super::variance::Variance;
use super::{EndState, Entry, Identity};
use crate::explore::journal::Place;
use crate::report::Secrets;

type Objects = BTreeMap<Identity, Vec<Value>>;

pub struct Norm {
    names: Names,
    /// What any of the runs has changed, as it was before.
    before: BTreeMap<Place, Entry>,
    after: Objects,
    variances: BTreeMap<Identity, Variance>,
    records: Vec<Arc<Record>>,
}

impl Norm {
    /// The error is how two of the `runs` differ, in more than names and values.
    pub fn learn(runs: &[&EndState]) -> Result<Self, Vec<Difference>> {
        let before = runs.iter().flat_map(|run| run.before.clone()).collect();
        let records = runs.iter().flat_map(|run| run.records.clone()).collect();
        let mut norm =
            Self { names: Names::learn(runs), before, after: Objects::new(), variances: BTreeMap::new(), records };
        let ends = runs.iter().map(|run| norm.objects_of(run)).collect_vec();
        norm.after = ends.first().cloned().unwrap_or_default();
        for identity in norm.after.keys() {
            let values = ends.iter().map(|end| end.get(identity).into_iter().flatten().collect_vec()).collect_vec();
            if values.iter().map(Vec::len).all_equal() {
                norm.variances.insert(identity.clone(), Variance::learn(&values));
            }
        }
        runs.iter().map(|run| norm.differences(run)).find(|differences| !differences.is_empty()).map_or(Ok(norm), Err)
    }

    /// Those in objects that no other controls come first, since the rest mostly follow from them.
    pub fn differences(&self, run: &EndState) -> Vec<Difference> {
        let (mut expected, found) = (self.after.clone(), self.objects_of(run));
        add(&mut expected, left_alone(&run.before, &self.before));
        let secrets = LazyCell::new(|| Secrets::among(self.records.iter().chain(&run.records)));
        let compare = |identity: &Identity| {
            let variance = self.variances.get(identity).unwrap_or(&Variance::None);
            let [expected, found] = [&expected, &found]
                .map(|objects| objects.get(identity).into_iter().flatten().map(|it| variance.mask(it)).collect_vec());
            let is_owned = expected.iter().chain(&found).any(|it| !it["metadata"]["ownerReferences"].is_null());
            (is_owned, difference::between(identity, &expected, &found, &|value| secrets.mask_within(value)))
        };
        let all = expected.keys().merge(found.keys()).dedup().map(compare);
        all.sorted_by_key(|(is_owned, _)| *is_owned).flat_map(|(_, differences)| differences).collect()
    }

    /// What it cannot compare, in words.
    pub fn varying(&self) -> impl Iterator<Item = String> {
        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for (identity, variance) in &self.variances {
            variance
                .paths("")
                .into_iter()
                .for_each(|path| objects.entry((&identity.resource, path)).or_default().push(identity));
        }
        self.names.varying().chain(objects.into_iter().map(|((resource, path), objects)| match objects[..] {
            [object] => format!("{path} of {object}"),
            _ => format!("{path} of {} {resource}", objects.len()),
        }))
    }

    fn objects_of(&self, run: &EndState) -> Objects {
        let mut objects = Objects::new();
        add(&mut objects, self.names.hide_in(run).into_iter().chain(left_alone(&self.before, &run.before)));
        objects
    }
}

/// What one side has changed and the `other` has not, so that it is still there as it was.
fn left_alone(changed: &BTreeMap<Place, Entry>, other: &BTreeMap<Place, Entry>) -> impl Iterator<Item = Entry> {
    changed.iter().filter(|(place, _)| !other.contains_key(place)).map(|(_, entry)| entry.clone())
}

fn add(objects: &mut Objects, entries: impl Iterator<Item = Entry>) {
    entries.for_each(|Entry { identity, content }| objects.entry(identity).or_default().push(content));
}
