//! Listening to a running cluster.

use std::fmt;
use std::sync::{Arc, Weak};

use jiff::Timestamp;
use kubeloom_apiserver::{Clock, Reader};
use kubeloom_store::{Author, Change, Store};
use parking_lot::Mutex;

use super::Recording;
use super::tape::{Happening, Note, Tape, Write};
use crate::control_plane::ControlPlane;
use crate::traffic::clipped;

/// Records a cluster until it is dropped. [`Cluster::record`](crate::Cluster::record) makes one.
///
/// It keeps the latest 50,000 changes, or as many as come to 256 MiB with the versions before and after each. Apart
/// from those it keeps 20,000 reads and 50,000 other requests. The page says what was dropped.
#[must_use = "it records only until it is dropped"]
pub struct Recorder {
    deck: Arc<Deck>,
    began: Timestamp,
    store: Store,
    reader: Reader,
}

/// What the auditors write to. They hold it weakly, and so leave once the recorder has gone.
struct Deck {
    clock: Arc<Clock>,
    tape: Mutex<Tape>,
}

impl Recorder {
    pub(crate) fn begin(plane: &Arc<ControlPlane>) -> Self {
        let deck = Arc::new(Deck { clock: Arc::clone(&plane.clock), tape: Mutex::new(Tape::new()) });
        let [writes, requests, streams] = [(); 3].map(|()| Arc::downgrade(&deck));
        plane.store.audit(move |change, Author { user, manager, request }| {
            let write =
                Write { change: change.without_views(), user: clipped(user), manager: clipped(manager), request };
            record(&writes, Happening::Write(write))
        });
        plane.traffic.log.audit(move |request| record(&requests, Happening::Request(request.clone())));
        plane.traffic.faults.audit(move |stream, effect| record(&streams, Happening::Stream(stream.clone(), effect)));
        let reader = Reader::new(Arc::clone(&plane.api.registry));
        Self { deck, began: plane.clock.now(), store: plane.store.clone(), reader }
    }

    /// Puts a line of your own on the timeline, in the program's lane.
    pub fn mark(&self, text: impl Into<String>) {
        self.note(Note::Program(text.into()));
    }

    /// Says that the administrator's requests and the marks so far only set the scene, so that the page gives them a
    /// lane apart from the program's. Only the first call counts.
    pub fn end_setup(&self) {
        let tape = &mut *self.deck.tape.lock();
        tape.setup_end.get_or_insert(tape.next_number);
    }

    /// It is called from request handlers on any thread, but never under the store's lock.
    pub(crate) fn note(&self, note: Note) {
        self.deck.push(Happening::Note(note));
    }

    /// What it has seen so far, with the objects as they are now. It holds no part of the cluster alive.
    pub fn recording(&self) -> Recording {
        // Auditors take the tape's lock under the store's, so the store is not read under the tape's.
        let (catalog, objects) = (self.reader.catalog(), self.store.contents(""));
        let standing =
            objects.iter().map(|object| Arc::clone(Change::adding(object).without_views().latest())).collect();
        let tape = self.deck.tape.lock();
        Recording {
            began: self.began,
            entries: tape.entries(),
            setup_end: tape.setup_end.unwrap_or(0),
            horizon: tape.changes.horizon(),
            losses: tape.losses(),
            standing,
            secrets: tape.secrets(),
            catalog,
        }
    }
}

impl Deck {
    fn push(&self, happening: Happening) {
        let now = self.clock.now();
        self.tape.lock().push(now, happening);
    }
}

/// Says whether the recorder is still there.
fn record(deck: &Weak<Deck>, happening: Happening) -> bool {
    deck.upgrade().map(|deck| deck.push(happening)).is_some()
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("began", &self.began).finish_non_exhaustive()
    }
}
