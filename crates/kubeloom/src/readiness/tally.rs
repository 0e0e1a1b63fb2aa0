//! Which objects of a wait have reached its goal. It does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use kubeloom_api::json::ValueExt;

use super::{Goal, Readiness, expires, is_ended_job};
use crate::{Error, ErrorKind, Event, Object, Result};

pub(super) type Listener<'a> = Box<dyn FnMut(&Object, &Readiness) + Send + 'a>;

/// Namespace, name and UID: an object that is made again is another object.
type Identity = [String; 3];

pub(super) struct Tally<'a> {
    pub goal: Goal<'a>,
    pub listener: Listener<'a>,
    /// How many objects to wait for, if they need not exist yet.
    pub expected: Option<usize>,
    /// Each with what it still lacks.
    pub pending: BTreeMap<Identity, (Object, String)>,
    pub reached: BTreeMap<Identity, Object>,
    is_selection: bool,
    has_begun: bool,
}

impl<'a> Tally<'a> {
    pub fn new(goal: Goal<'a>, is_selection: bool) -> Self {
        let (pending, reached) = Default::default();
        Self { goal, listener: Box::new(|_, _| {}), expected: None, pending, reached, is_selection, has_begun: false }
    }

    pub fn is_complete(&self) -> bool {
        self.pending.is_empty() && self.reached.len() >= self.expected.unwrap_or(0)
    }

    /// Fails once the goal cannot be reached.
    pub fn record(&mut self, event: Event<Object>) -> Result<()> {
        match event {
            Event::Listed(objects) => {
                let present: BTreeSet<_> = objects.iter().map(identity).collect();
                let missing: Vec<_> = self.pending.keys().filter(|id| !present.contains(*id)).cloned().collect();
                missing.iter().try_for_each(|id| self.lose(id))?;
                objects.into_iter().try_for_each(|object| self.judge(object))?;
                self.has_begun = true;
                Ok(())
            }
            Event::Added(object) | Event::Modified(object) => self.judge(object),
            Event::Deleted(object) => self.lose(&identity(&object)),
        }
    }

    fn judge(&mut self, object: Object) -> Result<()> {
        let id = identity(&object);
        let lacked = self.pending.remove(&id).map(|(_, lack)| lack);
        if lacked.is_none() && (self.reached.contains_key(&id) || !self.admits(&object)) {
            return Ok(());
        }
        let state = (self.goal.judge)(&object)?;
        if !matches!(&state, Readiness::InProgress(lack) if Some(lack) == lacked.as_ref()) {
            (self.listener)(&object, &state);
        }
        match state {
            Readiness::Ready | Readiness::Finished => drop(self.reached.insert(id, object)),
            Readiness::InProgress(lack) => drop(self.pending.insert(id, (object, lack))),
            Readiness::Failed(why) => {
                let message = format!("{} {}, and will not get there: {why}", subject(&object), self.goal.unmet);
                return Err(Error::new(ErrorKind::Unattainable, message));
            }
        }
        Ok(())
    }

    /// Whether an object that is seen for the first time joins the wait.
    fn admits(&self, object: &Object) -> bool {
        match self.goal.is_deletion {
            true => !self.has_begun,
            false if !self.is_selection || object.at("metadata.deletionTimestamp").is_null() => true,
            false => expires(object) && is_ended_job(object),
        }
    }

    fn lose(&mut self, id: &Identity) -> Result<()> {
        let Some((object, _)) = self.pending.remove(id) else { return Ok(()) };
        if self.goal.is_deletion {
            (self.listener)(&object, &Readiness::Finished);
            return Ok(());
        }
        let fate = if self.is_selection { "was deleted, or ceased to match," } else { "was deleted" };
        Err(Error::new(ErrorKind::Unattainable, format!("{} {fate} during the wait", subject(&object))))
    }
}

fn identity(object: &Object) -> Identity {
    ["namespace", "name", "uid"].map(|field| object["metadata"][field].text().to_owned())
}

pub(super) fn subject(object: &Object) -> String {
    format!("{} {:?}", object.kind(), object.name())
}
