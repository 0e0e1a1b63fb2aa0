//! Whether an object that has the labels is an apply's own. It does no I/O.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::Object;
use crate::apply::LAST_APPLIED;
use crate::apply::server_side::{is_applier, owners};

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

/// Whether it belongs to the installation that is now in `namespaces`. From one apply to the next, an installation may
/// gain namespaces or lose some. One that has done both cannot be told from a second with the same labels.
pub(super) fn is_of_installation(object: &Object, namespaces: &BTreeSet<String>) -> bool {
    let recorded = object.at("metadata.annotations")[NAMESPACES].text().split_terminator(',');
    let former: BTreeSet<_> = recorded.chain(object.namespace()).map(str::to_owned).collect();
    object.namespace().is_some_and(|own| namespaces.contains(own))
        || former.is_subset(namespaces)
        || former.is_superset(namespaces)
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
            ("", "", "shop", true),
            ("staging", "", "shop", false),
            ("staging", "staging", "shop", false),
            ("staging", "kube-system,staging", "kube-system,shop", false),
            ("", "staging", "shop", false),
        ] {
            let object = json!({"metadata": {"namespace": own, "annotations": {NAMESPACES: recorded}}}).into();
            let namespaces = now.split(',').map(str::to_owned).collect();
            assert_eq!(is_of_installation(&object, &namespaces), expected, "{own} of {recorded}, now {now}");
        }
    }
}
