//! What a schema can ask of a string's content: its `format`.

use std::net::Ipv6Addr;

use kubeloom_api::decode::is_base64;
use kubeloom_api::time::{duration, is_date, is_date_time};

use crate::formats::{parse_cidr, parse_ip};

/// Whether `text` has this format. One that is not known here asks for nothing.
pub fn conforms(text: &str, format: &str) -> bool {
    match format.replace('-', "").as_str() {
        "byte" => is_base64(text),
        "cidr" => parse_cidr(text).is_some(),
        "date" => is_date(text),
        "datetime" => is_date_time(text),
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
