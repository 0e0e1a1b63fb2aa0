//! What is to become of a pod.

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_apiserver::Reader;

use super::cache::Node;
use super::filter::Filter;
use super::hints::Diagnosis;
use super::obstacle::{Obstacle, explain, explain_for_all, with_preemption};
use super::preemption::{self, Budgets, Preemption};

pub enum Verdict {
    Place(CompactString),
    /// With the reason why it does not fit as things are.
    Preempt(Preemption, String),
    /// It keeps the node that it is nominated for, if any.
    Wait(String),
    /// It loses that node.
    Reject(String),
}

impl Verdict {
    /// With the diagnosis of a pod that is not placed.
    pub fn of(filter: &Filter<'_>, reader: &Reader) -> (Self, Diagnosis) {
        if let Some(node) = filter.choose() {
            return (Self::Place(node.object.name().into()), Diagnosis::default());
        }
        let mut diagnosis = Diagnosis::of(filter.request);
        let nodes: Vec<_> = filter.cache.by_load().map(|node| (node, filter.trial(node).obstacles())).collect();
        for (node, obstacles) in &nodes {
            diagnosis.note(filter.cache, filter.request, *node, obstacles);
        }
        (Self::of_unschedulable(filter, &nodes, reader), diagnosis)
    }

    fn of_unschedulable<'a>(filter: &Filter<'a>, nodes: &[(Node<'a>, Vec<Obstacle<'a>>)], reader: &Reader) -> Self {
        let (demand, count) = (&filter.request.demand, nodes.len());
        if count == 0 {
            return Self::Reject("no nodes available to schedule pods".into());
        }
        if demand.nodes.required.names().is_some_and(|names| names.is_empty()) {
            return Self::Reject(explain_for_all(count, "pod affinity terms conflict"));
        }
        let why = explain(count, nodes.iter().flat_map(|(_, obstacles)| obstacles));
        let hopeful = nodes.iter().filter(|(_, obstacles)| obstacles.iter().all(Obstacle::yields_to_preemption));
        let hopeful: Vec<_> = hopeful.map(|(node, _)| *node).collect();
        if !demand.preempts {
            return Self::Wait(with_preemption(&why, "not eligible due to preemptionPolicy=Never."));
        }
        if hopeful.iter().any(|node| awaits_victims(filter, *node)) {
            return Self::Wait(with_preemption(&why, "not eligible due to a terminating pod on the nominated node."));
        }
        match preemption::plan(filter, &hopeful, &Budgets::new(reader)) {
            Ok(preemption) => Self::Preempt(preemption, why),
            Err(why_not) => Self::Reject(with_preemption(&why, &why_not)),
        }
    }
}

/// Whether the pod is nominated for `node`, and pods that were preempted there have yet to go.
fn awaits_victims(filter: &Filter<'_>, node: Node<'_>) -> bool {
    let Filter { cache, request, .. } = filter;
    request.nominated_node() == Some(node.object.name())
        && cache.terminating_on(node).filter(|seat| seat.demand.priority() < request.demand.priority()).any(|seat| {
            seat.pod.at("status.conditions").items().iter().any(|condition| condition["reason"] == preemption::REASON)
        })
}
