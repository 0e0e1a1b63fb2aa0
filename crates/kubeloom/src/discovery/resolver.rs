//! What the server serves, and which of it a name means.

use std::collections::HashSet;
use std::sync::LazyLock;

use kubeloom_api::schema::builtin_resources;
use serde::{Deserialize, Serialize};

use super::qualified_name;
use crate::{Error, ErrorKind, ResourceInfo, Result};

/// Groups of Kubernetes itself that the current version does not serve by default.
const OTHER_STANDARD_GROUPS: [&str; 3] = ["internal.apiserver.k8s.io", "storagemigration.k8s.io", "extensions"];

/// The resources of a cluster. It can be serialised, or collected from [`ResourceInfo`]s.
///
/// No answer depends on the order in which the server listed its groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Discovery {
    /// Within a group, the preferred version comes first.
    pub(super) versions: Vec<Version>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Version {
    pub group: String,
    pub version: String,
    pub state: State,
    pub resources: Vec<ResourceInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum State {
    Current,
    /// Only its name is known so far.
    Unread,
    /// Its server does not answer. The resources are the last that were known, if any.
    Unavailable,
}

impl Discovery {
    /// Every resource, in every version.
    pub fn resources(&self) -> impl Iterator<Item = &ResourceInfo> {
        self.versions.iter().flat_map(|version| &version.resources)
    }

    /// Every resource once, in its preferred version, standard groups first.
    pub fn preferred(&self) -> Vec<&ResourceInfo> {
        self.select(|_| true)
    }

    /// The [preferred](Self::preferred) resources that can be listed. Events, which two groups serve, come once.
    pub fn listable(&self) -> Vec<&ResourceInfo> {
        let has_core_events = self.kind("v1", "Event").is_some();
        let is_repeat = |it: &ResourceInfo| has_core_events && it.group == "events.k8s.io" && it.plural == "events";
        self.select(|it| it.verbs.iter().any(|verb| verb == "list") && !is_repeat(it))
    }

    /// The `apiVersion`s that the server lists but cannot describe at present.
    pub fn unavailable(&self) -> impl Iterator<Item = String> {
        self.versions.iter().filter(|version| version.state == State::Unavailable).map(Version::api_version)
    }

    /// The resources in a category, such as `all`.
    pub fn category(&self, name: &str) -> Vec<&ResourceInfo> {
        self.select(|resource| resource.categories.iter().any(|category| category == name))
    }

    /// Every resource that a name could mean, standard groups first, each in its preferred version unless the name has
    /// one.
    ///
    /// A name is a kind, plural, singular or short name, in any case, alone or followed by `.group` or
    /// `.version.group`. Short names count only if nothing has the name in full.
    pub fn candidates(&self, name: &str) -> Vec<&ResourceInfo> {
        let name = name.to_ascii_lowercase();
        let (word, qualifier) = split(&name);
        let placed = |it: &ResourceInfo| qualifier.is_none_or(|qualifier| qualifies(qualifier, &it.group, &it.version));
        let in_full = self.select(|it| {
            [&it.plural, &it.singular, &it.kind].iter().any(|name| name.eq_ignore_ascii_case(word)) && placed(it)
        });
        match (word, in_full.is_empty()) {
            ("", _) => vec![],
            (_, true) => self.select(|it| it.short_names.iter().any(|short| short == word) && placed(it)),
            (_, false) => in_full,
        }
    }

    /// The one resource that a name means: its only [candidate](Self::candidates), or the standard one.
    ///
    /// It fails as [`Ambiguous`](ErrorKind::Ambiguous) on a tie between other groups. With no candidate it fails as
    /// [`Unavailable`](ErrorKind::Unavailable) if the name points to a group that does not answer, and otherwise as
    /// [`Unserved`](ErrorKind::Unserved).
    pub fn resolve(&self, name: &str) -> Result<&ResourceInfo> {
        match self.candidates(name).as_slice() {
            [] => Err(self.unknown(name)),
            [only] => Ok(only),
            [first, ..] if is_standard(&first.group) => Ok(first),
            tied => {
                let names: Vec<_> = tied.iter().map(|resource| qualified_name(resource)).collect();
                Err(Error::new(ErrorKind::Ambiguous, format!("several resources are called {name:?}"))
                    .with_hint(format!("write one of {}", names.join(", ")))
                    .with_candidates(tied.iter().copied().cloned().collect()))
            }
        }
    }

    /// The resource that serves a kind in exactly this `apiVersion`.
    pub fn kind(&self, api_version: &str, kind: &str) -> Option<&ResourceInfo> {
        let wanted = super::split_api_version(api_version);
        let version = self.versions.iter().find(|it| (it.group.as_str(), it.version.as_str()) == wanted)?;
        version.resources.iter().find(|resource| resource.kind == kind)
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        !self.candidates(name).is_empty() || !self.category(name).is_empty()
    }

    fn select(&self, wanted: impl Fn(&ResourceInfo) -> bool) -> Vec<&ResourceInfo> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> =
            self.resources().filter(|it| wanted(it) && seen.insert((&it.group, &it.plural))).collect();
        found.sort_by_cached_key(|&resource| (rank(&resource.group).unwrap_or(usize::MAX), &resource.group));
        found
    }

    /// The name of a resource that a slip or two of the fingers would turn into `name`.
    fn nearest(&self, name: &str) -> Option<&String> {
        let name = name.to_ascii_lowercase();
        let word = split(&name).0;
        let names = self.resources().flat_map(|it| [&it.plural, &it.singular].into_iter().chain(&it.short_names));
        let scored = names.map(|known| (strsim::osa_distance(known, word), known));
        Some(scored.filter(|(slips, _)| *slips <= (word.len() / 3).min(2)).min_by_key(|(slips, _)| *slips)?.1)
    }

    fn unknown(&self, name: &str) -> Error {
        let silent = self.versions.iter().filter(|it| it.state == State::Unavailable && it.could_serve(name));
        let silent = silent.map(Version::api_version).collect::<Vec<_>>().join(", ");
        let unserved = Error::new(ErrorKind::Unserved, format!("the server doesn't have a resource type {name:?}"));
        match (silent.is_empty(), name.contains('.')) {
            (true, _) => match self.nearest(name) {
                Some(nearest) => unserved.with_hint(format!("did you mean {nearest:?}?")),
                None => unserved,
            },
            (false, false) => unserved.with_hint(format!("it may be in {silent}, which is unavailable")),
            (false, true) => {
                Error::new(ErrorKind::Unavailable, format!("cannot look up {name:?}: {silent} is unavailable"))
                    .with_hint("check its APIService")
            }
        }
    }
}

