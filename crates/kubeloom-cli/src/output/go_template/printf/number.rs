//! The verbs for integers and floats.

use kubeloom_api::go;

use super::Verb;
use super::text::{is_printable, quote};

/// No float has more digits than this that are not zero. Rust formats no more than 65,535.
const EXACT_DIGITS: usize = 1100;
const FRACTION_BITS: u32 = 52;

impl Verb {
    pub(super) fn integer(self, number: i64) -> Option<Vec<u8>> {
        let letter = u32::try_from(number).ok().and_then(char::from_u32);
        let shown = letter.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let size = number.unsigned_abs();
        let (prefix, digits) = match self.letter {
            'c' => return Some(self.padded(shown.as_bytes())),
            'q' => return Some(self.padded(quote(shown.as_bytes(), '\'', self.has_plus).as_bytes())),
            'U' => {
                let code = zero_filled(&format!("{number:04X}"), self.precision.unwrap_or_default());
                let sample = letter.filter(|it| self.is_alternate && is_printable(*it)).map(|it| format!(" '{it}'"));
                return Some(self.spaced(&format!("U+{code}{}", sample.unwrap_or_default())));
            }
            'v' | 'd' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' | 'O' => ("0", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            _ => return None,
        };
        let sign = self.sign(number < 0);
        let digits = match self.precision {
            Some(0) if number == 0 => return Some(self.spaced("")),
            Some(precision) => zero_filled(&digits, precision),
            None => self.filled(sign, &digits),
        };
        let prefix = if self.is_alternate && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
        Some(self.spaced(&format!("{sign}{}{prefix}{digits}", if self.letter == 'O' { "0o" } else { "" })))
    }

    pub(super) fn float(self, number: f64) -> Option<Vec<u8>> {
        let size = number.abs();
        let digits = match self.letter {
            'f' | 'F' => fixed(size, self.precision.unwrap_or(6)),
            'e' | 'E' => scientific(size, self.precision.unwrap_or(6)),
            'v' | 'g' | 'G' => self.precision.map_or_else(|| go::float(size), |digits| general(size, digits.max(1))),
            'x' | 'X' => hexadecimal(size, self.precision),
            'b' => {
                let (mantissa, exponent) = parts(size);
                format!("{mantissa}p{exponent:+}")
            }
            _ => return None,
        };
        let digits = if self.is_alternate && self.letter != 'b' { self.with_point(&digits) } else { digits };
        let digits = if self.letter.is_ascii_uppercase() { digits.to_uppercase() } else { digits };
        let sign = self.sign(number.is_sign_negative());
        Some(self.spaced(&format!("{sign}{}", self.filled(sign, &digits))))
    }

    /// `#` keeps the point, and for `%g` the zeros at the end.
    fn with_point(self, number: &str) -> String {
        let (mantissa, exponent) = number.split_at(number.rfind(['e', 'p']).unwrap_or(number.len()));
        let significant = mantissa.trim_start_matches(['0', '.']).replace('.', "").len().max(1);
        let wanted = if matches!(self.letter, 'v' | 'g' | 'G' | 'x') { self.precision.unwrap_or(6) } else { 0 };
        let point = if mantissa.contains('.') { "" } else { "." };
        format!("{mantissa}{point}{}{exponent}", "0".repeat(wanted.saturating_sub(significant)))
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match self {
            _ if is_negative => "-",
            Self { has_plus: true, .. } => "+",
            Self { has_space: true, .. } => " ",
            _ => "",
        }
    }

    /// The zeros of the flag `0` go between the sign and the digits.
    fn filled(self, sign: &str, digits: &str) -> String {
        zero_filled(digits, if self.pads_with_zeros() { self.width.saturating_sub(sign.len()) } else { 0 })
    }

    fn spaced(self, text: &str) -> Vec<u8> {
        Self { has_zero: false, ..self }.padded(text.as_bytes())
    }
}

fn zero_filled(digits: &str, length: usize) -> String {
    "0".repeat(length.saturating_sub(digits.len())) + digits
}

fn fixed(number: f64, decimals: usize) -> String {
    format!("{number:.*}{}", decimals.min(EXACT_DIGITS), "0".repeat(decimals.saturating_sub(EXACT_DIGITS)))
}

fn mantissa_and_exponent(number: f64, decimals: usize) -> (String, isize) {
    let text = format!("{number:.*e}", decimals.min(EXACT_DIGITS));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, ""));
    (mantissa.to_owned() + &"0".repeat(decimals.saturating_sub(EXACT_DIGITS)), exponent.parse().unwrap_or_default())
}

fn scientific(number: f64, decimals: usize) -> String {
    let (mantissa, exponent) = mantissa_and_exponent(number, decimals);
    format!("{mantissa}e{exponent:+03}")
}

/// So many significant digits, less the zeros at the end.
fn general(number: f64, digits: usize) -> String {
    let trimmed =
        |it: &str| if it.contains('.') { it.trim_end_matches('0').trim_end_matches('.') } else { it }.to_owned();
    let (mantissa, exponent) = mantissa_and_exponent(number, digits - 1);
    match (digits - 1).checked_add_signed(-exponent) {
        Some(decimals) if exponent >= -4 => trimmed(&fixed(number, decimals)),
        _ => format!("{}e{exponent:+03}", trimmed(&mantissa)),
    }
}

/// The integer and the power of two whose product a float is.
fn parts(number: f64) -> (u64, i64) {
    let (fraction, biased) =
        (number.to_bits() & ((1 << FRACTION_BITS) - 1), (number.to_bits() >> FRACTION_BITS) as i64);
    (fraction | u64::from(biased > 0) << FRACTION_BITS, biased.max(1) - 1075)
}

fn hexadecimal(number: f64, decimals: Option<usize>) -> String {
    const ALL: usize = FRACTION_BITS as usize / 4;
    let (mantissa, exponent) = parts(number);
    let (shift, kept) = (mantissa.leading_zeros() - 11, decimals.unwrap_or(ALL).min(ALL));
    let unit = (1_u64 << (4 * (ALL - kept))) as f64;
    let rounded = (((mantissa << shift) as f64 / unit).round_ties_even() * unit) as u64;
    let carry = rounded >> (FRACTION_BITS + 1);
    let exponent =
        if mantissa == 0 { 0 } else { exponent + i64::from(FRACTION_BITS) - i64::from(shift) + carry as i64 };
    let digits = format!("{:014x}", rounded >> carry);
    let (whole, fraction) = digits.split_at(1);
    let fraction = fraction.trim_end_matches('0');
    let zeros = "0".repeat(decimals.unwrap_or_default().saturating_sub(fraction.len()));
    let point = if fraction.is_empty() && zeros.is_empty() { "" } else { "." };
    format!("0x{whole}{point}{fraction}{zeros}p{exponent:+03}")
}
