//! What lies one step below a path in a set.

use std::mem::take;

use super::set::FieldSet;
use super::step::Step;

/// In the order of their steps. None of them is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Children(Vec<(Step, FieldSet)>);

impl Children {
    pub const NONE: Self = Self(Vec::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, step: &Step) -> Option<&FieldSet> {
        self.0.binary_search_by(|(own, _)| own.cmp(step)).ok().map(|at| &self.0[at].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Step, &FieldSet)> {
        self.0.iter().map(|(step, child)| (step, child))
    }

    /// `step` has to come after all that are there.
    pub fn push(&mut self, step: Step, child: FieldSet) {
        debug_assert!(self.0.last().is_none_or(|(last, _)| *last < step));
        if !child.is_empty() {
            self.0.push((step, child));
        }
    }

    /// Changes each, and drops those that are left empty.
    pub fn edit(&mut self, mut change: impl FnMut(&Step, &mut FieldSet)) {
        self.0.retain_mut(|(step, child)| {
            change(step, child);
            !child.is_empty()
        });
    }

    /// Takes in all the paths of `other`.
    pub fn add(&mut self, other: Self) {
        if self.is_empty() {
            return *self = other;
        }
        let mut ours = take(&mut self.0).into_iter().peekable();
        self.0.reserve(ours.len() + other.0.len());
        for (step, child) in other.0 {
            while let Some(earlier) = ours.next_if(|(own, _)| *own < step) {
                self.0.push(earlier);
            }
            let mut joined = ours.next_if(|(own, _)| *own == step).map(|(_, own)| own).unwrap_or_default();
            joined.add(child);
            self.0.push((step, joined));
        }
        self.0.extend(ours);
    }
}

/// Of two with one step, the later stands.
impl FromIterator<(Step, FieldSet)> for Children {
    fn from_iter<I: IntoIterator<Item = (Step, FieldSet)>>(children: I) -> Self {
        let mut children: Vec<_> = children.into_iter().filter(|(_, child)| !child.is_empty()).collect();
        if !children.is_sorted_by(|one, other| one.0 < other.0) {
            children.reverse();
            children.sort_by(|one, other| one.0.cmp(&other.0));
            children.dedup_by(|one, other| one.0 == other.0);
        }
        Self(children)
    }
}
