//! Go's `fmt`, with the `%!` remarks that it prints where a verb and a value do not fit.

mod number;
mod text;
mod verb;

use super::value::Value;
use super::within_limit;
pub use text::is_printable;
use verb::Verb;

/// Go takes no width or precision above this.
const MAX_WIDTH: usize = 1_000_000;

const BAD_WIDTH: &str = "%!(BADWIDTH)";
const BAD_PRECISION: &str = "%!(BADPREC)";

type Result<T> = std::result::Result<T, String>;

/// As `%v` shows it.
pub fn plain(value: &Value<'_>) -> Vec<u8> {
    let mut out = Vec::new();
    Verb::plain().write(&mut out, value);
    out
}

/// Puts a space only between values of which neither is a string.
pub fn print(values: &[Value<'_>]) -> Result<Vec<u8>> {
    joined(values, |value| !matches!(value, Value::String(_)))
}

pub fn println(values: &[Value<'_>]) -> Result<Vec<u8>> {
    Ok([joined(values, |_| true)?, b"\n".into()].concat())
}

fn joined(values: &[Value<'_>], is_spaced: fn(&Value<'_>) -> bool) -> Result<Vec<u8>> {
    let (mut out, mut was_spaced) = (Vec::new(), false);
    for value in values {
        let follows_spaced = std::mem::replace(&mut was_spaced, is_spaced(value));
        out.extend((follows_spaced && was_spaced).then_some(b' '));
        Verb::plain().write(&mut out, value);
        within_limit(&out)?;
    }
    Ok(out)
}

pub fn printf(format: &[u8], values: &[Value<'_>]) -> Result<Vec<u8>> {
    let unclosed = format.iter().rev().take_while(|byte| **byte != b']').count();
    let mut it =
        Printer { rest: format, unclosed, values, next: 0, is_reordered: false, is_misindexed: false, out: Vec::new() };
    while let Some(&byte) = it.rest.split_off_first() {
        if byte == b'%' {
            it.directive()
        } else {
            it.out.push(byte)
        }
        within_limit(&it.out)?;
    }
    if let Some(extra @ [_, ..]) = values.get(it.next..).filter(|_| !it.is_reordered) {
        for (index, value) in extra.iter().enumerate() {
            it.out.extend(if index == 0 { "%!(EXTRA " } else { ", " }.bytes());
            Verb::plain().write_typed(&mut it.out, value);
        }
        it.out.push(b')');
    }
    Ok(it.out)
}

struct Printer<'a> {
    rest: &'a [u8],
    /// How many bytes at the format's end have no `]` among them.
    unclosed: usize,
    values: &'a [Value<'a>],
    next: usize,
    /// Whether any directive has chosen a value by `[n]`, and whether this one chose a value that is not there.
    is_reordered: bool,
    is_misindexed: bool,
    out: Vec<u8>,
}

impl Printer<'_> {
    /// Reads and carries out what follows a `%`.
    fn directive(&mut self) {
        self.is_misindexed = false;
        let flags = self.take_while(|byte| b"#0+- ".contains(byte));
        let mut verb = Verb::with_flags(&flags);
        if let Some(width) = self.amount(BAD_WIDTH) {
            verb.width = width.unsigned_abs();
            verb.is_left |= width < 0;
        }
        if self.rest.len() > 1 && self.takes(b'.') {
            let is_bare = !self.rest.starts_with(b"*") && !self.rest.starts_with(b"[");
            let precision = self.amount(BAD_PRECISION).or(is_bare.then_some(0));
            verb.precision = precision.and_then(|precision| precision.try_into().ok());
            if precision.is_some_and(isize::is_negative) {
                self.out.extend(BAD_PRECISION.bytes());
            }
        }
        self.index();
        let head = self.rest.get(..4).unwrap_or(self.rest);
        let Some(letter) = String::from_utf8_lossy(head).chars().next() else { return self.out.extend(b"%!(NOVERB)") };
        self.rest = self.rest.get(letter.len_utf8()..).unwrap_or_default();
        match self.values.get(self.next) {
            _ if letter == '%' => self.out.push(b'%'),
            _ if self.is_misindexed => self.out.extend(format!("%!{letter}(BADINDEX)").bytes()),
            None => self.out.extend(format!("%!{letter}(MISSING)").bytes()),
            Some(value) => {
                self.next += 1;
                verb.with_letter(letter).write(&mut self.out, value);
            }
        }
    }

    /// A width or a precision: digits, or a `*` that takes the next value.
    fn amount(&mut self, remark: &str) -> Option<isize> {
        let is_indexed = self.index();
        if self.takes(b'*') {
            let value = self.values.get(self.next).inspect(|_| self.next += 1);
            let amount = if let Some(Value::Integer(number, _)) = value { isize::try_from(*number).ok() } else { None };
            let amount = amount.filter(|amount| amount.unsigned_abs() <= MAX_WIDTH);
            self.out.extend(amount.map_or(remark, |_| "").bytes());
            return amount;
        }
        let digits = self.take_while(u8::is_ascii_digit);
        self.is_misindexed |= is_indexed && !digits.is_empty() && remark == BAD_WIDTH;
        let amount = digits.parse().ok().filter(|amount: &isize| amount.unsigned_abs() / 10 <= MAX_WIDTH);
        if amount.is_none() && !digits.is_empty() {
            // Go gives up on the rest of the format.
            self.rest = &[];
        }
        amount
    }

    /// Reads an `[n]`, which makes the nth value the next, and says whether there was one.
    fn index(&mut self) -> bool {
        if !self.takes(b'[') {
            return false;
        }
        let inside =
            if self.rest.len() > self.unclosed { self.take_while(|byte| *byte != b']') } else { String::new() };
        self.takes(b']');
        self.is_reordered = true;
        match inside.parse::<usize>() {
            Ok(number) if (1..=self.values.len()).contains(&number) => self.next = number - 1,
            _ => self.is_misindexed = true,
        }
        true
    }

    fn takes(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> String {
        let (taken, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| wanted(byte)).count());
        self.rest = rest;
        String::from_utf8_lossy(taken).into()
    }
}
