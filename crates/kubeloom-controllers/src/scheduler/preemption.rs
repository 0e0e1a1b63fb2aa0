//! Choosing the pods of lower priority that have to go for a pod to fit.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::iter;
use std::rc::Rc;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::value::Value;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::pdb::selector_of;
use kubeloom_kinds::resources::PDBS;
use kubeloom_store::{Key, Object};

use super::cache::Node;
use super::filter::Filter;
use super::obstacle::explain;
use super::seat::Seat;

/// That of a victim's `DisruptionTarget` condition.
pub const REASON: &str = "PreemptionByScheduler";

pub struct Preemption {
    pub node: CompactString,
    pub victims: Vec<Key>,
}

struct Candidate<'a> {
    node: Node<'a>,
    victims: Vec<&'a Seat>,
    /// How many of the victims are more than a PodDisruptionBudget allows.
    violations: usize,
}

/// The PodDisruptionBudgets, read only for a namespace that has a pod to preempt.
pub struct Budgets<'a> {
    reader: &'a Reader,
    by_namespace: RefCell<HashMap<CompactString, Vec<Rc<Budget>>>>,
}

struct Budget {
    key: Key,
    selector: LabelSelector,
    status: Value,
}

/// The least harmful preemption on one of the `hopeful` nodes, or why there is none.
pub fn plan<'a>(filter: &Filter<'a>, hopeful: &[Node<'a>], budgets: &Budgets<'_>) -> Result<Preemption, String> {
    let (mut candidates, mut reasons) = (Vec::new(), Vec::new());
    for node in hopeful {
        match Candidate::on(*node, filter, budgets) {
            Ok(candidate) => candidates.push(candidate),
            Err(why) => reasons.extend(why),
        }
    }
    let Some(Candidate { node, victims, .. }) = candidates.into_iter().min_by_key(Candidate::harm) else {
        let nodes = filter.cache.nodes.count();
        let hopeless = iter::repeat_n("Preemption is not helpful for scheduling", nodes - hopeful.len());
        return Err(explain(nodes, reasons.iter().map(String::as_str).chain(hopeless)));
    };
    Ok(Preemption { node: node.object.name().into(), victims: victims.iter().map(|it| it.pod.key.clone()).collect() })
}

impl<'a> Candidate<'a> {
    /// Takes pods of lower priority off the node, and then spares as many as it can: first those that a budget
    /// protects, and among equals the more important.
    fn on(node: Node<'a>, filter: &Filter<'a>, budgets: &Budgets<'_>) -> Result<Self, Vec<String>> {
        let (demand, mut trial, mut removed) = (&filter.request.demand, filter.trial(node), Vec::new());
        // Once the pod fits, all that are left would be spared, so a node's thousands of pods need not be looked at.
        // That is not so if a budget changes the order, or if the pod needs one of them beside it.
        let mut takes_all = !demand.affinity.is_empty();
        for seat in filter.cache.seats_below(demand.priority(), node) {
            trial.remove(seat);
            removed.push(seat);
            takes_all = takes_all || !budgets.covering(&seat.pod).is_empty();
            if !takes_all && trial.fits() {
                break;
            }
        }
        if removed.is_empty() {
            return Err(vec!["No preemption victims found for incoming pod".into()]);
        }
        if !trial.fits() {
            return Err(trial.obstacles().iter().map(ToString::to_string).collect());
        }
        let mut spent = HashMap::default();
        let (protected, others): (Vec<_>, _) =
            removed.into_iter().rev().partition(|it| budgets.spend(&it.pod, &mut spent));
        let mut must_go = |seat: &&Seat| {
            trial.put_back(seat);
            let is_in_the_way = !trial.fits();
            if is_in_the_way {
                trial.remove(seat);
            }
            is_in_the_way
        };
        let mut victims: Vec<_> = protected.into_iter().filter(&mut must_go).collect();
        let violations = victims.len();
        victims.extend(others.into_iter().filter(must_go));
        Ok(Self { node, victims, violations })
    }

    /// Upstream's measures, in its order. Priorities are summed from their lowest, so that each victim adds harm.
    fn harm(&self) -> impl Ord + use<> {
        let (highest, Reverse(since)) = self.victims.iter().map(|seat| seat.importance()).max().unwrap_or_default();
        let sum: i64 = self.victims.iter().map(|seat| seat.demand.priority() - i64::from(i32::MIN)).sum();
        (self.violations, highest, sum, self.victims.len(), Reverse(since))
    }
}

impl<'a> Budgets<'a> {
    pub fn new(reader: &'a Reader) -> Self {
        Self { reader, by_namespace: RefCell::default() }
    }

    /// Unlike in an eviction, an empty selector covers no pod, and a pod with no labels has no budget.
    fn covering(&self, pod: &Object) -> Vec<Rc<Budget>> {
        let read = |stored: &Arc<Object>| {
            let selector = selector_of(&stored.at("spec")).filter(|selector| !selector.is_empty())?;
            Some(Rc::new(Budget { key: stored.key.clone(), selector, status: stored.at("status") }))
        };
        let mut by_namespace = self.by_namespace.borrow_mut();
        let budgets = by_namespace.entry(pod.namespace().into());
        let budgets =
            budgets.or_insert_with(|| self.reader.list(PDBS, pod.namespace()).iter().filter_map(read).collect());
        budgets.iter().filter(|budget| !pod.labels.is_empty() && pod.matches(&budget.selector)).cloned().collect()
    }

    /// Counts `pod` against its budgets, and says whether one of them is overdrawn.
    fn spend(&self, pod: &Object, spent: &mut HashMap<Key, i64>) -> bool {
        let mut is_overdrawn = false;
        for budget in self.covering(pod).iter().filter(|budget| budget.status["disruptedPods"][pod.name()].is_null()) {
            let spent = spent.entry(budget.key.clone()).or_default();
            *spent += 1;
            is_overdrawn |= *spent > budget.status["disruptionsAllowed"].int();
        }
        is_overdrawn
    }
}
