//! Quantities such as `500m` and `1.5Gi`: exact to a billionth, and printed in the notation they were written in.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};
use std::str::FromStr;

use crate::json::ValueExt;
use crate::value::Value;

const UNIT: i128 = 1_000_000_000;
const MILLI: i128 = 1_000_000;
const NANO_EXPONENT: i64 = -9;
/// The last multiple of three that is read back as an exponent.
const MAX_EXPONENT: i64 = i32::MAX as i64 - 1;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An amount of a resource. Comparison ignores notation. It may be of any size, but beyond ±1.7e29 it keeps about 38
/// digits, and each term of a sum is rounded away from zero to the last digit that the sum keeps.
///
/// ```
/// use kubeloom_api::quantity::Quantity;
///
/// let total = "1.5Gi".parse::<Quantity>()? + "512Mi".parse()?;
/// assert_eq!(total.to_string(), "2Gi");
/// # Ok::<(), kubeloom_api::quantity::QuantityError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    /// Never `i128::MIN`, so that it can be negated.
    nanos: i128,
    /// How many zeros follow `nanos`. They are as few as can be, so each amount has one form.
    zeros: i64,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Notation {
    /// `12k`
    #[default]
    Decimal,
    /// `12Ki`
    Binary,
    /// `12e3`
    Exponent,
}

/// Why text is not a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QuantityError {
    /// It is not a number followed by a suffix.
    #[error("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")]
    Format,
    /// The suffix is not a known one.
    #[error("unable to parse quantity's suffix")]
    Suffix,
    /// The number has no digits.
    #[error("unable to parse numeric part of quantity")]
    Number,
}

/// The text that upstream stores for `text`: the canonical form, but for spellings close to it, such as `+1`.
pub fn canonical(text: &str) -> Result<Cow<'_, str>, QuantityError> {
    let spelling = Spelling::parse(text)?;
    if spelling.is_kept() {
        return Ok(Cow::Borrowed(text));
    }
    let quantity = spelling.quantity();
    if quantity.zeros == 0 {
        return Ok(Cow::Owned(quantity.to_string()));
    }
    // The text keeps the digits that the amount has no room for.
    let (digits, exponent) = spelling.digits();
    Ok(Cow::Owned(decimal(spelling.negative, &digits, exponent, spelling.notation)))
}

impl Quantity {
    /// A whole number.
    pub fn from_int(units: i64) -> Self {
        Self { nanos: i128::from(units) * UNIT, ..Self::default() }
    }

    /// The quantity in a field, as text or a number; zero if it is absent or malformed.
    pub fn of(value: &impl ValueExt) -> Self {
        match &*value.shared() {
            Value::String(text) => text.trim().parse().unwrap_or_default(),
            Value::Number(number) => number.to_string().parse().unwrap_or_default(),
            _ => Self::default(),
        }
    }

    /// How many times it holds ten to the `exponent`, rounded towards zero, if 64 bits hold that.
    pub fn digits_at(self, exponent: i32) -> Option<i64> {
        let dropped = i64::from(exponent) - NANO_EXPONENT - self.zeros;
        let digits = match power_of_ten(dropped.abs()) {
            _ if self.is_zero() => 0,
            power if dropped < 0 => self.nanos.checked_mul(power?)?,
            power => power.map_or(0, |power| self.nanos / power),
        };
        digits.try_into().ok()
    }

    /// A float, and the power of ten to multiply it by.
    pub fn approximately(self) -> (f64, i64) {
        (self.nanos as f64, self.zeros + NANO_EXPONENT)
    }

    /// The sum, unless it would have to be rounded.
    pub fn exact_add(self, other: Self) -> Option<Self> {
        let (sum, is_exact) = self.sum_with(other);
        is_exact.then_some(sum)
    }

    /// Thousandths, rounded away from zero and saturating.
    pub fn millis(self) -> i64 {
        self.count_of(MILLI)
    }

    /// Whole units, rounded away from zero and saturating.
    pub fn units(self) -> i64 {
        self.count_of(UNIT)
    }

    /// Rounded away from zero to a thousandth, as the entries of a resource list are.
    #[must_use]
    pub fn round_up_to_milli(self) -> Self {
        let step = power_of_ten(self.zeros).map_or(1, |power| (MILLI / power).max(1));
        match self.nanos % step {
            0 => self,
            rest => self + Self { nanos: rest.signum() * step - rest, ..self }.with_fewest_zeros(),
        }
    }

    /// Whether it is below zero.
    pub fn is_negative(self) -> bool {
        self.nanos < 0
    }

