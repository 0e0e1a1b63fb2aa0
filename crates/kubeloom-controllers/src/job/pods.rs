//! A Job's pods: how they are made, and the running totals of them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::after;
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_store::{Key, Object};

use super::backoff::Attempts;
use super::indexes::Indexes;
use super::view::Spec;
use super::{JOB, TRACKING};
use crate::metadata::annotations_of;
use crate::views::{Phase, PodView};
use crate::workload::{Age, Census, Pod, Standing, pod_from};

/// Both a label and an annotation.
const INDEX: &str = "batch.kubernetes.io/job-completion-index";
const INDEX_VARIABLE: &str = "JOB_COMPLETION_INDEX";
const FAILURES: &str = "batch.kubernetes.io/job-index-failure-count";
const IGNORED_FAILURES: &str = "batch.kubernetes.io/job-index-ignored-failure-count";
/// What a generated name keeps of its prefix, in which the index has to survive.
const MAX_NAME_PREFIX: usize = 58;

/// The place of a pod in an Indexed Job.
#[derive(Clone, Copy)]
pub struct Slot {
    pub index: i64,
    /// The index's earlier failures, if the Job counts them by index.
    pub attempts: Option<Attempts>,
}

/// The pod for one index of `job`, or for any completion.
pub fn new_pod(template: &Value, job: &Object, slot: Option<Slot>) -> Value {
    let mut pod = pod_from(template, &JOB, job);
    let Some(Slot { index, attempts }) = slot else { return pod };
    let (name, suffix, metadata) = (job.name(), format!("-{index}-"), pod.field("metadata"));
    let prefix = &name[..name.floor_char_boundary(MAX_NAME_PREFIX - suffix.len())];
    metadata.set("generateName", format!("{prefix}{suffix}"));
    for field in ["labels", "annotations"] {
        metadata.field(field).set(INDEX, index.to_string());
    }
    if let Some(Attempts { counted, ignored }) = attempts {
        metadata.field("annotations").set(FAILURES, counted.to_string());
        if ignored > 0 {
            metadata.field("annotations").set(IGNORED_FAILURES, ignored.to_string());
        }
    }
    let spec = pod.field("spec");
    spec.set("hostname", format!("{name}-{index}"));
    let source = json!({"fieldRef": {"fieldPath": format!("metadata.labels['{INDEX}']")}});
    for list in ["initContainers", "containers"] {
        for container in spec.get_mut(list).into_iter().flat_map(ValueExt::items_mut) {
            if !container["env"].items().iter().any(|variable| variable["name"] == INDEX_VARIABLE) {
                container.field("env").push(json!({"name": INDEX_VARIABLE, "valueFrom": source}));
            }
        }
    }
    pod
}

/// A pod's completion index, or -1.
pub fn index_of(pod: &Object) -> i64 {
    pod.label(INDEX).and_then(|index| index.parse::<i32>().ok()).map_or(-1, i64::from)
}

/// The failures of a pod's index before the pod was made.
pub fn attempts_before(pod: &Object) -> Result<Attempts, Unfit> {
    let annotations = annotations_of(pod)?;
    // Anyone can write an annotation. As upstream, one that is no number counts as none.
    let count = |name: &str| annotations.get(name).and_then(|count| count.parse().ok()).unwrap_or(0);
    Ok(Attempts { counted: count(FAILURES), ignored: count(IGNORED_FAILURES) })
}

pub fn has_succeeded(pod: &Pod) -> bool {
    pod.view.phase == Phase::Succeeded
}

pub fn finish_time(pod: &Pod) -> Timestamp {
    let deleted = pod.deleting.map(|deadline| after(deadline, pod.view.deletion_grace.saturating_neg()));
    pod.view.finished_at.or(deleted).unwrap_or(pod.created)
}

/// Of two that end in the same second, a success is taken to be the later.
pub fn in_order_of_finishing<'a>(pods: impl Iterator<Item = &'a Pod>) -> Vec<Pod> {
    let mut pods: Vec<_> = pods.cloned().collect();
    pods.sort_by_cached_key(|pod| (finish_time(pod), has_succeeded(pod)));
    pods
}

