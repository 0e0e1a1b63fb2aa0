//! Pairing the steps of a good run and a bad one.
//!
//! What the program and the explorer did is compared as two texts are, in order. Controllers take turns as they please,
//! so a step of theirs is paired with its like wherever that is, among the work for the same top owner.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::iter::successors;

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::data::{Actor, Alignment, Role, Row, Run, Sort, Step, Text};
use super::texts::Texts;

/// Owners may form a circle.
const MAX_OWNERS: usize = 16;

/// A step without what varies between runs.
struct Outline<'a> {
    place: usize,
    step: &'a Step,
    deed: Deed,
    /// The lines that it wrote.
    content: Vec<u64>,
}

/// Who did what to which object, and with which code it was refused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Deed(Actor, Sort, [Text; 2], u64, Option<u16>);

/// The step of the good run for each of the bad run's that has one.
#[derive(Default)]
struct Pairs {
    good_of: HashMap<usize, usize>,
    taken: HashSet<usize>,
}

pub fn between(good_run: &Run, bad_run: &Run, texts: &mut Texts) -> Alignment {
    let [good, bad] = [good_run, bad_run].map(|run| outlines(run, texts));
    let [(good_work, good_story), (bad_work, bad_story)] =
        [&good, &bad].map(|run| run.iter().partition::<Vec<_>, _>(|it| it.role() == Role::Controller));
    let mut pairs = Pairs::default();
    pairs.add_in_order(&good_story, &bad_story);

    let twins = bad_story.iter().filter(|it| it.step.sort == Sort::Added).filter_map(|it| {
        let twin = pairs.good_of.get(&it.place).and_then(|place| good_run.steps.get(*place)?.object);
        Some((it.step.object?, twin))
    });
    let twins: HashMap<_, _> = twins.collect();
    let made: HashSet<_> =
        good_story.iter().filter(|it| it.step.sort == Sort::Added).map(|it| it.step.object).collect();
    pairs.add_anywhere(
        good_work
            .iter()
            .map(|it| (it.place, (it.deed, Some(top_owner(good_run, it.step)).filter(|it| made.contains(it))))),
        bad_work
            .iter()
            .map(|it| (it.place, (it.deed, top_owner(bad_run, it.step).and_then(|it| twins.get(&it).copied())))),
    );

    let fault = bad.iter().find(|it| it.role() == Role::Faults);
    let stray = || bad_story.iter().copied().find(|it| !pairs.good_of.contains_key(&it.place));
    let parting = fault.or_else(stray).map(|it| it.place);
    let rows = pairs.rows(&good, &bad, parting.unwrap_or(0));
    Alignment { parting: parting.and_then(|place| rows.iter().position(|row| row.1 == Some(place))), rows }
}

fn outlines<'a>(run: &'a Run, texts: &mut Texts) -> Vec<Outline<'a>> {
    let outline = |(place, step): (usize, &'a Step)| {
        let subject = texts.likeness(if step.sort == Sort::Note { step.brief } else { step.name });
        let code = step.request.as_ref().filter(|_| step.sort == Sort::Request).and_then(|request| request.code);
        let deed = Deed(*run.actors.get(step.actor)?, step.sort, [step.verb, step.kind], subject, code);
        let content = step.edits.iter().flat_map(|edit| &edit.2).map(|line| texts.likeness(*line)).sorted().collect();
        Some(Outline { place, step, deed, content })
    };
    run.steps.iter().enumerate().filter(|(_, step)| step.routine.is_none()).filter_map(outline).collect()
}

fn top_owner(run: &Run, step: &Step) -> Option<usize> {
    successors(step.object, |place| run.objects.get(*place)?.owners.first().copied()).take(MAX_OWNERS).last()
}

impl Outline<'_> {
    fn role(&self) -> Role {
        self.deed.0.role
    }

    fn whole(&self) -> (Deed, &[u64]) {
        (self.deed, &self.content)
    }
}

impl Pairs {
    fn add_in_order(&mut self, good: &[&Outline<'_>], bad: &[&Outline<'_>]) {
        // Of a write that is made twice, the second is the one too many.
        let shared = good.iter().zip(bad).take_while(|(good, bad)| good.deed == bad.deed).count();
        good.iter().zip(bad).take(shared).for_each(|(good, bad)| self.add(good.place, bad.place));
        let [good, bad] = [good, bad].map(|story| story.get(shared..).unwrap_or_default());
        let [old, new] = [good, bad].map(|story| story.iter().map(|it| it.whole()).collect_vec());
        let alike =
            capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().filter(|op| op.tag() == DiffTag::Equal);
        for (old, new) in alike.flat_map(|op| op.old_range().zip(op.new_range())) {
            good.get(old).zip(bad.get(new)).into_iter().for_each(|(good, bad)| self.add(good.place, bad.place));
        }
        // What is left may have been written in another order, or with other content.
        let [good, bad] = [good, bad].map(|story| story.iter().filter(|it| it.step.object.is_some()));
        self.add_anywhere(good.clone().map(|it| (it.place, it.whole())), bad.clone().map(|it| (it.place, it.whole())));
        self.add_anywhere(good.map(|it| (it.place, it.deed)), bad.map(|it| (it.place, it.deed)));
    }

    /// Pairs the first free step with some key in one run with the first in the other, and so on.
    fn add_anywhere<K: Hash + Eq>(
        &mut self,
        good: impl Iterator<Item = (usize, K)>,
        bad: impl Iterator<Item = (usize, K)>,
    ) {
        let mut free = HashMap::<_, VecDeque<_>>::new();
        for (place, key) in good.filter(|(place, _)| !self.taken.contains(place)) {
            free.entry(key).or_default().push_back(place);
        }
        for (place, key) in bad {
            if !self.good_of.contains_key(&place)
                && let Some(good) = free.get_mut(&key).and_then(VecDeque::pop_front)
            {
                self.add(good, place);
            }
        }
    }

    fn add(&mut self, good: usize, bad: usize) {
        self.good_of.insert(bad, good);
        self.taken.insert(good);
    }

    /// In the order of the bad run. A step that it lacks comes just before the program's next that it has.
    fn rows(&self, good: &[Outline<'_>], bad: &[Outline<'_>], parting: usize) -> Vec<Row> {
        let contents: HashMap<_, _> = good.iter().map(|it| (it.place, &it.content)).collect();
        let mut lacking = good.iter().map(|it| it.place).filter(|place| !self.taken.contains(place)).peekable();
        let (lone, mut rows) = (|place| Row(Some(place), None, false), Vec::new());
        for outline in bad {
            let twin = self.good_of.get(&outline.place).copied();
            let leader = twin.filter(|_| outline.role() != Role::Controller);
            rows.extend(lacking.peeking_take_while(|place| Some(*place) < leader).map(lone));
            // What differs before the runs part would do so anyway.
            let differs = outline.place > parting
                && leader.and_then(|place| contents.get(&place)).is_some_and(|content| **content != outline.content);
            rows.push(Row(twin, Some(outline.place), differs));
        }
        rows.extend(lacking.map(lone));
        rows
    }
}
