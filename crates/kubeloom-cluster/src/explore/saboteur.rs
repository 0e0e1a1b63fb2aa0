//! Disturbing a run at the writes that its token names.

use std::collections::VecDeque;
use std::sync::Arc;

use kubeloom_api::status::Qualified;
use kubeloom_store::{Author, Key, Record, Store};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::activity::Activity;
use super::journal::Journal;
use super::token::{Disturbance, Token, Trigger, Write};
use super::writes::Writes;
use crate::control_plane::ControlPlane;
use crate::report::{EXPLORER, Note, Recorder};
use crate::traffic::{Fate, Fault, InjectedFault, Injector, LoggedRequest, Tap};

/// A program that answers a stale cache with writes would otherwise never leave the lull that ends a hold.
const MAX_WRITES_WHILE_HELD: usize = 50;
const MAX_REPEATS_IN_NO_TIME: usize = 3000;

pub struct Saboteur {
    store: Store,
    faults: Arc<Injector>,
    pub journal: Arc<Mutex<Journal>>,
    recorder: Option<Arc<Recorder>>,
    max_writes: usize,
    pub state: Mutex<State>,
    alarmed: Notify,
}

#[derive(Default)]
pub struct State {
    pub activity: Activity,
    /// Those that are yet to fire, in order.
    pub triggers: VecDeque<Trigger>,
    /// What has been done, in words.
    pub fired: Vec<String>,
    /// The writes since then.
    pub writes: Writes,
    /// The serial number of the request that set off the latest.
    fired_at: Option<u64>,
    pub total_writes: usize,
    /// Whether a write that is stored may yet be made again, which the state does not show.
    pub may_repeat: bool,
    pub hold: Option<Hold>,
    /// While there is one, no request of the program is answered.
    alarm: Option<Alarm>,
}

/// Why the program has to be ended at once.
#[derive(Clone, Copy)]
pub enum Alarm {
    Kill,
    KeepsWriting,
    Spins,
}

pub struct Hold {
    fault: InjectedFault,
    user: String,
    pub then_expires: bool,
    until_write: usize,
}

impl Saboteur {
    pub fn install(
        plane: &ControlPlane,
        token: &Token,
        journal: Arc<Mutex<Journal>>,
        recorder: Option<Arc<Recorder>>,
        max_writes: usize,
    ) -> Arc<Self> {
        let state = State { triggers: token.0.iter().cloned().collect(), ..State::default() }.into();
        let (store, faults) = (plane.store.clone(), Arc::clone(&plane.traffic.faults));
        let saboteur = Arc::new(Self { store, faults, journal, recorder, max_writes, state, alarmed: Notify::new() });
        plane.traffic.tap.get_or_init(|| Arc::downgrade(&saboteur) as _);
        saboteur
    }

    pub async fn alarm(&self) -> Alarm {
        loop {
            if let Some(alarm) = self.state.lock().alarm {
                return alarm;
            }
            self.alarmed.notified().await;
        }
    }

    /// Lets a new life of the program in.
    pub fn restart(&self) {
        let mut state = self.state.lock();
        state.alarm = None;
        state.activity.restart();
    }

    /// Lets the watches that are held go on, or ends them.
    pub fn release(&self, state: &mut State) {
        let Some(Hold { fault, user, then_expires, .. }) = state.hold.take() else { return };
        if then_expires && let Ok(expiry) = self.faults.inject(Fault::expired_revision().verb("watch").user(user)) {
            // A client that tries again from the same revision has to fail again.
            self.store.compact();
            expiry.clear();
        }
        fault.clear();
        state.activity.prompt();
        self.note(Note::Explorer(if then_expires { "expired the watches" } else { "released the watch" }.into()));
    }

    pub fn note(&self, note: Note) {
        if let Some(recorder) = &self.recorder {
            recorder.note(note);
        }
    }

    fn fire(&self, state: &mut State, disturbance: Disturbance, write: &Write, serial: u64) {
        let words = match state.triggers.pop_front().map_or(0, |trigger| trigger.turn.stored) {
            0 => disturbance.at(write),
            earlier => format!("{} (write {} of its kind)", disturbance.at(write), earlier + 1),
        };
        self.note(Note::Disturbance(words.clone()));
        state.fired.push(words);
        (state.writes, state.fired_at) = (Writes::default(), Some(serial));
        state.activity.prompt();
    }

