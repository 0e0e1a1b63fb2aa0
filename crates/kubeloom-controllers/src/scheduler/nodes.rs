//! The nodes that exist, indexed so that a selector and the nodes that it may select can find each other.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_store::Object;

use crate::postings::Postings;
use crate::views::{NodeAffinity, NodeView, Requirement};

#[derive(Clone)]
pub struct NodeInfo {
    pub object: Arc<Object>,
    pub view: Arc<NodeView>,
}

/// Something that a node has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeTerm {
    /// Every node has this.
    Any,
    Name(CompactString),
    LabelKey(CompactString),
    Label(CompactString, CompactString),
}

#[derive(Clone, Default)]
pub struct Nodes {
    by_name: HashMap<CompactString, NodeInfo>,
    by_term: Postings<NodeTerm, CompactString>,
}

impl NodeInfo {
    pub fn terms(&self) -> impl Iterator<Item = NodeTerm> {
        let labels = self.object.labels.iter().cloned();
        let labels = labels.flat_map(|(key, value)| [NodeTerm::LabelKey(key.clone()), NodeTerm::Label(key, value)]);
        labels.chain([NodeTerm::Any, NodeTerm::Name(self.object.name().into())])
    }

    /// Whether the two are the same to every pod.
    pub fn is_like(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.view, &other.view);
        self.object.labels == other.object.labels
            && (own.unschedulable, &own.taints, &own.allocatable)
                == (theirs.unschedulable, &theirs.taints, &theirs.allocatable)
    }
}

impl Nodes {
    pub fn get(&self, name: &str) -> Option<&NodeInfo> {
        self.by_name.get(name)
    }

    pub fn count(&self) -> usize {
        self.by_name.len()
    }

    /// Adds, replaces or removes one, and gives what was there.
    pub fn set(&mut self, name: &str, node: Option<NodeInfo>) -> Option<NodeInfo> {
        let (old, name) = (self.by_name.remove(name), CompactString::from(name));
        if old.as_ref().map(|it| &it.object.labels) != node.as_ref().map(|it| &it.object.labels) {
            old.iter().flat_map(NodeInfo::terms).for_each(|term| self.by_term.remove(&term, &name));
            node.iter().flat_map(NodeInfo::terms).for_each(|term| self.by_term.insert(term, name.clone()));
        }
        self.by_name.extend(node.map(|node| (name, node)));
        old
    }

    /// The names of the nodes that have one of `terms`, each once for every term that it has.
    pub fn having<'a>(&'a self, terms: &'a [NodeTerm]) -> impl Iterator<Item = &'a CompactString> {
        terms.iter().flat_map(|term| self.by_term.get(term))
    }

    pub fn count_having(&self, terms: &[NodeTerm]) -> usize {
        terms.iter().map(|term| self.by_term.count(term)).sum()
    }

    /// Terms of which every node that `affinity` selects has one. Of all such lists, it is that which the fewest nodes
    /// have, and then that with the least `crowd`, so that selectors which share a label are told apart by another.
    pub fn anchors(&self, affinity: &NodeAffinity, crowd: impl Fn(&NodeTerm) -> usize) -> Vec<NodeTerm> {
        let cost = |terms: &Vec<NodeTerm>| (self.count_having(terms), terms.iter().map(&crowd).sum::<usize>());
        let of_required = affinity.required.terms().and_then(|alternatives| {
            let rarest = alternatives.iter().map(|term| {
                let names = term.match_fields.iter().filter_map(Requirement::choices);
                let names = names.map(|names| names.iter().cloned().map(NodeTerm::Name).collect());
                names.chain(term.match_expressions.iter().filter_map(terms_of)).min_by_key(cost)
            });
            Some(rarest.collect::<Option<Vec<_>>>()?.concat())
        });
        let lists = affinity.labels.iter().filter_map(terms_of).chain(of_required);
        lists.min_by_key(cost).unwrap_or_else(|| vec![NodeTerm::Any])
    }
}

/// The terms of which a node needs one to meet `requirement`; none if a node without the label does.
fn terms_of(requirement: &Requirement) -> Option<Vec<NodeTerm>> {
    let key = || requirement.key.clone();
    match requirement.choices() {
        Some(values) => Some(values.iter().map(|value| NodeTerm::Label(key(), value.clone())).collect()),
        None => (!requirement.admits(None)).then(|| vec![NodeTerm::LabelKey(key())]),
    }
}
