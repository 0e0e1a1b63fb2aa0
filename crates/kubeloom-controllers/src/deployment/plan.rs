//! The next step of a rollout. Each step wakes the Deployment again, so one is enough for a look.

use std::cmp::Reverse;

use super::revision::{DESIRED_REPLICAS, MAX_REPLICAS, NewSet};
use super::view::{Rollout, Set};
use crate::metadata::Strings;

pub enum Step {
    Rest,
    Create(NewSet),
    /// Brings the new set's annotations and `minReadySeconds` into line with the Deployment.
    Align(Set, Strings),
    Resize(Sizes),
    Prune(Vec<Set>),
}

type Sizes = Vec<(Set, i64)>;

impl Rollout<'_> {
    pub fn next_step(&self) -> Step {
        let spec = &self.deployment.spec;
        let step = match self.object.deleting {
            Some(_) => None,
            None if spec.paused => self.align().or_else(|| self.scale()).or_else(|| self.prune()),
            None => (self.align())
                .or_else(|| self.was_scaled().then(|| self.scale())?)
                .or_else(|| if spec.recreates() { self.recreate() } else { self.roll() })
                .or_else(|| self.is_complete().then(|| self.prune())?),
        };
        step.unwrap_or(Step::Rest)
    }

    fn align(&self) -> Option<Step> {
        let (new, annotations) = (self.new.as_ref()?, self.annotations_of_new_set());
        let is_aligned = new.view.metadata.annotations == annotations
            && new.view.spec.min_ready_seconds == self.deployment.spec.min_ready_seconds;
        (!is_aligned).then(|| Step::Align(new.clone(), annotations))
    }

    fn prune(&self) -> Option<Step> {
        Some(self.expired()).filter(|sets| !sets.is_empty()).map(Step::Prune)
    }

    fn active(&self) -> impl Iterator<Item = &Set> {
        self.sets().filter(|set| set.size() > 0)
    }

    fn was_scaled(&self) -> bool {
        self.active().any(|set| self.predates_scaling(set))
    }

    fn predates_scaling(&self, set: &Set) -> bool {
        set.number(DESIRED_REPLICAS).is_some_and(|desired| desired != self.deployment.spec.replicas)
    }

    /// The step to these sizes, unless the sets have them.
    fn resize<'a>(&self, sizes: impl IntoIterator<Item = (&'a Set, i64)>) -> Option<Step> {
        let changes = |(set, size): &(&Set, i64)| *size != set.size() || (*size > 0 && self.predates_scaling(set));
        let sizes: Sizes = sizes.into_iter().filter(changes).map(|(set, size)| (set.clone(), size)).collect();
        (!sizes.is_empty()).then_some(Step::Resize(sizes))
    }

    /// Follows a change of `replicas` without moving the rollout on.
    fn scale(&self) -> Option<Step> {
        let spec = &self.deployment.spec;
        let is_saturated = |set: &Set| {
            [set.size(), set.available()] == [spec.replicas; 2] && set.number(DESIRED_REPLICAS) == Some(spec.replicas)
        };
        match self.active().collect::<Vec<_>>()[..] {
            [] => self.resize([(self.sets().next_back()?, spec.replicas)]),
            [only] => self.resize([(only, spec.replicas)]),
            _ if self.new.as_ref().is_some_and(is_saturated) => self.retire_old_sets(),
            _ if spec.recreates() => None,
            _ => self.scale_in_proportion(),
        }
    }

    /// Shares the change among the active sets by their sizes. The largest takes what rounding leaves.
    fn scale_in_proportion(&self) -> Option<Step> {
        let spec = &self.deployment.spec;
        let allowed = if spec.replicas == 0 { 0 } else { spec.most_pods() };
        let mut left = allowed - self.total(Set::size);
        let mut sizes: Vec<_> = self.active().map(|set| (set, set.size())).collect();
        // Of two equally large sets, the newer grows first and the older shrinks first.
        if left > 0 {
            sizes.reverse();
        }
        sizes.sort_by_key(|(_, size)| Reverse(*size));
        for (set, size) in &mut sizes {
            let allowed_before = set.number(MAX_REPLICAS).unwrap_or(self.deployment.status.replicas);
            if left != 0 && allowed_before > 0 {
                let fair = (*size as f64 * allowed as f64 / allowed_before as f64).round().min(allowed as f64) as i64;
                let share = if left > 0 { left.min(fair - *size) } else { left.max(fair - *size) };
                *size += share;
                left -= share;
            }
        }
        let (_, largest) = sizes.first_mut()?;
        *largest = (*largest + left).max(0);
        self.resize(sizes)
    }

    fn retire_old_sets(&self) -> Option<Step> {
        self.resize(self.old.iter().map(|set| (set, 0)))
    }

    fn size_new_set(&self, size: i64) -> Option<Step> {
        match &self.new {
            Some(new) => self.resize([(new, size)]),
            None => Some(Step::Create(self.new_set(size))),
        }
    }

    fn recreate(&self) -> Option<Step> {
        let is_drained = |set: &Set| !set.has_live_pods && set.view.status.replicas == 0;
        self.retire_old_sets()
            .or_else(|| self.old.iter().all(is_drained).then(|| self.size_new_set(self.deployment.spec.replicas))?)
    }

    fn roll(&self) -> Option<Step> {
        let spec = &self.deployment.spec;
        let room = (spec.most_pods() - self.total(Set::size)).max(0);
        let size = self.new.as_ref().map_or(0, Set::size);
        self.size_new_set((size + room).min(spec.replicas)).or_else(|| self.shrink_old_sets())
    }

    /// Removes the old pods that are of no use anyway, then as many available ones as can be spared.
    fn shrink_old_sets(&self) -> Option<Step> {
        let (new, fewest) = (self.new.as_ref()?, self.deployment.spec.fewest_available());
        // New pods that are not available earn nothing, so a broken template stops the rollout.
        let mut removable = self.total(Set::size) - (new.size() - new.available()) - fewest;
        let mut spare = self.total(Set::available) - fewest;
        let mut sizes: Vec<_> = self.old.iter().map(|set| (set, set.size())).collect();
        for (set, size) in &mut sizes {
            *size -= draw(&mut removable, *size - set.available());
        }
        for (_, size) in &mut sizes {
            *size -= draw(&mut spare, *size);
        }
        self.resize(sizes)
    }
}

/// Takes up to `wanted` out of `budget`.
fn draw(budget: &mut i64, wanted: i64) -> i64 {
    let drawn = wanted.min(*budget).max(0);
    *budget -= drawn;
    drawn
}
