//! Semantic versions.

use std::sync::Arc;

use semver::Version;

use super::arguments::argument;
use super::{Arguments, BOOL, INT, Library, Price, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{Outcome, SEMVER, Value, quoted};

const OWN: Type = Type::opaque(SEMVER);

pub fn declare(library: &mut Library) {
    for parameters in [&[STRING][..], &[STRING, BOOL]] {
        library
            .function("semver", parameters, OWN, |call| Ok(Value::Semver(Arc::new(parse(call)?))))
            .priced(Price::Scan);
        library.function("isSemver", parameters, BOOL, |call| Ok(Value::Bool(parse(call).is_ok()))).priced(Price::Scan);
    }
    library.method("isGreaterThan", [OWN, OWN], BOOL, |call| Ok(Value::Bool(order(call)? > 0)));
    library.method("isLessThan", [OWN, OWN], BOOL, |call| Ok(Value::Bool(order(call)? < 0)));
    library.method("compareTo", [OWN, OWN], INT, |call| order(call).map(Value::Int));
    library.method("major", [OWN], INT, |call| part(call, |version| version.major));
    library.method("minor", [OWN], INT, |call| part(call, |version| version.minor));
    library.method("patch", [OWN], INT, |call| part(call, |version| version.patch));
}

fn part<'a>(call: &Arguments<'_, 'a>, of: fn(&Version) -> u64) -> Outcome<'a> {
    argument!(call, 0, Value::Semver(version) => Value::Int(of(version).cast_signed()))
}

fn order(call: &Arguments<'_, '_>) -> Result<i64, Failure> {
    let [left, right] = [0, 1].map(|index| argument!(call, index, Value::Semver(version) => version));
    let (left, right) = (left?, right?);
    call.meter.scan(left.pre.len()).map(|()| left.cmp_precedence(right) as i64)
}

fn parse(call: &Arguments<'_, '_>) -> Result<Version, Failure> {
    let is_lenient = matches!(call.values, [_, Value::Bool(true)]);
    let text = if is_lenient { normalised(call.text(0)?)? } else { call.text(0)?.to_owned() };
    Version::parse(&text).map_err(|error| Failure::Error(flaw(&text).unwrap_or_else(|| error.to_string())))
}

/// Without a `v` or leading zeros, and with all three numbers.
fn normalised(text: &str) -> Result<String, Failure> {
    fn trimmed(part: &str) -> &str {
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        &part[part.bytes().take(digits.saturating_sub(1)).take_while(|digit| *digit == b'0').count()..]
    }
    let pad =
        |part: &str| if part.len() > 1 && !part.starts_with(|first: char| first.is_ascii_digit()) { "0" } else { "" };
    let parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    let mut parts: Vec<_> = parts.map(|part| [pad(part), trimmed(part)].concat()).collect();
    if parts.len() < 3 && parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        return Err(Failure::new("short version cannot contain PreRelease/Build meta data"));
    }
    parts.resize(3, "0".into());
    Ok(parts.join("."))
}

/// Upstream's words for what is wrong with the three numbers.
fn flaw(text: &str) -> Option<String> {
    let parts: Vec<_> = text.splitn(3, '.').collect();
    let [major, minor, rest] = parts[..] else {
        return Some(
            if text.is_empty() { "Version string empty" } else { "No Major.Minor.Patch elements found" }.into(),
        );
    };
    let patch = rest.split(['+', '-']).next().unwrap_or(rest);
    [("Major", major), ("Minor", minor), ("Patch", patch)].into_iter().find_map(|(name, number)| {
        if !number.bytes().all(|digit| digit.is_ascii_digit()) {
            Some(format!("Invalid character(s) found in {} number {}", name.to_lowercase(), quoted(number)))
        } else if number.len() > 1 && number.starts_with('0') {
            Some(format!("{name} number must not contain leading zeroes \"{number}\""))
        } else {
            number.is_empty().then(|| r#"strconv.ParseUint: parsing "": invalid syntax"#.into())
        }
    })
}
