//! One address of RFC 5322, with or without a name, as far as upstream follows that grammar.
//!
//! Each function reads one production from the start of a text, and gives what is left.

use std::net::IpAddr;

const BLANKS: [char; 2] = [' ', '\t'];

/// Whether `text` is a mailbox, or a group of just one.
pub fn is_address(text: &str) -> bool {
    let group = || mailbox(display_name(skip_blanks(text))?.strip_prefix(':')?)?.strip_prefix(';').and_then(comments);
    mailbox(text).or_else(group) == Some("")
}

/// `ann@a.test` or `Ann <ann@a.test>`, and the comments after it.
fn mailbox(text: &str) -> Option<&str> {
    let text = skip_blanks(text);
    if let Some(rest) = bare_address(text).map(skip_blanks) {
        // The first comment stands for the name.
        let name = comment(rest).map_or("", |after| &rest[1..rest.len() - after.len() - 1]);
        return comments(rest).filter(|_| !name.split(BLANKS).any(is_undecodable));
    }
    let bracketed = text.strip_prefix('<').or_else(|| display_name(text)?.strip_prefix('<'))?;
    comments(bare_address(bracketed)?.strip_prefix('>')?)
}

fn bare_address(text: &str) -> Option<&str> {
    let text = skip_blanks(text);
    let after_user = quoted(text).filter(|_| !text.starts_with("\"\"")).or_else(|| dotted(text))?;
    let domain = skip_blanks(after_user.strip_prefix('@')?);
    match domain.strip_prefix('[') {
        Some(literal) => literal.split_once(']').filter(|(ip, _)| ip.parse::<IpAddr>().is_ok()).map(|(_, rest)| rest),
        None => dotted(domain),
    }
}

/// Words, each of which may have comments after it. One that cannot be decoded ends the name.
fn display_name(text: &str) -> Option<&str> {
    let (mut rest, mut words) = (text, 0);
    loop {
        let (word, after) = atom(rest);
        if is_undecodable(word) {
            return (words > 0).then(|| skip_blanks(after));
        }
        let Some(after) = quoted(rest).or((!word.is_empty()).then_some(after)) else {
            return (words > 0).then_some(rest);
        };
        (rest, words) = (comments(after)?, words + 1);
    }
}

/// Whether it is an encoded word of RFC 2047, in a character set that upstream lacks.
fn is_undecodable(word: &str) -> bool {
    let Some(inner) = word.strip_prefix("=?").and_then(|rest| rest.strip_suffix("?=")) else { return false };
    let is_known = |set: &str| ["", "utf-8", "iso-8859-1", "us-ascii"].iter().any(|it| it.eq_ignore_ascii_case(set));
    matches!(inner.split('?').collect::<Vec<_>>()[..], [set, "b" | "B" | "q" | "Q", _] if !is_known(set))
}

/// Takes the characters that need no quotes, and dots.
fn atom(text: &str) -> (&str, &str) {
    let ends = |letter: char| !is_visible(letter) || "()<>[]:;@\\,\"".contains(letter);
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

/// `a.b`, with something on both sides of each dot.
fn dotted(text: &str) -> Option<&str> {
    let (word, rest) = atom(text);
    word.split('.').all(|part| !part.is_empty()).then_some(rest)
}

fn quoted(text: &str) -> Option<&str> {
    let mut letters = text.strip_prefix('"')?.chars();
    loop {
        let letter = match letters.next()? {
            '"' => return Some(letters.as_str()),
            '\\' => letters.next()?,
            letter => letter,
        };
        if !is_visible(letter) && !BLANKS.contains(&letter) {
            return None;
        }
    }
}

/// Any number of comments, and the blanks around them.
fn comments(text: &str) -> Option<&str> {
    let mut rest = skip_blanks(text);
    while rest.starts_with('(') {
        rest = skip_blanks(comment(rest)?);
    }
    Some(rest)
}

/// `(a (nested) comment)`.
fn comment(text: &str) -> Option<&str> {
    let (mut letters, mut depth) = (text.strip_prefix('(')?.chars(), 1_usize);
    while depth > 0 {
        match letters.next()? {
            '(' => depth += 1,
            ')' => depth -= 1,
            '\\' => _ = letters.next(),
            _ => {}
        }
    }
    Some(letters.as_str())
}

fn is_visible(letter: char) -> bool {
    letter.is_ascii_graphic() || !letter.is_ascii()
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches(BLANKS)
}
