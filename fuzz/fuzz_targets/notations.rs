//! The input is read as each of the small notations: schedules, times, durations, base64, names, images, email
//! addresses, Job indexes, outcomes, a request's `Accept` header and query, and a log. Those that can be printed read
//! back the same.

#![no_main]
// Private parsers are built from their own files, and not all that their crates need is called here.
#![allow(dead_code, unfulfilled_lint_expectations)]

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use kubeloom_api::schedule::{Schedule, time_zone};
use kubeloom_api::schema::Type;
use kubeloom_api::{decode, go, names, text, time};
use kubeloom_kinds::image::Reference;
use outcome::{Ending, Outcome};
use pod_rule::PodRule;
use serde_json::{Value, json};

#[path = "../../crates/kubeloom-apiserver/src/server/accept.rs"]
mod accept;
#[path = "../../crates/kubeloom-kinds/src/schema/email.rs"]
mod email;
#[path = "../../crates/kubeloom-apiserver/src/server/encoding.rs"]
mod encoding;
#[path = "../../crates/kubeloom-controllers/src/job/indexes.rs"]
mod indexes;
#[path = "../../crates/kubeloom-controllers/src/outcomes/notation.rs"]
mod notation;
#[path = "../../crates/kubeloom-controllers/src/outcomes/outcome.rs"]
mod outcome;
#[path = "../../crates/kubeloom-controllers/src/outcomes/pod_rule.rs"]
mod pod_rule;
#[path = "../../crates/kubeloom-apiserver/src/server/query.rs"]
mod query;
#[path = "../../crates/kubeloom/src/logs/splitter.rs"]
mod splitter;

/// Further lines name a time zone, and the time to begin at.
fn schedule(input: &str) {
    let mut lines = input.lines();
    let Ok(schedule) = lines.next().unwrap_or_default().parse::<Schedule>() else { return };
    let zone = lines.next().and_then(|name| time_zone(name).ok()).unwrap_or(TimeZone::UTC);
    let start = time::to_the_second(lines.next().and_then(|time| time.parse().ok()).unwrap_or_default());
    let Some(next) = schedule.next_after(start, &zone) else { return };
    assert!(next > start);
    assert_eq!(schedule.last_between(start, next, &zone), Some(next));
    assert_eq!(schedule.last_between(start, time::after(next, -1), &zone), None);
    let later = time::after(next, 400 * 86_400);
    assert!(schedule.last_between(start, later, &zone).is_some_and(|last| (next..=later).contains(&last)));
}

fn times_and_bytes(input: &str) {
    for ty in [Type::Time, Type::MicroTime, Type::Bytes] {
        let mut stored = json!(input);
        if decode::decode(&mut stored, &ty).is_ok() {
            let mut again = stored.clone();
            assert_eq!((decode::decode(&mut again, &ty), again), (Ok(Vec::new()), stored.clone()));
            match ty {
                Type::Bytes => assert_eq!(decode::base64(stored.as_str().unwrap()), decode::base64(input)),
                _ => assert!(stored.is_null() || time::time_in(&stored).is_some()),
            }
        }
    }
    assert!(!decode::is_base64(input) || decode::base64(input).is_ok());
    assert!(!time::is_date(input) || time::is_date_time(&format!("{input}T00:00:00Z")));
    assert!(!time::is_date_time(input) || time::is_date(&input[..10]));
    let duration = time::duration(input);
    if let Some(nanoseconds) = time::go_duration(input) {
        assert_eq!(duration, Some(SignedDuration::from_nanos(nanoseconds)));
        assert_eq!(time::go_duration(&format!("{nanoseconds}ns")), Some(nanoseconds));
    }
}

fn names_and_images(input: &str) {
    // Each of these allows all that the one before it does.
    let formats =
        [names::dns_1035_label, names::dns_label, names::dns_subdomain, names::config_key, names::path_segment];
    assert!(formats.map(|faults| faults(input).is_empty()).is_sorted());
    assert!(!names::port_name(input).is_empty() || names::dns_label(input).is_empty());
    assert!(!names::qualified_name(input).is_empty() || input.contains('/') || names::label_value(input).is_empty());
    assert!(!email::is_address(input) || input.contains('@'));
    if let Ok(Reference { tag, digest }) = Reference::parse(input) {
        let end = [tag.map(|tag| format!(":{tag}")), digest.map(|digest| format!("@{digest}"))];
        assert!(input.ends_with(&String::from_iter(end.into_iter().flatten())));
    }
}

fn outcomes_and_indexes(input: &str) {
    if let Ok(outcome) = input.parse::<Outcome>() {
        assert_eq!(outcome.to_string().parse(), Ok(outcome));
    }
    if let Ok(rule) = input.parse::<PodRule>() {
        assert_eq!(rule.to_string().parse(), Ok(rule));
    }
    let read = |text: &str| indexes::Indexes::parse(text, i32::MAX.into());
    let indexes = read(input);
    assert_eq!(read(&indexes.to_string()).to_string(), indexes.to_string());
    assert_eq!(indexes.count_shared(&indexes), indexes.count());
}

fn request(input: &str) {
    let [built_in, custom] = [false, true].map(|is_custom| accept::Format::negotiate(input, is_custom).is_ok());
    assert!(built_in || !custom && accept::plain(input).is_none());
    let encoded = form_urlencoded::Serializer::new(String::new()).append_pair(input, input).finish();
    assert_eq!(query::Query::parse(&encoded).get(input), Some(input));
    assert!(query::Query::parse(input).decode::<Value>().is_ok());
}

/// Where a log is cut into chunks makes no difference.
fn log(input: &[u8]) {
    let read = |size| {
        let (mut splitter, mut entries) = (splitter::Splitter::default(), Vec::new());
        for chunk in input.chunks(size) {
            splitter.push(chunk);
            entries.extend(std::iter::from_fn(|| splitter.next()));
        }
        (entries, splitter.unfinished(), splitter.complaint())
    };
    assert_eq!(read(3), read(usize::MAX));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    log(input);
    // As a file that a user has saved, it may be in UTF-16.
    let Ok(input) = text::read(input) else { return };
    for check in [schedule, times_and_bytes, names_and_images, outcomes_and_indexes, request] {
        check(&input);
    }
    assert_eq!(serde_json::from_str::<String>(&go::json(&json!(input))).unwrap(), input);
    assert!(!text::printable(&input).contains('\x1b'));
});
