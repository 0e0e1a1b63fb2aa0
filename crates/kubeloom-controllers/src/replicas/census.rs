//! A set's active pods: counted, and kept in the order in which they would be removed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_api::view::Unfit;
use kubeloom_store::Object;

use crate::counts::Counts;
use crate::metadata::Strings;
use crate::workload::{Age, Census, Pod, Standing};

#[derive(Clone, Default)]
pub struct Replicas {
    pub active: i64,
    pub ready: i64,
    pub fully_labelled: i64,
    template_labels: Strings,
    /// How many became ready at each time. One that does not say when is under the end of time.
    ready_since: Counts<Timestamp>,
    /// By standing and deletion cost, then by node, because a node's turn depends on how crowded it is just then.
    tiers: BTreeMap<(Standing, i32), HashMap<CompactString, Queue>>,
}

type Queue = BTreeMap<Age, Pod>;

impl Census for Replicas {
    fn enter(&mut self, pod: &Pod) -> Result<(), Unfit> {
        if pod.is_active() {
            let view = &pod.view;
            self.count(pod, 1);
            let tier = self.tiers.entry((Standing::of(view), view.deletion_cost)).or_default();
            tier.entry(view.node.clone()).or_default().insert(Age::of(pod), pod.clone());
        }
        Ok(())
    }

    fn leave(&mut self, pod: &Pod) -> Result<(), Unfit> {
        let view = &pod.view;
        let rank = (Standing::of(view), view.deletion_cost);
        if let Some(tier) = self.tiers.get_mut(&rank)
            && let Some(queue) = tier.get_mut(&view.node)
            && queue.remove(&Age::of(pod)).is_some()
        {
            if queue.is_empty() {
                tier.remove(&view.node);
            }
            if tier.is_empty() {
                self.tiers.remove(&rank);
            }
            self.count(pod, -1);
        }
        Ok(())
    }
}

impl Replicas {
    fn count(&mut self, pod: &Pod, change: i64) {
        self.active += change;
        if has_labels(pod, &self.template_labels) {
            self.fully_labelled += change;
        }
        if pod.view.ready {
            self.ready += change;
            self.ready_since.shift(pod.view.ready_since.unwrap_or(Timestamp::MAX), change);
        }
    }

    /// Sets the labels that make a pod fully labelled, and counts again if they are new.
    pub fn expect_labels(&mut self, labels: &Strings) {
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
    pub fn least_missed(&self, wanted: usize, related: &[&Self]) -> Vec<Pod> {
        let mut crowds = HashMap::<&str, usize>::default();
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
        in_order.take(wanted).map(|(_, pod)| pod.clone()).collect()
    }
}

fn has_labels(pod: &Object, labels: &Strings) -> bool {
    labels.iter().all(|(key, value)| pod.label(key) == Some(value))
}
