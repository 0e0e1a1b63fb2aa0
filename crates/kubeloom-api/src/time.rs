//! Times as objects hold them.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

/// `time` as objects hold it: RFC 3339, to the second.
pub fn stamp(time: Timestamp) -> Value {
    format!("{time:.0}").into()
}

/// `time` as it reads back from an object, so that a status compares equal to its stored self.
pub fn to_the_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// The time in a field, if it holds one.
pub fn time_in(field: &Value) -> Option<Timestamp> {
    field.as_str()?.parse().ok()
}

/// `seconds` after `time`, stopping at the ends of the calendar.
pub fn after(time: Timestamp, seconds: i64) -> Timestamp {
    let bound = if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
    time.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(bound)
}
