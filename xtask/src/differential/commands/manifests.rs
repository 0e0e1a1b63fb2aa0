//! Generates the manifests of a case: mostly the stored objects with changes, and now and then something odd.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::case::{AWAY, Case, File, GIBBERISH, HOME, STDIN, one_in};
use super::kustomizations;
use super::objects::{self, put};
use crate::differential::pick;

/// Every field of `metadata`, and some beneath them.
const METADATA: [&str; 18] = [
    "name",
    "namespace",
    "namespace",
    "generateName",
    "labels",
    "labels.ring",
    "labels.ring",
    "annotations",
    "annotations.note",
    "uid",
    "resourceVersion",
    "generation",
    "selfLink",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "ownerReferences",
    "managedFields",
];

/// Adds `-f` or `-k`, and the files that it names.
pub fn add(case: &mut Case, rng: &mut Rng) {
    if one_in(rng, 4) {
        // A kustomization has faults of its own, and any one of them stops the whole case.
        kustomizations::add(
            case,
            rng,
            |rng| if one_in(rng, 4) { document(rng, manifest) } else { sound_manifest(rng) },
        );
    } else {
        add_of(case, rng, manifest);
    }
}

/// Adds `-f`, with the objects that `manifest` makes.
pub fn add_of(case: &mut Case, rng: &mut Rng, manifest: fn(&mut Rng) -> Value) {
    let (flags, paths): (&[&str], &[&str]) = match rng.u32(..24) {
        0..4 => (&["-f", "-"], &[STDIN]),
        4 => (&["-f", "a.yaml", "-f", "b.yaml"], &["a.yaml", "b.yaml"]),
        5 => (&["-f", "b.yaml,a.yaml"], &["a.yaml", "b.yaml"]),
        6 => (&["-f", "app"], &["app/a.yaml", "app/b.txt", "app/c.yml", "app/deep/d.yaml"]),
        7 => (&["-R", "-f", "app"], &["app/deep/a.yaml", "app/z.yaml"]),
        8 => (&["-f", "*.yaml"], &["a.yaml", "b.yaml"]),
        9 => (&["-f", "a.yaml", "-f", pick(rng, &["absent.yaml", "absent*.yaml", "app"])], &["a.yaml", "app/b.txt"]),
        _ => (&["-f", "a.yaml"], &["a.yaml"]),
    };
    case.add(flags.iter().copied());
    let most = if paths.len() == 1 { 3 } else { 2 };
    for path in paths {
        let count = if one_in(rng, 40) { 0 } else { rng.usize(1..=most) };
        case.files.push(File { path, documents: (0..count).map(|_| document(rng, manifest)).collect() });
    }
}

fn document(rng: &mut Rng, manifest: fn(&mut Rng) -> Value) -> Value {
    match rng.u32(..100) {
        0 => GIBBERISH.into(),
        1 => pick(rng, &[json!(null), json!({}), json!([]), json!("text")]),
        2..9 => json!({"apiVersion": "v1", "kind": "List", "items": [manifest(rng), manifest(rng)]}),
        _ => manifest(rng),
    }
}

pub fn manifest(rng: &mut Rng) -> Value {
    let mut object = sound_manifest(rng);
    match rng.u32(..20) {
        0 | 1 => mistype(&mut object, rng),
        2 => spoil(&mut object, rng),
        3 | 4 => make_odd(&mut object, rng),
        _ => {}
    }
    object
}

fn sound_manifest(rng: &mut Rng) -> Value {
    let mut object = match rng.u32(..10) {
        0 => objects::object(pick(rng, &["ConfigMap", "Secret", "Widget"]), HOME, "new", json!({"ring": "7"})),
        1 => objects::object("ConfigMap", HOME, "two", json!({"ring": "7"})),
        _ => pick(rng, &objects::applied()),
    };
    if object.at("metadata.namespace") == HOME && !one_in(rng, 4) {
        object.field("metadata").unset("namespace");
    }
    for _ in 0..pick(rng, &[0, 0, 1, 1, 2]) {
        change(&mut object, rng);
    }
    object
}

/// An everyday change, which for some kinds is to an immutable field.
fn change(object: &mut Value, rng: &mut Rng) {
    match (object["kind"].text(), rng.u32(..6)) {
        (_, 0) => put(object, "metadata.labels", pick(rng, &[json!({"ring": "8"}), json!({"tier": "web"}), json!({})])),
        ("ConfigMap", 1) => put(object, "data", json!({"v": "old"})),
        ("ConfigMap", _) => put(object, "data.v", json!("new")),
        ("Secret", 1 | 2) => put(object, "data.v", json!("bmV3")),
        ("Secret", _) => put(object, "type", json!("example.com/other")),
        ("Deployment", 1 | 2) => put(object, "spec.replicas", json!(2)),
        ("Deployment", _) => object.copy_field("spec", &objects::deployment("new")),
        (_, 1 | 2) => put(object, "spec.v", json!("new")),
        _ => put(object, "spec.serial", json!("2")),
    }
}

/// Gives a field that says which object is meant a value of another type.
fn mistype(object: &mut Value, rng: &mut Rng) {
    let path = match rng.u32(..8) {
        0 => pick(rng, &["apiVersion", "kind", "metadata", "metadata.finalizers"]).to_owned(),
        _ => format!("metadata.{}", pick(rng, &METADATA)),
    };
    let whole = if path.ends_with("generation") || path.ends_with("Seconds") { json!("7") } else { json!(7) };
    put(object, &path, pick(rng, &[whole.clone(), whole, json!(true), json!(1.5), json!([7]), json!({"a": [7]})]));
}

/// Makes it an object that the server would not create.
fn spoil(object: &mut Value, rng: &mut Rng) {
    let content = if object["spec"].is_null() { "data" } else { "spec" };
    match rng.u32(..4) {
        0 => put(object, "colour", json!("red")),
        1 => put(object, "metadata.labels.tier", json!("not a label")),
        2 => put(object, content, json!(7)),
        _ => put(object, "metadata.Namespace", json!(AWAY)),
    }
}

/// Of the right types, but not what one writes on purpose.
fn make_odd(object: &mut Value, rng: &mut Rng) {
    let (path, values) = match rng.u32(..12) {
        0 | 1 => ("metadata.namespace", json!([null, "", "absent", AWAY, " ", "a/b"])),
        2 | 3 => ("metadata.name", json!([null, "", "One", "one ", "..", "../secrets/one", "one?x", "one%2F"])),
        4 => ("metadata.labels", json!([null, {"ring": null}, {"ring": "7", "tier": null}])),
        5 => ("metadata.annotations", json!([null, {}, {"note": null}, {"note": "x"}])),
        6 => ("metadata.resourceVersion", json!([null, "", "1"])),
        7 => ("metadata.uid", json!([null, "", "5e1f0000-0000-4000-8000-000000000000"])),
        8 => ("metadata.creationTimestamp", json!([null, "2020-01-01T00:00:00Z", "yesterday"])),
        9 => ("apiVersion", json!([null, "", "v2", "apps/v1beta1", "core/v1"])),
        10 => ("kind", json!([null, "", "Gadget"])),
        _ => ("metadata", json!([null, {}, {"generateName": "Bad-"}])),
    };
    put(object, path, pick(rng, values.items()));
}
