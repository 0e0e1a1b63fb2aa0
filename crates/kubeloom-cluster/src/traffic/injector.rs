//! The faults that are in force, and the open streams that a new one may end or hold.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Effect, Fault, LoggedRequest};
use crate::body::Gate;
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
    streams: BTreeMap<u64, Stream>,
    last_stream: u64,
    auditors: Auditors,
}

/// Those who hear what faults do to streams. Each says whether it wants to hear more.
#[derive(Default)]
struct Auditors(Vec<Auditor>);

type Auditor = Box<dyn Fn(&LoggedRequest, Option<Effect>) -> bool + Send>;

/// A watch, a followed log, or a connection that has switched protocols.
struct Stream {
    request: LoggedRequest,
    ending: oneshot::Sender<Effect>,
    gate: Arc<Gate>,
    /// The faults that keep its gate shut.
    held_by: Vec<u64>,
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
            for (_, ended) in state.streams.extract_if(.., |_, stream| stream.meet(&entry, &mut state.auditors)) {
                ended.ending.send(entry.fault.effect).ok();
            }
            entry
        });
        Ok(InjectedFault { entry, injector: Arc::clone(self) })
    }

    pub fn clear(&self) {
        self.clear_where(|_| true);
    }

    /// Calls `auditor` with each stream that a fault holds or ends, and with no effect for one that is released, until
    /// it returns false. What a fault does to any other request is in the log.
    pub fn audit(&self, auditor: impl Fn(&LoggedRequest, Option<Effect>) -> bool + Send + 'static) {
        self.state.lock().auditors.0.push(Box::new(auditor));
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
        self.change(|state| {
            let entry = state.faults.iter().find(|entry| applies(entry.fault.effect) && entry.fire_at(request))?;
            Some(entry.fault.clone())
        })
    }

    /// Gives the gate by which faults hold this stream, and the effect that ends it, if one ever does. The stream counts
    /// as open until that is dropped.
    pub fn follow(self: &Arc<Self>, request: &LoggedRequest) -> (Arc<Gate>, impl Future<Output = Effect> + use<>) {
        let ((ending, ended), gate) = (oneshot::channel(), Arc::default());
        let mut stream = Stream { request: request.clone(), ending, gate: Arc::clone(&gate), held_by: Vec::new() };
        let id = self.change(|state| {
            state.last_stream += 1;
            match state.faults.iter().find(|entry| stream.meet(entry, &mut state.auditors)) {
                Some(entry) => drop(stream.ending.send(entry.fault.effect)),
                None => drop(state.streams.insert(state.last_stream, stream)),
            }
            state.last_stream
        });
        let open = OpenStream { id, injector: Arc::clone(self) };
        (gate, async move {
            let _open = open;
            ended.await.unwrap_or(Effect::DroppedWatch)
        })
    }

    pub fn has_open_streams(&self) -> bool {
        !self.state.lock().streams.is_empty()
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

    fn clear_where(&self, is_cleared: impl Fn(u64) -> bool) {
        self.change(|state| {
            state.faults.retain(|entry| !is_cleared(entry.id));
            for stream in state.streams.values_mut().filter(|stream| !stream.held_by.is_empty()) {
                stream.held_by.retain(|fault| !is_cleared(*fault));
                stream.gate.set_shut(!stream.held_by.is_empty());
                if stream.held_by.is_empty() {
                    state.auditors.tell(&stream.request, None);
                }
            }
        });
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let outcome = change(&mut state);
        self.armed.store(state.faults.iter().any(|entry| entry.is_live()), Ordering::Release);
        outcome
    }
}

impl Stream {
    /// Lets a fault act on it, and tells whether that ends it.
    fn meet(&mut self, entry: &Entry, auditors: &mut Auditors) -> bool {
        let effect = entry.fault.effect;
        let applies = match effect {
            Effect::HeldWatch | Effect::DroppedWatch | Effect::ExpiredRevision | Effect::GroupDown => {
                self.request.verb() == "watch"
            }
            Effect::Outage => true,
            Effect::Status(_) | Effect::Delay(_) | Effect::LostReply => false,
        };
        if !applies || !entry.fire_at(&self.request) {
            return false;
        }
        auditors.tell(&self.request, Some(effect));
        if effect == Effect::HeldWatch {
            self.held_by.push(entry.id);
            self.gate.set_shut(true);
        }
        effect != Effect::HeldWatch
    }
}

impl Auditors {
    fn tell(&mut self, stream: &LoggedRequest, effect: Option<Effect>) {
        self.0.retain(|auditor| auditor(stream, effect));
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

struct OpenStream {
    id: u64,
    injector: Arc<Injector>,
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.injector.state.lock().streams.remove(&self.id);
    }
}

impl InjectedFault {
    /// How many requests it has hit.
    pub fn fired(&self) -> u64 {
        self.entry.fired.load(Ordering::Relaxed)
    }

    /// Ends it.
    pub fn clear(&self) {
        self.injector.clear_where(|id| id == self.entry.id);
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
