//! The names of custom resources: which of those that a CRD asks for are free, and how versions rank.

use std::cmp::Reverse;
use std::sync::Arc;

use kubeloom_api::go::aggregate;
use serde::{Deserialize, Serialize};

/// The view of a stored CRD: the names that it asks for, and those that it holds.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NamesView {
    spec: Wish,
    status: Grant,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wish {
    names: Names,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Grant {
    accepted_names: Names,
    conditions: Option<Vec<Condition>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
}

/// A CRD's `spec.names`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, reason = "the fields are the API's own")]
pub struct Names {
    pub plural: String,
    pub singular: String,
    pub short_names: Vec<String>,
    pub kind: String,
    pub list_kind: String,
    pub categories: Vec<String>,
}

/// What a CRD gets of the names that it asks for.
pub struct Naming {
    /// Those that it has now.
    pub accepted: Names,
    /// The reason and message of the last conflict.
    pub conflict: Option<(&'static str, String)>,
    /// It is served: it has all its names, or once had.
    pub established: bool,
}

/// The API group of the CRD with this name.
pub fn group_of(name: &str) -> &str {
    name.split_once('.').map_or("", |(_, group)| group)
}

impl Naming {
    /// Judges a CRD beside the others of its group. A name that is taken leaves the earlier one.
    pub fn of(claim: &NamesView, siblings: impl FnOnce() -> Vec<Arc<NamesView>>) -> Self {
        let (wanted, held) = (&claim.spec.names, &claim.status.accepted_names);
        if wanted == held {
            return Self { accepted: held.clone(), conflict: None, established: true };
        }
        let siblings = siblings();
        let taken = || siblings.iter().map(|other| &other.status.accepted_names);
        let resources: Vec<_> = taken().flat_map(|n| n.short_names.iter().chain([&n.plural, &n.singular])).collect();
        let kinds: Vec<_> = taken().flat_map(|names| [&names.kind, &names.list_kind]).collect();

        let mut conflict = None;
        let mut is_free = |reason, wanted: &[String], taken: &[&String]| {
            let clashes = wanted.iter().filter(|name| taken.contains(name));
            let clashes: Vec<_> = clashes.map(|name| format!("{name:?} is already in use")).collect();
            if clashes.is_empty() {
                return &claim.spec.names;
            }
            conflict = Some((reason, aggregate(&clashes)));
            held
        };
        let one = std::slice::from_ref;
        let accepted = Names {
            plural: is_free("PluralConflict", one(&wanted.plural), &resources).plural.clone(),
            singular: is_free("SingularConflict", one(&wanted.singular), &resources).singular.clone(),
            short_names: is_free("ShortNamesConflict", &wanted.short_names, &resources).short_names.clone(),
            kind: is_free("KindConflict", one(&wanted.kind), &kinds).kind.clone(),
            list_kind: is_free("ListKindConflict", one(&wanted.list_kind), &kinds).list_kind.clone(),
            categories: wanted.categories.clone(),
        };
        let mut conditions = claim.status.conditions.iter().flatten();
        let was_established = conditions.any(|found| found.r#type == "Established" && found.status == "True");
        Self { accepted, established: was_established || conflict.is_none(), conflict }
    }
}

/// A version's stability, major number and minor number.
type Rank = (u8, u64, u64);

/// A key that sorts the preferred version first: stable before beta before alpha, and higher numbers before lower.
/// Names of any other form come last, alphabetically.
pub fn version_priority(version: &str) -> (Reverse<Option<Rank>>, &str) {
    let rank = || {
        let rest = version.strip_prefix('v')?;
        let unstable = [(0, "alpha"), (1, "beta")].into_iter().find_map(|(n, word)| Some((n, rest.split_once(word)?)));
        let (stability, (major, minor)) = unstable.unwrap_or((2, (rest, "0")));
        Some((stability, major.parse().ok()?, minor.parse().ok()?))
    };
    (Reverse(rank()), version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stable_and_later_versions_are_preferred() {
        let mut versions = ["foo10", "v1", "v10beta3", "v11alpha2", "foo1", "v10", "v12alpha1", "v11beta2", "v2"];
        versions.sort_by_key(|version| version_priority(version));
        assert_eq!(versions.join(" "), "v10 v2 v1 v11beta2 v10beta3 v12alpha1 v11alpha2 foo1 foo10");
    }
}
