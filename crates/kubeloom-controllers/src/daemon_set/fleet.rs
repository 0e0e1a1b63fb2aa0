//! The plans for all the nodes of one DaemonSet. Only those of the nodes where something has changed are made again.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::NODES;
use kubeloom_store::Key;

use super::blueprint::{Blueprint, Fit};
use super::census::Daemons;
use super::plan::{Mark, Plan, Post, Step};
use super::view::{DaemonSetStatus, Spec};
use crate::controller::Next;
use crate::workload::{BATCH, batch_of};

/// In seconds. It doubles from one, and begins again when a node has gone twice this long without a failure.
const LONGEST_BACKOFF: i64 = 900;

/// Holds for one generation of the set.
#[derive(Clone)]
pub struct Fleet {
    pub blueprint: Blueprint,
    /// The nodes whose plans are out of date.
    pub stale: BTreeSet<CompactString>,
    plans: HashMap<CompactString, Plan>,
    counts: HashMap<Mark, i64>,
    repairs: BTreeMap<CompactString, Step>,
    updates: BTreeMap<CompactString, Step>,
    expiries: BTreeSet<(Timestamp, CompactString)>,
    /// When a failed pod was last removed from a node, and how many seconds the next has to wait.
    failures: HashMap<CompactString, (Timestamp, i64)>,
}

impl Fleet {
    pub fn new(blueprint: Blueprint, daemons: &Daemons, reader: &Reader) -> Self {
        let nodes = reader.list(NODES, "");
        Self {
            blueprint,
            stale: nodes.iter().map(|node| node.name().into()).chain(daemons.nodes().cloned()).collect(),
            plans: HashMap::default(),
            counts: HashMap::default(),
            repairs: BTreeMap::new(),
            updates: BTreeMap::new(),
            expiries: BTreeSet::new(),
            failures: HashMap::default(),
        }
    }

    /// Plans anew for the nodes that have changed, and for those whose plans have run out.
    pub fn refresh(&mut self, spec: &Spec, daemons: &Daemons, reader: &Reader, now: Timestamp) -> Result<(), Unfit> {
        self.stale.extend(self.expiries.iter().take_while(|(time, _)| *time <= now).map(|(_, node)| node.clone()));
        while let Some(node) = self.stale.first().cloned() {
            let found = reader.get(NODES, &Key::new("", &node));
            let fit = found.as_ref().map_or(Ok(Fit::Barred), |node| self.blueprint.fit(node))?;
            self.stale.pop_first();
            self.forget(&node);
            if fit == Fit::Barred {
                self.failures.remove(&node);
            }
            let backoff = self.failures.get(&node).map(|(last, wait)| after(*last, *wait));
            let mut plan = Post { spec, hash: &self.blueprint.hash, fit, backoff, now }.plan(daemons.on(&node));
            // A pod that outlives its node counts for nothing.
            if found.is_none() {
                plan.marks.clear();
            }
            self.remember(node, plan);
        }
        Ok(())
    }

    /// A batch of what is to be done now, by node.
    pub fn steps(&self, spec: &Spec) -> Vec<(CompactString, Step)> {
        let room = batch_of(spec.update_width(self.count(Mark::Desired)) - self.count(Mark::Unsettled));
        let steps = self.repairs.iter().chain(self.updates.iter().take(room));
        let mut steps: Vec<_> = steps.take(BATCH).map(|(node, step)| (node.clone(), step.clone())).collect();
        // A creation that is refused, as by a quota, must not hold up a deletion.
        steps.sort_by_key(|(_, step)| matches!(step, Step::Create));
        steps
    }

    /// Notes that a failed pod was removed from `node`, so that one which always fails is not replaced in a loop.
    pub fn back_off(&mut self, node: &str, now: Timestamp) {
        let recent = self.failures.get(node).filter(|(last, _)| after(*last, 2 * LONGEST_BACKOFF) > now);
        let wait = recent.map_or(1, |(_, wait)| (2 * wait).min(LONGEST_BACKOFF));
        self.failures.insert(node.into(), (now, wait));
    }

    /// Brings the counts in `status` up to date, and says when they or the plans next change by themselves.
    pub fn report(&self, status: &mut DaemonSetStatus) -> Next {
        status.desired_number_scheduled = self.count(Mark::Desired);
        status.current_number_scheduled = self.count(Mark::Scheduled);
        status.updated_number_scheduled = self.count(Mark::Updated);
        status.number_misscheduled = self.count(Mark::Misscheduled);
        status.number_ready = self.count(Mark::Ready);
        status.number_available = self.count(Mark::Available);
        status.number_unavailable = status.desired_number_scheduled - status.number_available;
        self.expiries.first().map_or(Next::OnChange, |(time, _)| Next::At(*time))
    }

    fn count(&self, mark: Mark) -> i64 {
        self.counts.get(&mark).copied().unwrap_or(0)
    }

    fn remember(&mut self, node: CompactString, mut plan: Plan) {
        plan.marks.iter().for_each(|mark| *self.counts.entry(*mark).or_default() += 1);
        self.repairs.extend(plan.repair.take().map(|step| (node.clone(), step)));
        self.updates.extend(plan.update.take().map(|step| (node.clone(), step)));
        self.expiries.extend(plan.expires.map(|time| (time, node.clone())));
        if !plan.marks.is_empty() || plan.expires.is_some() {
            self.plans.insert(node, plan);
        }
    }

    fn forget(&mut self, node: &str) {
        self.repairs.remove(node);
        self.updates.remove(node);
        let Some((node, plan)) = self.plans.remove_entry(node) else { return };
        plan.marks.iter().for_each(|mark| *self.counts.entry(*mark).or_default() -= 1);
        if let Some(time) = plan.expires {
            self.expiries.remove(&(time, node));
        }
    }
}
