//! Whether an object that has the labels is an apply's own. It does no I/O.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::apply::LAST_APPLIED;
use crate::apply::server_side::{is_applier, owners};
use crate::{Error, ErrorKind, Object};

/// The annotation that lists the namespaces of all that was applied together with an object.
pub(super) const NAMESPACES: &str = "kubeloom.dev/namespaces";

/// Whether one of `managers` applied it. What a controller makes may inherit the labels, and even the annotations.
pub(super) fn was_applied(object: &Object, managers: &[&str]) -> bool {
    let is_controlled = object.at("metadata.ownerReferences").items().iter().any(|owner| owner["controller"].flag());
    let applied_by = |manager: &&str| {
        let mut entries = owners(object).iter().filter(|entry| entry["manager"] == *manager);
        entries.any(|entry| is_applier(entry, manager) || has_own_annotation(object))
    };
    !is_controlled && managers.iter().any(applied_by)
}

fn has_own_annotation(object: &Object) -> bool {
    let last = serde_json::from_str::<Value>(object.at("metadata.annotations")[LAST_APPLIED].text());
    last.map(Object::from).is_ok_and(|last| {
        (last.kind(), last.namespace(), last.name()) == (object.kind(), object.namespace(), object.name())
    })
}

/// One of the releases in a cluster that have the same labels.
pub(super) struct Installation {
    pub namespaces: BTreeSet<String>,
    /// Whether all that it holds is cluster-scoped.
    is_cluster_wide: bool,
}

impl Installation {
    /// One that has no namespaces goes by the apply's `default`.
    pub fn new(mut namespaces: BTreeSet<String>, default: &str) -> Self {
        let is_cluster_wide = namespaces.is_empty();
        namespaces.extend(is_cluster_wide.then(|| default.to_owned()));
        Self { namespaces, is_cluster_wide }
    }

    /// Why the object may be another's. From one apply to the next, an installation may gain namespaces or lose some.
    /// One that has done both cannot be told from a second with the same labels.
    pub fn disclaim(&self, object: &Object) -> Option<Error> {
        let recorded = object.at("metadata.annotations")[NAMESPACES].text().split_terminator(',');
        let former: BTreeSet<_> = recorded.chain(object.namespace()).map(str::to_owned).collect();
        let doubt = |why, way_out| {
            Error::new(ErrorKind::Conflict, why).with_hint(format!("if it is not another installation's, {way_out}"))
        };
        if former.is_empty() {
            let why = "it was applied without pruning, and so names no installation";
            return (!self.is_cluster_wide).then(|| doubt(why, "delete it, or prune `everywhere`"));
        }
        let is_own = object.namespace().is_some_and(|own| self.namespaces.contains(own))
            || former.is_subset(&self.namespaces)
            || former.is_superset(&self.namespaces);
        (!is_own).then(|| doubt("it was applied with other namespaces", "prune `within` those, or `everywhere`"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_installation_is_known_by_its_namespaces() {
        for (own, recorded, now, expected) in [
            ("shop", "", "shop", true),
            ("shop", "old,shop", "new,shop", true),
            ("batch", "batch,shop", "shop", true),
            ("", "shop", "batch,shop", true),
            ("", "", "", true),
            ("", "default", "", true),
            ("", "", "shop", false),
            ("staging", "", "shop", false),
            ("staging", "staging", "shop", false),
            ("staging", "kube-system,staging", "kube-system,shop", false),
            ("", "staging", "shop", false),
        ] {
            let object = json!({"metadata": {"namespace": own, "annotations": {NAMESPACES: recorded}}}).into();
            let installation = Installation::new(now.split_terminator(',').map(str::to_owned).collect(), "default");
            assert_eq!(installation.disclaim(&object).is_none(), expected, "{own} of {recorded}, now {now}");
        }
    }
}