    fn raise(&self, state: &mut State, alarm: Alarm) -> Fate {
        state.alarm = Some(alarm);
        self.alarmed.notify_one();
        Fate::Silence
    }

    /// With the other watches left alone, a controller is still woken, and then reads a cache that lacks its own write.
    fn hold(&self, state: &mut State, request: &LoggedRequest, then_expires: bool) {
        self.release(state);
        let (group, resource) = (request.group(), request.resource());
        let fault = match state.activity.watched.contains(&(group.into(), resource.into())) && !then_expires {
            true => Fault::held_watch().group(group).resource(resource),
            false => Fault::held_watch(),
        };
        let (user, until_write) = (request.user().to_owned(), state.total_writes + MAX_WRITES_WHILE_HELD);
        state.hold =
            self.faults.inject(fault.user(&user)).ok().map(|fault| Hold { fault, user, then_expires, until_write });
    }

    /// A real conflict comes with a new version, whose event a controller may rightly wait for.
    fn overtake(&self, request: &LoggedRequest) {
        let resource = Qualified { name: request.resource(), group: request.group() }.to_string();
        let mut keys = [request.namespace(), ""].into_iter().map(|namespace| Key::new(namespace, request.name()));
        if let Some(object) = keys.find_map(|key| self.store.get(&resource, &key)) {
            self.store.put(Some(&object), Record::clone(&object), Author { user: EXPLORER, ..Author::default() }).ok();
        }
    }
}

impl State {
    /// The disturbance that is meant for `write`, if that stores something.
    fn due_at(&self, write: &Write) -> Option<Disturbance> {
        let next = self.triggers.front()?;
        let turn = self.writes.next_turn(&next.target);
        (next.target.takes(write) && turn.stored == next.turn.stored && turn.idle >= next.turn.idle)
            .then_some(next.disturbance)
    }
}

impl Tap for Saboteur {
    fn before(&self, request: &LoggedRequest) -> Option<Fate> {
        if request.user() == EXPLORER {
            return None;
        }
        let state = &mut *self.state.lock();
        if state.alarm.is_some() {
            return Some(Fate::Silence);
        }
        if state.activity.note_request(request) > MAX_REPEATS_IN_NO_TIME {
            return Some(self.raise(state, Alarm::Spins));
        }
        let write = Write::of(request)?;
        let disturbance = state.due_at(&write).filter(|due| due.needs_watch() || due.refuses(&write))?;
        self.fire(state, disturbance, &write, request.serial);
        match disturbance {
            Disturbance::ServerError => Some(Fate::Status(500)),
            Disturbance::Conflict => {
                self.overtake(request);
                Some(Fate::Status(409))
            }
            _ => {
                self.hold(state, request, disturbance == Disturbance::ExpiredWatch);
                None
            }
        }
    }

    fn after(&self, request: &LoggedRequest) -> Option<Fate> {
        let change = self.journal.lock().take_change_of(request.serial);
        let write = Write::of(request).filter(|_| request.user() != EXPLORER)?;
        let state = &mut *self.state.lock();
        let change = change.filter(|change| state.activity.note_change(change));
        state.total_writes += usize::from(change.is_some());
        if state.total_writes > self.max_writes {
            return Some(self.raise(state, Alarm::KeepsWriting));
        }
        if state.hold.as_ref().is_some_and(|hold| state.total_writes > hold.until_write) {
            self.release(state);
        }
        if state.fired_at == Some(request.serial) {
            return None;
        }
        let Some(change) = change else {
            state.writes.count_idle(&write);
            return None;
        };
        let (disturbance, fate) = match state.due_at(&write).filter(|due| state.alarm.is_none() && !due.refuses(&write))
        {
            Some(due @ Disturbance::Kill) => (due, self.raise(state, Alarm::Kill)),
            Some(due @ Disturbance::LostReply) => (due, Fate::LostReply),
            Some(due @ Disturbance::Conflict) => (due, Fate::Status(409)),
            _ => {
                state.writes.count_stored(write);
                return None;
            }
        };
        state.may_repeat |= disturbance != Disturbance::Kill;
        self.fire(state, disturbance, &write.named(change.latest().name()), request.serial);
        Some(fate)
    }
}
