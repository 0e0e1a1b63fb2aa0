//! Times in JSON: what Go's RFC 3339 layouts accept, and what Go says of the rest. Upstream writes them in UTC.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use crate::value::Value;

/// Go's zero time, which upstream writes as null.
const ZERO: DateTime = DateTime::constant(1, 1, 1, 0, 0, 0, 0);

/// The canonical form of `text`, if it is not that already. A `micro` time has exactly six decimals.
pub(super) fn normalise(text: &str, micro: bool) -> Result<Option<Value>, String> {
    let time = Scanner { rest: text }.time(micro).map_err(|fault| match fault {
        Fault::Expected(part, rest) => {
            let layout = if micro { "2006-01-02T15:04:05.000000Z07:00" } else { "2006-01-02T15:04:05Z07:00" };
            format!("parsing time {text:?} as {layout:?}: cannot parse {rest:?} as {part:?}")
        }
        Fault::Range(part) => format!("parsing time {text:?}: {part} out of range"),
        Fault::Extra(rest) => format!("parsing time {text:?}: extra text: {rest:?}"),
    })?;
    let length = if micro { "2006-01-02T15:04:05.000000Z".len() } else { "2006-01-02T15:04:05Z".len() };
    let is_canonical = text.len() == length && text.ends_with('Z') && !text.contains(',') && time != ZERO;
    Ok((!is_canonical).then(|| format(time, micro)))
}

/// A time in UTC, as upstream writes it.
pub(crate) fn format(time: DateTime, micro: bool) -> Value {
    match (time, micro) {
        (ZERO, _) => Value::Null,
        (_, true) => format!("{time:.6}Z").into(),
        (_, false) => format!("{time:.0}Z").into(),
    }
}

enum Fault<'a> {
    /// A part of the layout, and the text found in its place.
    Expected(&'static str, &'a str),
    Range(&'static str),
    Extra(&'a str),
}

struct Scanner<'a> {
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    fn time(mut self, micro: bool) -> Result<DateTime, Fault<'a>> {
        let year = self.digits(4, 4).ok_or(self.expected("2006"))?;
        let month = self.part("-", "01", "month", 1..=12)?;
        let day = self.part("-", "02", "day", 0..=99)?;
        let hour = self.part("T", "15", "hour", 0..=23)?;
        let minute = self.part(":", "04", "minute", 0..=59)?;
        let second = self.part(":", "05", "second", 0..=59)?;
        let microsecond = self.fraction(micro)?;
        let offset = self.offset()?;
        if !self.rest.is_empty() {
            return Err(Fault::Extra(self.rest));
        }
        let date = Date::new(year as i16, month, day).map_err(|_| Fault::Range("day"))?;
        date.at(hour, minute, second, microsecond * 1000).checked_sub(offset).map_err(|_| Fault::Range("year"))
    }

    /// A separator and a two-digit number. Go lets the hour alone have one digit.
    fn part(
        &mut self,
        separator: &'static str,
        layout: &'static str,
        name: &'static str,
        range: std::ops::RangeInclusive<i32>,
    ) -> Result<i8, Fault<'a>> {
        self.rest = self.rest.strip_prefix(separator).ok_or(self.expected(separator))?;
        let number = self.digits(if name == "hour" { 1 } else { 2 }, 2).ok_or(self.expected(layout))?;
        if range.contains(&number) { Ok(number as i8) } else { Err(Fault::Range(name)) }
    }

    /// The microseconds. A time to the second may have any decimals, and loses them.
    fn fraction(&mut self, micro: bool) -> Result<i32, Fault<'a>> {
        let missing = self.expected(".000000");
        let decimals = self.rest.strip_prefix(['.', ',']).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        match (decimals, micro) {
            (None, true) => Err(missing),
            (None, false) => Ok(0),
            (Some(decimals), true) => {
                self.rest = decimals;
                self.digits(6, 6).ok_or(missing)
            }
            (Some(decimals), false) => {
                self.rest = decimals.trim_start_matches(|c: char| c.is_ascii_digit());
                Ok(0)
            }
        }
    }

    fn offset(&mut self) -> Result<SignedDuration, Fault<'a>> {
        if self.skip('Z').is_some() {
            return Ok(SignedDuration::ZERO);
        }
        let missing = self.expected("Z07:00");
        let mut read = || {
            let sign = self.skip('+').map(|()| 1).or_else(|| self.skip('-').map(|()| -1))?;
            Some((sign, self.digits(2, 2)?, self.skip(':').and_then(|()| self.digits(2, 2))?))
        };
        match read().ok_or(missing)? {
            (_, _, 61..) => Err(Fault::Range("time zone offset minute")),
            (_, 25.., _) => Err(Fault::Range("time zone offset hour")),
            (sign, hours, minutes) => Ok(SignedDuration::from_mins(i64::from(sign * (hours * 60 + minutes)))),
        }
    }

    #[inline]
    fn digits(&mut self, fewest: usize, most: usize) -> Option<i32> {
        let digits = self.rest.bytes().take(most).take_while(u8::is_ascii_digit);
        let (count, number) =
            digits.fold((0, 0), |(count, number), digit| (count + 1, number * 10 + i32::from(digit - b'0')));
        self.rest = self.rest.get(count..).filter(|_| count >= fewest)?;
        Some(number)
    }

    fn skip(&mut self, symbol: char) -> Option<()> {
        self.rest = self.rest.strip_prefix(symbol)?;
        Some(())
    }

    fn expected(&self, part: &'static str) -> Fault<'a> {
        Fault::Expected(part, self.rest)
    }
}
