//! The state in which a run ends, in a form that two runs can be compared in.

mod aliases;
mod difference;
mod ignored;
mod names;
mod noise;
mod norm;
mod variance;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{NAMESPACES, SECRETS};
use kubeloom_store::{Key, Object, Record};

use aliases::Aliases;
pub use aliases::TIME;
pub use difference::Difference;
pub use ignored::{Ignored, IgnoredError};
pub use norm::Norm;

use super::journal::{Place, Touched};
use crate::control_plane::ControlPlane;

/// The objects that a run has changed. All others are the same in every run.
pub struct EndState {
    /// Those that it found and changed or deleted, as it found them.
    before: BTreeMap<Place, Entry>,
    after: Vec<Entry>,
    /// Those in which to look for Secrets, whose values a difference must not tell.
    records: Vec<Arc<Record>>,
}

/// An object without what the cluster draws or counts anew in each run.
#[derive(Clone)]
struct Entry {
    identity: Identity,
    content: Value,
}

/// Objects with generated names may share one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    resource: Arc<str>,
    namespace: String,
    name: String,
}

impl EndState {
    pub fn of(
        touched: &BTreeMap<Place, Touched>,
        made: &[Arc<Object>],
        plane: &ControlPlane,
        ignored: &[Ignored],
    ) -> Self {
        let founded = plane.store.get(NAMESPACES, &Key::new("", "kube-system")).map(|namespace| namespace.created);
        let times = [founded.unwrap_or(Timestamp::MAX).min(Timestamp::now()), plane.clock.now().max(Timestamp::now())];
        let (none, aliases) = (Aliases::between(times), Aliases::between(times).of_all(made));
        let entry = |object: &Arc<Object>, touched: &Touched, aliases: &Aliases| {
            let mut content = noise::without_noise(object, touched)?;
            let own = Aliases::between(times).of(object);
            let alias = |text: &str| aliases.replace(&own.replace(text));
            let (resource, [namespace, name]) =
                (Arc::clone(&object.resource), [object.namespace(), object.name()].map(alias));
            ignored.iter().try_for_each(|ignored| ignored.remove_from(object, &mut content))?;
            Some(Entry {
                identity: Identity { resource, namespace, name },
                content: aliases::respell(&content, &alias),
            })
        };
        let found = |(place, it): (&Place, &Touched)| Some((place.clone(), entry(it.before.as_ref()?, it, &none)?));
        let present = [SECRETS, NAMESPACES].map(|resource| plane.store.list(resource, "")).concat();
        let versions = touched.values().flat_map(|it| it.before.iter().chain(&it.after));
        Self {
            records: present.iter().chain(made).chain(versions).map(|object| Arc::clone(object.record())).collect(),
            before: touched.iter().filter_map(found).collect(),
            after: touched.values().filter_map(|it| entry(it.after.as_ref()?, it, &aliases)).collect(),
        }
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.resource, self.namespace, self.name)
    }
}
