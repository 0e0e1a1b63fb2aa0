//! What a schema can ask of a string's content: a `format`, or a `pattern` in Go's dialect.

use std::net::Ipv6Addr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp, civil};
use regex::Regex;

use crate::formats::{parse_cidr, parse_ip};

/// Whether `text` has this format. One that is not known here asks for nothing.
pub fn conforms(text: &str, format: &str) -> bool {
    match format.replace('-', "").as_str() {
        "byte" => STANDARD.decode(text).is_ok(),
        "cidr" => parse_cidr(text).is_some(),
        "date" => text.len() == 10 && text.parse::<civil::Date>().is_ok(),
        "datetime" => matches!(text.as_bytes().get(10), Some(b'T' | b't')) && text.parse::<Timestamp>().is_ok(),
        "duration" => duration(text).is_some(),
        "email" => text
            .rsplit_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && is_hostname(host.trim_end_matches('>'))),
        "hostname" => is_hostname(text),
        "ipv4" => text.contains('.') && parse_ip(text).is_some(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "mac" => [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
            let groups = text.split(separator);
            groups.clone().all(|group| is_hex(group, width)) && matches!(groups.count() * width, 12 | 16 | 40)
        }),
        "uri" => text.starts_with('/') || has_scheme(text),
        "uuid" => is_hex(&text.replacen('-', "", 4), 32),
        version @ ("uuid3" | "uuid4" | "uuid5") => {
            let digits = text.replacen('-', "", 4);
            is_hex(&digits, 32) && digits.get(12..13) == version.strip_prefix("uuid")
        }
        "bsonobjectid" => is_hex(text, 24),
        "hexcolor" => [3, 6].into_iter().any(|width| is_hex(text.strip_prefix('#').unwrap_or(text), width)),
        _ => true,
    }
}

/// Whether upstream knows this format of strings.
pub fn is_known_format(format: &str) -> bool {
    const KNOWN: &str = "bsonobjectid byte cidr creditcard date datetime duration email hexcolor hostname ipv4 ipv6 isbn \
        isbn10 isbn13 mac password rgbcolor ssn uri uuid uuid3 uuid4 uuid5";
    KNOWN.split(' ').any(|known| known == format.replace('-', ""))
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.chars().all(|letter| letter.is_alphanumeric() || letter == '-')
    };
    text.len() <= 255 && text.split('.').all(is_label)
}

/// Whether `text` begins as an absolute URL does.
pub fn has_scheme(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
    })
}

/// Reads a duration as Go writes it, or in words such as `3 days`.
pub fn duration(text: &str) -> Option<SignedDuration> {
    let span: jiff::Span = if text == "0" { "0s" } else { text }.parse().ok()?;
    span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()
}

/// Compiles a regular expression as Go reads it: `\d`, `\s` and `\w` are ASCII, a brace that starts no count is
/// text, and a class has no nesting or set operators.
pub fn pattern(source: &str) -> Result<Regex, regex::Error> {
    let (mut translated, mut class_start, mut letters) = (String::new(), None, source.chars());
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        let is_text = match (letter, class_start) {
            ('\\', _) => {
                translate_escape(&mut letters, &mut translated);
                continue;
            }
            ('[', None) => {
                class_start = Some(translated.len() + 1 + usize::from(rest.starts_with('^')));
                false
            }
            ('[', Some(_)) if rest.starts_with(':') && rest.contains(":]") => {
                translated.push('[');
                translated.extend(letters.by_ref().take_while(|letter| *letter != ']').chain([']']));
                continue;
            }
            (']', Some(start)) => {
                class_start = Some(start).filter(|start| *start == translated.len());
                class_start.is_some()
            }
            ('-', Some(_)) => translated.ends_with([']', '-']) || rest.starts_with('-'),
            ('[' | '&' | '~', Some(_)) => true,
            ('{', None) => {
                !rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').starts_with('}')
                    || !rest.starts_with(|c: char| c.is_ascii_digit())
            }
            _ => false,
        };
        translated.extend(is_text.then_some('\\').into_iter().chain([letter]));
    }
    Regex::new(&translated)
}

fn translate_escape(letters: &mut std::str::Chars<'_>, translated: &mut String) {
    let Some(letter) = letters.next() else { return translated.push('\\') };
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    match letter {
        'd' | 'D' => translated.extend(["[", negation, "0-9]"]),
        's' | 'S' => translated.extend(["[", negation, r"\t\n\f\r ]"]),
        'w' | 'W' => translated.extend(["[", negation, "0-9A-Za-z_]"]),
        '<' | '>' => translated.push(letter),
        'Q' => {
            let (quoted, rest) = letters.as_str().split_once(r"\E").unwrap_or((letters.as_str(), ""));
            translated.push_str(&regex::escape(quoted));
            *letters = rest.chars();
        }
        'p' | 'P' | 'x' if letters.as_str().starts_with('{') => {
            translated
                .extend(['\\', letter].into_iter().chain(letters.take_while(|letter| *letter != '}')).chain(['}']));
        }
        _ => translated.extend(['\\', letter]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_read_as_go_reads_them() {
        let cases = [
            (r"^\d{2}$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^{a}{,2}$", "{a}{,2}", "a"),
            (r"^\Qa.{\E+\Q$", "a.{{$", "ab{$"),
            (r"^[][&&]+$", "[&]", "a"),
            (r"^[[:alpha:]]\p{Lu}\<$", "aÉ<", "aé<"),
        ];
        for (source, good, bad) in cases {
            let compiled = pattern(source).unwrap();
            assert!(compiled.is_match(good) && !compiled.is_match(bad), "{source}");
        }
    }
}
