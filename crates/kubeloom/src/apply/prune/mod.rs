//! Deletes what earlier applies made and this one leaves out.
//!
//! There is no inventory to lose or to lock. `pruner` lists what the selector matches, and `claim` tells from each
//! object whether it is the apply's own. `kubectl` and `set` have kubectl's two ways instead.

mod claim;
mod kubectl;
mod pruner;
mod set;

use std::collections::BTreeSet;
use std::fmt;

use kubeloom_api::status::Qualified;
use serde_json::Value;

pub(super) use pruner::{Pruner, Pruning};
pub use set::ApplySet;

use super::diff::mask;
use super::uid;
use crate::{Delete, LabelSelector, Named, Object, ResourceInfo, Result, Selection};

/// What an apply may [prune](super::Apply::prune). A [`LabelSelector`] converts into one.
///
/// It searches every kind that the server has, and deletes an object that the manifests leave out if:
///
/// - the selector matches it;
/// - the apply's field manager has applied it, client-side or server-side, and no controller owns it;
/// - it belongs to this installation, and not to one of the same labels in other namespaces;
/// - being a Namespace or a CRD, it holds nothing else.
///
/// The apply does not begin unless the selector requires some label and matches one of the manifests.
#[derive(Clone, Debug)]
#[must_use]
pub struct Prune {
    selector: LabelSelector,
    kinds: Option<Vec<ResourceInfo>>,
    namespaces: BTreeSet<String>,
    is_everywhere: bool,
}

impl Prune {
    /// Among the objects that `selector` matches.
    pub fn matching(selector: &LabelSelector) -> Self {
        selector.clone().into()
    }

    /// Among the objects with this label.
    pub fn labelled(key: &str, value: &str) -> Self {
        LabelSelector::default().equals(key, value).into()
    }

    /// Searches only these resources, and fails if one cannot be listed.
    pub fn kinds(self, kinds: impl IntoIterator<Item = ResourceInfo>) -> Self {
        Self { kinds: Some(kinds.into_iter().collect()), ..self }
    }

    /// Counts this namespace as the installation's own, beside those of the manifests, and searches no others. It may
    /// be repeated.
    pub fn within(mut self, namespace: impl Into<String>) -> Self {
        self.namespaces.insert(namespace.into());
        Self { is_everywhere: false, ..self }
    }

    /// Counts all namespaces as the installation's own: for a selector that no other installation in the cluster has.
    pub fn everywhere(self) -> Self {
        Self { is_everywhere: true, namespaces: BTreeSet::new(), ..self }
    }

    async fn list(&self, place: Selection<Object>) -> Result<Vec<Leftover>> {
        let leftover = |object: Object| {
            let (namespace, name) = (object.namespace().map(str::to_owned), object.name().to_owned());
            let handle = Named::at(place.address.with(|it| (it.namespace, it.name) = (namespace, Some(name))));
            Leftover { object, handle }
        };
        Ok(place.matching(&self.selector).list().await?.into_iter().map(leftover).collect())
    }
}

impl From<LabelSelector> for Prune {
    fn from(selector: LabelSelector) -> Self {
        Self { selector, kinds: None, namespaces: BTreeSet::new(), is_everywhere: false }
    }
}

impl From<&LabelSelector> for Prune {
    fn from(selector: &LabelSelector) -> Self {
        Self::matching(selector)
    }
}

/// An object that the manifests leave out. It displays as kubectl names it: `deployment.apps/web`.
#[non_exhaustive]
pub struct Leftover {
    /// The object as it was found.
    pub object: Object,
    handle: Named<Object>,
}

impl Leftover {
    /// Deletes it, if it is still there. A newer object of the same name is a conflict.
    pub fn delete(&self) -> Delete<Named<Object>> {
        self.handle.delete().if_uid(uid(&self.object)).if_exists()
    }

    /// Replaces a Secret's values, and the annotation that repeats them, with marks.
    #[must_use]
    pub fn masked(mut self) -> Self {
        mask(&mut self.object, &mut Value::Null);
        self
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ResourceInfo { kind, group, .. } = self.handle.resource();
        write!(f, "{}/{}", Qualified { name: &kind.to_lowercase(), group }, self.handle.name())
    }
}

/// Leaves out the object, which may be a Secret.
impl fmt::Debug for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Leftover({self})")
    }
}
