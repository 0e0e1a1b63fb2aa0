//! Gives both clusters the same nodes and storage, and takes them away again.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::sets::{NAMESPACES, PODS_PER_SET, Set, pin, priority_class};
use crate::api::Api;
use crate::differential::Pair;

pub const CLAIMS: &str = "/api/v1/namespaces/red/persistentvolumeclaims";
pub const VOLUMES: &str = "/api/v1/persistentvolumes";
const BUDGETS: &str = "/apis/policy/v1/namespaces/red/poddisruptionbudgets";
const CLASSES: &str = "/apis/storage.k8s.io/v1/storageclasses";
const NODES: &str = "/api/v1/nodes";

/// How long upstream may take over anything.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn pods_in(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/pods")
}

/// Whether `is_done` said so in time.
pub fn poll(mut is_done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if is_done()? {
            return Ok(true);
        }
        sleep(Duration::from_millis(10) + began.elapsed() / 10);
    }
    Ok(false)
}

/// What all sets share.
pub fn prepare(pair: &Pair) -> Result<()> {
    for name in NAMESPACES {
        pair.create("/api/v1/namespaces", &json!({"metadata": {"name": name, "labels": {"team": name}}}))?;
        let account = format!("/api/v1/namespaces/{name}/serviceaccounts/default");
        ensure!(poll(|| Ok(pair.upstream.get(&account).is_ok()))?, "upstream made no {account}");
    }
    let mut classes = (0..PODS_PER_SET).flat_map(|priority| [true, false].map(|it| priority_class(priority, it)));
    classes.try_for_each(|class| pair.create("/apis/scheduling.k8s.io/v1/priorityclasses", &class))
}

pub fn build(pair: &Pair, set: &Set) -> Result<()> {
    let all_are = |path: &str, is_ready: fn(&Value) -> bool| {
        ensure!(poll(|| Ok(pair.upstream.get(path)?["items"].items().iter().all(is_ready)))?, "{path} stay pending");
        Ok(())
    };
    set.budgets.iter().try_for_each(|budget| pair.create(BUDGETS, budget))?;
    set.classes.iter().try_for_each(|class| pair.create(CLASSES, class))?;
    set.volumes.iter().try_for_each(|volume| pair.create(VOLUMES, volume))?;
    all_are(VOLUMES, |volume| volume["status"]["phase"] != "Pending")?;
    set.claims.iter().try_for_each(|claim| pair.create(CLAIMS, claim))?;
    all_are(CLAIMS, |claim| claim["spec"]["volumeName"].is_null() || claim["status"]["phase"] != "Pending")?;
    for node in &set.nodes {
        add_node(pair, node, set.cordoned.as_deref() == node["name"].as_str())?;
    }
    set.nodes.last().map_or(Ok(()), |last| await_scheduler(&pair.upstream, last["name"].text()))
}

fn add_node(pair: &Pair, description: &Value, is_cordoned: bool) -> Result<()> {
    let path = format!("{NODES}/{}", description["name"].text());
    pair.ours.must("POST", "/kubeloom/v1/nodes", description)?;
    pair.ours.must("PATCH", &path, &json!({"spec": {"unschedulable": is_cordoned}}))?;
    pair.ours.settle()?;
    let node = pair.ours.get(&path)?;
    let metadata = json!({"name": node["metadata"]["name"], "labels": node["metadata"]["labels"]});
    pair.upstream.create(NODES, &json!({"metadata": metadata, "spec": node["spec"], "status": node["status"]}))?;
    // Admission has tainted it as not ready, which its controller would put right only in its own time.
    pair.upstream.must("PATCH", &path, &json!({"spec": {"taints": node["spec"]["taints"]}})).map(drop)
}

/// Returns once kube-scheduler knows the nodes as they are. It hears of their changes in order, so it does when it
/// has placed a pod that needs the latest.
fn await_scheduler(upstream: &Api, node: &str) -> Result<()> {
    let mark = json!({pin(node): "latest"});
    upstream.must("PATCH", &format!("{NODES}/{node}"), &json!({"metadata": {"labels": mark}}))?;
    let spec = json!({
        "nodeSelector": mark, "tolerations": [{"operator": "Exists"}], "terminationGracePeriodSeconds": 0,
        "containers": [{"name": "main", "image": "app"}],
    });
    let pods = pods_in(NAMESPACES[0]);
    upstream.create(&pods, &json!({"metadata": {"name": node}, "spec": spec}))?;
    let probe = format!("{pods}/{node}");
    ensure!(poll(|| Ok(upstream.get(&probe)?["spec"]["nodeName"] == node))?, "upstream has no scheduler at work");
    upstream.must("DELETE", &probe, &json!({})).map(drop)
}

/// kube-scheduler reserves two volumes for a claim that a pod names twice. The spare one may not be free again until the
/// volume controller's next sweep, 15 seconds on.
pub fn await_spare_volumes(upstream: &Api) -> Result<()> {
    let none_is_spare = || {
        let volumes = upstream.get(VOLUMES)?;
        let mut claims =
            volumes["items"].items().iter().filter_map(|volume| volume["spec"]["claimRef"]["uid"].as_str());
        let mut seen = BTreeSet::new();
        Ok(claims.all(|claim| seen.insert(claim)))
    };
    ensure!(poll(none_is_spare)?, "upstream keeps two volumes for one claim");
    Ok(())
}

pub fn delete(pair: &Pair, path: &str) -> Result<()> {
    pair.upstream.must("DELETE", path, &json!({}))?;
    pair.ours.must("DELETE", path, &json!({}))?;
    pair.ours.settle()
}

pub fn clear_pods(pair: &Pair) -> Result<()> {
    NAMESPACES.iter().try_for_each(|namespace| delete(pair, &pods_in(namespace)))
}

pub fn clear(pair: &Pair) -> Result<()> {
    clear_pods(pair)?;
    [BUDGETS, CLAIMS, VOLUMES, CLASSES, NODES].iter().try_for_each(|collection| delete(pair, collection))
}
