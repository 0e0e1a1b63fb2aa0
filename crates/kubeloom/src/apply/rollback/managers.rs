//! Takes one write out of `managedFields`. If a field stayed with whoever restored it, the next server-side apply would
//! conflict on it, or fail to remove it.

use std::collections::{BTreeMap, BTreeSet};

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::apply::server_side::owners;

/// The field manager of a rollback. It holds the restored fields only until they are handed back.
pub(super) const ROLLBACK: &str = "kubeloom-rollback";
/// The field managers of Kubernetes' own controllers.
const CONTROL_PLANE: [&str; 4] =
    ["clusterrole-aggregation-controller", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/// A set of fields, each as its path in FieldsV1.
type Fields<'a> = BTreeSet<Vec<&'a str>>;

/// The entries of `managedFields`, by what tells them apart.
struct Entries<'a>(BTreeMap<[&'a str; 4], &'a Value>);

impl<'a> Entries<'a> {
    fn of(object: &'a Value) -> Self {
        let key = |entry: &'a Value| ["manager", "operation", "subresource", "apiVersion"].map(|it| entry[it].text());
        Self(owners(object).iter().map(|entry| (key(entry), entry)).collect())
    }

    fn fields(&self, key: &[&'a str; 4]) -> Fields<'a> {
        self.0.get(key).map(|entry| paths(&entry["fieldsV1"]).into_iter().collect()).unwrap_or_default()
    }
}

/// Gives each manager of `current` what it lost between `before` and `written` or to the rollback, and takes what it
/// gained.
pub(super) fn revert(before: &Value, written: &Value, current: &mut Value) {
    let (before, written, now) = (Entries::of(before), Entries::of(written), Entries::of(current));
    let is_rollback = |[manager, ..]: &[&str; 4]| *manager == ROLLBACK;
    let restored: Fields<'_> = now.0.keys().filter(|key| is_rollback(key)).flat_map(|key| now.fields(key)).collect();
    let entries: BTreeMap<_, _> = before.0.iter().chain(&now.0).filter(|(key, _)| !is_rollback(key)).collect();
    let reverted = entries.into_iter().filter_map(|(key, entry)| {
        let (had, got) = (before.fields(key), written.fields(key));
        let kept = &now.fields(key) - &(&got - &had);
        let fields = &kept | &(&(&had - &got) | &(&had & &restored));
        let mut entry = Value::clone(entry);
        entry.set("fieldsV1", tree(&fields));
        (!fields.is_empty()).then_some(entry)
    });
    let reverted: Vec<_> = reverted.collect();
    if !now.0.is_empty() {
        // To the server an empty list means no change, and one empty entry means none.
        current.field("metadata").set("managedFields", if reverted.is_empty() { vec![json!({})] } else { reverted });
    }
}

/// A manager that has set fields since `written`, beyond what a controller sets on any object that it serves.
pub(super) fn newcomer<'a>(written: &'a Value, current: &'a Value) -> Option<&'a str> {
    let (written, now) = (Entries::of(written), Entries::of(current));
    let found = now.0.keys().find(|key @ [manager, _, subresource, _]| {
        subresource.is_empty()
            && !CONTROL_PLANE.contains(manager)
            && !now.fields(key).difference(&written.fields(key)).all(|path| is_routine(path))
    });
    found.map(|[manager, ..]| *manager)
}

fn is_routine(path: &[&str]) -> bool {
    match path {
        ["f:status", ..] | ["f:metadata", "f:finalizers", ..] => true,
        // A CA injector's. One that applies server-side also shares the key of each webhook.
        ["f:webhooks" | "f:spec", .., "f:caBundle"] | ["f:webhooks", _] | ["f:webhooks", _, "f:name"] => true,
        _ => false,
    }
}

/// A member of the set is written `{}`, or with the key `.` if it has members beneath it.
fn paths(tree: &Value) -> Vec<Vec<&str>> {
    let branches = tree.entries().flat_map(|(name, branch)| match name {
        "." => vec![vec![]],
        _ if branch.is_blank() => vec![vec![name]],
        _ => paths(branch).into_iter().map(|path| [vec![name], path].concat()).collect(),
    });
    branches.collect()
}

fn tree(fields: &Fields<'_>) -> Value {
    let mut tree = json!({});
    // Backwards, so that a member comes after those beneath it.
    for path in fields.iter().rev() {
        match path.iter().fold(&mut tree, |branch, name| branch.field(name)) {
            leaf @ Value::Null => *leaf = json!({}),
            branch => branch.set(".", json!({})),
        }
    }
    tree
}
