//! Pods and workloads, and the arguments of `debug` and `set env`.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::case::{AWAY, Case, HOME, one_in, one_of, one_of_either, sometimes};
use super::objects::{annotated, deployment, put, typed};
use super::{lines, manifests};
use crate::differential::pick;

/// A pod that has a node and a grace period. With no kubelet, only `--grace-period=0` removes it.
pub const SLOW: &str = "slow";

pub fn stored() -> Vec<Value> {
    let accounts = [HOME, AWAY].map(|namespace| typed("ServiceAccount", namespace, "default", json!({})));
    let source = typed("ConfigMap", HOME, "one", json!({"data": {"A": "from", "new-key": "from"}}));
    accounts.into_iter().chain([source]).chain(applied().into_iter().map(annotated)).collect()
}

fn applied() -> Vec<Value> {
    let mut slow = pod_spec();
    slow.set("nodeName", "absent");
    let mut workload = deployment("old");
    put(&mut workload, "spec.template.spec", pod_spec());
    let mut job = json!({"spec": {"template": {"spec": pod_spec()}}});
    put(&mut job, "spec.template.spec.restartPolicy", json!("Never"));
    let labelled = |kind, namespace, name, ring: &str, mut object: Value| {
        object.set("metadata", json!({"labels": {"ring": ring}}));
        typed(kind, namespace, name, object)
    };
    vec![
        labelled("Pod", HOME, "one", "7", json!({"spec": pod_spec()})),
        labelled("Pod", HOME, SLOW, "7", json!({"spec": slow})),
        labelled("Pod", AWAY, "one", "8", json!({"spec": pod_spec()})),
        labelled("Deployment", HOME, "one", "7", workload.clone()),
        labelled("Deployment", HOME, "two", "8", workload.clone()),
        labelled("Deployment", AWAY, "one", "7", workload),
        labelled("CronJob", HOME, "one", "7", json!({"spec": {"schedule": "@daily", "jobTemplate": job}})),
    ]
}

fn pod_spec() -> Value {
    let reference = json!({"configMapKeyRef": {"name": "one", "key": "A"}});
    let env = json!([
        {"name": "A", "value": "old"},
        {"name": "AB", "value": "$(A)"},
        {"name": "B", "valueFrom": reference},
        {"name": "B-", "value": "dash"},
    ]);
    json!({
        // The token's volume has a random name.
        "automountServiceAccountToken": false,
        "initContainers": [{"name": "init", "image": "web", "env": [env[0]]}],
        "containers": [
            {"name": "main", "image": "web", "env": env, "livenessProbe": {"exec": {"command": ["true"]}}},
            {"name": "side", "image": "web", "env": [env[0]]},
        ],
    })
}

/// A stored object, or one with a change that a pod allows only by being made anew.
pub fn manifest(rng: &mut Rng) -> Value {
    let mut object = pick(rng, &applied());
    if object.at("metadata.namespace") == HOME && rng.bool() {
        object.field("metadata").unset("namespace");
    }
    match (object["kind"].text(), rng.u32(..4)) {
        ("Pod", 0..3) => put(&mut object, "spec.restartPolicy", json!("Never")),
        ("Deployment", 0) => object.copy_field("spec", &deployment("new")),
        _ => {}
    }
    object
}

pub fn debug(case: &mut Case, rng: &mut Rng) {
    const PODS: &str = "one|one|slow|pod/one|pods/slow";
    const ODD_PODS: &str = "| |absent|One|..|pod|pod/|/one|po/one/x|deploy/one|cm/one|one,slow|one?x|*";
    // The name of a debugger that has no -c is random.
    const CHANGES: &str = "--image=tools -c new|--image=tools -c new|--image=tools -c main|--image=tools -c init|\
        --set-image=*=tools|--set-image=main=tools,side=more|--set-image=main=tools --image=more -c new";
    const ODD_CHANGES: &str = "-c main|-c new|--image= -c new|--image=NOT:: -c new|--image=tools -c Bad|\
        --set-image=absent=tools|--set-image=main=|--set-image=main|--set-image=*=tools -c main|\
        --image=tools -c new --target=main|--image=tools -c new -t";
    for _ in 0..pick(rng, &[1, 1, 1, 1, 1, 1, 1, 1, 2, 0]) {
        case.add([one_of_either(rng, 8, PODS, ODD_PODS)]);
    }
    case.add(["--copy-to", one_of_either(rng, 6, "copy", "|one|slow|Bad|..|a/b| ")]);
    case.add([one_of_either(rng, 8, "--replace", "--replace=false|--replace=true|--replace=")]);
    case.add(one_of_either(rng, 6, CHANGES, ODD_CHANGES).split(' '));
    sometimes(case, rng, 2, "--profile=general|--profile=restricted|--profile=sysadmin|--profile=legacy|--profile=x");
    sometimes(case, rng, 3, "--same-node|--keep-labels|--keep-annotations|--keep-init-containers=false|--env=A=new");
    sometimes(case, rng, 8, "-n AWAY-NS|-n absent|--dry-run=client|--share-processes=false|-q");
    sometimes(case, rng, 6, "-- sleep 1|--arguments-only -- 1|--");
}

pub fn set_env(case: &mut Case, rng: &mut Rng) {
    const TYPES: &str = "deploy|deploy|deployments|cronjob|deploy,cj";
    const ODD_TYPES: &str = "|pods|cm|deploy,cm|cm,deploy|deploy,pods|deploy,|deploy,deploy|deploy,nothing|Deployment";
    const NAMES: &str = "one|one|two";
    const ODD_NAMES: &str = "| |absent|*|..|one,two|one-|one=x|deploy/one";
    const CHANGES: &str = "A-|A-|A-|B-|AB-|B--|ABSENT-|A=new|NEW=x";
    const ODD_CHANGES: &str = "|-|A|a-|*-|A*-| A-|A- |A-,B-|A,B-|A=-|A=old-|=-|=x|A=|deploy/one-|two";
    let kind = |rng: &mut Rng| one_of_either(rng, 6, TYPES, ODD_TYPES);
    let name = |rng: &mut Rng| one_of_either(rng, 8, NAMES, ODD_NAMES);
    let way = rng.u32(..10);
    match way {
        0 | 1 => case.add([kind(rng), name(rng)]),
        2 | 3 => case.add((0..rng.u32(1..3)).map(|_| format!("{}/{}", kind(rng), name(rng)))),
        4 => manifests::add_of(case, rng, manifest),
        _ => case.add([kind(rng)]),
    }
    for _ in 0..u32::from(way >= 5) + u32::from(one_in(rng, 8)) {
        if one_in(rng, 3) { case.add(["--all"]) } else { lines::label_selector(case, rng) }
    }
    for _ in 0..rng.u32(1..3) {
        case.add(one_in(rng, 12).then_some("-e"));
        case.add([one_of_either(rng, 8, CHANGES, ODD_CHANGES)]);
    }
    if one_in(rng, 4) {
        case.add(["-c", one_of(rng, "main|side|init|*i*|ma*|absent||main,side")]);
    }
    sometimes(case, rng, 6, "--overwrite=false|--prefix=A|--from=cm/one|--from=cm/absent|--list|--local");
    lines::common(case, rng);
}
