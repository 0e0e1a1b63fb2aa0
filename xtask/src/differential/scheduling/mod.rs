//! Pods with hard constraints, given one at a time to our scheduler and to kube-scheduler.
//!
//! kube-scheduler is the only judge. A pod that we place is held to that node upstream, which has to accept it there;
//! so the placement breaks no constraint, and the clusters stay alike. A pod that we leave waiting is free upstream,
//! and has to wait with the same message. One that preempts is free too, and has to take the same node and victims.

mod sets;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::Pair;
use crate::api::Api;
use stage::{CLAIMS, VOLUMES};

/// What became of a pod.
#[derive(Debug, PartialEq)]
struct Fate {
    /// Empty if it waits.
    node: String,
    /// Why it waits.
    message: String,
    victims: BTreeSet<String>,
    /// The hand-made volume of each of its claims that has one.
    volumes: BTreeMap<String, String>,
}

/// How often each kind of fate came up, to show that agreement means something.
type Fates = BTreeMap<String, usize>;

pub(super) fn run(pair: &mut Pair, rng: &mut Rng, played: Range<usize>) -> Result<()> {
    stage::prepare(pair)?;
    let mut fates = Fates::new();
    for index in 0..played.end {
        let name = format!("set-{index}");
        let set = sets::generate(rng, &name);
        if index < played.start {
            continue;
        }
        stage::build(pair, &set)?;
        // After a disagreement the clusters differ, and the rest of the set would show nothing.
        let agrees = play(pair, &set, &format!("{name}-together"), true, &mut fates)?;
        stage::clear_pods(pair)?;
        if agrees {
            play(pair, &set, &format!("{name}-alone"), false, &mut fates)?;
        }
        stage::clear(pair)?;
    }
    fates.iter().for_each(|(fate, count)| println!("{count:6} {fate}"));
    Ok(())
}

/// Adds each pod in turn, and says whether the schedulers agreed on all. A pod that was placed may be left to `stay`.
fn play(pair: &mut Pair, set: &sets::Set, round: &str, stay: bool, fates: &mut Fates) -> Result<bool> {
    let mut placed = BTreeSet::new();
    for (index, pod) in set.pods.iter().enumerate() {
        let (name, mut pod) = (format!("{round}-{index}"), pod.clone());
        pod.field("metadata").set("name", name.as_str());
        let [ours, upstream] = schedule(pair, &pod, &placed)?;
        if ours != upstream {
            pair.tally.failed += 1;
            println!("FAIL {pod}\n  nodes:    {}\n  upstream: {upstream:?}\n  kubeloom: {ours:?}", json!(set.nodes));
            return Ok(false);
        }
        pair.tally.passed += 1;
        ours.count_in(fates, if stay { "beside the pods before it" } else { "alone" });
        placed.retain(|pod| !ours.victims.contains(pod));
        if stay && !ours.node.is_empty() {
            placed.insert(name);
        } else {
            stage::delete(pair, &format!("{}/{name}", collection_of(&pod)))?;
        }
    }
    Ok(true)
}

/// The fate of `pod` here, and upstream. `placed` are the pods that were there before.
fn schedule(pair: &Pair, pod: &Value, placed: &BTreeSet<String>) -> Result<[Fate; 2]> {
    pair.ours.create(&collection_of(pod), pod)?;
    pair.ours.settle()?;
    let ours = Fate::on(&pair.ours, pod, placed)?;
    let is_held = !ours.node.is_empty() && ours.victims.is_empty();
    let mut upstream = submit(pair, &if is_held { held_to(&ours.node, pod) } else { pod.clone() }, placed, &ours)?;
    if upstream.is_stranded_like(&ours) {
        // kube-scheduler 1.34 overlooks that a victim with anti-affinity has gone, until its sweep five minutes later.
        let path = format!("{}/{}", collection_of(pod), pod["metadata"]["name"].text());
        if pair.upstream.must("DELETE", &path, &json!({}))?["status"]["nominatedNodeName"] == *ours.node {
            upstream = submit(pair, &held_to(&ours.node, pod), placed, &ours)?;
        }
    }
    if !upstream.volumes.is_empty() {
        stage::await_spare_volumes(&pair.upstream)?;
    }
    Ok([ours, upstream])
}

fn held_to(node: &str, pod: &Value) -> Value {
    let mut held = pod.clone();
    held["spec"]["containers"][0]["resources"].set("limits", json!({sets::pin(node): "1"}));
    held
}

