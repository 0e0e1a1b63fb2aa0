//! Groups, alternatives and repetitions.

use std::mem::take;

use super::escapes::{Read, before, character, class, named_class, plain};
use super::{PatternError, refuse};

/// The most times that anything may be repeated, counting repetitions of repetitions.
const MAX_REPEAT: usize = 1000;
/// The `regex` crate allows 250 levels, and counts up to four for a group.
const MAX_GROUPS: usize = 60;
/// The weights of an empty pattern, and of a Unicode class beside that of a character.
const BASE_WEIGHT: usize = 20;
const UNICODE_WEIGHT: usize = 500;

/// A translated piece of a pattern.
#[derive(Default)]
struct Piece {
    text: String,
    weight: usize,
    /// The largest product of the counts within it, or 0.
    repeats: usize,
}

/// An open group: what is settled, and its last piece, which a repetition would apply to.
#[derive(Default)]
struct Group {
    settled: Piece,
    last: Option<Piece>,
}

impl Group {
    fn push(&mut self, piece: Option<Piece>) {
        if let Some(Piece { text, weight, repeats }) = std::mem::replace(&mut self.last, piece) {
            self.settled.text.push_str(&text);
            self.settled.weight = self.settled.weight.saturating_add(weight);
            self.settled.repeats = self.settled.repeats.max(repeats);
        }
    }

    fn push_atom(&mut self, text: String) {
        let weight = 1 + UNICODE_WEIGHT * text.matches("c=").count() + text.len() / 8;
        self.push(Some(Piece { text, weight, repeats: 0 }));
    }

    /// Adds what cannot be repeated.
    fn push_text(&mut self, text: &str) {
        self.push(None);
        self.settled.text.push_str(text);
    }
}

/// The pattern as the `regex` crate spells it, and its weight.
pub fn translate(source: &str) -> Result<(String, usize), PatternError> {
    let (mut outer, mut group, mut rest) = (Vec::new(), Group::default(), source);
    while let Some(first) = rest.chars().next() {
        rest = match first {
            '(' if outer.len() == MAX_GROUPS => return refuse("expression nests too deeply", source),
            '(' => {
                let (opening, rest) = opening(rest)?;
                if opening.ends_with(':') {
                    outer.push(take(&mut group));
                }
                group.push_text(&opening);
                rest
            }
            ')' => {
                let Some(parent) = outer.pop() else { return refuse("unexpected )", source) };
                group.push_text(")");
                let closed = std::mem::replace(&mut group, parent).settled;
                group.push(Some(closed));
                &rest[1..]
            }
            '|' => {
                group.push_text("|");
                &rest[1..]
            }
            _ if repetition(rest).is_some() => repeat(&mut group, rest)?,
            _ if rest.starts_with(r"\Q") => {
                let (quoted, rest) = rest[2..].split_once(r"\E").unwrap_or((&rest[2..], ""));
                quoted.chars().for_each(|letter| group.push_atom(plain(letter)));
                rest
            }
            _ => atom(rest).map(|(text, rest)| (group.push_atom(text), rest))?.1,
        };
    }
    group.push(None);
    if outer.is_empty() {
        Ok((group.settled.text, group.settled.weight.saturating_add(BASE_WEIGHT)))
    } else {
        refuse("missing closing )", source)
    }
}

fn atom(source: &str) -> Read<'_> {
    match source.as_bytes() {
        [b'[', ..] => class(source),
        [b'.' | b'^' | b'$', ..] => Ok((source[..1].to_owned(), &source[1..])),
        [b'\\', b'A' | b'z' | b'b' | b'B', ..] => Ok((format!("(?-u:{})", &source[..2]), &source[2..])),
        _ => named_class(source).unwrap_or_else(|| character(source).map(|(letter, rest)| (plain(letter), rest))),
    }
}

/// The start of a group, which ends in a colon since none need capture, or flags for the rest of the present one.
fn opening(source: &str) -> Read<'_> {
    let Some(after) = source.strip_prefix("(?") else { return Ok(("(?:".into(), &source[1..])) };
    if let Some(named) = after.strip_prefix("P<").or_else(|| after.strip_prefix('<')) {
        let (name, rest) = named.split_once('>').unwrap_or_default();
        let is_valid = !name.is_empty() && name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
        return if is_valid { Ok(("(?:".into(), rest)) } else { refuse("invalid named capture", before(source, rest)) };
    }
    let (flags, rest) = after.split_at(after.find(|letter| !"imsU-".contains(letter)).unwrap_or(after.len()));
    let (end, rest) = rest.split_at(rest.ceil_char_boundary(1));
    if !matches!(end, ":" | ")") || flags.ends_with('-') || flags.matches('-').count() > 1 {
        return refuse("invalid or unsupported Perl syntax", before(source, rest));
    }
    // Go lets a flag be named twice. Unicode is always on, and is named so that the list is never empty.
    let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
    let set: String = "imsU".chars().filter(|flag| on.contains(*flag) && !off.contains(*flag)).collect();
    let cleared: String = "imsU".chars().filter(|flag| off.contains(*flag)).collect();
    Ok((format!("(?u{set}{}{cleared}{end}", if cleared.is_empty() { "" } else { "-" }), rest))
}

/// The least and the largest count that a repetition names, if `source` starts with one, and the rest.
fn repetition(source: &str) -> Option<([usize; 2], &str)> {
    let number = |digits: &str| {
        let is_valid = digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
        (is_valid && !digits.contains(',')).then(|| digits.parse().unwrap_or(usize::MAX))
    };
    let (counts, rest) = match source.strip_prefix('{') {
        None => ([1, 1], source.strip_prefix(['*', '+', '?'])?),
        Some(inside) => {
            let (counts, rest) =
                inside.split_at(inside.find(|letter: char| !letter.is_ascii_digit() && letter != ',')?);
            let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
            ([number(least)?, number(if most.is_empty() { least } else { most })?], rest.strip_prefix('}')?)
        }
    };
    Some((counts, rest.strip_prefix('?').unwrap_or(rest)))
}

fn repeat<'s>(group: &mut Group, source: &'s str) -> Result<&'s str, PatternError> {
    let ([least, most], rest) = repetition(source).unwrap_or_default();
    let operator = before(source, rest);
    match (&mut group.last, repetition(rest)) {
        _ if least > most || most > MAX_REPEAT => refuse("invalid repeat count", operator),
        (None, _) => refuse("missing argument to repetition operator", operator),
        (Some(piece), _) if piece.repeats * most > MAX_REPEAT => refuse("invalid repeat count", operator),
        (_, Some((_, after))) => refuse("invalid nested repetition operator", before(source, after)),
        (Some(piece), None) => {
            piece.text.push_str(operator);
            (piece.weight, piece.repeats) = (piece.weight.saturating_mul(most), piece.repeats.max(1) * most);
            Ok(rest)
        }
    }
}