/// Within a group, the version that comes first is the preferred one.
impl FromIterator<ResourceInfo> for Discovery {
    fn from_iter<I: IntoIterator<Item = ResourceInfo>>(resources: I) -> Self {
        let mut versions = Vec::<Version>::new();
        for resource in resources {
            match versions.iter_mut().rfind(|it| it.group == resource.group && it.version == resource.version) {
                Some(version) => version.resources.push(resource),
                None => {
                    let (group, version) = (resource.group.clone(), resource.version.clone());
                    versions.push(Version { group, version, state: State::Current, resources: vec![resource] });
                }
            }
        }
        Self { versions }
    }
}

impl Version {
    pub fn is_unread(&self) -> bool {
        self.state == State::Unread
    }

    pub fn could_serve(&self, name: &str) -> bool {
        split(&name.to_ascii_lowercase()).1.is_none_or(|qualifier| qualifies(qualifier, &self.group, &self.version))
    }

    fn api_version(&self) -> String {
        kube::core::GroupVersion::gv(&self.group, &self.version).api_version()
    }
}

/// Whether a group is part of Kubernetes itself. The suffix `.k8s.io` does not tell: add-ons use it too.
pub(super) fn is_standard(group: &str) -> bool {
    rank(group).is_some()
}

/// A standard group's place in upstream's own order.
fn rank(group: &str) -> Option<usize> {
    static GROUPS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut groups: Vec<_> = builtin_resources().iter().map(|resource| resource.group.as_str()).collect();
        groups.dedup();
        groups.extend(OTHER_STANDARD_GROUPS);
        groups
    });
    GROUPS.iter().position(|standard| *standard == group)
}

fn split(name: &str) -> (&str, Option<&str>) {
    name.split_once('.').map_or((name, None), |(word, qualifier)| (word, Some(qualifier)))
}

/// Whether `qualifier` is `group` or `version.group`. The core group is the empty one, as in `pods.v1.`.
fn qualifies(qualifier: &str, group: &str, version: &str) -> bool {
    qualifier == group || qualifier.split_once('.') == Some((version, group))
}
