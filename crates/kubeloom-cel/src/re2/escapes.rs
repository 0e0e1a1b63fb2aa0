//! What follows a backslash, and classes in brackets.

use regex_automata::util::syntax;

use super::{PatternError, refuse};

const POSIX_CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

/// A translation, and the rest of the source.
pub type Read<'s, T = String> = Result<(T, &'s str), PatternError>;

/// The part of `source` before `rest`.
pub fn before<'s>(source: &'s str, rest: &str) -> &'s str {
    &source[..source.len() - rest.len()]
}

/// A character in a form that has no other meaning, in a class or out of one.
pub fn plain(letter: char) -> String {
    if letter.is_alphanumeric() { letter.into() } else { format!("\\x{{{:x}}}", u32::from(letter)) }
}

/// One character, which may be escaped.
pub fn character(source: &str) -> Read<'_, char> {
    let mut letters = source.chars();
    let first = letters.next().unwrap_or_default();
    if first != '\\' {
        return Ok((first, letters.as_str()));
    }
    let Some(letter) = letters.next() else { return refuse("trailing backslash at end of expression", "") };
    let rest = letters.as_str();
    let octal = 1 + rest.bytes().take(2).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
    let number = |digits: &str, radix| u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
    let (code, rest) = match letter {
        // A lone digit would be a backreference.
        '0'..='7' if letter == '0' || octal > 1 => (number(&source[1..=octal], 8), &source[octal + 1..]),
        'x' => match rest.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
            Some((digits, rest)) => (number(digits, 16), rest),
            None => (rest.get(..2).and_then(|digits| number(digits, 16)), &rest[rest.ceil_char_boundary(2)..]),
        },
        _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => (Some(letter.into()), rest),
        _ => ("a tnvfr".chars().zip(7..).find(|(own, _)| *own == letter).map(|(_, code)| code), rest),
    };
    code.and_then(char::from_u32)
        .map_or_else(|| refuse("invalid escape sequence", before(source, rest)), |letter| Ok((letter, rest)))
}

/// A class such as `\d` or `\p{Greek}`, if `source` starts with one.
pub fn named_class(source: &str) -> Option<Read<'_>> {
    let mut letters = source.strip_prefix('\\')?.chars();
    let (letter, rest) = (letters.next()?, letters.as_str());
    let members = match letter.to_ascii_lowercase() {
        'd' => "0-9",
        's' => r"\t\n\f\r ",
        'w' => "0-9A-Za-z_",
        'p' => return Some(unicode_class(source, rest, letter == 'P')),
        _ => return None,
    };
    Some(Ok((format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" }), rest)))
}

fn unicode_class<'s>(source: &'s str, after: &'s str, is_negated: bool) -> Read<'s> {
    let (name, rest) = match after.strip_prefix('{') {
        Some(inside) => inside.split_once('}').unwrap_or_default(),
        None => after.split_at(after.ceil_char_boundary(1)),
    };
    let (letter, name) = (if is_negated == name.starts_with('^') { 'p' } else { 'P' }, name.trim_start_matches('^'));
    let property = if name.len() <= 2 && name != "Yi" || name == "Any" { "gc" } else { "sc" };
    let class = format!("\\{letter}{{{property}={name}}}");
    let is_known = name.starts_with(char::is_uppercase) && syntax::parse(&class).is_ok();
    if is_known { Ok((class, rest)) } else { refuse("invalid character class range", before(source, rest)) }
}

/// A class in brackets, in which `]` is a member if it comes first.
pub fn class(source: &str) -> Read<'_> {
    let (mut translated, mut rest) =
        source.strip_prefix("[^").map_or(("[".to_owned(), &source[1..]), |rest| ("[^".to_owned(), rest));
    loop {
        if rest.is_empty() {
            return refuse("missing closing ]", source);
        }
        let member;
        (member, rest) = posix_class(rest).or_else(|| named_class(rest)).unwrap_or_else(|| range(rest))?;
        translated.push_str(&member);
        if let Some(rest) = rest.strip_prefix(']') {
            return Ok((translated + "]", rest));
        }
    }
}

fn posix_class(source: &str) -> Option<Read<'_>> {
    let (name, rest) = source.strip_prefix("[:")?.split_once(":]")?;
    let (whole, name) = (before(source, rest), name.strip_prefix('^').unwrap_or(name));
    let is_known = POSIX_CLASSES.split(' ').any(|known| known == name);
    Some(if is_known { Ok((whole.to_owned(), rest)) } else { refuse("invalid character class range", whole) })
}

fn range(source: &str) -> Read<'_> {
    let (low, rest) = character(source)?;
    match rest
        .strip_prefix('-')
        .filter(|after| !after.is_empty() && !after.starts_with(']'))
        .map(character)
        .transpose()?
    {
        Some((high, rest)) if high < low => refuse("invalid character class range", before(source, rest)),
        Some((high, rest)) => Ok((format!("{}-{}", plain(low), plain(high)), rest)),
        None => Ok((plain(low), rest)),
    }
}