    /// Whether it is zero.
    pub fn is_zero(self) -> bool {
        self.nanos == 0
    }

    fn count_of(self, step: i128) -> i64 {
        // An amount that has `zeros` saturates with or without them.
        let count = divide_up(self.nanos, step);
        i64::try_from(count).unwrap_or(if count < 0 { i64::MIN } else { i64::MAX })
    }

    /// The sum, and whether it is exact.
    fn sum_with(self, other: Self) -> (Self, bool) {
        let notation = if self.is_zero() { other.notation } else { self.notation };
        let mut zeros = self.zeros.max(other.zeros);
        loop {
            let ((left, is_left_exact), (right, is_right_exact)) =
                (self.nanos_before(zeros), other.nanos_before(zeros));
            if let Some(nanos) = left.checked_add(right).filter(|nanos| *nanos != i128::MIN) {
                return (Self { nanos, zeros, notation }.with_fewest_zeros(), is_left_exact && is_right_exact);
            }
            zeros += 1;
        }
    }

    /// What `nanos` would be with so many `zeros`, which are at least its own, and whether that is exact.
    fn nanos_before(self, zeros: i64) -> (i128, bool) {
        if zeros == self.zeros {
            return (self.nanos, true);
        }
        match power_of_ten(zeros - self.zeros) {
            Some(power) => (divide_up(self.nanos, power), self.nanos % power == 0),
            None => (self.nanos.signum(), self.is_zero()),
        }
    }

    fn with_fewest_zeros(mut self) -> Self {
        while self.zeros > 0
            && let Some(nanos) = self.nanos.checked_mul(10)
        {
            (self.nanos, self.zeros) = (nanos, if nanos == 0 { 0 } else { self.zeros - 1 });
        }
        self
    }

    /// Sorts as the amounts do.
    fn rank(self) -> (i64, i128) {
        (if self.is_negative() { -self.zeros } else { self.zeros }, self.nanos)
    }
}

fn power_of_ten(exponent: i64) -> Option<i128> {
    10_i128.checked_pow(exponent.try_into().ok()?)
}

/// Rounds away from zero.
fn divide_up(number: i128, divisor: i128) -> i128 {
    number / divisor + (number % divisor).signum()
}

/// A quantity's text, taken apart.
struct Spelling<'a> {
    negative: bool,
    /// The digits before the point, without leading zeros; at least `0`.
    whole: &'a str,
    fraction: &'a str,
    notation: Notation,
    /// The suffix as a power of ten, or of 1024 in binary notation.
    power: i64,
}

