//! Named formats, such as `format.dns1123Label().validate(name)`.

use kubeloom_api::decode::is_base64;
use kubeloom_api::names::{dns_1035_label, dns_label, dns_subdomain, label_value, qualified_name};
use kubeloom_api::time::{is_date, is_date_time};

use super::arguments::argument;
use super::url::parse_request;
use super::{Arguments, Library, Price, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{FORMAT, Format, List, Outcome, Value};

const OWN: Type = Type::opaque(FORMAT);

const fn format(name: &'static str, pattern_length: u64, faults: fn(&str) -> Vec<String>) -> Format {
    Format { name, pattern_length, faults }
}

static FORMATS: [Format; 13] = [
    format("dns1123Label", 30, dns_label),
    format("dns1123Subdomain", 60, dns_subdomain),
    format("dns1035Label", 30, dns_1035_label),
    format("dns1123LabelPrefix", 30, |text| dns_label(&completed(text))),
    format("dns1123SubdomainPrefix", 60, |text| dns_subdomain(&completed(text))),
    format("dns1035LabelPrefix", 30, |text| dns_1035_label(&completed(text))),
    format("qualifiedName", 60, qualified_name),
    format("labelValue", 40, label_value),
    format("uri", 1103, |text| Vec::from_iter(parse_request(text).err())),
    format("uuid", 70, |text| unless(is_uuid(text), "does not match the UUID format")),
    format("byte", 84, |text| unless(is_base64(text), "invalid base64")),
    format("date", 72, |text| unless(is_date(text), "invalid date")),
    format("datetime", 72, |text| unless(is_date_time(text), "invalid datetime")),
];

pub fn declare(library: &mut Library) {
    for format in &FORMATS {
        library.function(&format!("format.{}", format.name), [], OWN, |call| {
            named(call.name.trim_start_matches("format.")).ok_or_else(Failure::no_overload)
        });
    }
    library.function("format.named", [STRING], Type::optional(OWN), |call| Value::optional(named(call.text(0)?)));
    library.method("validate", [OWN, STRING], Type::optional(Type::list(STRING)), validate).priced(Price::Validate);
}

fn named<'a>(name: &str) -> Option<Value<'a>> {
    FORMATS.iter().find(|format| format.name == name).map(Value::Format)
}

fn validate<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let faults = argument!(call, 0, Value::Format(format) => format.faults)?(call.text(1)?);
    let faults = (!faults.is_empty()).then(|| List::of_texts(faults.iter().map(String::as_str), call.meter));
    Value::optional(faults.transpose()?)
}

fn unless(is_valid: bool, fault: &str) -> Vec<String> {
    Vec::from_iter((!is_valid).then(|| fault.to_owned()))
}

/// A prefix may end in a dash. Upstream puts a letter in place of that and of the character before it.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-') {
        Some(start) if !start.is_empty() => format!("{}a", &start[..start.floor_char_boundary(start.len() - 1)]),
        _ => prefix.to_owned(),
    }
}

/// Each dash may be left out.
fn is_uuid(text: &str) -> bool {
    let rest = [8, 4, 4, 4, 12].into_iter().try_fold(text, |rest, width| {
        let (digits, rest) = rest.strip_prefix('-').filter(|_| width != 8).unwrap_or(rest).split_at_checked(width)?;
        digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(rest)
    });
    rest == Some("")
}
