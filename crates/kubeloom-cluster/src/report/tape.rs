//! What has happened, in order and within bounds.

use std::collections::VecDeque;
use std::sync::Arc;

use compact_str::CompactString;
use itertools::Itertools;
use jiff::Timestamp;
use kubeloom_kinds::resources::SECRETS;
use kubeloom_store::{Change, Record};

use crate::traffic::{Effect, LoggedRequest};

const MIB: usize = 1 << 20;

/// Something that happened outside the API, for the timeline.
pub(crate) enum Note {
    /// The program has started or ended: "started", "exited with 1".
    Program(String),
    /// What was done to the run: "killed just after `create jobs.batch default/nightly` was stored".
    Disturbance(String),
    /// What the explorer did that is no disturbance: "step 1: kubectl delete site shop", "skipped 30s".
    Explorer(String),
}

pub enum Happening {
    Write(Write),
    Request(LoggedRequest),
    /// A fault has held or ended this stream, or with no effect released it.
    Stream(LoggedRequest, Option<Effect>),
    Note(Note),
}

pub struct Write {
    pub change: Change<Record>,
    pub user: CompactString,
    pub manager: CompactString,
    pub request: Option<u64>,
}

pub struct Entry {
    /// Its place among all that were ever put on the tape.
    pub number: u64,
    pub time: Timestamp,
    pub happening: Happening,
}

/// Each sort of entry has a track of its own, so that a flood of one pushes out none of the others.
pub struct Tape {
    pub changes: Track,
    reads: Track,
    other_requests: Track,
    notes: Track,
    /// The changes of Secrets once more, since copies of their values may outlast them in `changes`.
    secrets: Track,
    pub next_number: u64,
    /// The entries before this number are those of the set-up.
    pub setup_end: Option<u64>,
}

/// It drops its oldest entries, since what went wrong is usually at the end.
pub struct Track {
    noun: &'static str,
    entries: VecDeque<Arc<Entry>>,
    max_entries: usize,
    bytes: usize,
    max_bytes: usize,
    dropped: u64,
}

impl Tape {
    pub fn new() -> Self {
        Self {
            changes: Track::new("changes", 50_000, 256 * MIB),
            reads: Track::new("reads", 20_000, 16 * MIB),
            other_requests: Track::new("write requests and refusals", 50_000, 32 * MIB),
            notes: Track::new("notes and faults on watches", 10_000, 8 * MIB),
            secrets: Track::new("changes of Secrets", 50_000, 64 * MIB),
            next_number: 0,
            setup_end: None,
        }
    }

    pub fn push(&mut self, time: Timestamp, happening: Happening) {
        let entry = Arc::new(Entry { number: self.next_number, time, happening });
        if entry.write().is_some_and(|write| &*write.change.latest().resource == SECRETS) {
            self.secrets.push(Arc::clone(&entry));
        }
        let track = match &entry.happening {
            Happening::Write(_) => &mut self.changes,
            Happening::Request(request) if is_read(request) && !request.is_refused() => &mut self.reads,
            Happening::Request(_) => &mut self.other_requests,
            Happening::Stream(..) | Happening::Note(_) => &mut self.notes,
        };
        track.push(entry);
        self.next_number += 1;
    }

    /// All that it still holds, oldest first.
    pub fn entries(&self) -> Vec<Arc<Entry>> {
        self.tracks().map(|track| &track.entries).kmerge_by(|a, b| a.number < b.number).cloned().collect()
    }

    /// The versions of Secrets, also of those whose changes it has dropped.
    pub fn secrets(&self) -> Vec<Arc<Record>> {
        self.secrets.entries.iter().filter_map(|entry| entry.write()).flat_map(Write::versions).cloned().collect()
    }

    /// A sentence for each track that has overflowed.
    pub fn losses(&self) -> Vec<String> {
        let sentence = |Track { noun, dropped, entries, .. }: &Track| {
            format!("The oldest {dropped} {noun} were dropped, and the latest {} kept.", entries.len())
        };
        self.tracks().filter(|track| track.dropped > 0).map(sentence).collect()
    }

    fn tracks(&self) -> impl Iterator<Item = &Track> {
        [&self.changes, &self.reads, &self.other_requests, &self.notes].into_iter()
    }
}

impl Track {
    fn new(noun: &'static str, max_entries: usize, max_bytes: usize) -> Self {
        Self { noun, entries: VecDeque::new(), max_entries, bytes: 0, max_bytes, dropped: 0 }
    }

    /// The number before which entries are missing.
    pub fn horizon(&self) -> u64 {
        self.entries.front().filter(|_| self.dropped > 0).map_or(0, |entry| entry.number)
    }

    fn push(&mut self, entry: Arc<Entry>) {
        self.bytes += entry.size();
        self.entries.push_back(entry);
        while (self.entries.len() > self.max_entries || self.bytes > self.max_bytes)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.size();
            self.dropped += 1;
        }
    }
}

impl Entry {
    pub fn write(&self) -> Option<&Write> {
        match &self.happening {
            Happening::Write(write) => Some(write),
            _ => None,
        }
    }

    /// About how many bytes it keeps alive, if it shares no version with another entry.
    fn size(&self) -> usize {
        let held = match &self.happening {
            Happening::Write(write) => write.versions().map(|version| version.size()).sum(),
            // The URI repeats its other parts.
            Happening::Request(request) | Happening::Stream(request, _) => {
                2 * request.uri().len() + request.user().len() + request.name().len() + request.message().len()
            }
            Happening::Note(Note::Program(text) | Note::Disturbance(text) | Note::Explorer(text)) => text.len(),
        };
        size_of::<Self>() + held
    }
}

impl Write {
    pub fn versions(&self) -> impl Iterator<Item = &Arc<Record>> {
        self.change.old().into_iter().chain(self.change.current())
    }
}

/// Whether it only asks for something, as a review does too.
pub fn is_read(request: &LoggedRequest) -> bool {
    matches!(request.verb(), "get" | "list" | "watch" | "head")
        || matches!(request.group(), "authentication.k8s.io" | "authorization.k8s.io")
}
