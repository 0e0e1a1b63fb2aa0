//! The faults that are in force, and the open watches that a new one may end.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Effect, Fault, LoggedRequest};
use crate::error::Error;

#[derive(Default)]
pub struct Injector {
    /// Whether any fault can still fire. It is all that a request reads while none can.
    armed: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Oldest first. A spent fault stays until it is cleared, so that its count can be read.
    faults: Vec<Arc<Entry>>,
    last_fault: u64,
    watches: BTreeMap<u64, (LoggedRequest, oneshot::Sender<Effect>)>,
    last_watch: u64,
}

struct Entry {
    id: u64,
    fault: Fault,
    /// Written only under the lock of the state.
    fired: AtomicU64,
}

/// A fault that has been injected. Dropping this leaves it in force.
#[derive(Clone)]
pub struct InjectedFault {
    entry: Arc<Entry>,
    injector: Arc<Injector>,
}

impl Injector {
    pub fn is_armed(&self) -> bool {
        self.armed.load(Ordering::Acquire)
    }

    pub fn inject(self: &Arc<Self>, fault: Fault) -> Result<InjectedFault, Error> {
        fault.check().map_err(Error::InvalidFault)?;
        let entry = self.change(|state| {
            state.last_fault += 1;
            let entry = Arc::new(Entry { id: state.last_fault, fault, fired: AtomicU64::new(0) });
            state.faults.push(Arc::clone(&entry));
            if ends_watches(entry.fault.effect) {
                for (_, (_, ending)) in state.watches.extract_if(.., |_, (request, _)| entry.fire_at(request)) {
                    ending.send(entry.fault.effect).ok();
                }
            }
            entry
        });
        Ok(InjectedFault { entry, injector: Arc::clone(self) })
    }

    pub fn clear(&self) {
        self.change(|state| state.faults.clear());
    }

    pub fn injected(self: &Arc<Self>) -> Vec<InjectedFault> {
        let handle = |entry: &Arc<Entry>| InjectedFault { entry: Arc::clone(entry), injector: Arc::clone(self) };
        self.state.lock().faults.iter().map(handle).collect()
    }

    /// Whether a fault could hit `request`, whatever its name turns out to be.
    pub fn may_hit(&self, request: &LoggedRequest) -> bool {
        self.state.lock().faults.iter().any(|it| it.is_live() && it.fault.pattern.matches_but_for_name(request))
    }

    /// Fires the oldest fault that matches `request` and has an effect that `applies` to it.
    pub fn fire(&self, request: &LoggedRequest, applies: impl Fn(Effect) -> bool) -> Option<Fault> {
        self.change(|state| state.fire(request, applies).cloned())
    }

    /// Gives the effect that ends this watch, if a fault ever does. The watch counts as open until that is dropped.
    pub fn follow(self: &Arc<Self>, request: &LoggedRequest) -> impl Future<Output = Effect> + use<> {
        let (ending, ended) = oneshot::channel();
        let id = self.change(|state| {
            state.last_watch += 1;
            match state.fire(request, ends_watches).map(|fault| fault.effect) {
                Some(effect) => drop(ending.send(effect)),
                None => drop(state.watches.insert(state.last_watch, (request.clone(), ending))),
            }
            state.last_watch
        });
        let open = OpenWatch { id, injector: Arc::clone(self) };
        async move {
            let _open = open;
            ended.await.unwrap_or(Effect::DroppedWatch)
        }
    }

    /// The groups that discovery shows as stale to `user`.
    pub fn groups_down(&self, user: &str) -> Vec<String> {
        let downed = |entry: &Arc<Entry>| {
            let Fault { effect, pattern, .. } = &entry.fault;
            let hits = *effect == Effect::GroupDown && pattern.user.as_deref().is_none_or(|only| only == user);
            pattern.group.as_deref().filter(|_| hits && entry.is_live()).map(String::from)
        };
        self.state.lock().faults.iter().filter_map(downed).collect()
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let outcome = change(&mut state);
        self.armed.store(state.faults.iter().any(|entry| entry.is_live()), Ordering::Release);
        outcome
    }
}

fn ends_watches(effect: Effect) -> bool {
    matches!(effect, Effect::DroppedWatch | Effect::ExpiredRevision | Effect::GroupDown)
}

impl State {
    fn fire(&self, request: &LoggedRequest, applies: impl Fn(Effect) -> bool) -> Option<&Fault> {
        let entry = self.faults.iter().find(|entry| applies(entry.fault.effect) && entry.fire_at(request))?;
        Some(&entry.fault)
    }
}

impl Entry {
    fn is_live(&self) -> bool {
        self.fault.times.is_none_or(|times| self.fired.load(Ordering::Relaxed) < times)
    }

    /// Counts a firing, if there is to be one.
    fn fire_at(&self, request: &LoggedRequest) -> bool {
        let fires = self.is_live() && self.fault.pattern.matches(request);
        self.fired.fetch_add(fires.into(), Ordering::Relaxed);
        fires
    }
}

struct OpenWatch {
    id: u64,
    injector: Arc<Injector>,
}

impl Drop for OpenWatch {
    fn drop(&mut self) {
        self.injector.state.lock().watches.remove(&self.id);
    }
}

impl InjectedFault {
    /// How many requests it has hit.
    pub fn fired(&self) -> u64 {
        self.entry.fired.load(Ordering::Relaxed)
    }

    /// Ends it.
    pub fn clear(&self) {
        self.injector.change(|state| state.faults.retain(|entry| entry.id != self.entry.id));
    }

    pub(crate) fn id(&self) -> u64 {
        self.entry.id
    }

    pub(crate) fn fault(&self) -> &Fault {
        &self.entry.fault
    }
}

impl fmt::Debug for InjectedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InjectedFault").field("fault", self.fault()).field("fired", &self.fired()).finish()
    }
}
