//! Which objects of a wait have reached its goal. It does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use kubeloom_api::json::ValueExt;

use super::{Clues, Goal, Readiness, expires, is_being_deleted, is_ended_job};
use crate::{Error, ErrorKind, Event, Object, Result};

pub(super) type Listener<'a> = Box<dyn FnMut(&Object, &Readiness) + Send + 'a>;

/// Namespace, name and UID: an object that is made again is another object.
type Identity = [String; 3];

pub(super) struct Tally<'a> {
    pub goal: Goal<'a>,
    pub listener: Listener<'a>,
    /// Whether an object that is deleted leaves its place to another.
    pub takes_successors: bool,
    /// Each with what it still lacks.
    pub pending: BTreeMap<Identity, (Object, String)>,
    pub clues: Clues,
    /// Whether it failed because an object has gone, so that no other cause is to be sought.
    pub has_lost_one: bool,
    reached: BTreeMap<Identity, Object>,
    /// How many objects to wait for, if they need not exist yet.
    expected: Option<usize>,
    is_selection: bool,
    /// How many objects there were at first, once that is known.
    first_count: Option<usize>,
}

impl<'a> Tally<'a> {
    pub fn new(goal: Goal<'a>, is_selection: bool) -> Self {
        let (pending, clues, reached, expected, takes_successors, first_count, has_lost_one) = Default::default();
        let listener = Box::new(|_: &Object, _: &Readiness| {});
        Self {
            goal,
            listener,
            takes_successors,
            pending,
            clues,
            has_lost_one,
            reached,
            expected,
            is_selection,
            first_count,
        }
    }

    pub fn expect(&mut self, objects: usize) {
        let objects = if self.is_selection { objects } else { objects.min(1) };
        self.expected = (!self.goal.is_deletion).then_some(objects);
    }

    pub fn is_complete(&self) -> bool {
        let (reached, expected) = self.count();
        self.first_count.is_some() && self.pending.is_empty() && reached >= expected
    }

    /// How many objects have reached the goal, and how many must.
    pub fn count(&self) -> (usize, usize) {
        (self.reached.len(), self.expected.unwrap_or((!self.goal.is_deletion).into()))
    }

    /// Whether there is no object, where the wait is not one for objects to come or go.
    pub fn lacks_a_subject(&self) -> bool {
        self.expected.is_none() && !self.goal.is_deletion && self.pending.is_empty() && self.reached.is_empty()
    }

    /// Whether it waits for the end of objects that are known to have existed.
    pub fn awaits_known_ends(&self) -> bool {
        self.goal.is_deletion && (self.goal.uid.is_some() || !self.pending.is_empty())
    }

    pub fn take_reached(&mut self) -> Vec<Object> {
        std::mem::take(&mut self.reached).into_values().collect()
    }

    /// The pending objects that a list lacks, if it matters how they ended.
    pub fn missing_from(&self, list: &[Object]) -> Vec<Object> {
        let missing = self.missing(list).into_iter().filter(|_| !self.goal.is_deletion);
        missing.filter_map(|id| Some(self.pending.get(&id)?.0.clone())).collect()
    }

    /// Judges an object that was read before the wait.
    pub fn begin_with(&mut self, object: Object) -> Result<()> {
        self.judge(object)?;
        self.first_count = (!self.is_selection).then_some(1);
        Ok(())
    }

    /// Fails once the goal cannot be reached.
    pub fn record(&mut self, event: Event<Object>) -> Result<()> {
        match event {
            Event::Listed(objects) => {
                self.missing(&objects).iter().try_for_each(|id| self.lose(id))?;
                objects.into_iter().try_for_each(|object| self.judge(object))?;
                self.first_count.get_or_insert(self.pending.len() + self.reached.len());
                Ok(())
            }
            Event::Added(object) | Event::Modified(object) => self.judge(object),
            Event::Deleted(object) => self.lose(&identity(&object)),
        }
    }

    fn missing(&self, list: &[Object]) -> Vec<Identity> {
        let present: BTreeSet<_> = list.iter().map(identity).collect();
        self.pending.keys().filter(|id| !present.contains(*id)).cloned().collect()
    }

    fn judge(&mut self, object: Object) -> Result<()> {
        let id = identity(&object);
        let lacked = self.pending.remove(&id).map(|(_, lack)| lack);
        if lacked.is_none() && (self.reached.contains_key(&id) || !self.admits(&object)) {
            return Ok(());
        }
        self.clues.note(&object);
        let state = match (self.goal.judge)(&object)? {
            Readiness::Failed(why) if self.takes_successors && will_be_replaced(&object) => Readiness::InProgress(why),
            state => state,
        };
        if !matches!(&state, Readiness::InProgress(lack) if Some(lack) == lacked.as_ref()) {
            (self.listener)(&object, &state);
        }
        match state {
            Readiness::InProgress(lack) => drop(self.pending.insert(id, (object, lack))),
            Readiness::Failed(why) => {
                let message = format!("{} {}, and will not get there: {why}", subject(&object), self.goal.unmet);
                return Err(Error::new(ErrorKind::Unattainable, message).with_last_seen(object));
            }
            _ => drop(self.reached.insert(id, object)),
        }
        Ok(())
    }

    /// Whether an object that is seen for the first time joins the wait.
    fn admits(&self, object: &Object) -> bool {
        match self.goal.is_deletion {
            true => self.first_count.is_none(),
            false if !self.is_selection => self.reached.is_empty(),
            false => !is_being_deleted(object) || expires(object) && is_ended_job(object),
        }
    }

    fn lose(&mut self, id: &Identity) -> Result<()> {
        let Some((object, _)) = self.pending.remove(id) else { return Ok(()) };
        if self.goal.is_deletion {
            (self.listener)(&object, &Readiness::Finished);
            return Ok(());
        }
        if self.takes_successors {
            // A successor may have joined before its predecessor was gone, so the count is that from the start.
            self.expected = self.expected.max(self.first_count).max(Some(1));
            return Ok(());
        }
        let fate = if self.is_selection { "was deleted, or ceased to match," } else { "was deleted" };
        let message = format!("{} {fate} during the wait", subject(&object));
        self.has_lost_one = true;
        Err(Error::new(ErrorKind::Unattainable, message).with_last_seen(object))
    }
}

/// A StatefulSet also makes anew a pod of its own that has ended. A Job's outcome stands.
fn will_be_replaced(object: &Object) -> bool {
    let owners = object.at("metadata.ownerReferences").items();
    is_being_deleted(object) && !is_ended_job(object) || owners.iter().any(|owner| owner["kind"] == "StatefulSet")
}

fn identity(object: &Object) -> Identity {
    ["namespace", "name", "uid"].map(|field| object["metadata"][field].text().to_owned())
}

pub(super) fn subject(object: &Object) -> String {
    format!("{} {:?}", object.kind(), object.name())
}