type Rank = (Standing, Age);

fn rank(pod: &Pod) -> Rank {
    (Standing::of(&pod.view), Age::of(pod))
}

#[derive(Clone, Default)]
pub struct JobPods {
    /// In the order in which they would be removed.
    pub active: BTreeMap<Rank, Pod>,
    pub ready: i64,
    /// Of the active pods' containers.
    pub restarts: i64,
    /// Being deleted, and perhaps still running.
    pub terminating: BTreeMap<Key, Pod>,
    /// Ended, and still held by the tracking finalizer.
    pub ended: BTreeMap<Key, Pod>,
    /// The indexes that have an active pod...
    pub taken: Indexes,
    /// ...and those that have several.
    contested: BTreeSet<i64>,
    by_index: BTreeMap<i64, BTreeSet<Rank>>,
}

enum Stage {
    Active,
    Terminating,
    Ended,
}

fn stage(pod: &Pod) -> Stage {
    match pod.deleting {
        _ if pod.view.has_ended() => Stage::Ended,
        None => Stage::Active,
        // No node will ever report the end of a pod that was not bound.
        Some(_) if pod.view.node.is_empty() => Stage::Ended,
        Some(_) => Stage::Terminating,
    }
}

impl Census for JobPods {
    fn enter(&mut self, pod: &Pod) -> Result<(), Unfit> {
        match stage(pod) {
            Stage::Active => {
                let (rank, index) = (rank(pod), index_of(pod));
                self.active.insert(rank.clone(), pod.clone());
                self.by_index.entry(index).or_default().insert(rank);
                self.count(index, &pod.view, 1);
            }
            Stage::Terminating => drop(self.terminating.insert(pod.key.clone(), pod.clone())),
            Stage::Ended if pod.has_finalizer(TRACKING) => drop(self.ended.insert(pod.key.clone(), pod.clone())),
            Stage::Ended => {}
        }
        Ok(())
    }

    fn leave(&mut self, pod: &Pod) -> Result<(), Unfit> {
        match stage(pod) {
            Stage::Active => {
                let (rank, index) = (rank(pod), index_of(pod));
                self.active.remove(&rank);
                self.by_index.entry(index).or_default().remove(&rank);
                self.count(index, &pod.view, -1);
            }
            Stage::Terminating => drop(self.terminating.remove(&pod.key)),
            Stage::Ended => drop(self.ended.remove(&pod.key)),
        }
        Ok(())
    }
}

impl JobPods {
    /// Those that have ended or are given up on, and are still held for the count.
    pub fn finished(&self, spec: &Spec) -> Vec<Pod> {
        let given_up = (!spec.awaits_terminating_pods()).then(|| self.terminating.values());
        let all = self.ended.values().chain(given_up.into_iter().flatten());
        in_order_of_finishing(all.filter(|pod| pod.has_finalizer(TRACKING)))
    }

    fn count(&mut self, index: i64, view: &PodView, change: i64) {
        self.ready += change * i64::from(view.ready);
        self.restarts += change * i64::from(view.restarts.total);
        match self.by_index.get(&index).map_or(0, BTreeSet::len) {
            0 => {
                self.by_index.remove(&index);
                self.taken.remove(index);
            }
            1 => {
                self.taken.insert(index);
                self.contested.remove(&index);
            }
            _ => drop(self.contested.insert(index)),
        }
    }

    /// The active pods whose index is not below `limit`, or is that of a pod that has come further.
    pub fn misplaced(&self, limit: i64) -> impl Iterator<Item = &Pod> {
        let outside = self.by_index.range(..0).chain(self.by_index.range(limit..)).flat_map(|(_, ranks)| ranks);
        let contested = self.contested.range(0..limit.max(0)).filter_map(|index| self.by_index.get(index));
        outside.chain(contested.flat_map(|ranks| ranks.iter().rev().skip(1))).filter_map(|rank| self.active.get(rank))
    }
}
