//! The objects, manifests and arguments of `auth reconcile`.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::case::{AWAY, Case, HOME, one_in, sometimes};
use super::manifests;
use super::objects::{self, put, typed};
use crate::differential::pick;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn stored() -> Vec<Value> {
    let metadata = || json!({"labels": {"ring": "7"}, "annotations": {"note": "old"}});
    let protected = || json!({"annotations": {"rbac.authorization.kubernetes.io/autoupdate": "false"}});
    let (rules, subjects) = (rules(), subjects());
    let role = |metadata| json!({"metadata": metadata, "rules": rules.items()[..3]});
    let binding = |metadata| {
        let role = json!({"apiGroup": GROUP, "kind": "ClusterRole", "name": "absent"});
        json!({"metadata": metadata, "roleRef": role, "subjects": subjects.items()[..3]})
    };
    let aggregation = json!({"clusterRoleSelectors": selectors().items()[..2]});
    vec![
        typed("Role", HOME, "one", role(metadata())),
        typed("Role", AWAY, "frozen", role(protected())),
        typed("RoleBinding", HOME, "one", binding(metadata())),
        typed("RoleBinding", AWAY, "frozen", binding(protected())),
        typed("ClusterRole", "", HOME, json!({"rules": [rules[0], {"verbs": ["get"], "nonResourceURLs": ["/a/*"]}]})),
        typed("ClusterRole", "", "HOME-NS-sum", json!({"rules": [rules[1]], "aggregationRule": aggregation})),
        typed("ClusterRoleBinding", "", HOME, binding(metadata())),
    ]
}

/// The first three are stored. Of the others, some are covered by those and some cover them.
fn rules() -> Value {
    json!([
        {"verbs": ["get", "list"], "apiGroups": [""], "resources": ["pods", "pods/log"]},
        {"verbs": ["*"], "apiGroups": ["apps"], "resources": ["*/scale"]},
        {"verbs": ["get"], "apiGroups": [""], "resources": ["secrets"], "resourceNames": ["one", "two"]},
        {"verbs": ["list"], "apiGroups": [""], "resources": ["pods"], "resourceNames": ["one"]},
        {"verbs": ["patch", "get"], "apiGroups": ["apps", ""], "resources": ["deployments/scale", "pods"]},
        {"verbs": ["get", "get"], "apiGroups": [""], "resources": ["secrets", "pods/*"]},
        {"verbs": ["get", "watch"], "apiGroups": [""], "resources": ["secrets"], "resourceNames": ["two", "*"]},
        {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]},
        {"verbs": ["get", "post"], "nonResourceURLs": ["/a/b", "/a", "/a/*"]},
        {"verbs": ["get"], "resources": ["pods"]},
    ])
}

/// The first three are stored.
fn subjects() -> Value {
    json!([
        {"apiGroup": GROUP, "kind": "User", "name": "ann"},
        {"apiGroup": GROUP, "kind": "Group", "name": "ops"},
        {"kind": "ServiceAccount", "name": "robot", "namespace": HOME},
        {"apiGroup": "", "kind": "ServiceAccount", "name": "robot", "namespace": HOME},
        {"kind": "ServiceAccount", "name": "robot"},
        {"kind": "User", "name": "ann"},
        {"apiGroup": GROUP, "kind": "User", "name": "bob"},
    ])
}

fn selectors() -> Value {
    json!([{"matchLabels": {"a": "1"}}, {"matchLabels": {"b": "1"}}, {"matchLabels": {"c": "1"}, "matchExpressions": []}])
}

pub fn reconcile(case: &mut Case, rng: &mut Rng) {
    manifests::add_of(case, rng, manifest);
    case.add(["--remove-extra-permissions", "--remove-extra-subjects"].into_iter().filter(|_| !one_in(rng, 3)));
    sometimes(case, rng, 8, "-n HOME-NS|-n AWAY-NS|-n absent|role/one|--remove-extra-subjects=false");
    sometimes(case, rng, 6, "--dry-run=client|--dry-run=client|--dry-run=server|--dry-run=none|--dry-run");
    sometimes(case, rng, 3, "-o name|-o jsonpath={.rules}{.aggregationRule}{.subjects}{.roleRef}{.metadata.labels}");
}

fn manifest(rng: &mut Rng) -> Value {
    if one_in(rng, 20) {
        return pick(rng, &objects::applied());
    }
    let mut object = pick(rng, &stored());
    for _ in 0..rng.u32(..3) {
        change(&mut object, rng);
    }
    if one_in(rng, 6) {
        make_odd(&mut object, rng);
    }
    object
}

fn change(object: &mut Value, rng: &mut Rng) {
    let some_of = |rng: &mut Rng, all: Value| Value::from_iter((0..rng.u32(..4)).map(|_| pick(rng, all.items())));
    let (path, value) = match (object["kind"].text(), rng.u32(..8)) {
        (_, 0) => ("metadata.labels", pick(rng, &[json!({"ring": "8", "new": "x"}), json!({})])),
        (_, 1) => ("metadata.annotations", pick(rng, &[json!({"note": "new", "new": ""}), json!(null)])),
        (_, 2) if one_in(rng, 2) => ("metadata.name", json!("HOME-NS-new")),
        ("ClusterRole", 3 | 4) => ("aggregationRule.clusterRoleSelectors", some_of(rng, selectors())),
        ("ClusterRole", 5) => ("aggregationRule", json!(null)),
        ("Role" | "ClusterRole", _) => ("rules", some_of(rng, rules())),
        (_, 3 | 4) => pick(rng, &[("roleRef.name", json!("other")), ("roleRef.kind", json!("Role"))]),
        _ => ("subjects", some_of(rng, subjects())),
    };
    put(object, path, value);
}

/// None names a third namespace, which would be created and could not be removed.
fn make_odd(object: &mut Value, rng: &mut Rng) {
    let (path, values) = match rng.u32(..9) {
        0 | 1 => ("metadata.namespace", json!([null, "", AWAY])),
        2 => ("metadata.name", json!([null, "", "..", "../roles/one"])),
        3 => ("metadata.resourceVersion", json!(["", "1"])),
        4 => ("apiVersion", json!(["v1", "rbac.authorization.k8s.io/v1beta1", "rbac.authorization.k8s.io/v2"])),
        5 | 6 if object["roleRef"].is_object() => ("roleRef.apiGroup", json!([null, "", "apps"])),
        7 => {
            ("rules", json!([7, [{"verbs": ["get"], "apiGroups": [""], "resources": ["pods"], "resourceName": "one"}]]))
        }
        _ => ("colour", json!(["red"])),
    };
    put(object, path, pick(rng, values.items()));
}