impl<'a> Spelling<'a> {
    fn parse(text: &'a str) -> Result<Self, QuantityError> {
        let (whole, rest) = leading_digits(unsigned(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), leading_digits);
        let after_letters = suffix.trim_start_matches(|letter| "eEinumkKMGTP".contains(letter));
        if text.is_empty() || !leading_digits(unsigned(after_letters)).1.is_empty() {
            return Err(QuantityError::Format);
        }
        let place = |suffixes: &[&str]| (0..).zip(suffixes).find_map(|(at, known)| (*known == suffix).then_some(at));
        let (notation, power) = if let Some(place) = place(&DECIMAL_SUFFIXES) {
            (Notation::Decimal, NANO_EXPONENT + 3 * place)
        } else if let Some(place) = place(&BINARY_SUFFIXES) {
            (Notation::Binary, place)
        } else {
            let exponent = suffix.strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<i32>().ok());
            (Notation::Exponent, exponent.ok_or(QuantityError::Suffix)?.into())
        };
        // Upstream reads a bare suffix as zero, but only where 64 bits can hold its scale.
        let scale_fits = if notation == Notation::Binary { power < 5 } else { power >= NANO_EXPONENT };
        if whole.is_empty() && fraction.is_empty() && !scale_fits {
            return Err(QuantityError::Number);
        }
        let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
        Ok(Self { negative: text.starts_with('-'), whole, fraction, notation, power })
    }

    /// Whether upstream takes this spelling for canonical and stores it untouched. Its test is a loose one.
    fn is_kept(&self) -> bool {
        let length = (self.whole.len() + self.fraction.len()) as i64;
        if self.notation == Notation::Binary {
            let short = self.fraction.is_empty() && length + 3 * self.power < 15;
            return short && self.whole.parse::<u64>().is_ok_and(|whole| whole % 8 != 0);
        }
        let scale = self.power - self.fraction.len() as i64;
        let trailing_zeros = self.whole.bytes().chain(self.fraction.bytes()).rev().take_while(|&digit| digit == b'0');
        length <= 18 && scale >= NANO_EXPONENT && scale % 3 == 0 && self.whole != "0" && trailing_zeros.count() < 3
    }

    /// The magnitude as decimal digits and a power of ten.
    fn digits(&self) -> (String, i64) {
        let digits = [self.whole, self.fraction].concat();
        let point = -(self.fraction.len() as i64);
        match self.notation {
            Notation::Binary => (multiply(&digits, 1 << (10 * self.power)), point),
            Notation::Decimal | Notation::Exponent => (digits, point + self.power),
        }
    }

    /// The magnitude of the usual spelling, which needs no long arithmetic.
    fn whole_nanos(&self) -> Option<i128> {
        let whole = self.whole.parse::<u32>().ok().filter(|_| self.fraction.is_empty())?;
        let unit = match self.notation {
            Notation::Binary => UNIT << (10 * self.power),
            Notation::Decimal | Notation::Exponent => power_of_ten(self.power - NANO_EXPONENT)?,
        };
        unit.checked_mul(whole.into())
    }

    fn quantity(&self) -> Quantity {
        let (mut nanos, mut zeros) = self.whole_nanos().map(|nanos| (nanos, 0)).unwrap_or_else(|| {
            let (digits, exponent) = self.digits();
            fitted(digits.trim_start_matches('0'), exponent - NANO_EXPONENT)
        });
        let mut notation = self.notation;
        if notation == Notation::Binary {
            (nanos, zeros) = (nanos.min(i128::from(i64::MAX) * UNIT), 0);
            if (1..UNIT).contains(&nanos) {
                notation = Notation::Decimal;
            }
        }
        Quantity { nanos: if self.negative { -nanos } else { nanos }, zeros, notation }
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Long multiplication, since a fraction may have any number of digits.
fn multiply(digits: &str, factor: u128) -> String {
    let mut carry = 0;
    let mut reversed = Vec::with_capacity(digits.len());
    for digit in digits.bytes().rev() {
        carry += u128::from(digit - b'0') * factor;
        reversed.push(char::from(b'0' + (carry % 10) as u8));
        carry /= 10;
    }
    carry.to_string().chars().chain(reversed.into_iter().rev()).collect()
}

/// `digits` times ten to the `exponent`, rounded up to as many digits as fit, and how many zeros follow those.
fn fitted(digits: &str, exponent: i64) -> (i128, i64) {
    const MOST_DIGITS: i64 = i128::MAX.ilog10() as i64 + 1;
    let mut zeros = if digits.is_empty() { 0 } else { (digits.len() as i64 + exponent - MOST_DIGITS).max(0) };
    loop {
        match ceiling(digits, exponent - zeros) {
            Some(nanos) => return (nanos, zeros),
            None => zeros += 1,
        }
    }
}

/// `digits` times ten to the `exponent`, rounded up; none on overflow.
fn ceiling(digits: &str, exponent: i64) -> Option<i128> {
    let dropped = usize::try_from(-exponent).unwrap_or(0);
    let (kept, rest) = digits.split_at(digits.len().saturating_sub(dropped));
    let kept = if kept.is_empty() { 0 } else { kept.parse::<i128>().ok()? };
    let scale = if kept == 0 { 1 } else { power_of_ten(exponent.max(0))? };
    kept.checked_mul(scale)?.checked_add(rest.bytes().any(|digit| digit != b'0').into())
}

/// Writes `digits` times ten to the `exponent` with no point, and the largest suffix that allows.
fn decimal(negative: bool, digits: &str, exponent: i64, notation: Notation) -> String {
    let digits = digits.trim_start_matches('0');
    let mantissa = digits.trim_end_matches('0');
    if mantissa.is_empty() {
        return "0".to_owned();
    }
    let exponent = exponent + (digits.len() - mantissa.len()) as i64;
    let padding = exponent.rem_euclid(3).max(exponent - MAX_EXPONENT);
    let (sign, zeros, exponent) = (if negative { "-" } else { "" }, "0".repeat(padding as usize), exponent - padding);
    let suffix = usize::try_from((exponent - NANO_EXPONENT) / 3).ok().and_then(|place| DECIMAL_SUFFIXES.get(place));
    match suffix {
        Some(suffix) if notation != Notation::Exponent || exponent == 0 => format!("{sign}{mantissa}{zeros}{suffix}"),
        _ => format!("{sign}{mantissa}{zeros}e{exponent}"),
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        Ok(Spelling::parse(text)?.quantity())
    }
}

impl Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = self.nanos / UNIT;
        if self.notation == Notation::Binary && self.zeros == 0 && self.nanos % UNIT == 0 && units.abs() >= 1024 {
            let place = (units.trailing_zeros() as usize / 10).min(BINARY_SUFFIXES.len() - 1);
            return f.pad(&format!("{}{}", units >> (10 * place), BINARY_SUFFIXES[place]));
        }
        let digits = self.nanos.unsigned_abs().to_string();
        f.pad(&decimal(self.is_negative(), &digits, self.zeros + NANO_EXPONENT, self.notation))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.sum_with(other).0
    }
}

