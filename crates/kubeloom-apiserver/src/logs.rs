//! What containers have printed: the latest part of each one's last two runs. One that prints nothing has no entry.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Write};
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::clock::Clock;

/// How many bytes are kept of one run, the times of its lines included.
const CAPACITY: usize = 4 << 20;

/// The logs of a cluster, by the uid of their pod.
pub struct Logs {
    clock: Arc<Clock>,
    runs: Mutex<HashMap<CompactString, Vec<Run>>>,
}

#[derive(Clone)]
struct Run {
    container: CompactString,
    id: String,
    log: watch::Sender<Log>,
}

impl Logs {
    /// None yet. Lines get their times from `clock`.
    pub fn new(clock: Arc<Clock>) -> Self {
        Self { clock, runs: Mutex::default() }
    }

    /// The same logs, for another cluster. Their text is shared, so no [`LogWriter`] may be open.
    #[must_use]
    pub fn fork(&self, clock: Arc<Clock>) -> Self {
        Self { clock, runs: Mutex::new(self.runs.lock().clone()) }
    }

    /// Begins the log of the run whose `containerID` is `id`, and drops those before the previous one.
    pub fn open(&self, pod_uid: &str, container: &str, id: &str) -> LogWriter {
        let (log, mut pods) = (watch::Sender::default(), self.runs.lock());
        let runs = pods.entry(pod_uid.into()).or_default();
        let previous = runs.extract_if(.., |run| run.container == container).filter(|run| run.id != id).last();
        runs.extend(previous);
        runs.push(Run { container: container.into(), id: id.into(), log: log.clone() });
        LogWriter { clock: Arc::clone(&self.clock), log }
    }

    /// The log of the run whose `containerID` is `id`.
    pub(crate) fn find(&self, pod_uid: &str, id: &str) -> Option<watch::Receiver<Log>> {
        self.runs.lock().get(pod_uid)?.iter().find(|run| run.id == id).map(|run| run.log.subscribe())
    }

    /// Drops those of a pod that has gone.
    pub fn forget(&self, pod_uid: &str) {
        self.runs.lock().remove(pod_uid);
    }
}

/// Adds to the log of one run of a container, from any thread.
#[derive(Clone)]
pub struct LogWriter {
    clock: Arc<Clock>,
    log: watch::Sender<Log>,
}

impl LogWriter {
    /// `bytes` may begin and end in the middle of a line.
    pub fn append(&self, bytes: &[u8]) {
        self.log.send_modify(|log| log.append(bytes, self.clock.now()));
    }
}

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The end of one run's output. A position in it counts from the first byte that was ever printed.
#[derive(Default)]
pub(crate) struct Log {
    bytes: VecDeque<u8>,
    /// The position of the first byte that is kept.
    start: usize,
    lines: VecDeque<Line>,
}

struct Line {
    position: usize,
    time: Timestamp,
}

impl Log {
    pub fn end(&self) -> usize {
        self.start + self.bytes.len()
    }

    /// Where the lines begin that are among the last `tail` and no older than `since`.
    pub fn seek(&self, tail: usize, since: Timestamp) -> usize {
        let first = self.lines.partition_point(|line| line.time < since).max(self.lines.len().saturating_sub(tail));
        self.lines.get(first).map_or(self.end(), |line| line.position)
    }

    /// What is kept from `position` on.
    pub fn read(&self, position: usize, timestamps: bool) -> Vec<u8> {
        let mut from = position.clamp(self.start, self.end());
        let mut out = Vec::with_capacity(self.end() - from);
        if timestamps {
            for line in self.lines.range(self.lines.partition_point(|line| line.position < from)..) {
                out.extend(self.bytes.range(from - self.start..line.position - self.start));
                let _ = write!(out, "{:.9} ", line.time);
                from = line.position;
            }
        }
        out.extend(self.bytes.range(from - self.start..));
        out
    }

    fn append(&mut self, bytes: &[u8], time: Timestamp) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.bytes.back().is_none_or(|last| *last == b'\n') {
                self.lines.push_back(Line { position: self.end(), time });
            }
            self.bytes.extend(piece);
            self.trim();
        }
    }

    /// Drops whole lines, unless one alone is too long.
    fn trim(&mut self) {
        let (end, mut start) = (self.end(), self.start);
        while end - start + self.lines.len() * size_of::<Line>() > CAPACITY {
            if self.lines.len() > 1 {
                self.lines.pop_front();
            } else if let Some(only) = self.lines.front_mut() {
                only.position = end - CAPACITY / 2;
            }
            start = self.lines.front().map_or(end, |line| line.position);
        }
        self.bytes.drain(..start - self.start);
        self.start = start;
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_api::time::after;

    use super::*;

    const EPOCH: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn a_line_has_the_time_of_its_first_byte() {
        let mut log = Log::default();
        log.append(b"one\nt", EPOCH);
        log.append(b"wo\nthree", after(EPOCH, 1));
        let stamped = "ne\n1970-01-01T00:00:00.000000000Z two\n1970-01-01T00:00:01.000000000Z three";
        assert_eq!(log.read(1, true), stamped.as_bytes());
        assert_eq!(log.read(log.seek(2, EPOCH), false), b"two\nthree");
        assert_eq!(log.read(log.seek(2, after(EPOCH, 1)), false), b"three");
        assert_eq!(log.read(log.seek(0, EPOCH), true), b"");
    }

    #[test]
    fn only_the_end_is_kept() {
        for piece in [[b"x".repeat(999), b"\n".to_vec()].concat(), b"x".repeat(1000)] {
            let mut log = Log::default();
            (0..10_000).for_each(|_| log.append(&piece, EPOCH));
            log.append(b"last", EPOCH);
            let kept = log.read(0, false);
            assert!((CAPACITY / 2..=CAPACITY).contains(&kept.len()) && kept.ends_with(b"last"));
        }
    }

    #[test]
    fn two_runs_of_each_container_are_kept_until_the_pod_goes() {
        let logs = Logs::new(Arc::default());
        let ids = ["b0", "a0", "a1", "a2"];
        ids.iter().for_each(|id| logs.open("pod", &id[..1], id).append(b"text"));
        assert_eq!(ids.map(|id| logs.find("pod", id).is_some()), [true, false, true, true]);
        logs.forget("pod");
        assert!(logs.runs.lock().is_empty());
    }
}
