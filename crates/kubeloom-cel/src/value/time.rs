//! Times and durations, read and printed as Go does.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime, date};
use jiff::{SignedDuration, Timestamp};

/// In nanoseconds.
pub const SECOND: i64 = 1_000_000_000;
/// The years 1 to 9999, in seconds since 1970. That is a day more than [`Timestamp`] has.
const CALENDAR: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// The seconds of 400 years, after which the calendar repeats itself.
const CYCLE: i64 = 146_097 * 86_400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant {
    pub seconds: i64,
    pub nanos: u32,
    /// The seconds east of UTC that it was written with, and prints with.
    offset: i32,
}

impl Instant {
    pub const FIRST: Self = Self::at(*CALENDAR.start());

    pub const fn at(seconds: i64) -> Self {
        Self { seconds, nanos: 0, offset: 0 }
    }

    /// Reads RFC 3339.
    pub fn parse(text: &str) -> Option<Self> {
        let (day, time) = text.split_once('T')?;
        let (clock, zone) = time.split_at(time.find(['Z', '+', '-'])?);
        let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
        let [year, month, day] = numbers(day, '-', [4, 2, 2])?;
        let [hour, minute, second] = numbers(clock, ':', [2, 2, 2]).or_else(|| numbers(clock, ':', [1, 2, 2]))?;
        let offset = match zone.split_at(1) {
            ("Z", "") => 0,
            (sign @ ("+" | "-"), rest) => {
                let [hours, minutes] =
                    numbers(rest, ':', [2, 2]).filter(|[hours, minutes]| *hours <= 24 && *minutes <= 60)?;
                (i32::from(hours) * 3600 + i32::from(minutes) * 60) * if sign == "-" { -1 } else { 1 }
            }
            _ => return None,
        };
        let day = Date::new(year, month as i8, day as i8).ok()?;
        let local = day.to_datetime(jiff::civil::Time::new(hour as i8, minute as i8, second as i8, 0).ok()?);
        let is_digits = !fraction.is_empty() && fraction.bytes().all(|digit| digit.is_ascii_digit());
        let nanos = format!("{fraction:0<9.9}").parse().ok().filter(|_| is_digits)?;
        Some(Self { seconds: local.duration_since(EPOCH).as_secs() - i64::from(offset), nanos, offset })
    }

    /// Itself, if it lies within the calendar.
    pub fn checked(self) -> Option<Self> {
        CALENDAR.contains(&self.seconds).then_some(self)
    }

    pub fn in_utc(self) -> Self {
        Self { offset: 0, ..self }
    }

    pub fn total_nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.nanos)
    }

    pub fn plus(self, nanos: i128) -> Option<Self> {
        let (total, second) = (self.total_nanos() + nanos, i128::from(SECOND));
        Self { seconds: total.div_euclid(second).try_into().ok()?, nanos: total.rem_euclid(second) as u32, ..self }
            .checked()
    }

    /// The year and the rest of what a clock shows that is `east` of UTC by so many seconds at that time.
    pub fn local(self, east: impl FnOnce(Timestamp) -> i64) -> Option<(i64, DateTime)> {
        let cycles = i64::from(self.seconds > 10 * CYCLE);
        let seconds = self.seconds - cycles * CYCLE;
        let shown = seconds.checked_add(east(Timestamp::from_second(seconds).ok()?))?;
        let time = EPOCH.checked_add(SignedDuration::from_secs(shown)).ok()?;
        Some((i64::from(time.year()) + 400 * cycles, time))
    }
}

/// Numbers with exactly these counts of digits.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i16; N]> {
    let (mut parts, mut numbers) = (text.split(separator), [0; N]);
    for (number, width) in numbers.iter_mut().zip(widths) {
        let digits =
            parts.next().filter(|part| part.len() == width && part.bytes().all(|digit| digit.is_ascii_digit()));
        *number = digits?.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, time) = self.local(|_| self.offset.into()).unwrap_or_default();
        let fraction = format!(".{:09}", self.nanos);
        write!(
            f,
            "{year:04}{}{}",
            time.strftime("-%m-%dT%H:%M:%S"),
            fraction.trim_end_matches('0').trim_end_matches('.')
        )?;
        match (self.offset.abs() / 60, if self.offset < 0 { '-' } else { '+' }) {
            (0, _) => f.write_str("Z"),
            (minutes, sign) => write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}
