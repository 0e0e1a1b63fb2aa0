//! From source to tokens.

use crate::issues::Issues;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Punctuation, an operator or a keyword.
    Symbol,
    Identifier,
    /// An identifier in backticks, which Kubernetes does not allow.
    Quoted,
    Int,
    Uint,
    Double,
    /// A string or bytes.
    Text,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub class: Class,
    pub text: &'s str,
    pub at: usize,
}

/// A token's class and length, or how many bytes were read before it proved to be none.
type Scan = Result<(Class, usize), usize>;

pub fn tokens<'s>(source: &'s str, issues: &mut Issues) -> Vec<Token<'s>> {
    let (mut tokens, mut rest) = (Vec::new(), source);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0c']);
        let (at, text);
        at = source.len() - rest.len();
        if rest.is_empty() {
            return tokens;
        } else if rest.starts_with("//") {
            rest = rest.trim_start_matches(|letter| letter != '\n');
            continue;
        }
        match scan(rest) {
            Ok((class, length)) => {
                (text, rest) = rest.split_at(length);
                tokens.push(Token { class, text, at });
            }
            Err(read) => {
                (text, rest) = rest.split_at(rest.ceil_char_boundary(read + 1));
                issues.report(at, format_args!("Syntax error: token recognition error at: '{text}'"));
            }
        }
    }
}

fn scan(rest: &str) -> Scan {
    match rest.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Ok(number(rest.as_bytes())),
        [b'"' | b'\'', ..] => text(rest.as_bytes(), 0, false),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => word(rest),
        [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => Ok((Class::Symbol, 2)),
        [b'=' | b'&' | b'|', ..] => Err(1),
        [b'`', inside @ ..] => match run(inside, |byte| byte.is_ascii_alphanumeric() || b"_.-/ ".contains(byte)) {
            length @ 1.. if inside.get(length) == Some(&b'`') => Ok((Class::Quoted, length + 2)),
            length => Err(length + 1),
        },
        [sign, ..] if b"[]{}().,-!?:+*/%<>".contains(sign) => Ok((Class::Symbol, 1)),
        _ => Err(0),
    }
}

fn run(bytes: &[u8], belongs: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| belongs(byte)).count()
}

fn word(rest: &str) -> Scan {
    let word = &rest[..run(rest.as_bytes(), |byte| byte.is_ascii_alphanumeric() || *byte == b'_')];
    let is_prefix = ["b", "r", "br"].iter().any(|prefix| word.eq_ignore_ascii_case(prefix));
    if is_prefix && rest[word.len()..].starts_with(['"', '\'']) {
        return text(rest.as_bytes(), word.len(), word.ends_with(['r', 'R'])).or(Ok((Class::Identifier, word.len())));
    }
    Ok((if matches!(word, "in" | "true" | "false" | "null") { Class::Symbol } else { Class::Identifier }, word.len()))
}

fn number(bytes: &[u8]) -> (Class, usize) {
    let digits = |from: usize| from + run(&bytes[from..], u8::is_ascii_digit);
    let whole =
        |end| if matches!(bytes.get(end), Some(b'u' | b'U')) { (Class::Uint, end + 1) } else { (Class::Int, end) };
    if matches!(bytes, [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
        return whole(2 + run(&bytes[2..], u8::is_ascii_hexdigit));
    }
    let point = digits(0);
    let fraction = if matches!(bytes[point..], [b'.', b'0'..=b'9', ..]) { digits(point + 1) } else { point };
    match bytes[fraction..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            (Class::Double, digits(fraction + 2))
        }
        _ if fraction > point => (Class::Double, fraction),
        _ => whole(point),
    }
}

/// A string whose first quote is at `start`.
fn text(bytes: &[u8], start: usize, is_raw: bool) -> Scan {
    let until = |quotes: &[u8]| {
        let mut at = start + quotes.len();
        while !bytes[at..].starts_with(quotes) {
            at += match &bytes[at..] {
                [] => return Err(at),
                [b'\n' | b'\r', ..] if quotes.len() == 1 => return Err(at),
                [b'\\', escape @ ..] if !is_raw => 1 + escape_length(escape).map_err(|read| at + 1 + read)?,
                _ => 1,
            };
        }
        Ok((Class::Text, at + quotes.len()))
    };
    let triple = [bytes[start]; 3];
    if bytes[start..].starts_with(&triple) {
        until(&triple).or(Ok((Class::Text, start + 2)))
    } else {
        until(&triple[..1])
    }
}

/// The length of what follows a backslash, or how much of it is right.
fn escape_length(escape: &[u8]) -> Result<usize, usize> {
    let (radix, digits) = match escape.first() {
        Some(letter) if br#"abfnrtv"'\?`"#.contains(letter) => return Ok(1),
        Some(b'0'..=b'3') => (8, 2),
        Some(b'x' | b'X') => (16, 2),
        Some(b'u') => (16, 4),
        Some(b'U') => (16, 8),
        _ => return Err(0),
    };
    let found = escape[1..].iter().take(digits).take_while(|byte| char::from(**byte).is_digit(radix)).count();
    if found == digits { Ok(1 + found) } else { Err(1 + found) }
}
