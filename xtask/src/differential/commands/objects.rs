//! The objects that an earlier apply has left, and the means to write others.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::case::{AWAY, HOME};
use super::scene::{Kind, VOLUME};

/// The manifests of the objects that an earlier apply has made in the two namespaces.
pub fn applied() -> Vec<Value> {
    let mut frozen = object("ConfigMap", HOME, "frozen", json!({"ring": "8", "tier": ""}));
    frozen.set("immutable", true);
    vec![
        object("ConfigMap", HOME, "one", json!({"ring": "7", "tier": "web"})),
        object("ConfigMap", HOME, "7", json!({"ring": "7"})),
        frozen,
        object("Secret", HOME, "one", json!({"ring": "7", "tier": "db"})),
        object("Deployment", HOME, "two", json!({"ring": "7", "tier": "web"})),
        object("Widget", HOME, "one", json!({"ring": "7"})),
        object("ConfigMap", AWAY, "one", json!({"ring": "7"})),
        object("Secret", AWAY, "two", json!({"tier": "web"})),
    ]
}

/// What is stored before a case runs. A volume would be within the reach of every world.
pub fn stored(with_volume: bool) -> Vec<Value> {
    let volume = with_volume.then(|| object(VOLUME, "", "one", json!({"ring": "7"})));
    let never_applied = object("ConfigMap", HOME, "two", json!({"ring": "7"}));
    applied().into_iter().chain(volume).map(annotated).chain([never_applied]).collect()
}

pub fn object(kind: &str, namespace: &str, name: &str, labels: Value) -> Value {
    let mut object = match kind {
        "ConfigMap" => json!({"data": {"v": "old", "kept": "yes"}}),
        "Secret" => json!({"type": "Opaque", "data": {"v": "b2xk"}}),
        "Deployment" => deployment("old"),
        VOLUME => {
            json!({"spec": {"capacity": {"storage": "1"}, "accessModes": ["ReadOnlyMany"], "hostPath": {"path": "/v"}}})
        }
        _ => json!({"spec": {"v": "old", "serial": "1"}}),
    };
    object.set("metadata", json!({"labels": labels}));
    typed(kind, namespace, name, object)
}

/// Gives an object its type and its name.
pub fn typed(kind: &str, namespace: &str, name: &str, mut object: Value) -> Value {
    object.set("apiVersion", Kind::named(kind).ok().map(|kind| kind.api_version));
    object.set("kind", kind);
    object.field("metadata").set("name", name);
    if !namespace.is_empty() {
        object.field("metadata").set("namespace", namespace);
    }
    object
}

pub fn put(object: &mut Value, path: &str, value: Value) {
    *path.split('.').fold(object, ValueExt::field) = value;
}

pub fn deployment(app: &str) -> Value {
    let labels = json!({"app": app});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "web"}]}});
    json!({"spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}})
}

/// A widget's `serial` cannot change.
pub fn widget_definition() -> Value {
    let serial = json!({"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    let spec = json!({"type": "object", "properties": {"v": {"type": "string", "maxLength": 8}, "serial": serial}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets", "shortNames": ["wd"], "categories": ["gadgets"]},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub fn annotated(mut object: Value) -> Value {
    object.field("metadata").set("annotations", json!({}));
    object.sort_all_objects();
    let copy = format!("{object}\n");
    object.field("metadata").field("annotations").set("kubectl.kubernetes.io/last-applied-configuration", copy);
    object
}
