//! Generates a folder that holds a kustomization, for `-k` or, by mistake, for `-f`.

use std::collections::HashSet;

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::case::{AWAY, Case, File, GIBBERISH, HOME, one_in, one_of_either};
use super::objects::put;
use crate::differential::pick;

const USUAL_PATH: &str = "app/kustomization.yaml";
const FLAGS: &str = "-k app|-k app|-k app|-k app|-k app/|-k overlay|-f app";
const ODD_FLAGS: &str = "-k absent|-k .|-k |-k app/a.yaml|-k app/kustomization.yaml|-k absent -k app|-k app,overlay|\
    -k app -R|-k app -f app/a.yaml|-k  -f app/a.yaml|-R -f .|-f app/kustomization.yaml|-f overlay";
/// Of the stored names, `one` begins with this.
const PREFIX: &str = "o";

/// Adds the flags and the files. One file of `app` is left out of its kustomization, so that only `-f` reads it.
pub fn add(case: &mut Case, rng: &mut Rng, document: impl Fn(&mut Rng) -> Value) {
    case.add(one_of_either(rng, 8, FLAGS, ODD_FLAGS).split(' '));
    let mut app = kustomization(rng, "a.yaml");
    if one_in(rng, 8) {
        spoil(&mut app, rng);
    }
    let mut resources: Vec<_> = (0..rng.u32(1..4)).map(|_| document(rng)).collect();
    // Kustomize refuses an object that it is given twice.
    let mut seen = HashSet::new();
    resources.retain(|it| seen.insert([&it["kind"], it.at("metadata.name")].map(Value::to_string)) || one_in(rng, 8));
    if app["namePrefix"] == PREFIX {
        let names = resources.iter_mut().filter_map(|it| it.pointer_mut("/metadata/name"));
        names.for_each(|name| *name = name.text().trim_start_matches(PREFIX).into());
    }
    let path = if one_in(rng, 8) { pick(rng, &["app/kustomization.yml", "app/Kustomization"]) } else { USUAL_PATH };
    case.files.extend([
        File { path: "app/a.yaml", documents: resources },
        File { path, documents: vec![app] },
        File { path: "app/unlisted.yaml", documents: vec![document(rng)] },
        File { path: "overlay/kustomization.yaml", documents: vec![kustomization(rng, "../app")] },
    ]);
}

fn kustomization(rng: &mut Rng, resource: &str) -> Value {
    let mut kustomization = json!({"resources": [resource]});
    if !one_in(rng, 3) {
        kustomization.set("apiVersion", "kustomize.config.k8s.io/v1beta1");
        kustomization.set("kind", "Kustomization");
    }
    for _ in 0..pick(rng, &[0, 0, 1, 1, 2]) {
        let (field, value) = match rng.u32(..8) {
            0..3 => ("namespace", pick(rng, &[HOME, AWAY, AWAY, "absent"]).into()),
            3 | 4 => ("namePrefix", pick(rng, &[PREFIX, "new-"]).into()),
            // On a Deployment, this changes the selector, which is immutable.
            5 => ("labels", json!([{"pairs": {"ring": pick(rng, &["7", "8"])}, "includeSelectors": rng.bool()}])),
            6 => {
                let options = json!({"disableNameSuffixHash": rng.bool(), "labels": {"ring": "7"}});
                ("configMapGenerator", json!([{"name": "frozen", "literals": ["v=made"], "options": options}]))
            }
            _ => {
                let patch = json!({"$patch": "delete", "kind": "ConfigMap", "metadata": {"name": "any"}});
                ("patches", json!([{"target": {"kind": "ConfigMap"}, "patch": patch.to_string()}]))
            }
        };
        kustomization.set(field, value);
    }
    kustomization
}

/// Makes it one that cannot be built, or that builds nothing.
fn spoil(kustomization: &mut Value, rng: &mut Rng) {
    match rng.u32(..6) {
        0 => *kustomization = pick(rng, &[GIBBERISH.into(), json!({}), json!(null)]),
        1 => put(kustomization, "colour", json!("red")),
        2 => put(kustomization, "resources", json!([])),
        3 => put(kustomization, "patches", json!([{"path": "absent.yaml"}])),
        _ => put(kustomization, "resources", json!(["a.yaml", pick(rng, &["absent.yaml", "a.yaml", "../overlay"])])),
    }
}
