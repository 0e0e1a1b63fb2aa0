//! The recent changes to one resource, from which watches and the later pages of a list are served.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::change::Change;
use crate::record::Record;

/// A watch or a paged list can start as far back as fits in this many bytes.
const KEPT: usize = 12 << 20;
/// A watch or a paged list that is under way can fall this far behind.
const KEPT_FOR_READERS: usize = 128 << 20;
/// Trimming asks every reader where it is, so it is done only once in this many bytes.
const TRIM_INTERVAL: usize = 128 << 10;
/// How long a client may take over one page before its list loses its hold on the history.
const HOLD: Duration = Duration::from_secs(10);

/// The revision asked for has left the history.
#[derive(Debug)]
pub struct Expired {
    /// The oldest revision from which one can still read on.
    pub oldest: u64,
}

#[derive(Default)]
pub(crate) struct History {
    /// What it keeps in place of [`KEPT`].
    pub limit: Option<usize>,
    changes: Arc<VecDeque<Change<Record>>>,
    bytes: usize,
    bytes_when_trimmed: usize,
    /// The newest revision that has left the history.
    forgotten: u64,
    /// The revisions that paged lists are reading, each with the time at which it lapses. The earliest is first.
    holds: Mutex<VecDeque<(u64, Instant)>>,
}

impl History {
    pub fn beginning_after(revision: u64) -> Self {
        Self { forgotten: revision, ..Self::default() }
    }

    /// The same past, which no list is reading.
    pub fn fork(&self) -> Self {
        Self { changes: Arc::clone(&self.changes), holds: Mutex::default(), ..*self }
    }

    pub fn forget_until(&mut self, revision: u64) {
        *self = Self { limit: self.limit, ..Self::beginning_after(revision) };
    }

    /// The revision after which nothing has happened.
    pub fn end(&self) -> u64 {
        self.changes.back().map_or(self.forgotten, |change| change.revision)
    }

    pub fn reaches_back_to(&self, revision: u64) -> bool {
        revision >= self.forgotten
    }

    pub fn after(&self, revision: u64) -> Result<impl DoubleEndedIterator<Item = &Change<Record>>, Expired> {
        if !self.reaches_back_to(revision) {
            return Err(Expired { oldest: self.forgotten });
        }
        Ok(self.changes.range(self.changes.partition_point(|change| change.revision <= revision)..))
    }

    pub fn hold(&self, revision: u64) {
        let (mut holds, now) = (self.holds.lock(), Instant::now());
        drop_lapsed(&mut holds, now);
        holds.push_back((revision, now + HOLD));
    }

    /// `readers` gives the revisions from which watchers will read on.
    pub fn push<R: Iterator<Item = u64>>(&mut self, change: Change<Record>, readers: impl FnOnce() -> R) {
        let kept = self.limit.unwrap_or(KEPT);
        self.bytes += weight(&change);
        Arc::make_mut(&mut self.changes).push_back(change);
        if self.bytes > kept.max(self.bytes_when_trimmed) + TRIM_INTERVAL {
            self.trim(kept, readers());
        }
    }

    fn trim(&mut self, kept: usize, readers: impl Iterator<Item = u64>) {
        let holds = self.holds.get_mut();
        drop_lapsed(holds, Instant::now());
        let places = readers.chain(holds.iter().map(|(revision, _)| *revision));
        let slowest = places.filter(|place| *place >= self.forgotten).min().unwrap_or(u64::MAX);
        let limit_for = |change: &Change<Record>| if change.revision > slowest { KEPT_FOR_READERS } else { kept };
        let changes = Arc::make_mut(&mut self.changes);
        while let Some(oldest) = changes.pop_front_if(|oldest| self.bytes > limit_for(oldest)) {
            self.bytes -= weight(&oldest);
            self.forgotten = oldest.revision;
        }
        self.bytes_when_trimmed = self.bytes;
    }
}

fn drop_lapsed(holds: &mut VecDeque<(u64, Instant)>, now: Instant) {
    holds.drain(..holds.partition_point(|(_, lapses)| *lapses <= now));
}

/// The memory that a change keeps in use: its own, and that of the version which it replaced.
fn weight(change: &Change<Record>) -> usize {
    size_of_val(change) + change.old().map_or(0, |old| old.memory())
}

#[cfg(test)]
mod tests {
    use std::iter::empty;

    use kubeloom_api::value::json;

    use super::*;
    use crate::change::Event;

    #[tokio::test(start_paused = true)]
    async fn a_hold_outlasts_the_limit_until_it_lapses() {
        let bulky = json!({"metadata": {"name": "a"}, "data": "x".repeat(2 * TRIM_INTERVAL)});
        let bulky = Arc::new(Record::new("secrets".into(), &bulky));
        let deletion = |revision| Change { revision, event: Event::Deleted(Arc::clone(&bulky)) };
        let mut history = History { limit: Some(0), ..History::default() };
        history.hold(1);
        (1..=3).for_each(|revision| history.push(deletion(revision), empty));
        assert!(history.after(0).is_err());
        assert_eq!(history.after(1).unwrap().count(), 2);

        tokio::time::advance(HOLD).await;
        history.push(deletion(4), empty);
        assert!(history.after(1).is_err());
    }
}
