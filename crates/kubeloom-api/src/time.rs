//! Times as objects hold them.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

/// `time` as objects hold it: RFC 3339, to the second.
pub fn stamp(time: Timestamp) -> Value {
    format!("{time:.0}").into()
}

/// `time` as it reads back from an object, so that a status compares equal to its stored self.
pub fn to_the_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// The time in a field, if it holds one. An object may hold any up to the end of the year 9999, which is a day more
/// than a [`Timestamp`] can: that day reads as [`Timestamp::MAX`].
pub fn time_in(field: &Value) -> Option<Timestamp> {
    let text = field.as_str()?;
    let is_on_last_day = || text.strip_suffix('Z')?.parse::<DateTime>().ok().filter(|time| time.year() == 9999);
    text.parse().ok().or_else(|| is_on_last_day().map(|_| Timestamp::MAX))
}

/// [`time_in`] for a field of a view. Null is no time, and anything else that is not one is an error.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Lease {
///     #[serde(default, deserialize_with = "kubeloom_api::time::optional")]
///     until: Option<jiff::Timestamp>,
/// }
/// let until = |json| serde_json::from_str::<Lease>(json).map(|lease| lease.until);
/// assert_eq!(until(r#"{"until": "9999-12-31T23:59:59Z"}"#)?, Some(jiff::Timestamp::MAX));
/// assert!(until(r#"{"until": "0000-01-01T00:00:00Z"}"#)?.is_some());
/// assert_eq!(until(r#"{"until": null}"#)?, None);
/// assert!(until(r#"{"until": "soon"}"#).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn optional<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        field => time_in(&field).map(Some).ok_or_else(|| D::Error::custom(format_args!("{field} is not a time"))),
    }
}

/// `seconds` after `time`, stopping at the ends of the calendar.
pub fn after(time: Timestamp, seconds: i64) -> Timestamp {
    let bound = if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
    time.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(bound)
}

/// Reads a schema's `duration`: as Go writes it, or in words such as `3 days`.
pub fn duration(text: &str) -> Option<SignedDuration> {
    let span: jiff::Span = if text == "0" { "0s" } else { text }.parse().ok()?;
    span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()
}
