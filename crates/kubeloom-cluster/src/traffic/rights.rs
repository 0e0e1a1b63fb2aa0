//! The rights that each user has needed. They are noted where they are checked, and apart from the log, which forgets.

use std::collections::BTreeSet;
use std::mem::take;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use kubeloom_api::user::User;
use kubeloom_apiserver::auth::{self, Access, RightsRecorder};
use kubeloom_store::Store;
use parking_lot::RwLock;

use super::{RbacReport, clipped};

/// How many distinct rights are kept, of all users together.
const CAPACITY: usize = 200_000;
/// A verb that a user has needed in more namespaces than this, or for more names, counts as needed for all.
const MOST_TARGETS: usize = 1_000;

#[derive(Default)]
pub struct Rights(RwLock<Needed>);

#[derive(Default)]
struct Needed {
    /// By the user and the right with no target.
    targets: HashMap<(CompactString, Right), HashSet<Target>>,
    count: usize,
    overflowed: bool,
}

/// The namespace and the name of a [`Right`].
type Target = [CompactString; 2];

/// One verb on one resource or path. An empty namespace or name stands for all.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Right {
    pub namespace: CompactString,
    pub group: CompactString,
    pub resource: CompactString,
    pub subresource: CompactString,
    pub name: CompactString,
    pub path: CompactString,
    pub verb: CompactString,
}

impl RightsRecorder for Rights {
    /// Notes a request's right without its object's name, which the next run of a program will seldom repeat.
    fn note_request(&self, user: &User, access: &Access<'_>) {
        match (access.group, access.resource) {
            // A Role in the namespace would do, but only while the namespace exists.
            ("", "namespaces") if !access.namespace.is_empty() => self.note(user, &Access { namespace: "", ..*access }),
            _ => self.note(user, &Access { name: "", ..*access }),
        }
    }

    fn note(&self, user: &User, access: &Access<'_>) {
        if access.verb.is_empty() || user.is_anonymous() {
            return;
        }
        let mut right = Right::to(access);
        let target = [take(&mut right.namespace), take(&mut right.name)];
        let need = (clipped(&user.name), right);
        if !self.0.read().targets.get(&need).is_some_and(|known| covers(known, &target)) {
            self.0.write().add(need, target);
        }
    }
}

impl Needed {
    fn add(&mut self, need: (CompactString, Right), target: Target) {
        if self.count >= CAPACITY {
            self.overflowed = true;
            return;
        }
        let known = self.targets.entry(need).or_default();
        self.count += usize::from(known.insert(target));
        if known.len() > MOST_TARGETS {
            self.count -= known.len() - 1;
            let shared = |part: usize| {
                let first = known.iter().next().map(|target| &target[part]);
                first.filter(|first| known.iter().all(|other| other[part] == **first)).cloned().unwrap_or_default()
            };
            *known = HashSet::from_iter([[shared(0), shared(1)]]);
        }
    }
}

/// Whether `target` is among those that are `known`, or is part of one.
fn covers(known: &HashSet<Target>, [namespace, name]: &Target) -> bool {
    let all = CompactString::default();
    let wider = [[namespace, name], [&all, name], [namespace, &all], [&all, &all]];
    wider.iter().any(|target| known.contains(&target.map(Clone::clone)))
}

impl Rights {
    pub fn clear(&self) {
        *self.0.write() = Needed::default();
    }

    pub fn report(&self, store: &Store, user: &str) -> RbacReport {
        let (all, is_complete) = {
            let needed = self.0.read();
            let own = needed.targets.iter().filter(|((name, _), _)| name == user).flat_map(|((_, right), targets)| {
                targets.iter().cloned().map(|[namespace, name]| Right { namespace, name, ..right.clone() })
            });
            (own.collect::<BTreeSet<_>>(), !needed.overflowed)
        };
        let anybody = User::named("");
        let is_given = |right: &Right| {
            right.wider().any(|wider| all.contains(&wider)) || auth::authorize(store, &anybody, &right.access()).is_ok()
        };
        RbacReport::new(all.iter().filter(|right| !is_given(right)).cloned().collect(), is_complete)
    }
}

impl Right {
    fn to(access: &Access<'_>) -> Self {
        let verb = clipped(access.verb);
        if access.resource.is_empty() {
            return Self { verb, path: clipped(access.path), ..Self::default() };
        }
        let [namespace, group, resource, subresource, name] =
            [access.namespace, access.group, access.resource, access.subresource, access.name].map(clipped);
        Self { namespace, group, resource, subresource, name, verb, ..Self::default() }
    }

    fn access(&self) -> Access<'_> {
        let Self { namespace, group, resource, subresource, name, path, verb } = self;
        Access { verb, group, version: "", resource, subresource, namespace, name, path }
    }

    /// The same right in every namespace, to every name, or both.
    fn wider(&self) -> impl Iterator<Item = Self> {
        [("", self.name.as_str()), (self.namespace.as_str(), ""), ("", "")]
            .into_iter()
            .map(|(namespace, name)| Self { namespace: namespace.into(), name: name.into(), ..self.clone() })
            .filter(move |wider| wider != self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_right_that_is_needed_in_very_many_namespaces_is_kept_once() {
        let (rights, user) = (Rights::default(), User::named("operator"));
        for number in 0..3 * MOST_TARGETS {
            let namespace = &format!("tenant-{number}");
            rights
                .note(&user, &Access { verb: "get", resource: "secrets", namespace, name: "tls", ..Access::default() });
        }
        assert_eq!(rights.0.read().count, 1);
        let report = rights.report(&Store::default(), &user.name).to_string();
        assert!(
            report.contains("kind: ClusterRole\n") && report.contains("tls") && !report.contains("tenant"),
            "{report}"
        );
    }
}