impl Neg for Quantity {
    type Output = Self;

    fn neg(self) -> Self {
        Self { nanos: -self.nanos, ..self }
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl AddAssign for Quantity {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Quantity {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn stored_forms_are_upstreams() {
        let cases = "3000m=3 1.5Gi=1536Mi 0.25=250m .5=500m 0.3Gi=322122547200m 1500u=1500u 2000k=2M +1=+1 007=007 \
            0m=0 -0=0 1000Ki=1000Ki 2048Mi=2Gi 64e6=64e6 12E5=1200e3 1E3=1E3 1.500=1.500 1e-12=1e-9 0.0000000001=1n \
            -1.5=-1500m 0.5Ki=512 9Ei=9223372036854775807 1e100=10e99 10e-1=1 m=0 1.=1. 0e999999999=0";
        for (text, stored) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            assert_eq!(canonical(text).unwrap(), stored, "{text}");
        }
    }

    #[test]
    fn the_largest_exponent_is_stored_readably() {
        assert_eq!(canonical("1000e2147483647").unwrap(), "10000e2147483646");
        assert_eq!(quantity("1000e2147483647").to_string(), "10000e2147483646");
    }

    #[test]
    fn huge_amounts_keep_their_order_and_their_text() {
        let rising = "-1e100 -2e30 -1e30 -1.7e29 0 1.7e29 1.8e29 1e30 1000000000000000000000000000001 2e30 1e99 1e100";
        assert!(rising.split(' ').map(quantity).is_sorted_by(|lower, higher| lower < higher));
        for (text, stored) in [("1e30", "1e30"), ("25e40", "250e39"), ("1e100", "10e99")] {
            assert_eq!(quantity(text).round_up_to_milli().to_string(), stored);
        }
        let whole = format!("1{}", "0".repeat(30));
        assert_eq!(quantity(&format!("{whole}.0001")).round_up_to_milli(), quantity(&format!("{whole}.001")));
    }

    #[test]
    fn huge_amounts_add_exactly_or_say_that_they_cannot() {
        let [one, large, huge] = ["1", "1e30", "1e60"].map(quantity);
        assert_eq!(quantity("1e29") + quantity("1e29"), quantity("2e29"));
        assert_eq!((large + one - large, huge - huge), (one, Quantity::default()));
        assert_eq!((large.exact_add(large), huge.exact_add(one)), (Some(quantity("2e30")), None));
        assert!(huge + one > huge);
        assert_eq!([0, 59, 61].map(|exponent| huge.digits_at(exponent)), [None, Some(10), Some(0)]);
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in ["", "64MB", "1.2.3", "1 Gi", "é", "--1m"] {
            assert_eq!(canonical(text), Err(QuantityError::Format), "{text}");
        }
        for text in ["64K", "1e", "1ki", "1-2", "1e99999999999"] {
            assert_eq!(canonical(text), Err(QuantityError::Suffix), "{text}");
        }
        assert_eq!(canonical("Ei"), Err(QuantityError::Number));
    }

    #[test]
    fn arithmetic_rounds_up_and_saturates() {
        assert_eq!(quantity("1Ki"), Quantity::from_int(1024));
        assert_eq!(quantity("1500u").round_up_to_milli().to_string(), "2m");
        assert_eq!((quantity("1001m").units(), quantity("-1n").millis()), (2, -1));
        assert_eq!(["1Gi", "512Mi"].map(quantity).into_iter().sum::<Quantity>().to_string(), "1536Mi");
        assert_eq!((quantity("1e999") + quantity("1")).units(), i64::MAX);
        assert_eq!((quantity("-1e999") - quantity("1e999")).round_up_to_milli().millis(), i64::MIN);
        assert_eq!(Quantity::of(&Value::from(0.5)).millis(), 500);
        assert!(Quantity::of(&Value::Null).is_zero());
    }
}
