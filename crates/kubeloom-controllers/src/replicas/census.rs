//! A set's active pods: counted, and kept in the order in which they would be removed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::after;
use kubeloom_store::Object;
use serde_json::Value;

use crate::views::PodView;
use crate::workload::{Age, Census, Standing, is_active};

#[derive(Default)]
pub struct Replicas {
    pub active: i64,
    pub ready: i64,
    pub fully_labelled: i64,
    template_labels: Value,
    /// How many became ready at each time. One that does not say when is under the end of time.
    ready_since: BTreeMap<Timestamp, i64>,
    /// By standing and deletion cost, then by node, because a node's turn depends on how crowded it is just then.
    tiers: BTreeMap<(Standing, i32), HashMap<CompactString, Queue>>,
}

type Queue = BTreeMap<Age, Arc<Object>>;

impl Census for Replicas {
    fn enter(&mut self, pod: &Arc<Object>) {
        if is_active(pod) {
            let view = pod.view_or_default::<PodView>();
            self.count(pod, &view, 1);
            let tier = self.tiers.entry((Standing::of(&view), view.deletion_cost)).or_default();
            tier.entry(view.node.clone()).or_default().insert(Age::of(pod, &view), Arc::clone(pod));
        }
    }

    fn leave(&mut self, pod: &Arc<Object>) {
        let view = pod.view_or_default::<PodView>();
        let rank = (Standing::of(&view), view.deletion_cost);
        if let Some(tier) = self.tiers.get_mut(&rank)
            && let Some(queue) = tier.get_mut(&view.node)
            && queue.remove(&Age::of(pod, &view)).is_some()
        {
            if queue.is_empty() {
                tier.remove(&view.node);
            }
            if tier.is_empty() {
                self.tiers.remove(&rank);
            }
            self.count(pod, &view, -1);
        }
    }
}

impl Replicas {
    fn count(&mut self, pod: &Object, view: &PodView, change: i64) {
        self.active += change;
        if has_labels(pod, &self.template_labels) {
            self.fully_labelled += change;
        }
        if view.ready {
            self.ready += change;
            let since = view.ready_since.unwrap_or(Timestamp::MAX);
            let alike = self.ready_since.entry(since).or_default();
            *alike += change;
            if *alike == 0 {
                self.ready_since.remove(&since);
            }
        }
    }

    /// Sets the labels that make a pod fully labelled, and counts again if they are new.
    pub fn expect_labels(&mut self, labels: &Value) {
        if self.template_labels != *labels {
            let pods = self.tiers.values().flat_map(HashMap::values).flat_map(Queue::values);
            self.fully_labelled = pods.filter(|pod| has_labels(pod, labels)).count() as i64;
            self.template_labels = labels.clone();
        }
    }

    /// How many have been ready for `seconds`, and when the next will have been.
    pub fn available(&self, seconds: i64, now: Timestamp) -> (i64, Option<Timestamp>) {
        if seconds == 0 {
            return (self.ready, None);
        }
        let waiting = self.ready_since.iter().rev().map(|(since, count)| (after(*since, seconds), count));
        let waiting = waiting.take_while(|(due, _)| *due > now);
        waiting.fold((self.ready, None), |(available, _), (due, count)| (available - count, Some(due)))
    }

    /// The `wanted` pods that are missed least. Among equals, those go first whose node has most pods of `related`.
    pub fn least_missed(&self, wanted: usize, related: &[&Self]) -> Vec<Arc<Object>> {
        let mut crowds = HashMap::<&str, usize>::new();
        for (node, queue) in related.iter().flat_map(|set| set.tiers.values().flatten()) {
            *crowds.entry(node).or_default() += queue.len();
        }
        let in_order = self.tiers.values().flat_map(|tier| {
            let mut heads = Vec::new();
            for (node, queue) in tier {
                let crowd = Reverse(crowds.get(node.as_str()).copied());
                heads.extend(queue.iter().take(wanted).map(|(age, pod)| ((crowd, age), pod)));
            }
            heads.sort_unstable_by_key(|(rank, _)| *rank);
            heads
        });
        in_order.take(wanted).map(|(_, pod)| Arc::clone(pod)).collect()
    }
}

fn has_labels(pod: &Object, labels: &Value) -> bool {
    labels.entries().all(|(key, value)| pod.label(key) == value.as_str())
}
