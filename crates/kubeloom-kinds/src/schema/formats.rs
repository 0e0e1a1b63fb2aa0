//! What a schema can ask of a string's content: its `format`.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use kubeloom_api::decode::is_base64;
use kubeloom_api::time::{duration, is_date, is_date_time};
use regex::Regex;

use super::email;
use crate::formats::{parse_cidr, parse_ip};

type Pattern = LazyLock<Option<Regex>>;

/// As upstream, a name without a dot may have a dash only in second place.
static HOSTNAME: Pattern = LazyLock::new(|| {
    let letter = r"[0-9\p{S}\p{L}]";
    Regex::new(&format!(r"^({letter}-?{letter}*|({letter}([-{letter}]*{letter})?\.)+\p{{L}}{{2,}})$")).ok()
});
static RGB_COLOR: Pattern = LazyLock::new(|| {
    let part = r"[\t\n\f\r ]*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])[\t\n\f\r ]*";
    Regex::new(&format!(r"(?-u)^rgb\({part},{part},{part}\)$")).ok()
});
static SSN: Pattern = LazyLock::new(|| Regex::new(r"(?-u)^\d{3}[- ]\d{2}[- ]\d{4}$").ok());

/// Whether `text` has this format. One that is not known here asks for nothing.
pub fn conforms(text: &str, format: &str) -> bool {
    match format.replace('-', "").as_str() {
        "byte" => is_base64(text),
        "cidr" => parse_cidr(text).is_some(),
        "creditcard" => is_card_number(text),
        "date" => is_date(text),
        "datetime" => is_date_time(text),
        "duration" => duration(text).is_some(),
        "email" => email::is_address(text),
        "hostname" => text.len() <= 255 && text.split('.').all(|label| label.len() <= 63) && fits(text, &HOSTNAME),
        "ipv4" => text.contains('.') && parse_ip(text).is_some(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "isbn" => is_isbn(text, 10) || is_isbn(text, 13),
        "isbn10" => is_isbn(text, 10),
        "isbn13" => is_isbn(text, 13),
        "mac" => [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
            let groups = text.split(separator);
            groups.clone().all(|group| is_hex(group, width)) && matches!(groups.count() * width, 12 | 16 | 40)
        }),
        "rgbcolor" => fits(text, &RGB_COLOR),
        "ssn" => fits(text, &SSN),
        "uri" => kubeloom_cel::is_url(text),
        "uuid" => is_hex(&text.replacen('-', "", 4), 32),
        version @ ("uuid3" | "uuid4" | "uuid5") => {
            let digits = text.replacen('-', "", 4);
            let has_variant = version == "uuid3" || digits.get(16..17).is_some_and(|digit| "89abAB".contains(digit));
            is_hex(&digits, 32) && digits.get(12..13) == version.strip_prefix("uuid") && has_variant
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

fn fits(text: &str, pattern: &Pattern) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

/// Upstream reads the digits and passes over all else.
fn is_card_number(text: &str) -> bool {
    let digits: Vec<_> = text.chars().filter_map(|letter| letter.to_digit(10)).collect();
    let has_issuer = matches!(
        (digits.as_slice(), digits.len()),
        ([4, ..], 13 | 16)
            | ([5, 1..=5, ..] | [6, 0, 1, 1, ..] | [6, 5, ..] | [3, 5, ..], 16)
            | ([3, 4 | 7, ..] | [2, 1, 3, 1, ..] | [1, 8, 0, 0, ..], 15)
            | ([3, 0, 0..=5, ..] | [3, 6 | 8, ..], 14)
    );
    let luhn = digits.iter().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    has_issuer && luhn.map(|term| term / 10 + term % 10).sum::<u32>().is_multiple_of(10)
}

fn is_isbn(text: &str, length: usize) -> bool {
    let letters: Vec<_> = text.chars().filter(|letter| *letter != '-' && !letter.is_ascii_whitespace()).collect();
    let term = |(letter, place): (&char, u32)| match (length, letter, place) {
        (10, 'X', 10) => Some(100),
        (10, ..) => Some(letter.to_digit(10)? * place),
        _ => Some(letter.to_digit(10)? * if place.is_multiple_of(2) { 3 } else { 1 }),
    };
    let modulus = if length == 10 { 11 } else { 10 };
    letters.len() == length
        && letters.iter().zip(1..).map(term).sum::<Option<u32>>().is_some_and(|sum| sum.is_multiple_of(modulus))
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::conforms;

    /// A format, what it takes, and what it refuses.
    type Case = (&'static str, &'static [&'static str], &'static [&'static str]);

    #[rustfmt::skip]
    const ADDRESSES: &[Case] = &[
        (
            "email",
            &[
                "a@b", "a@b.c", "a@b_c", "a@-b", "é@ü.de", "a+b!#$%&'*/=?^_`{|}~-@c", r#""a b"@c"#, r#""a\"b"@c"#,
                "a@[10.0.0.1]", "a@[::1]", "<a@b>", "Ann <a@b>", "Ann B. Lee <a@b>", r#""Lee, Ann" <a@b>"#,
                "Ann<a@b>", "Ann <a@b> (x)", "a@b (Ann)", "a@b(Ann)", r#"a@b (a (b) \) c) (d)"#, "Ann (x) <a@b>",
                "Ann (x) Lee <a@b>", " a@b ", "\ta@b", "a@ b", "< a@b>", "g: a@b;", "g: Ann <a@b> (x) ; (y)",
                r#""" <a@b>"#, "=?utf-8?q?A?= <a@b>", "=?koi8-r?x?A?= <a@b>", "Ann =?koi8-r?q?A?= <a@b>",
                "\"a\tb\"@c", ".. <a@b>",
            ],
            &[
                "a b@c", "a@b c", "@b", "a@", "a", "", "a..b@c", ".a@c", "a.@c", "a@b..c", "a@.b", "a@b.", "a@b@c",
                r#"""@c"#, r#""a@c"#, r#""a"b@c"#, r#""a".b@c"#, "a@[IPv6:::1]", "a@[b]", "a@[010.0.0.1]",
                "a@[10.0.0.1", "<a@b", "a@b>", "Lee, Ann <a@b>", "Ann <a@b> x", "a@b (Ann", "(x) a@b", "Ann (x <a@b>",
                "a@b\n", "a @b", "<a@b >", "a@b, c@d", "a@b,", "g: a@b", "g:;", "g: a@b, c@d;", "g: h: a@b;;",
                ": a@b;", "g: a@b,;", "a@b <c@d>", "=?koi8-r?q?A?= <a@b>", "a@b (=?koi8-r?q?A?=)", r#"Ann "x <a@b>"#,
                "mailto:a@b", r#"a\b@c"#, "[a] <a@b>", "a\x7f@b", "\"a\nb\"@c", "<>",
            ],
        ),
        (
            "uri",
            &[
                "http://a.test/b?c#d", "/a", "//a", "*", "a:b", "mailto:a@b", "http:", "http://", "http://a/b c",
                "/a b", "/%41", "/a?%zz", "http://a:80", "http://[::1]:80", "http://u:p@a", "http://é.test", "a:%zz",
            ],
            &[
                "a", "a/b", "", "http://a b", "/%zz", "http://a:b", "http://[::1", "http://[a]", "http://a#b",
                "/a#%zz", "/a\n", ":a", "1a:b", "http://u p@a", "http://a%41", "?a", " /a",
            ],
        ),
    ];

    /// The verdicts are those of kube-apiserver 1.34.3.
    #[test]
    fn a_format_takes_and_refuses_what_upstream_does() {
        let cases: &[Case] = &[
            (
                "creditcard",
                &["4111 1111 1111 1111", "378282246310005", "card 5555555555554444"],
                &["4111111111111112", "9111111111111110", ""],
            ),
            (
                "hostname",
                &["example.com", "web", "a-b", "x-y.example.com", "bücher.example"],
                &["my-host", "10.0.0.1", "example.c", "-a.com", "a_b.com"],
            ),
            ("isbn", &["0-321-75104-3", "978-0321751041"], &["123"]),
            ("isbn10", &["080442957X"], &["080442957x", "0321751044", "9780321751041"]),
            ("isbn13", &["978 0321751041"], &["9780321751042", "0321751043"]),
            ("rgbcolor", &["rgb(0, 128,255)"], &["rgb(0,0,256)", "rgb(01,0,0)", "#fff"]),
            ("ssn", &["111-22-3333", "111 22-3333"], &["111223333"]),
            ("uuid4", &["025b0d74-00a2-4048-bf57-227c5111bb34"], &["025b0d74-00a2-4048-cf57-227c5111bb34"]),
        ];
        for (format, taken, refused) in cases.iter().chain(ADDRESSES) {
            taken.iter().for_each(|text| assert!(conforms(text, format), "{format}: {text}"));
            refused.iter().for_each(|text| assert!(!conforms(text, format), "{format}: {text}"));
        }
    }
}
