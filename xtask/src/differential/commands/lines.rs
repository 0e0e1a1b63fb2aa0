//! Generates the arguments of a case. To test another command, add a row to [`COMMANDS`].

use fastrand::Rng;

use super::case::{AWAY, Case, HOME, one_in, one_of, one_of_either, sometimes};
use super::scene::Scene;
use super::{applies, manifests, nodes, rbac, workloads};
use crate::differential::pick;

/// A command's own words, the objects that it runs on, and what adds the rest of its arguments.
pub type Row = (&'static str, Scene, fn(&mut Case, &mut Rng));

/// The cases take these in turn.
pub const COMMANDS: &[Row] = &[
    ("delete", Scene::Applied, delete),
    ("apply --prune", Scene::Applied, applies::prune),
    ("apply --force", Scene::Applied, applies::force),
    ("delete", Scene::Applied, delete),
    ("replace", Scene::Applied, replace),
    ("replace --force", Scene::Applied, replace),
    ("label", Scene::Applied, label),
    ("apply set-last-applied", Scene::Applied, applies::set_last_applied),
    ("diff --prune", Scene::Applied, applies::diff),
    ("apply", Scene::Workloads, applies::pods),
    ("debug", Scene::Workloads, workloads::debug),
    ("set env", Scene::Workloads, workloads::set_env),
    ("cordon", Scene::Nodes, nodes::cordon),
    ("uncordon", Scene::Nodes, nodes::cordon),
    ("drain", Scene::Nodes, nodes::drain),
    ("taint", Scene::Nodes, nodes::taint),
    ("auth reconcile", Scene::Rbac, rbac::reconcile),
];

const TYPES: [&str; 8] = ["cm", "cm", "configmaps", "secret", "deploy", "widgets", "cm,secrets", "ConfigMap"];
/// Upstream keeps no objects of its own of these, in any namespace.
const TYPES_OF_OURS_ALONE: [&str; 4] = ["secrets", "secret,wd", "deployments.apps", "pv"];
const ODD_TYPES: &str = "|,|cm,|,cm|cm,,secret|cm,cm|cm,configmaps|cm, secret|cm,nothing|all|all,cm|gadgets|gadgets,cm|CM|\
    CONFIGMAPS| cm|cm.|configmaps.v1|configmaps.v1.|cm.apps|deploy.apps|deployments.v1.apps|deployments.v2.apps|\
    deployments.app|deployment.|widgets.example|Widget.example.com|.|*";
const NAMES: [&str; 6] = ["one", "one", "two", "7", "frozen", "absent"];
const ODD_NAMES: &str = "| |One|one,two|*|.|..|one%2F|one?x|one/|/one|../secrets/one|cm/one|one two";
pub const SELECTORS: &str =
    "ring=7|ring=7|ring=7|ring|tier=web|ring!=7|!tier|tier=|ring in (7,8)|ring>7|ring=9| ring = 7 ";
pub const ODD_SELECTORS: &str = "| | |\t|,|ring=7,|=|!|ring in ()|ring notin ()|ring==7=|()";
const FIELD_SELECTORS: &str =
    "metadata.name=one|metadata.name!=one|metadata.name=|metadata.name=one,| metadata.name=one";
const ODD_FIELD_SELECTORS: &str = "| |,|=|,,|!=|metadata.name|data.v=old";

fn delete(case: &mut Case, rng: &mut Rng) {
    targets(case, rng);
    sometimes(case, rng, 6, "--ignore-not-found|--ignore-not-found=false");
    // With no garbage collector, the finalizer stays to be compared.
    sometimes(case, rng, 8, "--cascade=orphan --wait=false|--cascade=foreground --wait=false|--cascade=false --wait=0");
    sometimes(
        case,
        rng,
        8,
        "--force|--now|--grace-period=0|--force --grace-period=0|--force --grace-period=5|--now --force",
    );
    common(case, rng);
}

fn replace(case: &mut Case, rng: &mut Rng) {
    manifests::add(case, rng);
    sometimes(case, rng, 4, "--save-config|--validate=false|--validate=warn|--grace-period=0|--timeout=30s|cm|cm/one");
    common(case, rng);
}

fn label(case: &mut Case, rng: &mut Rng) {
    const CHANGES: &str = "ring=9|ring=7|ring-|tier-|tier=|new=x|new=x|absent-|example.com/new=x";
    const ODD_CHANGES: &str = "|-|=|=x|new=x=y|new=x-|new==|new|a b=c|new=a b|ring--|new=x,ring=9|one|/=x";
    targets(case, rng);
    for _ in 0..rng.u32(1..3) {
        case.add([one_of_either(rng, 10, CHANGES, ODD_CHANGES)]);
    }
    sometimes(case, rng, 2, "--overwrite");
    sometimes(case, rng, 15, "--resource-version=1|--resource-version=|--overwrite=false");
    common(case, rng);
}

/// Names the objects in one way, and now and then in a second that may contradict it.
fn targets(case: &mut Case, rng: &mut Rng) {
    case.is_wide = one_in(rng, 14);
    let is_wide = case.is_wide;
    let kind = |rng: &mut Rng| match is_wide {
        true => pick(rng, &TYPES_OF_OURS_ALONE),
        false if one_in(rng, 5) => one_of(rng, ODD_TYPES),
        false => pick(rng, &TYPES),
    };
    let name = |rng: &mut Rng| if one_in(rng, 8) { one_of(rng, ODD_NAMES) } else { pick(rng, &NAMES) };
    let way = rng.u32(..10);
    for place in 0..rng.u32(1..3) {
        match way {
            0 | 1 if place == 0 => case.add([kind(rng), name(rng)]),
            0 | 1 => case.add([name(rng)]),
            2 | 3 => case.add([format!("{}/{}", kind(rng), name(rng))]),
            _ if place > 0 => {}
            4..7 => manifests::add(case, rng),
            _ => case.add([kind(rng)]),
        }
    }
    for _ in 0..u32::from(way >= 7) + u32::from(one_in(rng, 5)) {
        match rng.u32(..6) {
            0 => case.add(["--all"]),
            1 => case.add(["--field-selector", one_of_either(rng, 2, FIELD_SELECTORS, ODD_FIELD_SELECTORS)]),
            _ => label_selector(case, rng),
        }
    }
    if is_wide && !one_in(rng, 4) {
        case.add(["-A"]);
    }
}

pub fn label_selector(case: &mut Case, rng: &mut Rng) {
    case.add(["-l", one_of_either(rng, 4, SELECTORS, ODD_SELECTORS)]);
}

pub fn common(case: &mut Case, rng: &mut Rng) {
    if one_in(rng, 6) {
        case.add(["-n", pick(rng, &[HOME, HOME, AWAY, AWAY, "", "absent"])]);
    }
    sometimes(case, rng, 12, "--dry-run=client|--dry-run=server|--dry-run=none|--dry-run|--dry-run=|--dry-run=maybe");
    sometimes(case, rng, 12, "-o name");
}
