//! What the benchmark loads: 100 large CRDs, and 10,000 objects of mixed kinds.

use serde_json::{Map, Value, json};

const CRDS: usize = 100;
const CUSTOM_OBJECTS: usize = 4_000;
const CONFIG_MAPS: usize = 2_400;
const SECRETS: usize = 1_000;
/// Each is a Service, a Deployment, its ReplicaSet and its pods.
const APPS: usize = 200;
const REPLICAS: usize = 10;
pub const PODS: usize = APPS * REPLICAS;
pub const NODES: usize = 25;

/// The path of a collection, and the JSON to post to it.
pub type Create = (String, String);

pub fn all() -> Vec<Create> {
    let custom = (0..CUSTOM_OBJECTS).map(custom_object);
    let data = (0..CONFIG_MAPS).map(config_map).chain((0..SECRETS).map(secret));
    let apps = (0..APPS).flat_map(|index| [service(index), deployment(index, REPLICAS)]);
    (0..CRDS).map(crd).chain(custom).chain(data).chain(apps).collect()
}

/// One more of each kind, so that a fork has to write to every resource that is large.
pub fn further() -> Vec<Create> {
    vec![custom_object(CUSTOM_OBJECTS), config_map(CONFIG_MAPS), secret(SECRETS), service(APPS), deployment(APPS, 1)]
}

/// Some 130 KiB, most of it descriptions, as in the CRDs of operators that embed a pod's spec.
fn crd(index: usize) -> Create {
    let field = |number: usize| {
        let mut schema = match number % 4 {
            0 => json!({"type": "string", "pattern": "^[a-z][-a-z0-9]*$", "maxLength": 63}),
            1 => json!({"type": "integer", "format": "int32", "minimum": 0}),
            2 => json!({"type": "string", "enum": ["Always", "Never", "IfNotPresent"]}),
            _ => json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "atomic"}),
        };
        schema["description"] = "Says how this part behaves, and what holds when it is left out. ".repeat(3).into();
        (format!("field{number}"), schema)
    };
    let section = json!({"type": "object", "properties": Map::from_iter((0..20).map(field))});
    let mut properties = Map::from_iter((0..24).map(|number| (format!("section{number}"), section.clone())));
    properties.insert("min".into(), json!({"type": "integer", "default": 1}));
    properties.insert("max".into(), json!({"type": "integer", "default": 10}));
    properties.insert("owner".into(), json!({"type": "string", "maxLength": 63}));
    let rules = ["self.min <= self.max", "self.owner.startsWith('team-')", "self.owner == oldSelf.owner"];
    let rules = rules.map(|rule| json!({"rule": rule}));
    let spec = json!({"type": "object", "properties": properties, "x-kubernetes-validations": rules});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let crd = json!({
        "metadata": {"name": format!("widgets.g{index}.example.test")},
        "spec": {
            "group": format!("g{index}.example.test"),
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    ("/apis/apiextensions.k8s.io/v1/customresourcedefinitions".into(), crd.to_string())
}

fn custom_object(index: usize) -> Create {
    let api_version = format!("g{}.example.test/v1", index % CRDS);
    let spec = json!({"owner": "team-a", "section0": {"field0": "web", "field1": index, "field2": "Always"}});
    create(
        &format!("apis/{api_version}"),
        "widgets",
        index,
        json!({"apiVersion": api_version, "kind": "Widget", "spec": spec}),
    )
}

fn config_map(index: usize) -> Create {
    create("api/v1", "configmaps", index, json!({"data": {"settings": "key = value\n".repeat(40)}}))
}

fn secret(index: usize) -> Create {
    create("api/v1", "secrets", index, json!({"stringData": {"password": format!("{index:032}")}}))
}

fn service(index: usize) -> Create {
    create("api/v1", "services", index, json!({"spec": {"selector": labels(index), "ports": [{"port": 80}]}}))
}

fn deployment(index: usize, replicas: usize) -> Create {
    let pod =
        json!({"metadata": {"labels": labels(index)}, "spec": {"containers": [{"name": "main", "image": "web"}]}});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels(index)}, "template": pod});
    create("apis/apps/v1", "deployments", index, json!({"spec": spec}))
}

fn create(prefix: &str, plural: &str, index: usize, mut object: Value) -> Create {
    object["metadata"] = json!({"name": format!("item-{index}"), "labels": labels(index)});
    (format!("/{prefix}/namespaces/default/{plural}"), object.to_string())
}

fn labels(index: usize) -> Value {
    json!({"app": format!("app-{index}")})
}
