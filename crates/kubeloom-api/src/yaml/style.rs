//! The choices that kubectl makes where YAML leaves one: how a string is quoted, and the order of keys.

use std::cmp::Ordering;

use super::scalar::Scalar;
use super::timestamp::{is_sexagesimal, is_timestamp};

/// The characters that have a name after a backslash, with that name.
pub(super) const ESCAPES: [(char, char); 15] = [
    ('\0', '0'),
    ('\x07', 'a'),
    ('\x08', 'b'),
    ('\t', 't'),
    ('\n', 'n'),
    ('\x0b', 'v'),
    ('\x0c', 'f'),
    ('\r', 'r'),
    ('\x1b', 'e'),
    ('"', '"'),
    ('\\', '\\'),
    ('\u{85}', 'N'),
    ('\u{a0}', '_'),
    ('\u{2028}', 'L'),
    ('\u{2029}', 'P'),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

impl Style {
    pub(super) fn of(text: &str) -> Self {
        let pairs = || text.chars().zip(text.chars().skip(1));
        let multiline = text.contains(is_break);
        if !text.chars().all(is_printable) || multiline && pairs().any(|(left, right)| left == ' ' && is_break(right)) {
            Self::DoubleQuoted
        } else if text.contains('\n') {
            if text.ends_with(' ') { Self::DoubleQuoted } else { Self::Literal }
        } else if Scalar::typed(text).is_some()
            || is_sexagesimal(text)
            || is_timestamp(text)
            || multiline && pairs().any(|(left, right)| is_break(left) && right == ' ')
        {
            Self::DoubleQuoted
        } else if multiline || reads_as_syntax(text) {
            Self::SingleQuoted
        } else {
            Self::Plain
        }
    }
}

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != super::BOM
}

fn reads_as_syntax(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || text.ends_with([' ', ':'])
        || matches!(text, "-" | "?")
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || text.contains(": ")
        || text.contains(" #")
}

/// Where two keys first differ, letters come last and runs of digits compare as numbers.
///
/// This is no total order (`a2` < `a10` < `a1b` < `a2`), so the standard sorts, which may panic on one, are out.
pub(super) fn compare_keys(left: &str, right: &str) -> Ordering {
    let Some(((at, one), other)) = left.char_indices().zip(right.chars()).find(|((_, one), other)| one != other) else {
        return left.len().cmp(&right.len());
    };
    if one.is_alphabetic() || other.is_alphabetic() {
        return (one.is_alphabetic(), one).cmp(&(other.is_alphabetic(), other));
    }
    let within_number = left[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let start = i64::from(within_number && (one == '0' || other == '0'));
    let number = |key: &str| {
        key[at..].bytes().take_while(u8::is_ascii_digit).fold((start, 0), |(number, length): (i64, usize), digit| {
            (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), length + 1)
        })
    };
    (number(left), one).cmp(&(number(right), other))
}
