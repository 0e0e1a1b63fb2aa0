//! A place in the log of one run, which can be found again over a new connection.
//!
//! A log has no offsets. It can be asked for from a whole second, its lines may be identical or share a time, and
//! those of stdout and stderr may be slightly out of order. So a place is the first line that had the latest time,
//! and a count of the lines from there on.

use jiff::Timestamp;
use kubeloom_api::time::{after, to_the_second};

#[derive(Default)]
pub(super) struct Cursor {
    mark: Option<Mark>,
    /// How many lines from the mark on this connection has repeated.
    repeated: u64,
}

#[derive(Clone, Copy)]
struct Mark {
    latest: Timestamp,
    /// The earliest among the counted lines, all of which a new connection must repeat.
    earliest: Timestamp,
    count: u64,
}

impl Cursor {
    /// Prepares for a new connection, and gives the time to ask from. That is a second early, for lines that are yet
    /// to come out of order.
    pub fn rewind(&mut self) -> Option<Timestamp> {
        self.repeated = 0;
        self.mark.map(|mark| after(to_the_second(mark.earliest), -1))
    }

    /// Whether this connection has repeated all that earlier ones gave.
    pub fn has_caught_up(&self) -> bool {
        self.mark.is_none_or(|mark| self.repeated >= mark.count)
    }

    /// Whether the log has come to a new line without passing the place, as it does once it has been rotated.
    pub fn is_missed_by(&self, time: Timestamp) -> bool {
        !self.has_caught_up() && self.mark.is_some_and(|mark| time > mark.latest)
    }

    /// Takes the next line of this connection, and tells whether it is new.
    pub fn advance(&mut self, time: Timestamp) -> bool {
        let Some(mark) = self.mark.as_mut().filter(|mark| time <= mark.latest) else {
            (self.mark, self.repeated) = (Some(Mark { latest: time, earliest: time, count: 1 }), 1);
            return true;
        };
        if self.repeated > 0 || time == mark.latest {
            self.repeated += 1;
        }
        let is_new = self.repeated > mark.count;
        if is_new {
            (mark.count, mark.earliest) = (self.repeated, mark.earliest.min(time));
        }
        is_new
    }
}
