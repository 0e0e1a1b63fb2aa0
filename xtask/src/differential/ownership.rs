//! Three managers take turns at one object, by apply and by update. After every turn the object and its owners must be
//! the same on both clusters, and so must a conflict, word for word.

use anyhow::Result;
use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use kubeloom_api::patch;
use serde_json::{Value, json};

use super::shape::{Shape, with};
use super::strategic_merge::{Kind, deployment, labels, metadata, names, service, service_account, words};
use super::{Pair, masked};
use crate::api::{Answer, Api, CRDS, once_served};

const TURNS_PER_OBJECT: usize = 15;
const MANAGERS: [&str; 3] = ["alice", "bob", "kubectl"];
const APPLY: &str = "application/apply-patch+yaml";
const MERGE: &str = "application/merge-patch+json";
const STRATEGIC: &str = "application/strategic-merge-patch+json";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";

/// One request.
struct Turn {
    method: &'static str,
    path: String,
    content_type: &'static str,
    body: Value,
}

pub(super) fn run(pair: &mut Pair, rng: &mut Rng, cases: usize) -> Result<()> {
    pair.create(CRDS, &widget_definition())?;
    [&pair.upstream, &pair.ours].into_iter().try_for_each(await_widgets)?;
    let kinds = [deployment(), widget(), service(), deployment(), widget(), service_account()];
    for (first, kind) in (0..cases).step_by(TURNS_PER_OBJECT).zip(kinds.iter().cycle()) {
        let (name, mut history) = (format!("case-{first}"), String::new());
        for case in first..cases.min(first + TURNS_PER_OBJECT) {
            let Turn { method, path, content_type, body } = turn(rng, kind, &name, case - first);
            history += &format!("\n  {method} {path} {content_type} {body}");
            let play = |cluster: &Api| {
                let answer = cluster.send(method, &path, content_type, &body)?;
                let stored = cluster.send("GET", &format!("{}/{name}", kind.collection), "", &Value::Null)?;
                anyhow::Ok(outcome(answer, stored))
            };
            // Once the two objects differ, later turns would only repeat the disagreement.
            if !pair.judge(|| format!("case {case}{history}"), play(&pair.upstream)?, play(&pair.ours)?) {
                break;
            }
        }
    }
    Ok(())
}

fn turn(rng: &mut Rng, kind: &Kind, name: &str, number: usize) -> Turn {
    let manager = MANAGERS[rng.usize(..MANAGERS.len())];
    let at = |rest: &str| format!("{}{rest}?fieldManager={manager}", kind.collection);
    let patch = |path, content_type, body| Turn { method: "PATCH", path, content_type, body };
    let (own, force) = (at(&format!("/{name}")), format!("&force={}", rng.bool()));
    let mut object = kind.shape.sample(rng);
    patch::merge(&mut object, &kind.fixed);
    object.field("metadata").set("name", name);
    let (is_custom, scales) = (kind.collection == WIDGETS, matches!(object["kind"].text(), "Widget" | "Deployment"));
    if let Some(strategy) = object.pointer_mut("/spec/strategy") {
        strategy.unset("$retainKeys");
    }
    if scales && rng.bool() {
        object.field("spec").set("replicas", rng.u8(1..3));
    }
    match rng.u8(..12) {
        0..6 if number == 0 => Turn { method: "POST", path: at(""), content_type: "application/json", body: object },
        0 if !is_custom => Turn { method: "PUT", path: own, content_type: "application/json", body: object },
        1 if !is_custom => patch(own, STRATEGIC, object),
        0..3 => patch(own, MERGE, object),
        // Always to a new count: otherwise upstream splits the entry of its updater into two of one name.
        3 if scales => {
            let scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": name}});
            let (path, scale) = (at(&format!("/{name}/scale")), with(scale, "spec", json!({"replicas": 3 + number})));
            // Upstream answers 500 to an apply that changes a custom resource's Scale.
            if is_custom || rng.bool() { patch(path, MERGE, scale) } else { patch(path + &force, APPLY, scale) }
        }
        4 if is_custom => {
            let (path, object) = (at(&format!("/{name}/status")), with(object, "status", labels().sample(rng)));
            if rng.bool() { patch(path, MERGE, object) } else { patch(path + &force, APPLY, object) }
        }
        // A Deployment's controller would become its only owner, or not, as timing has it.
        5 if object["kind"] != "Deployment" && rng.bool() => {
            patch(own, MERGE, json!({"metadata": {"managedFields": [{}]}}))
        }
        _ => patch(own + &force, APPLY, object),
    }
}

/// The code of `answer`, with its message if it is a conflict, and the object as it is then `stored`. Times count
/// only by their presence, and so the order of owners, which follows from them, does not count.
fn outcome(mut answer: Answer, stored: Answer) -> Answer {
    let mut owners = stored.body["metadata"]["managedFields"].items().to_vec();
    owners.retain(|entry| entry["manager"] != "kube-controller-manager");
    owners.iter_mut().for_each(|entry| entry.set("time", entry.get("time").is_some()));
    owners.sort_by_cached_key(Value::to_string);
    // Upstream lists the managers' causes in no set order.
    answer.body.field("details").field("causes").items_mut().sort_by_cached_key(|cause| cause["message"].to_string());
    let conflict = (answer.code == 409).then_some(&answer.body);
    let body = json!({"conflict": conflict, "owners": owners, "object": masked(stored).body});
    Answer { body, ..answer }
}

fn await_widgets(cluster: &Api) -> Result<()> {
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "first"}});
    once_served(|| cluster.create(WIDGETS, &widget))
}

/// A custom kind with each type of list and map.
fn widget() -> Kind {
    let free =
        Shape::object([("a", words()), ("b", labels()), ("c", Shape::one_of(json!([1, [1], {"x": "red"}, {}])))]);
    let spec = Shape::object([
        ("parts", Shape::keyed("name", names(), [("colour", words()), ("tags", Shape::scalars(names()))])),
        ("tags", Shape::scalars(names())),
        ("steps", Shape::scalars(names())),
        ("whole", labels()),
        ("each", labels()),
        ("free", free),
    ]);
    Kind {
        collection: WIDGETS,
        fixed: json!({"apiVersion": "example.com/v1", "kind": "Widget"}),
        shape: Shape::object([("metadata!", metadata()), ("spec!", spec)]),
    }
}

fn widget_definition() -> Value {
    // A list or map that an apply empties becomes null, which is refused unless it is nullable. `parts` is not.
    let text = json!({"type": "string"});
    let (list, map) = (
        json!({"type": "array", "nullable": true, "items": text}),
        json!({"type": "object", "nullable": true, "additionalProperties": text}),
    );
    let set = with(list.clone(), "x-kubernetes-list-type", "set");
    let free = json!({"type": "object", "nullable": true, "x-kubernetes-preserve-unknown-fields": true});
    let part =
        json!({"type": "object", "required": ["name"], "properties": {"name": text, "colour": text, "tags": set}});
    let spec = json!({"type": "object", "nullable": true, "properties": {
        "replicas": {"type": "integer", "default": 1},
        "parts": {"type": "array", "items": part, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
        "tags": set,
        "steps": list,
        "whole": with(map.clone(), "x-kubernetes-map-type", "atomic"),
        "each": map,
        "free": free,
    }});
    let scale = json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "subresources": {"status": {}, "scale": scale},
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": free}}},
            }],
        },
    })
}