/// Creates `pod` upstream, and gives kube-scheduler time to come to the `expected` fate.
fn submit(pair: &Pair, pod: &Value, placed: &BTreeSet<String>, expected: &Fate) -> Result<Fate> {
    pair.upstream.create(&collection_of(pod), pod)?;
    let (mut fate, mut provisioned) = (Fate::on(&pair.upstream, pod, placed)?, BTreeSet::new());
    stage::poll(|| {
        if fate != *expected && fate.node.is_empty() {
            provision(pair, pod, &mut provisioned)?;
            fate = Fate::on(&pair.upstream, pod, placed)?;
        }
        Ok(fate == *expected || !fate.node.is_empty())
    })?;
    Ok(fate)
}

/// Plays upstream's provisioner, which waits for kube-scheduler to select a node and then makes what ours made.
fn provision(pair: &Pair, pod: &Value, done: &mut BTreeSet<String>) -> Result<()> {
    for claim in claims_on(&pair.upstream, pod)? {
        let (metadata, name) = (&claim["metadata"], claim["metadata"]["name"].text());
        if metadata["annotations"]["volume.kubernetes.io/selected-node"].is_null() || !done.insert(name.into()) {
            continue;
        }
        let ours = pair.ours.get(&format!("{CLAIMS}/{name}"))?;
        if let (Some(volume), None) = (ours["spec"]["volumeName"].as_str(), claim["spec"].get("volumeName")) {
            let mut spec = pair.ours.get(&format!("{VOLUMES}/{volume}"))?["spec"].take();
            spec.set("claimRef", json!({"namespace": metadata["namespace"], "name": name, "uid": metadata["uid"]}));
            pair.upstream.create(VOLUMES, &json!({"metadata": {"generateName": "pvc-"}, "spec": spec}))?;
        }
    }
    Ok(())
}

fn collection_of(pod: &Value) -> String {
    stage::pods_in(pod["metadata"]["namespace"].text())
}

/// Those of a pod's claims that exist.
fn claims_on(cluster: &Api, pod: &Value) -> Result<Vec<Value>> {
    let name_of = |volume: &Value| match volume["persistentVolumeClaim"]["claimName"].as_str() {
        Some(name) => name.to_owned(),
        None => format!("{}-{}", pod["metadata"]["name"].text(), volume["name"].text()),
    };
    let names: Vec<_> = pod["spec"]["volumes"].items().iter().map(name_of).collect();
    let claims = if names.is_empty() { Value::Null } else { cluster.get(CLAIMS)? };
    let is_named = |claim: &&Value| names.iter().any(|name| claim["metadata"]["name"] == **name);
    Ok(claims["items"].items().iter().filter(is_named).cloned().collect())
}

impl Fate {
    fn on(cluster: &Api, pod: &Value, placed: &BTreeSet<String>) -> Result<Self> {
        let list = cluster.get("/api/v1/pods")?;
        let pods: BTreeMap<_, _> = list["items"].items().iter().map(|it| (it["metadata"]["name"].text(), it)).collect();
        let stored = pods.get(pod["metadata"]["name"].text()).copied().unwrap_or(&Value::Null);
        let scheduled = stored["status"]["conditions"].items().iter().find(|it| it["type"] == "PodScheduled");
        let hand_made = |claim: Value| {
            let volume = claim["spec"]["volumeName"].as_str().filter(|name| !name.starts_with("pvc-"))?;
            Some((claim["metadata"]["name"].text().into(), volume.into()))
        };
        Ok(Self {
            node: stored["spec"]["nodeName"].text().into(),
            message: scheduled.map_or("", |condition| condition["message"].text()).into(),
            victims: placed.iter().filter(|name| !pods.contains_key(name.as_str())).cloned().collect(),
            volumes: claims_on(cluster, pod)?.into_iter().filter_map(hand_made).collect(),
        })
    }

    /// Whether it has preempted the same pods as `other`, and yet waits.
    fn is_stranded_like(&self, other: &Self) -> bool {
        self.node.is_empty() && !self.victims.is_empty() && self.victims == other.victims
    }

    fn count_in(&self, fates: &mut Fates, round: &str) {
        let fate = match (self.node.is_empty(), self.victims.is_empty()) {
            (true, _) => "unplaced",
            (false, true) => "placed",
            (false, false) => "placed by preemption",
        };
        let reasons = self.message.split_once(": ").and_then(|(_, rest)| rest.split(". ").next());
        let reasons = reasons.into_iter().flat_map(|reasons| reasons.split(", "));
        let reasons = reasons.map(|reason| reason.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' '));
        for fate in reasons.map(|reason| format!("waited: {reason}")).chain([format!("{fate}, {round}")]) {
            *fates.entry(fate).or_default() += 1;
        }
    }
}
