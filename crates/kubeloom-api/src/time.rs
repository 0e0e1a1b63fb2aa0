//! Times as objects hold them.

use compact_str::CompactString;
use jiff::civil::{Date, DateTime};
use jiff::fmt::StdFmtWrite;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use serde::de::{Deserialize, Deserializer, Error};

use crate::json::ValueExt;
use crate::value::Value;

/// In nanoseconds.
const SECOND: i64 = 1_000_000_000;

/// `time` as objects hold it: RFC 3339, to the second.
pub fn stamp(time: Timestamp) -> CompactString {
    let mut text = CompactString::default();
    // Writing to a string cannot fail.
    let _ = DateTimePrinter::new().precision(Some(0)).print_timestamp(&time, StdFmtWrite(&mut text));
    text
}

/// `period` for a field that counts seconds. It is rounded up, since zero often has a meaning of its own.
pub fn whole_seconds(period: std::time::Duration) -> u64 {
    period.as_secs().saturating_add((period.subsec_nanos() > 0).into())
}

/// `time` as it reads back from an object, so that a status compares equal to its stored self.
pub fn to_the_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// The time in a field, if it holds one. An object may hold any up to the end of the year 9999, which is a day more
/// than a [`Timestamp`] can: that day reads as [`Timestamp::MAX`].
pub fn time_in(field: &impl ValueExt) -> Option<Timestamp> {
    let text = Some(field.text()).filter(|text| !text.is_empty())?;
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

/// Whether `text` is a schema's `date`.
pub fn is_date(text: &str) -> bool {
    has_shape(text, "0000-00-00") && text.parse::<Date>().is_ok()
}

/// Whether `text` is a schema's `date-time`. That is RFC 3339 without leap seconds, but upstream takes any character
/// for the decimal point and any digits for the offset, and does not look past a second `T`.
pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let (date, time) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let Some((clock, rest)) = time.split_at_checked("00:00:00".len()) else { return false };
    let before_offset = || {
        let (before, offset) = rest.rsplit_once(['+', '-'])?;
        has_shape(offset, "00:00").then_some(before)
    };
    let is_fraction = |fraction: &str| match fraction.strip_prefix(|point| point != '\n') {
        Some(digits) => !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit()),
        None => fraction.is_empty(),
    };
    is_date(date)
        && has_shape(clock, "00:00:00")
        && clock.split(':').zip(["23", "59", "59"]).all(|(part, most)| part <= most)
        && rest.strip_suffix(['Z', 'z']).or_else(before_offset).is_some_and(is_fraction)
}

/// Whether `text` is `shape` with any digits for its zeros.
fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(shape.bytes())
}

/// Reads a schema's `duration`: as Go writes it, or else the sum of whatever in it reads like `3 days`. Upstream passes
/// over the rest, signs and decimal points included, so `-1.5d` is five days. A sum of over 292 years wraps around.
pub fn duration(text: &str) -> Option<SignedDuration> {
    go_duration(text).or_else(|| duration_in_words(text)).map(SignedDuration::from_nanos)
}

fn duration_in_words(mut text: &str) -> Option<i64> {
    let mut total = None;
    while let Some(start) = text.find(|letter: char| letter.is_ascii_digit()) {
        let (count, rest) = split_while(&text[start..], |letter| letter.is_ascii_digit());
        let word;
        (word, text) = split_while(rest.trim_ascii_start(), |letter| letter.is_ascii_alphabetic() || letter == 'µ');
        let count: i64 = if word.is_empty() { 0 } else { count.parse().ok()? };
        if let Some(unit) = unit_called(&word.to_ascii_lowercase()) {
            total = Some(count.wrapping_mul(unit).wrapping_add(total.unwrap_or(0)));
        }
    }
    total
}

/// The nanoseconds of a unit. Its long name may have any ending.
fn unit_called(word: &str) -> Option<i64> {
    const UNITS: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3600 * SECOND),
        (&["d"], "day", 86_400 * SECOND),
        (&["w", "wk"], "week", 7 * 86_400 * SECOND),
    ];
    UNITS.iter().find(|(short, long, _)| short.contains(&word) || word.starts_with(long)).map(|(.., nanos)| *nanos)
}

fn split_while(text: &str, belongs: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !belongs(letter)).unwrap_or(text.len()))
}

/// The nanoseconds of a duration as Go writes it: `1h30m` or `-1.5s`.
pub fn go_duration(text: &str) -> Option<i64> {
    parse_go_duration(text).ok()
}

/// Unlike jiff, Go takes the units in any order. The error is in its words.
pub(crate) fn parse_go_duration(text: &str) -> Result<i64, String> {
    let invalid = || format!("invalid duration {text:?}");
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if matches!(rest, "" | "0") {
        return (rest == "0").then_some(0).ok_or_else(invalid);
    }
    let mut total = 0_i128;
    while !rest.is_empty() {
        let (whole, after) = split_while(rest, |letter| letter.is_ascii_digit());
        let (fraction, after) =
            after.strip_prefix('.').map_or(("", after), |after| split_while(after, |letter| letter.is_ascii_digit()));
        if whole.is_empty() && fraction.is_empty() {
            return Err(invalid());
        }
        let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().map_err(|_| invalid())? };
        let unit;
        (unit, rest) = split_while(after, |letter| !letter.is_ascii_digit() && letter != '.');
        let unit = i128::from(match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            "" => return Err(format!("missing unit in duration {text:?}")),
            _ => return Err(format!("unknown unit {unit:?} in duration {text:?}")),
        });
        let attos: i128 = format!("{fraction:0<18.18}").parse().map_err(|_| invalid())?;
        total = total.saturating_add(i128::from(whole) * unit + attos * unit / 10_i128.pow(18));
    }
    (if text.starts_with('-') { -total } else { total }).try_into().map_err(|_| invalid())
}
